"""Why those errors? The nearest training digits vote, and k says how many of them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mnist_express.experiments.small_digits import dataset, nearest_neighbors

MOST_NEIGHBORS = 15


class Vote(NamedTuple):
    picture: np.ndarray  # (784,)
    true: int
    neighbors: np.ndarray  # (MOST_NEIGHBORS, 784), nearest first; the first k vote
    labels: np.ndarray  # theirs
    counts: np.ndarray  # (10,), the votes for each digit

    @property
    def winner(self) -> int:
        """In a tie the smaller digit, as in scikit-learn."""
        return int(self.counts.argmax())

    @property
    def is_tie(self) -> bool:
        return bool(np.sum(self.counts == self.counts.max()) > 1)


def votes(samples: np.ndarray, k: int) -> list[Vote]:
    """The vote of `k` neighbours on each of these rows of the test part."""
    data, neighbors, counts = dataset(), _neighbors(), _counts(k)
    return [
        Vote(data.X_test[i], data.y_test[i], data.X[neighbors[i]], data.y[neighbors[i]], counts[i])
        for i in samples
    ]


def predictions(k: int) -> np.ndarray:
    """The answers on the whole test part."""
    return _counts(k).argmax(axis=1)


def votes_sentence(samples: np.ndarray, k: int) -> str:
    wrong = predictions(k) != dataset().y_test
    lost, others = int(wrong[samples].sum()), int(np.delete(wrong, samples).sum())
    return (
        f"With k = {k}, the vote goes wrong on {lost or 'none'} of these {len(samples)} digits, "
        f"and on {others or 'none'} of the other {len(wrong) - len(samples)}."
    )


def _counts(k: int) -> np.ndarray:
    rows = _neighbors()[:, :k]
    labels = dataset().y[rows]
    return np.eye(10, dtype=int)[labels].sum(axis=1)


@cache
def _neighbors() -> np.ndarray:
    """For each test digit, the rows of the nearest training digits."""
    data = dataset()
    return nearest_neighbors(MOST_NEIGHBORS, data.X, data.y).assess(data.X_test).neighbors

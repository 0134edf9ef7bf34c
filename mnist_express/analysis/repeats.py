"""A sample that is scored again is no new sample: intervals and tests count it once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from mnist_express.run import Run


def distinct_share(run: Run) -> float:
    """The run's distinct samples over its rows. Counts times this are effective counts."""
    if run.picture_rows is not None:
        return np.count_nonzero(np.bincount(run.picture_rows)) / len(run)
    validation = run.about.validation
    if run.keys is not None and validation and validation["scheme"] == "leave-k-out":
        return len(np.unique(run.keys)) / len(run)
    return 1.0


def binomial_tail(hits: ArrayLike, tries: ArrayLike, chance: ArrayLike) -> np.ndarray:
    """The probability of at least so many hits. Effective counts need not be whole."""
    tail = betainc(hits, np.subtract(tries, hits) + 1, chance)
    return np.where(np.equal(hits, 0), 1.0, tail)

"""What does PCA keep? Digits rebuilt from their first components, and classified from them."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from mnist_express.analysis.report import counted
from mnist_express.experiments.small_digits import (
    PIXELS,
    RECIPE,
    dataset,
    nearest_neighbors,
    run_of,
)
from mnist_express.preprocessing import SIDE
from mnist_express.run import Run

MOST_COMPONENTS = 40
_NEGATIVE, _ZERO, _POSITIVE = np.array([(255, 160, 40), (35, 42, 53), (90, 190, 255)])


def component_pictures() -> np.ndarray:
    """`(MOST_COMPONENTS, 28, 28, 3)`, blue where a component is positive, orange where negative."""
    components = _pca().components_.reshape(-1, SIDE, SIDE, 1)
    weights = components / np.abs(components).max(axis=(1, 2), keepdims=True)
    colours = np.where(weights > 0, _POSITIVE, _NEGATIVE)
    return (_ZERO + np.abs(weights) * (colours - _ZERO)).astype(np.uint8)


def rebuilt(X: np.ndarray, count: int) -> np.ndarray:
    """Canonical digits, as the mean digit plus the first `count` components."""
    coordinates = _pca().transform(X)
    coordinates[:, count:] = 0
    return _pca().inverse_transform(coordinates).clip(0, 255).round().astype(np.uint8)


@cache
def by_components() -> pd.DataFrame:
    """For each count of `components`: the share of `variance` kept, and the test `accuracy`."""
    return pd.DataFrame(
        {
            "components": np.arange(1, MOST_COMPONENTS + 1),
            "variance": _pca().explained_variance_ratio_.cumsum(),
            "accuracy": (_predictions() == dataset().y_test).mean(axis=1),
        }
    )


def run_with(count: int) -> Run:
    """The test part, classified from its first `count` components."""
    return run_of(f"pca{count}", _predictions()[count - 1])


def moved_errors(before: Run, after: Run) -> dict[str, np.ndarray]:
    """The rows that only one of two runs on the same samples gets wrong, or that both do."""
    return {
        "fixed": np.flatnonzero(before.wrong & ~after.wrong),
        "kept": np.flatnonzero(before.wrong & after.wrong),
        "new": np.flatnonzero(~before.wrong & after.wrong),
    }


def components_sentence(before: Run, count: int) -> str:
    row = by_components().iloc[count - 1]
    fixed, _, new = map(len, moved_errors(before, run_with(count)).values())
    keep = "1 component keeps" if count == 1 else f"{count} components keep"
    moves = (
        f"{counted(fixed, 'error')} fixed, and {new} new"
        if fixed or new
        else "the same digits are wrong"
    )
    return (
        f"{keep} {row.variance:.1%} of the variance, and accuracy is {row.accuracy:.1%}, against "
        f"{1 - before.wrong.mean():.1%} with all {PIXELS} pixels: {moves}."
    )


@cache
def _pca() -> PCA:
    return PCA(MOST_COMPONENTS, svd_solver="covariance_eigh").fit(dataset().X.astype(np.float32))


@cache
def _predictions() -> np.ndarray:
    """`(MOST_COMPONENTS, test samples)`. Fewer components are the first columns of more."""
    data = dataset()
    train, test = _pca().transform(data.X), _pca().transform(data.X_test)
    return np.array(
        [
            nearest_neighbors(RECIPE.k, train[:, :count], data.y).predict(test[:, :count])
            for count in range(1, MOST_COMPONENTS + 1)
        ]
    )

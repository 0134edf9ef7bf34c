"""What the experiments on the 8×8 digits share: the data, and the preset that they vary."""

from functools import cache

import numpy as np

from mnist_express.data.datasets import Dataset, load_dataset
from mnist_express.estimators.knn import NeighborClassifier
from mnist_express.recipe import PRESETS
from mnist_express.run import Run, digit_run

PRESET = "plain"
RECIPE = PRESETS[PRESET]
PIXELS = 8 * 8


@cache
def dataset() -> Dataset:
    return load_dataset(RECIPE.dataset)


def nearest_neighbors(k: int, X: np.ndarray, y: np.ndarray) -> NeighborClassifier:
    """A fitted k-NN whose answers count, and whose probabilities do not."""
    return NeighborClassifier(k, calibrate=False).fit(X, y)


def run_of(name: str, predicted: np.ndarray) -> Run:
    """The run of some answers on the test part."""
    data = dataset()
    return digit_run(name, "evaluate", data.X_test, data.y_test, np.eye(10)[predicted])

"""What the last step of every Pipeline gives: probabilities, and the neighbours behind them."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

NEAR = 5  # a query's distance is the mean over this many neighbours


class Assessment(NamedTuple):
    probabilities: np.ndarray  # (n, classes)
    distances: np.ndarray  # (n, k), in units of the typical distance of a held-out sample
    neighbors: np.ndarray  # (n, k), rows of the training set

    @property
    def distance(self) -> np.ndarray:
        return self.distances[:, :NEAR].mean(axis=1)


class Classifier(ClassifierMixin, BaseEstimator):
    """Once fitted, each also has `knn`: the k-NN classifier whose neighbours it shows."""

    classes_: np.ndarray

    def assess(self, Z: np.ndarray) -> Assessment:
        raise NotImplementedError

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        return self.assess(Z).probabilities

    def predict(self, Z: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(Z).argmax(axis=1)]


def class_weights(y: np.ndarray, balanced: bool) -> np.ndarray:
    """A weight for each column of `y`: 1, or such that all classes weigh the same in total."""
    counts = np.bincount(y)
    return counts.mean() / counts if balanced else np.ones(len(counts))

"""What the last step of every Pipeline gives: probabilities, and the neighbours behind them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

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

    def assess(self, X: np.ndarray) -> Assessment:
        """Probabilities and neighbours for a float32 array, which is not validated."""
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities `(n, classes)`, in the order of `classes_`."""
        check_is_fitted(self)
        return self.assess(validate_data(self, X, reset=False, dtype=np.float32)).probabilities

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest label of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _validate_training_set(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Set `classes_`. Return `X` as float32, `y` as indices into `classes_`, and `groups`."""
        points, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        check_consistent_length(labels, groups)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        return points, indices, np.arange(len(labels)) if groups is None else np.asarray(groups)


def class_weights(y: np.ndarray, balanced: bool) -> np.ndarray:
    """A weight for each class index in `y`: 1, or such that all classes weigh the same in total."""
    counts = np.bincount(y)
    return counts.mean() / counts if balanced else np.ones(len(counts))

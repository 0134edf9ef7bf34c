"""A classifier in two steps: first the family of look-alike digits, then the digit within it."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.base import clone

from mnist_express.estimators.calibration import held_out
from mnist_express.estimators.classifier import Assessment, Classifier
from mnist_express.estimators.knn import NeighborClassifier


class FamilyClassifier(Classifier):
    """Clusters the classes by their confusions on validation data, and predicts in two steps.

    Parameters
    ----------
    base : Classifier
        Cloned for the choice among the families, and for the choice within each.
    families : int, default=4
    random_state : int, default=0
    """

    def __init__(self, base: Classifier, families: int = 4, *, random_state: int = 0) -> None:
        self.base = base
        self.families = families
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit. `groups` ties copies to their sample, as `calibration.held_out` describes."""
        X, columns, groups = self._validate_training_set(X, y, groups)
        if len(self.classes_) < 2:
            raise ValueError("Families cannot be made of one class.")
        y = self.classes_[columns]
        self.tree_ = self._cluster(X, columns, groups)
        self.family_of_ = cut_tree(self.tree_, min(self.families, len(self.classes_))).ravel()
        family = self.family_of_[columns]
        self.flat_ = clone(self.base).fit(X, y, groups)
        self._between = clone(self.base).fit(X, family, groups)
        self._within = {
            number: clone(self.base).fit(X[rows], y[rows], groups[rows])
            for number in np.flatnonzero(np.bincount(self.family_of_) > 1)
            for rows in [family == number]
        }
        return self

    @property
    def knn(self) -> NeighborClassifier:
        return self.flat_.knn

    def assess(self, X: np.ndarray) -> Assessment:
        of_family = self._between.predict_proba(X)
        joint = of_family[:, self.family_of_]
        for number, classifier in self._within.items():
            joint[:, self.family_of_ == number] *= classifier.predict_proba(X)
        # The family is decided first, so no digit outside it may come out ahead.
        chosen = self.family_of_ == of_family.argmax(axis=1)[:, None]
        best = (joint * chosen).max(axis=1, keepdims=True)
        joint = np.where(chosen, joint, np.minimum(joint, 0.999 * best))
        joint /= joint.sum(axis=1, keepdims=True)
        return self.flat_.assess(X)._replace(probabilities=joint)

    def _cluster(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        kept, checked = held_out(groups, self.random_state)
        checked = checked[groups[checked] >= 0]
        trial = clone(self.base).fit(X[kept], y[kept], groups[kept])
        # Probabilities count near misses too: a good model makes too few errors to cluster by.
        truth = np.eye(len(self.classes_))[y[checked]]
        confusion = np.zeros((len(self.classes_),) * 2)
        confusion[:, trial.classes_] = truth.T @ trial.predict_proba(X[checked])
        confusion /= np.maximum(truth.sum(axis=0), 1)[:, None]
        dissimilarity = -np.log10((confusion + confusion.T) / 2 + 1e-9)
        return linkage(np.maximum(squareform(dissimilarity, checks=False), 0), "complete")

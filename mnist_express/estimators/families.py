"""A classifier in two steps: first the family of look-alike digits, then the digit within it."""

from typing import Self

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.base import clone

from mnist_express.estimators.calibration import held_out
from mnist_express.estimators.classifier import Assessment, Classifier


class FamilyClassifier(Classifier):
    """Clusters the classes by their confusions on validation data, into `families` families."""

    def __init__(self, base: Classifier, families: int = 4, *, random_state: int = 0) -> None:
        self.base = base
        self.families = families
        self.random_state = random_state

    def fit(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        groups = np.arange(len(y)) if groups is None else groups
        self.classes_, columns = np.unique(y, return_inverse=True)
        self.tree_ = self._cluster(Z, columns, groups)
        self.family_of_ = cut_tree(self.tree_, min(self.families, len(self.classes_))).ravel()
        family = self.family_of_[columns]
        self.flat_ = clone(self.base).fit(Z, y, groups)
        self.knn = self.flat_.knn
        self._between = clone(self.base).fit(Z, family, groups)
        self._within = {
            number: clone(self.base).fit(Z[rows], y[rows], groups[rows])
            for number in np.flatnonzero(np.bincount(self.family_of_) > 1)
            for rows in [family == number]
        }
        return self

    def assess(self, Z: np.ndarray) -> Assessment:
        of_family = self._between.predict_proba(Z)
        joint = of_family[:, self.family_of_]
        for number, classifier in self._within.items():
            joint[:, self.family_of_ == number] *= classifier.predict_proba(Z)
        # The family is decided first, so no digit outside it may come out ahead.
        chosen = self.family_of_ == of_family.argmax(axis=1)[:, None]
        best = (joint * chosen).max(axis=1, keepdims=True)
        joint = np.where(chosen, joint, np.minimum(joint, 0.999 * best))
        joint /= joint.sum(axis=1, keepdims=True)
        return self.flat_.assess(Z)._replace(probabilities=joint)

    def _cluster(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        kept, checked = held_out(groups, self.random_state)
        checked = checked[groups[checked] >= 0]
        trial = clone(self.base).fit(Z[kept], y[kept], groups[kept])
        # Probabilities count near misses too: a good model makes too few errors to cluster by.
        truth = np.eye(len(self.classes_))[y[checked]]
        confusion = np.zeros((len(self.classes_),) * 2)
        confusion[:, trial.classes_] = truth.T @ trial.predict_proba(Z[checked])
        confusion /= np.maximum(truth.sum(axis=0), 1)[:, None]
        unlike = -np.log10((confusion + confusion.T) / 2 + 1e-9)
        return linkage(np.maximum(squareform(unlike, checks=False), 0), "complete")

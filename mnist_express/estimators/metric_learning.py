"""Metric learning: a discriminant analysis of the differences between near neighbours."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import FLOAT_DTYPES, validate_data

from mnist_express.estimators.search import FastIndex
from mnist_express.estimators.threads import in_chunks
from mnist_express.estimators.validation import validated

QUERIES = 20_000
NEAR = 5  # neighbours for the within-class scatter
AROUND = 40  # neighbours for the between-class scatter
SHRINKAGE = 0.5  # towards the Euclidean metric; less fits the training writers more closely


class LocalMetric(TransformerMixin, BaseEstimator):
    """A linear map onto the directions that best separate neighbours of different classes.

    Parameters
    ----------
    n_components : int, default=80
        The most directions to keep.
    random_state : int, default=0
    """

    def __init__(self, n_components: int = 80, *, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = map(np.asarray, validate_data(self, X, y, dtype=FLOAT_DTYPES))
        queries = np.random.default_rng(self.random_state).permutation(len(X))[:QUERIES]
        leading = np.ascontiguousarray(X[:, :64])  # after PCA, enough to find neighbours by
        index, k = FastIndex(leading, seed=self.random_state), min(AROUND + 1, len(X))
        rows = in_chunks(lambda q: index.search(q, k)[1], leading[queries], 512)[:, 1:]
        same = y[rows] == y[queries, None]

        def scatter(pairs: np.ndarray) -> np.ndarray:
            query, place = np.nonzero(pairs)
            total = np.zeros((X.shape[1],) * 2)
            for part in np.array_split(np.arange(len(query)), 16):
                differences = X[queries[query[part]]] - X[rows[query[part], place[part]]]
                total += differences.T @ differences
            return total / max(len(query), 1)

        within, between = scatter(same[:, :NEAR]), scatter(~same)
        within += (SHRINKAGE * within.diagonal().mean() + 1e-9) * np.eye(len(within))
        directions = eigh(between, within)[1][:, ::-1]
        self.components_ = np.ascontiguousarray(directions[:, : self.n_components], np.float32)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return validated(self, X) @ self.components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

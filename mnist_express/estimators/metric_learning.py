"""A learned metric: shrink the ways in which neighbours of one digit differ."""

from typing import Self

import numpy as np
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, TransformerMixin

from mnist_express.estimators.search import FastIndex
from mnist_express.estimators.threads import in_chunks

QUERIES = 20_000
NEAR = 5  # neighbours that show how one digit varies
AROUND = 40  # neighbours among which other digits show what matters
CAUTION = 0.5  # pull towards the plain metric; less fits the training writers more closely


class LocalMetric(TransformerMixin, BaseEstimator):
    """A linear map that keeps the `n_components` directions that best tell near digits apart."""

    def __init__(self, n_components: int = 80, *, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, Z: np.ndarray, y: np.ndarray) -> Self:
        queries = np.random.default_rng(self.random_state).permutation(len(Z))[:QUERIES]
        leading = np.ascontiguousarray(Z[:, :64])  # after PCA, enough to find neighbours by
        index, k = FastIndex(leading, seed=self.random_state), min(AROUND + 1, len(Z))
        rows = in_chunks(lambda q: index.search(q, k)[1], leading[queries], 512)[:, 1:]
        same = y[rows] == y[queries, None]

        def scatter(pairs: np.ndarray) -> np.ndarray:
            query, place = np.nonzero(pairs)
            total = np.zeros((Z.shape[1],) * 2)
            for part in np.array_split(np.arange(len(query)), 16):
                differences = Z[queries[query[part]]] - Z[rows[query[part], place[part]]]
                total += differences.T @ differences
            return total / max(len(query), 1)

        within, between = scatter(same[:, :NEAR]), scatter(~same)
        within += (CAUTION * within.diagonal().mean() + 1e-9) * np.eye(len(within))
        directions = eigh(between, within)[1][:, ::-1]
        self.components_ = np.ascontiguousarray(directions[:, : self.n_components], np.float32)
        return self

    def transform(self, Z: np.ndarray) -> np.ndarray:
        return Z @ self.components_

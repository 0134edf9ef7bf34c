"""scikit-learn's PCA, without its slow validation of the arrays that a Pipeline passes on."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn import decomposition

from mnist_express.estimators.validation import is_valid


class PCA(decomposition.PCA):
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The coordinates `(n, n_components)` of the samples on the principal components."""
        if self.whiten or not is_valid(self, X, np.float32):
            return super().transform(X)
        projected = X @ self.components_.T
        projected -= self.mean_ @ self.components_.T
        return projected

"""Input validation that costs little on the arrays which a Pipeline's steps pass on."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import FLOAT_DTYPES, check_is_fitted, validate_data


def is_valid(estimator: BaseEstimator, X: object, *dtypes: type) -> bool:
    """Whether `X` is a finite array of one of these types, and as wide as in fitting.

    scikit-learn's own checks take longer than classifying a few digits.
    """
    return (
        type(X) is np.ndarray
        and X.dtype in dtypes
        and X.shape[1:] == (getattr(estimator, "n_features_in_", None),)
        and not hasattr(estimator, "feature_names_in_")
        and bool(X.size and np.isfinite(X).all())
    )


def validated(transformer: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """`X` as an array of floats that suits a fitted transformer."""
    if is_valid(transformer, X, np.float32):
        return np.asarray(X)
    check_is_fitted(transformer)
    return validate_data(transformer, X, reset=False, dtype=FLOAT_DTYPES)

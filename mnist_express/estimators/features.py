"""Features of canonical digits: their pixels, or histograms of gradient directions."""

from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import FLOAT_DTYPES, validate_data

from mnist_express.estimators.gallery import Gallery
from mnist_express.estimators.threads import in_chunks
from mnist_express.estimators.validation import is_valid, validated
from mnist_express.preprocessing import PIXELS, SIDE

GRID = 6  # gradients are pooled on a grid of GRID × GRID cells
BLUR = 2.0  # sigma of the Gaussian pooling; wider tolerates shifts, and loses detail
SPREAD = 6.2  # standard deviation of the ink, in pixels, after the warp
DIRECTIONS = 8
# The warp hides slant and proportions, yet they tell a leaning 1 from a 7: they are put back.
SLANT_WEIGHT = 0.25
ASPECT_WEIGHT = 0.1
CHUNK = 128  # digits at a time; 128 * 29 rows stay below 4096, which the warp counts on

_Y, _X = (np.indices((SIDE, SIDE), np.float32).reshape(2, -1)) - np.float32((SIDE - 1) / 2)
_MONOMIALS = np.stack([np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y], axis=1)
_PLANE = np.ascontiguousarray(_MONOMIALS[:, :3].T)
_PLACES = (np.arange(GRID) + 0.5) * (SIDE - 2) / GRID + 0.5
_POOL = np.exp(-0.5 * ((np.arange(SIDE) - _PLACES[:, None]) / BLUR) ** 2).astype(np.float32)
_POOL_ROWS = np.kron(_POOL.T, np.eye(GRID, dtype=np.float32))


def ink_moments(X: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each digit's centre x and y, slant, and spread across and along the slant."""
    sums = X.astype(np.float32, copy=False) @ _MONOMIALS
    x, y, xx, xy, yy = (sums[:, 1:] / np.maximum(sums[:, :1], 1e-6)).T
    tall = np.maximum(yy - y * y, 0) + 0.3
    slant = np.clip((xy - x * y) / tall, -1.2, 1.2)
    wide = np.maximum(xx - x * x - 2 * slant * (xy - x * y) + slant * slant * tall, 0) + 0.3
    return x, y, slant, np.sqrt(wide), np.sqrt(tall)


def _straighten(X: np.ndarray, moments: tuple[np.ndarray, ...]) -> np.ndarray:
    """Deskew, centre and size digits in one warp. Returns them stacked, `(n * 28, 28)`."""
    x, y, slant, wide, tall = moments
    # The short side grows, but not all the way, so that a 1 stays thin.
    short, long = np.minimum(wide, tall), np.maximum(wide, tall)
    aspect = np.sqrt(np.sin(np.pi / 2 * short / long))
    step_x = wide / (SPREAD * np.where(wide < tall, aspect, 1))
    step_y = tall / (SPREAD * np.where(wide < tall, 1, aspect))
    middle = np.float32((SIDE - 1) / 2)
    from_x = np.stack([x + middle, step_x, slant * step_y], axis=1) @ _PLANE
    from_y = np.stack([y + middle, np.zeros_like(y), step_y], axis=1) @ _PLANE
    # All digits are warped as one tall picture, each followed by an empty row. Adding 4096 first
    # makes float32 round every digit's coordinates alike, so a result does not depend on its place
    # in the batch.
    stacked = np.zeros((len(X), SIDE + 1, SIDE), np.float32)
    stacked[:, :SIDE] = X.reshape(-1, SIDE, SIDE)
    from_y = np.clip(from_y, -1, SIDE, out=from_y) + 4096
    from_y += np.arange(len(X), dtype=np.float32)[:, None] * (SIDE + 1) - 4096
    return cv2.remap(stacked.reshape(-1, SIDE), from_x, from_y, cv2.INTER_LINEAR).reshape(-1, SIDE)


def _pooled_directions(stacked: np.ndarray) -> np.ndarray:
    """The strength of each of 8 gradient directions at each place of the grid, `(n, 288)`."""
    gx = cv2.Sobel(stacked, -1, 1, 0, borderType=cv2.BORDER_CONSTANT)
    gy = cv2.Sobel(stacked, -1, 0, 1, borderType=cv2.BORDER_CONSTANT)
    for gradient in (gx, gy):
        gradient.reshape(-1, SIDE, SIDE)[:, :: SIDE - 1] = 0  # these rows mix two digits
    # A gradient is the sum of a part along an axis and a part along a diagonal.
    ax, ay, left, up = np.abs(gx), np.abs(gy), -gx, -gy
    axes = [(np.subtract, a, b) for a, b in [(gx, ay), (left, ay), (gy, ax), (up, ax)]]
    diagonals = [(np.minimum, a, b) for a in (gx, left) for b in (gy, up)]
    plane, zero = np.empty_like(gx), np.zeros_like(gx)
    pooled = np.empty((DIRECTIONS, len(stacked), GRID), np.float32)
    for out, (combine, a, b) in zip(pooled, axes + diagonals, strict=True):
        combine(a, b, out=plane)
        np.maximum(plane, zero, out=plane)
        np.matmul(plane, _POOL.T, out=out)
    pooled[4:] *= np.float32(np.sqrt(2))
    grid = (pooled.reshape(-1, SIDE * GRID) @ _POOL_ROWS).reshape(DIRECTIONS, -1, GRID * GRID)
    return grid.transpose(1, 0, 2).reshape(-1, DIRECTIONS * GRID * GRID)


def _gradient_features(X: np.ndarray) -> np.ndarray:
    X = np.asarray(X, np.float32)
    _, _, slant, wide, tall = moments = ink_moments(X)
    strength = _pooled_directions(_straighten(X, moments))
    total = np.maximum(strength.sum(axis=1, keepdims=True), 1e-6)
    unit = np.sqrt(strength / total)
    return np.column_stack([unit, SLANT_WEIGHT * slant, ASPECT_WEIGHT * np.log(wide / tall)])


class PixelFeatures(TransformerMixin, BaseEstimator):
    """The pixels as they are, copied into single precision. Learns nothing."""

    def fit(self, X: ArrayLike | Gallery, y: ArrayLike | None = None) -> Self:
        self._validate(X, reset=True)
        return self

    def transform(self, X: ArrayLike | Gallery) -> np.ndarray:
        pixels = self._validate(X, reset=False)
        return in_chunks(lambda part: np.array(part, np.float32, order="C"), pixels, 16 * CHUNK)

    def _validate(self, X: ArrayLike | Gallery, *, reset: bool) -> Any:
        """A Gallery stays compressed. Column names are dropped: pixels are known by their order."""
        if not reset and is_valid(self, X, np.uint8, np.float32):
            return X
        pixels = X if isinstance(X, Gallery) else check_array(X, estimator=self, input_name="X")
        return validate_data(self, pixels, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class GradientFeatures(PixelFeatures):
    """Canonical digits `(n, 784)` to gradient directions, slant and proportions `(n, 290)`."""

    def transform(self, X: ArrayLike | Gallery) -> np.ndarray:
        return in_chunks(_gradient_features, self._validate(X, reset=False), CHUNK)

    def _validate(self, X: ArrayLike | Gallery, *, reset: bool) -> Any:
        pixels = super()._validate(X, reset=reset)
        if (features := pixels.shape[1]) != PIXELS:
            raise ValueError(f"X must have {PIXELS} pixels a row; got n_features={features}.")
        return pixels


class UniformScaler(TransformerMixin, BaseEstimator):
    """One scale for all features. A scale for each would blow up pixels that are nearly always 0.

    The scale is a power of two, so that equal distances stay exactly equal.

    Parameters
    ----------
    copy : bool, default=True
        If false, an array of floats is scaled in place.
    """

    def __init__(self, *, copy: bool = True) -> None:
        self.copy = copy

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        largest = validate_data(self, X, dtype=FLOAT_DTYPES).max()
        self.scale_ = float(2 ** -np.round(np.log2(max(largest, 1e-6))))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        X = validated(self, X)
        return np.multiply(X, self.scale_, out=None if self.copy or not X.flags.writeable else X)

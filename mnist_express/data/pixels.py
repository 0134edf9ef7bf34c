"""What the pixels of a data set's array mean: their layout, scale, ink and orientation."""

import math

import cv2
import numpy as np

from mnist_express.data.built_in import mnist
from mnist_express.errors import InputError
from mnist_express.preprocessing import (
    BOX,
    PIXELS,
    SIDE,
    as_numbers,
    bright_ink,
    center,
    rim,
    to_bytes,
)
from mnist_express.reading.finder.search import single_digit_or_blank

MAX_SAMPLES = 500_000
SMALLEST_SIDE = 8

DIM = 200  # an array whose brightest pixel is below this has another scale than 0 to 255
UNEVEN = 12  # paper whose rim varies by more grey levels than this is a photograph's
FEWEST_TO_TURN = 5  # with fewer pictures, odd handwriting could pass for transposed
COMPARED = 200  # pictures, to judge the orientation by


def canonical_digits(X: np.ndarray, notes: list[str], count: int | None = None) -> np.ndarray:
    """Canonical digits `(n, 784)` of an array. Whatever is assumed goes to `notes`.

    `count` is the number of labels, which tells the axis of the samples where that is the last.
    """
    pictures = _scaled(_grey_pictures(as_numbers(X), count), notes)
    height, width = pictures.shape[1:]
    if height == width < SIDE:
        notes.append(f"The digits of {width}×{height} pixels were enlarged to MNIST's size.")
        return _enlarged(pictures)
    if (height, width) != (SIDE, SIDE):
        notes.append(f"The digits of {width}×{height} pixels were normalised like any picture.")
        return np.array([single_digit_or_blank(picture) for picture in pictures])
    X = pictures.reshape(-1, PIXELS)
    digits = bright_ink(X)
    if digits is X:
        return X
    notes.append("Digits that were dark, faint or on grey paper were made white on black.")
    changed = np.flatnonzero((digits != X).any(axis=1))
    low, high = np.quantile(rim(X[changed]), [0.1, 0.9], axis=1)
    for row in changed[high - low > UNEVEN]:
        digits[row] = single_digit_or_blank(pictures[row])
    return digits


def is_transposed(X: np.ndarray) -> bool:
    """Whether canonical digits have rows and columns swapped, as EMNIST and MATLAB store them."""
    pictures = X[:: -(-len(X) // COMPARED)].reshape(-1, SIDE, SIDE)
    crops = [crop for crop in map(_cropped, pictures) if crop.size]
    wide = sum(crop.shape[1] > crop.shape[0] for crop in crops)
    tall = sum(crop.shape[1] < crop.shape[0] for crop in crops)
    if len(crops) < FEWEST_TO_TURN or wide <= tall:
        return False
    known = _shapes([_cropped(digit) for digit in mnist("train")[0][:3000].reshape(-1, SIDE, SIDE)])
    transposed, upright, *rotated = (
        (_shapes([turn(crop) for crop in crops]) @ known.T).max(axis=1)
        for turn in (np.transpose, np.asarray, np.rot90, lambda crop: np.rot90(crop, -1))
    )
    best_other = max(likeness.mean() for likeness in (upright, *rotated))
    return bool(np.mean(transposed > upright) > 0.7 and transposed.mean() > best_other)


def transposed(X: np.ndarray) -> np.ndarray:
    return X.reshape(-1, SIDE, SIDE).transpose(0, 2, 1).reshape(-1, PIXELS)


def is_square(count: int) -> bool:
    """Whether a row of so many pixels is a square picture."""
    return count >= SMALLEST_SIDE**2 and math.isqrt(count) ** 2 == count


def label_column(rows: np.ndarray, notes: list[str]) -> int:
    """Whether a label stands first (0) or last (-1) in rows of pixels.

    Labels are digits, and a corner of a picture is much like the pixel beside it.
    """
    ends, beside = rows[:, [0, -1]].astype(float), rows[:, [1, -2]]
    digits = np.isin(ends, range(10)).mean(axis=0) > 0.5
    first, last = np.abs(ends - beside).mean(axis=0)
    if digits[1] and last > max(first * digits[0], 0.1):
        notes.append("The labels were taken from the last column.")
        return -1
    counting = len(rows) > 2 and np.array_equal(ends[:, 0], range(len(rows)))
    doubt = ", which may only count the rows" * counting
    notes.append(f"The labels were taken from the first column{doubt}.")
    return 0


def _grey_pictures(X: np.ndarray, count: int | None) -> np.ndarray:
    """`(n, height, width)`, from flat rows or from colour channels that come first or last."""
    shape = X.shape
    if shape == (SIDE, SIDE):
        X = X[None]
    elif X.ndim > 1 and len(X) != count == shape[-1]:
        X = np.moveaxis(X, -1, 0)
    X = X.squeeze(tuple(axis for axis in range(1, X.ndim) if X.shape[axis] == 1))
    if X.ndim == 4 and X.shape[1] <= 4:
        X = np.moveaxis(X, 1, -1)
    if X.ndim == 4 and X.shape[3] in (3, 4) and X.size:
        transparent = X.shape[3] == 4 and X[..., 3].min() < X[..., 3].max()
        grey = X[..., 3] if transparent else X[..., :3].mean(axis=3, dtype=np.float32)
        X = grey.round().astype(X.dtype) if X.dtype.kind in "iu" else grey
    if X.ndim == 2 and is_square(X.shape[1]):
        X = X.reshape(len(X), math.isqrt(X.shape[1]), math.isqrt(X.shape[1]))
    if X.ndim != 3 or min(X.shape[1:]) < SMALLEST_SIDE or not 0 < len(X) <= MAX_SAMPLES:
        raise InputError(
            f"expected 1 to {MAX_SAMPLES:,} pictures, as (n, 784), (n, 28, 28) or (n, 28, 28, 3), "
            f"got {shape}"
        )
    return X


def _scaled(pictures: np.ndarray, notes: list[str]) -> np.ndarray:
    """8-bit pixels. Any other scale is taken to be linear, as PyTorch's Normalize is."""
    if pictures.dtype == np.int8 and np.median(pictures) == 0:
        notes.append("Signed bytes were read as pixels from 0 to 255.")
        pictures = pictures.astype(np.uint8)
    low, high = float(pictures.min()), float(pictures.max())
    if low >= 0 and (high == 1 or DIM <= high <= 255 or low == high <= 255):
        return np.ascontiguousarray(to_bytes(pictures))
    if low == high or _has_stray_values(pictures):
        raise InputError(f"pixels go from {low:g} to {high:g}. Expected 0 to 255")
    if low < 0 and _is_centred_by_pixel(pictures):
        raise InputError(
            "each pixel seems to be centred on its own mean, as by StandardScaler, which cannot "
            "be undone. Save the pixels as they were before"
        )
    notes.append(f"Pixels from {low:.3g} to {high:.5g} were scaled to go from 0 to 255.")
    fractions = np.subtract(pictures, low, dtype=np.result_type(pictures, np.float32))
    return np.ascontiguousarray(to_bytes((fractions / (high - low)).clip(0, 1)))


def _enlarged(pictures: np.ndarray) -> np.ndarray:
    """Enlarge small digits. Their shape is in the grey levels, which binarising would lose."""
    large = [cv2.resize(p, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC).ravel() for p in pictures]
    digits = bright_ink(np.array(large))
    for digit in digits:
        if (crop := _cropped(digit.reshape(SIDE, SIDE))).size:
            size = [max(round(side * BOX / max(crop.shape)), 1) for side in crop.shape[::-1]]
            digit[:] = center(cv2.resize(crop, size, interpolation=cv2.INTER_AREA))
    return digits


def _has_stray_values(pictures: np.ndarray) -> bool:
    """A few values outside 0 to 255, such as -1 for a missing pixel, are errors and not a scale."""
    outside = (pictures < 0) | (pictures > 255)
    return bool(0 < outside.mean() < 0.01 and (pictures % 1 == 0).all())


def _is_centred_by_pixel(pictures: np.ndarray) -> bool:
    """Digits have their ink in the middle, so their mean picture keeps half their contrast."""
    centred = pictures[:2000] - pictures[:2000].mean(axis=(1, 2), keepdims=True)
    return bool(centred.mean(axis=0).std() < 0.25 * centred.std())


def _cropped(picture: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect((picture > 63).view(np.uint8))
    return picture[top : top + height, left : left + width]


def _shapes(crops: list[np.ndarray]) -> np.ndarray:
    """Unit vectors whose dot products are correlations, whatever the digits' size and position."""
    rows = np.empty((len(crops), 100), np.float32)
    for row, crop in zip(rows, crops, strict=True):
        margins = [(gap // 2, gap - gap // 2) for gap in max(crop.shape) - np.array(crop.shape)]
        row[:] = cv2.resize(np.pad(crop, margins), (10, 10), interpolation=cv2.INTER_AREA).ravel()
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)

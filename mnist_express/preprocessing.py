"""The canonical shape: rows of 784 pixels, 0 to 255, bright ink, laid out as in MNIST."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mnist_express.errors import InputError

SIDE = 28
PIXELS = SIDE * SIDE
BOX = 20  # MNIST fits each digit into a square of this side

BLACK = 12  # a background up to this grey level counts as black
FAINT = 100  # a digit whose brightest pixel is below this is brightened

WORK_SIDE = 72  # strokes are redrawn at this size; larger is smoother and slower
STROKE = 0.105  # stroke width over digit size; wider is closer to MNIST but clogs small loops
WIDEST_STROKE = 0.16  # only strokes wider than this are thinned, since thinning loses detail


def to_canonical_X(X: ArrayLike) -> np.ndarray:
    """Reshape digits into rows of pixels, with their values as given.

    Parameters
    ----------
    X : array-like of shape (28, 28), (784,), (n, 784) or (n, 28, 28)

    Returns
    -------
    ndarray of shape (n, 784)
    """
    array = as_numbers(X)
    if array.shape[-2:] == (SIDE, SIDE) and array.ndim <= 3:
        return array.reshape(-1, PIXELS)
    if array.shape[-1:] == (PIXELS,) and array.ndim <= 2:
        return array.reshape(-1, PIXELS)
    raise InputError(
        f"Expected shape (28, 28), (784,), (n, 784) or (n, 28, 28), got {array.shape}. "
        "Model.read takes a picture of any size."
    )


def to_digits(X: ArrayLike) -> np.ndarray:
    """Return 8-bit digits `(n, 784)` in bright ink. Those like MNIST's stay as they are."""
    return bright_ink(to_bytes(to_canonical_X(X)))


def as_numbers(X: ArrayLike) -> np.ndarray:
    """Return an array of finite real numbers, or say why `X` is none."""
    try:
        array = np.asarray(X)
    except ValueError:
        raise InputError("Expected an array of pixels, got rows of unequal length.") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"Expected an array of numbers, got values of type {array.dtype}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError("Expected finite pixel values, got NaN or infinity.")
    return array


def to_bytes(pixels: np.ndarray) -> np.ndarray:
    """Return 8-bit pixels from values of 0 to 255, or of 0 to 1 where none is larger."""
    if pixels.size == 0:
        return pixels.astype(np.uint8)
    low, high = pixels.min(), pixels.max()
    if low < 0 or high > 255:
        raise InputError(f"Expected pixels from 0 to 255 or from 0 to 1, got {low:g} to {high:g}.")
    if high <= 1:
        pixels = pixels * np.float32(255)
    return (pixels + 0.5 if pixels.dtype.kind == "f" else pixels).astype(np.uint8, copy=False)


def bright_ink(X: np.ndarray) -> np.ndarray:
    """Make each of the 8-bit digits `(n, 784)` white on black. Returns `X` itself if all are."""
    border, brightest = rim(X), X.max(axis=1)
    on_grey = np.count_nonzero(border > BLACK, axis=1) > border.shape[1] / 2
    rows = np.flatnonzero(on_grey | ((brightest > 0) & (brightest < FAINT)))
    if not len(rows):
        return X
    digits = X.copy()
    for part in np.array_split(rows, -(-len(rows) // 10_000)):
        paper = np.median(border[part], axis=1, keepdims=True).astype(np.float32)
        ink = X[part] - paper
        ink[-ink.min(axis=1) > ink.max(axis=1)] *= -1
        contrast = ink.max(axis=1, keepdims=True)
        # Stretch the contrast, unless it is full already, or so low that it is noise.
        gain = np.where((contrast > 250) | (contrast < 8), 1, 255 / np.maximum(contrast, 1))
        digits[part] = (ink * gain).clip(0).round()
    return digits


def rim(X: np.ndarray) -> np.ndarray:
    """The outermost pixels of each digit `(n, 784)`, which show its paper."""
    return np.hstack([X[:, :SIDE], X[:, -SIDE:], X[:, ::SIDE], X[:, SIDE - 1 :: SIDE]])


def stroke_width(mask: np.ndarray) -> float:
    """The mean width of the strokes in a 0/1 mask, from its area and the length of its outline."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    length = sum(cv2.arcLength(outline, True) for outline in outlines)
    return 2 * cv2.countNonZero(mask) / max(length, 2.0)


def normalize_digit(ink: np.ndarray) -> np.ndarray:
    """Make one canonical digit `(784,)` of 8-bit ink of any size, where 128 and up is stroke."""
    left, top, width, height = cv2.boundingRect((ink > 127).view(np.uint8))
    if not width:
        return np.zeros(PIXELS, np.uint8)
    ink = ink[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    return center(_fit_box(_restroke(_to_work_size(ink, max(width, height)))))


def center(digit: np.ndarray) -> np.ndarray:
    """Put a small picture into the 28×28 frame with its centre of mass in the middle."""
    moments = cv2.moments(digit)
    mass = max(moments["m00"], 1)
    top, left = (
        min(max(SIDE // 2 - round(moments[first] / mass), 0), SIDE - side)
        for first, side in zip(("m01", "m10"), digit.shape, strict=True)
    )
    frame = np.zeros((SIDE, SIDE), np.uint8)
    frame[top : top + digit.shape[0], left : left + digit.shape[1]] = digit
    return frame.ravel()


def _to_work_size(ink: np.ndarray, side: int) -> np.ndarray:
    scale = WORK_SIDE / side
    size = [max(round(length * scale), 1) for length in ink.shape[::-1]]
    if scale >= 1:
        mask = cv2.resize(ink, size, interpolation=cv2.INTER_LINEAR) > 120
    else:
        # A hairline covers little of a shrunken pixel, so a little coverage must count as ink.
        solid = cv2.threshold(ink, 127, 255, cv2.THRESH_BINARY)[1]
        coverage = min(stroke_width(solid) * scale, 1.2) * 100
        mask = cv2.resize(solid, size, interpolation=cv2.INTER_AREA) >= max(coverage * 0.8, 1)
    margin = WORK_SIDE // 8
    return cv2.copyMakeBorder(mask.view(np.uint8), *[margin] * 4, cv2.BORDER_CONSTANT, value=0)


def _restroke(mask: np.ndarray) -> np.ndarray:
    """Widen or thin the strokes to MNIST's width. Returns coverage from 0 to 1."""
    width = stroke_width(mask)
    if width > WIDEST_STROKE * WORK_SIDE:
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        # Thin each place by no more than it can spare, so that no stroke disappears.
        spare = cv2.dilate(depth, np.ones((9, 9), np.uint8)) - STROKE * WORK_SIDE / 2
        excess = min((width - WIDEST_STROKE * WORK_SIDE) / 2, WORK_SIDE / 16)
        return np.clip(depth - np.clip(spare, 0, excess), 0, 1)
    growth = max(STROKE * WORK_SIDE - width, 0) / (2 - 2 * STROKE)
    return (growth + 1 - cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)).clip(0, 1)


def _fit_box(coverage: np.ndarray) -> np.ndarray:
    ink = cv2.convertScaleAbs(coverage, alpha=255)
    left, top, width, height = cv2.boundingRect(ink)
    if not width:
        return ink[:1, :1]
    size = [max(round(side * BOX / max(width, height)), 1) for side in (width, height)]
    crop = ink[top : top + height, left : left + width]
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA)

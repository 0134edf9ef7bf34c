"""Distortions of square pictures with bright ink, for augmentation and for robustness tests.

Each takes a picture, a strength and a random generator.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from mnist_express.preprocessing import SIDE
from mnist_express.recipe import AUGMENTATIONS

Rng = np.random.Generator
Distortion = Callable[[np.ndarray, float, Rng], np.ndarray]


def shift(picture: np.ndarray, pixels: float, rng: Rng) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi)
    return _warp(picture, np.eye(2), pixels * np.array([np.cos(angle), np.sin(angle)]))


def rotate(picture: np.ndarray, degrees: float, rng: Rng) -> np.ndarray:
    return _warp(picture, cv2.getRotationMatrix2D((0, 0), degrees * _sign(rng), 1)[:, :2])


def scale(picture: np.ndarray, factor: float, rng: Rng) -> np.ndarray:
    return _warp(picture, np.eye(2) * factor)


def squeeze(picture: np.ndarray, factor: float, rng: Rng) -> np.ndarray:
    return _warp(picture, np.diag(rng.permutation([factor, 1])))


def shear(picture: np.ndarray, slope: float, rng: Rng) -> np.ndarray:
    return _warp(picture, np.array([[1, slope * _sign(rng)], [0, 1]]))


def elastic(picture: np.ndarray, pixels: float, rng: Rng) -> np.ndarray:
    knots = rng.normal(0, pixels, (4, 4, 2)).astype(np.float32)
    field = cv2.resize(knots, picture.shape, interpolation=cv2.INTER_CUBIC)
    places = np.indices(picture.shape, np.float32)[::-1].transpose(1, 2, 0)
    return cv2.remap(picture, places + field, None, cv2.INTER_LINEAR)


def flip(picture: np.ndarray, _: float, rng: Rng) -> np.ndarray:
    return cv2.flip(picture, int(rng.integers(2)))


def fade(picture: np.ndarray, factor: float, rng: Rng) -> np.ndarray:
    return cv2.convertScaleAbs(picture, alpha=factor)


def thicken(picture: np.ndarray, pixels: float, rng: Rng) -> np.ndarray:
    """Widen strokes by `pixels`, or thin them where that is negative."""
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(2 * abs(pixels)) + 1,) * 2)
    large = cv2.resize(picture, None, fx=4, fy=4)
    large = (cv2.dilate if pixels > 0 else cv2.erode)(large, pen)
    return cv2.resize(large, picture.shape, interpolation=cv2.INTER_AREA)


def speckle(picture: np.ndarray, spread: float, rng: Rng) -> np.ndarray:
    return np.clip(picture + rng.normal(0, spread, picture.shape), 0, 255).astype(np.uint8)


def cut_out(picture: np.ndarray, side: float, rng: Rng, holes: int = 1) -> np.ndarray:
    """Blank out squares, each centred on some of the ink."""
    picture, places = picture.copy(), np.argwhere(picture >= picture.max() / 2)
    for row, column in np.maximum(rng.choice(places, holes) - int(side) // 2, 0):
        picture[row : row + int(side), column : column + int(side)] = 0
    return picture


def break_strokes(picture: np.ndarray, gaps: float, rng: Rng) -> np.ndarray:
    return cut_out(picture, 3, rng, int(gaps))


def augmented(X: np.ndarray, ways: Sequence[str], rng: Rng) -> np.ndarray:
    """A copy of each canonical digit, distorted in all of the given ways."""
    copies = np.empty_like(X)
    for row, digit in enumerate(X):
        picture = digit.reshape(SIDE, SIDE)
        for name, (distortion, weakest, strongest) in AUGMENTATIONS.items():
            if name in ways:
                picture = globals()[distortion](picture, rng.uniform(weakest, strongest), rng)
        copies[row] = picture.ravel()
    return copies


def _sign(rng: Rng) -> int:
    return 1 if rng.random() < 0.5 else -1


def _warp(picture: np.ndarray, linear: np.ndarray, move: np.ndarray | float = 0) -> np.ndarray:
    middle = np.full(2, (len(picture) - 1) / 2)
    matrix = np.column_stack([linear, middle - linear @ middle + move])
    return cv2.warpAffine(picture, matrix, picture.shape)

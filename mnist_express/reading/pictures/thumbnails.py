"""Small copies of pictures."""

import cv2
import numpy as np


def thumbnail(pixels: np.ndarray, side: int) -> np.ndarray:
    """The picture with no side longer than `side`."""
    return resized(pixels, min(side / max(pixels.shape[:2]), 1))


def resized(pixels: np.ndarray, zoom: float) -> np.ndarray:
    size = [max(round(length * zoom), 1) for length in pixels.shape[1::-1]]
    if zoom >= 1:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
    while pixels.shape[1] >= 4 * size[0] and pixels.shape[0] >= 4 * size[1]:  # halving is quicker
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)

"""Small copies of pictures, on which the coarse questions are settled quickly."""

import cv2
import numpy as np

THUMBNAIL = 224  # the sheet and the kind of ink are judged at this size


def thumbnail(pixels: np.ndarray, side: int = THUMBNAIL) -> np.ndarray:
    scale = side / max(pixels.shape[:2])
    if scale >= 1:
        return pixels
    size = [max(round(length * scale), 1) for length in pixels.shape[1::-1]]
    while max(pixels.shape[:2]) >= 2 * side and min(pixels.shape[:2]) > 1:  # halving is far quicker
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def square(side: int) -> np.ndarray:
    return np.ones((side | 1, side | 1), np.uint8)


def flat_surround(small: np.ndarray) -> float | None:
    """The grey of the picture's rim, if nearly all of it has the same."""
    rim = np.r_[small[0], small[-1], small[:, 0], small[:, -1]]
    grey = float(np.median(rim))
    return grey if np.mean(np.abs(rim - grey) <= 3) > 0.85 else None

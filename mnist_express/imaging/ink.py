"""Tells ink from grain, show-through, rulings and whatever else is on the paper."""

import cv2
import numpy as np

from mnist_express.imaging.decode import Picture
from mnist_express.imaging.paper import contrast_with_paper
from mnist_express.imaging.ruling import remove_ruling
from mnist_express.imaging.thumbnails import square

FAINTEST_INK = 0.055  # of the paper's light; below it a sheet is empty
# These three are shares of the main ink's contrast.
PLAIN_MARK = 0.45  # a fainter mark counts only if its edges are sharp
FAINTEST_MARK = 0.27  # lower keeps more of what shows through from the back
FAINTEST_STROKE = 0.22  # within a mark; lower fills small loops
STATIC = 0.06  # grain so coarse that the picture is noise, not paper


def find_ink(picture: Picture) -> np.ndarray:
    """Return 8-bit ink: 0 on paper, 128 and up on a stroke."""
    if picture.is_ink:
        return 255 - picture.pixels
    contrast, sheet = contrast_with_paper(picture.pixels)
    ink = np.zeros(picture.pixels.shape[:2], np.uint8)
    ink[sheet] = _strokes(contrast)
    return ink


def _strokes(contrast: np.ndarray) -> np.ndarray:
    sample = contrast[:: 1 + len(contrast) // 200, :: 1 + contrast.shape[1] // 200]
    low, floor = np.percentile(sample, [16, 50])
    if floor - low > STATIC and np.median(np.abs(np.diff(sample))) < STATIC / 8:
        floor = low  # smooth, so no noise: ink covers half of a tight crop
    grain = float(floor - low)
    contrast -= floor
    if grain > STATIC and _ink_level(contrast) < 6 * grain:
        return np.full(contrast.shape, 255, np.uint8)  # noise is one great blot
    ruling = remove_ruling(contrast, max(2.5 * grain, 0.025))
    level = _ink_level(contrast)
    if level < max(FAINTEST_INK, 5 * grain, 0.8 * ruling):
        return np.zeros(contrast.shape, np.uint8)

    # Each stroke is measured against its own darkest part, since pens fade and press unevenly.
    ink = cv2.convertScaleAbs(np.maximum(contrast, 0), alpha=255 / level)
    weakest = max(2 * FAINTEST_STROKE, min(6 * grain / level, 1))
    nearby = cv2.dilate(ink, square(max(min(ink.shape) // 40, 7)))
    strokes = cv2.divide(ink, cv2.max(nearby, int(255 * weakest)), scale=270)
    count, labels = cv2.connectedComponents((strokes > 127).view(np.uint8))
    places = np.flatnonzero(labels)
    peak, edge = np.zeros((2, count), np.uint8)
    np.maximum.at(peak, labels.flat[places], ink.flat[places])
    np.maximum.at(edge, labels.flat[places], (ink - cv2.erode(ink, square(3))).flat[places])
    # A lighter pen is as sharp as the main one. Writing that shows through is faint and soft.
    dark, sharpness = peak > 255 * PLAIN_MARK, edge / np.maximum(peak, 1)
    sharp = sharpness >= 0.75 * np.median(sharpness[dark] if dark.any() else 0)
    faintest = max(FAINTEST_MARK, min(max(5 * grain, ruling) / level, 0.85))
    strokes.flat[places] *= ((peak > 255 * faintest) & (dark | sharp))[labels.flat[places]]
    return strokes


def _ink_level(contrast: np.ndarray) -> float:
    """The contrast of the main ink, unmoved by a few dark specks."""
    marked = contrast[contrast > min(FAINTEST_INK, contrast.max()) / 2]
    if not len(marked):
        return 0.0
    specks = min(min(contrast.shape) // 2, len(marked) // 4)
    return float(np.partition(marked, -1 - specks)[-1 - specks])

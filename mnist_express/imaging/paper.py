"""What the paper looks like, and how far each pixel stands out from it."""

import cv2
import numpy as np

from mnist_express.imaging.sheet import crop_to_sheet
from mnist_express.imaging.thumbnails import THUMBNAIL, flat_surround, square, thumbnail

WINDOWS = (5, 9, 17, 33, 65, 129, 257)  # stroke widths tried on the thumbnail
EDGE_NOISE = 8  # gradients below this are the paper's grain


def contrast_with_paper(pixels: np.ndarray) -> tuple[np.ndarray, tuple[slice, slice]]:
    """How much of the paper's light each pixel of the sheet takes away, and where the sheet is.

    Light ink on a dark board counts as its negative would.
    """
    grey, on_sheet, window = crop_to_sheet(_grey(pixels))
    return _contrast(grey) * on_sheet, window


def _grey(pixels: np.ndarray) -> np.ndarray:
    """Mix the colours so that the ink differs most from its paper, as yellow does in blue."""
    if pixels.ndim == 2:
        return pixels
    small = thumbnail(pixels)
    detail = (small - cv2.blur(small, (15, 15)).astype(np.float32)).reshape(-1, 3)
    detail *= np.abs(detail).max(axis=1, keepdims=True)  # strong detail counts most
    mix = np.linalg.eigh(detail.T @ detail + 1)[1][:, -1]
    mix = mix / np.abs(mix).sum() * (1 if mix.sum() >= 0 else -1)
    return cv2.transform(pixels, np.r_[mix, -255 * mix[mix < 0].sum()][None].astype(np.float32))


def _contrast(grey: np.ndarray) -> np.ndarray:
    small = thumbnail(grey)
    dark_ink, window = _kind_of_ink(small)
    if not dark_ink:
        grey, small = 255 - grey, 255 - small
    grey = cv2.GaussianBlur(grey, (3, 3), 0.7)
    # Closing wipes out all that is thinner than the window, and keeps shadows and their edges.
    scaled = round(window * max(grey.shape) / max(small.shape))
    if flat_surround(small) is not None or _is_tight(small, window):
        paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(scaled))
    else:
        paper = cv2.morphologyEx(_continued(grey, scaled), cv2.MORPH_CLOSE, square(scaled))
        paper = cv2.max(paper[scaled:-scaled, scaled:-scaled], grey)
    # The floor keeps the grain of a dark table from counting as much as ink.
    light = cv2.max(paper, int(0.7 * np.median(small))) + np.float32(32)
    return _without_wood(cv2.subtract(paper, grey), paper, np.median(small)) / light


def _without_wood(strokes: np.ndarray, paper: np.ndarray, usual: float) -> np.ndarray:
    """Where it is dark and marked all over, as on a table's grain, little of it is ink."""
    dark = paper < int(0.8 * usual)
    if dark[::4, ::4].mean() < 0.01:
        return strokes
    clutter = cv2.dilate(cv2.medianBlur(thumbnail(strokes, 112), 15), square(7))
    grain = cv2.convertScaleAbs(cv2.resize(clutter, paper.shape[::-1]) * dark, alpha=2.5)
    return cv2.subtract(strokes, cv2.min(grain, paper // 3))  # ink in a shadow is darker than that


def _is_tight(small: np.ndarray, window: int) -> bool:
    """Whether the writing reaches all four sides, so that what lies along a side is writing."""
    strokes = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, square(window))
    sides = strokes[:2], strokes[-2:], strokes[:, :2], strokes[:, -2:]
    narrow = min(small.shape) < max(small.shape) / 3
    return sum(side.max() > 0.5 * strokes.max() for side in sides) >= (2 if narrow else 4)


def _continued(grey: np.ndarray, margin: int) -> np.ndarray:
    """Add a margin in which a shadow or a table goes on, and a stroke does not."""

    def broad(side: np.ndarray) -> np.ndarray:
        reach = len(side) // 5 + 1
        line = np.pad(side, reach, "edge")[None]
        closed = cv2.morphologyEx(line, cv2.MORPH_CLOSE, np.ones((1, 2 * reach - 1), np.uint8))
        return closed[0, reach:-reach]

    wider = np.pad(grey, 1, "edge")
    for side in (wider[0], wider[-1], wider[:, 0], wider[:, -1]):
        side[:] = broad(side)
    return cv2.copyMakeBorder(wider, *[margin - 1] * 4, cv2.BORDER_REPLICATE)


def _kind_of_ink(small: np.ndarray) -> tuple[bool, int]:
    """Whether the ink is darker than its paper, and a window that is wider than its strokes.

    Strokes of the right polarity account for the picture's sharp edges in a small window.
    """
    surround = flat_surround(small)
    widest = max(small.shape) * (0.45 if surround is None else 1.5)
    windows = [window for window in WINDOWS if window <= widest] or [WINDOWS[0]]

    def edges_explained(grey: np.ndarray) -> np.ndarray:
        strokes = [cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, square(w)) for w in windows]
        edges = [cv2.morphologyEx(s, cv2.MORPH_GRADIENT, square(3)) for s in strokes]
        return np.array([cv2.norm(cv2.subtract(e, EDGE_NOISE), cv2.NORM_L2SQR) for e in edges])

    if surround is None:
        dark, light = edges_explained(small), edges_explained(255 - small)
        dark_ink = _is_dark_ink(small, dark, light)
        explained = dark if dark_ink else light
    else:
        away = small - np.float32(surround)
        dark_ink = bool(np.mean(away * away * away) <= 0)
        explained = edges_explained(small if dark_ink else 255 - small)
    # Thin writing, and then nothing until something far broader: that is a hand's shadow.
    broad = max(small.shape) == THUMBNAIL and explained[2] < 0.8 * explained.max()
    if broad and 0.04 * explained.max() < explained[2] < 1.3 * explained[1]:
        return dark_ink, WINDOWS[2]
    enough = windows[int(np.argmax(explained >= 0.8 * explained.max()))]
    return dark_ink, 2 * enough + 1 if surround is None else 4 * enough + 1


def _is_dark_ink(small: np.ndarray, dark: np.ndarray, light: np.ndarray) -> bool:
    """Weigh the edges that dark and light strokes explain, window by window."""
    if max(small.shape) == THUMBNAIL:
        fewer, more = sorted([dark[1], light[1]])
        if more > max(2 * fewer, 0.15 * max(dark[-1], light[-1])):
            return bool(dark[1] > light[1])  # thin writing, whatever a table's edge adds
    # A bold digit, cropped tightly, has gaps as thin as its strokes, but paper in the corners.
    middle, half = (int(small.min()) + int(small.max())) / 2, np.ptp(small) / 2
    two_tones = np.mean(np.abs(small - middle)) > 2 / 3 * half
    bright_corners = np.mean(small[[0, 0, -1, -1], [0, -1, 0, -1]] > small.mean())
    favour = np.power(WINDOWS[: len(dark)], -0.5)
    return bool(dark @ favour * 4 ** (two_tones * (bright_corners - 0.5)) >= light @ favour)

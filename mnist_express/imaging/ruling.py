"""Takes the lines of ruled and squared paper out of a picture, and leaves the writing on them."""

from typing import NamedTuple

import cv2
import numpy as np

from mnist_express.imaging.thumbnails import square, thumbnail

SEARCH_SIDE = 530
STEEPEST = np.radians(16)  # how far from level a ruling may run
COVERAGE = 0.8  # a ruling runs across at least this share of the picture
THICKEST = 0.03  # of the picture's longer side
MOST_LINES = 120


class _Line(NamedTuple):
    rows: np.ndarray  # (thickness + 2, length): the line, and a row of paper on either side
    columns: np.ndarray
    strength: float
    coverage: float


def remove_ruling(contrast: np.ndarray, faintest: float) -> float:
    """Erase, in place, thin straight lines across the picture. Returns a ruled sheet's contrast."""
    level, upright = _lines(contrast, faintest), _lines(contrast.T, faintest)
    many = len(level) >= 3 or len(upright) >= 5
    if not many:  # a tall digit is nearly as long as a ruling
        level, upright = ([x for x in lines if x.coverage > 0.93] for lines in (level, upright))
    if not level and not upright:
        return 0
    cleaned = contrast.copy()
    for step in (_erase, _mend):
        for lines, view, before in [(level, cleaned, contrast), (upright, cleaned.T, contrast.T)]:
            for line in lines:
                step(view, before, line)
    # In a tight crop the bars and stems of a digit cross the picture too.
    strongest = max(line.strength for line in level + upright)
    *_, across, down = cv2.boundingRect((cleaned > max(0.5 * strongest, faintest)).view(np.uint8))
    height, width = contrast.shape
    faint = strongest < 0.6 * contrast.max()
    roomy = width > 0.7 * height and (
        down < 0.85 * height or across < 0.5 * width if down else level
    )
    if many or faint or roomy:
        contrast[:] = cleaned
    return float(np.median([line.strength for line in level + upright])) if many else 0


def _lines(contrast: np.ndarray, faintest: float) -> list[_Line]:
    """The lines that run from the left edge to the right."""
    height, width = contrast.shape
    marked = np.ascontiguousarray(contrast > faintest).view(np.uint8)
    if marked.any(axis=0).mean() < COVERAGE:
        return []
    small = thumbnail(marked * 255, SEARCH_SIDE)
    small[cv2.morphologyEx(small, cv2.MORPH_OPEN, square(int(THICKEST * max(small.shape)))) > 0] = 0
    votes = int(0.5 * small.shape[1])
    limits = {"min_theta": np.pi / 2 - STEEPEST, "max_theta": np.pi / 2 + STEEPEST}
    found = cv2.HoughLines(small, 1, np.radians(0.25), votes, **limits)
    zoom, columns = width / small.shape[1], np.arange(width)
    reach = max(int(THICKEST * max(height, width) / 2), 2) + 2
    taken = np.zeros(contrast.shape, bool)
    lines: list[_Line] = []
    for rho, theta in [] if found is None else found.reshape(-1, 2)[: 8 * MOST_LINES]:
        path = ((rho + 0.5) * zoom - columns * np.cos(theta)) / np.sin(theta)
        within = (path >= 0) & (path < height)
        middle, along = path[within].astype(int), columns[within]
        if len(along) < 0.5 * width or taken[middle, along].mean() > 0.3:
            continue
        rows = np.clip(middle + np.arange(-reach, reach + 1)[:, None], 0, height - 1)
        strip = contrast[rows, along]
        core = strip[reach - 2 : reach + 3].max(axis=0)
        if (coverage := float(np.mean(core > faintest))) < COVERAGE:
            continue
        strength = float(np.median(core))
        paper = np.median(strip, axis=1) < 0.3 * strength
        above = reach - 2 - np.argmax(paper[reach - 1 :: -1]) if paper[:reach].any() else 0
        below = reach + 2 + np.argmax(paper[reach + 1 :]) if paper[reach + 1 :].any() else 2 * reach
        band = rows[max(above - 1, 0) : below + 2]
        taken[band, along] = True
        lines.append(_Line(band, along, strength, coverage))
    return lines[:MOST_LINES]


def _erase(cleaned: np.ndarray, before: np.ndarray, line: _Line) -> None:
    """Keep only what is darker than the line."""
    band = line.rows[1:-1], line.columns
    cleaned[band] *= before[band] > 1.35 * line.strength + 0.03


def _mend(cleaned: np.ndarray, before: np.ndarray, line: _Line) -> None:
    """Put back the strokes that cross the line."""
    band, lean = (line.rows[1:-1], line.columns), np.ones((1, len(line.rows) | 1), np.uint8)
    above, below = cv2.dilate(cleaned[line.rows[[0, -1]], line.columns], lean)
    cleaned[band] = np.maximum(cleaned[band], np.minimum(before[band], np.minimum(above, below)))

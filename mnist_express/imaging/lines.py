"""Sorts marks into lines of writing, and small marks into crumbs, points and dirt."""

from dataclasses import dataclass, field

import numpy as np

from mnist_express.imaging.marks import Mark, join, writing_size

# All in heights of the writing.
TALL = 0.55  # marks this tall define the lines
SMALL = 0.22  # smaller marks are crumbs of a digit, points or dirt
REACH = 0.8  # how far to the side of the writing a mark still belongs to it
CRUMB_GAP = 0.13  # a small mark this close to a stroke is part of it


@dataclass
class Line:
    height: float
    pieces: list[Mark]  # digits, or parts of digits, from left to right
    points: list[Mark] = field(default_factory=list)  # decimal points and their like


def find_lines(marks: list[Mark]) -> list[Line]:
    """Return the lines from top to bottom. Specks away from the writing are left out."""
    lines: list[Line] = []
    smallest = 0.0
    while marks:
        strokes = [mark for mark in marks if not mark.is_blot]
        if not strokes and lines:
            break
        height = writing_size(np.array([mark.height for mark in strokes or marks]))
        if height < smallest:
            break
        smallest = smallest or 0.35 * height
        rows = _rows([mark for mark in strokes or marks if mark.height >= TALL * height], height)
        placed = {mark for row in rows for mark in row}
        marks = _attach([mark for mark in marks if mark not in placed], rows, height)
        lines += [_line(row) for row in rows]
    return _top_to_bottom(lines)


def _boxes(marks: list[Mark]) -> np.ndarray:
    return np.array([(m.left, m.top, m.right, m.bottom) for m in marks], np.float32).T


def _rows(tall: list[Mark], height: float) -> list[list[Mark]]:
    """Link each mark to its neighbours on either side, nearest first, so that lines may slope."""
    left, top, right, bottom = _boxes(tall)
    links = []
    for i, mark in enumerate(tall):
        shared = np.minimum(bottom, mark.bottom) - np.maximum(top, mark.top)
        shared /= np.minimum(bottom - top, mark.height)
        across = (left + right) / 2 - mark.x
        cost = np.where(shared > 0.3, np.abs(across) + 2 * height * (1 - shared), np.inf)
        cost[i] = np.inf
        for side in (across >= 0, across <= 0):
            j = int(np.where(side, cost, np.inf).argmin())
            if side[j] and np.isfinite(cost[j]):
                links.append((cost[j], i, j))
    row_of = np.arange(len(tall))
    for _, i, j in sorted(links):
        one, other = row_of == row_of[i], row_of == row_of[j]
        beside = min(right[one].max(), right[other].max()) - max(left[one].min(), left[other].min())
        if beside < 1.5 * height:  # two lines that run side by side stay two
            row_of[other] = row_of[i]
    return [[tall[i] for i in np.flatnonzero(row_of == row)] for row in np.unique(row_of)]


def _attach(short: list[Mark], rows: list[list[Mark]], height: float) -> list[Mark]:
    """Add each short mark to the row beside it. Returns those that are beside none."""
    owners = [row for row in rows for _ in row]
    left, top, right, bottom = _boxes([mark for row in rows for mark in row])
    strays = []
    for mark in short:
        across = np.maximum(np.maximum(left - mark.right, mark.left - right), 0)
        down = np.maximum(np.maximum(top - mark.bottom, mark.top - bottom), 0)
        reach = REACH if mark.size < SMALL * height else 2 * REACH
        distance = np.hypot(across / reach, down / 0.3) / height
        (owners[distance.argmin()] if distance.min() <= 1 else strays).append(mark)
    return strays


def _line(row: list[Mark]) -> Line:
    height = writing_size(np.array([mark.height for mark in row]))
    pen = float(np.median([mark.pen for mark in row if mark.height >= height]))

    def is_small(mark: Mark) -> bool:
        return mark.size < SMALL * height or (mark.is_blot and mark.height < TALL * height)

    pieces = sorted((mark for mark in row if not is_small(mark)), key=lambda mark: mark.x)
    line = Line(height, pieces)
    left, top, right, bottom = _boxes(pieces)
    crumbs: list[list[Mark]] = [[] for _ in pieces]
    for mark in filter(is_small, row):
        across = np.maximum(left - mark.x, mark.x - right)
        near = np.argsort(across)[:3]
        gap, owner = min((mark.gap_to(pieces[i]) / height, i) for i in near)
        base = bottom[near[:2]].max()
        between = pieces[0].x < mark.x < pieces[-1].x
        level = top[near[:2]].min() < mark.y < base + 0.25 * height
        low = mark.y > base - 0.25 * height
        clear = across.min() > 0 and gap > (0.03 if low and between else CRUMB_GAP)
        tucked = low and between and gap > CRUMB_GAP and mark.is_blot  # as under the bar of a 7
        if mark.area >= 0.45 * pen**2 and level and (clear or tucked) and (between or low):
            line.points.append(mark)
        elif gap < CRUMB_GAP and (mark.area >= 0.3 * pen**2 or gap * height < 1.5 * pen):
            crumbs[owner].append(mark)
    line.pieces = [join([piece, *own]) for piece, own in zip(pieces, crumbs, strict=True)]
    return line


def _top_to_bottom(lines: list[Line]) -> list[Line]:
    ends = [(line.pieces[0], line.pieces[-1]) for line in lines if len(line.pieces) > 2]
    slope = np.median([(b.y - a.y) / max(b.x - a.x, 1) for a, b in ends] or [0])
    return sorted(lines, key=lambda line: np.mean([m.y - slope * m.x for m in line.pieces]))

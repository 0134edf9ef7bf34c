"""Sorts marks into lines of writing, and small marks into crumbs, points and dirt."""

from dataclasses import dataclass, field

import numpy as np

from mnist_express.imaging.marks import Mark, join, writing_size

# All in heights of the writing.
TALL = 0.55  # marks this tall define the lines
SMALL = 0.22  # smaller marks are crumbs of a digit, points or dirt
REACH = 0.8  # how far to the side of the writing a mark still belongs to it
CRUMB_GAP = 0.13  # a small mark this close to a stroke is part of it
TRAIL_GAP = 0.07  # and one this close is part of it even where a point could be
LONGEST_TRAIL = 12  # crumbs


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
        strokes = [
            m for m in marks if not m.is_blot and m.size >= smallest / (1 + 2 * m.is_shapely)
        ]
        if not strokes and lines:
            break
        height = writing_size(np.array([mark.height for mark in strokes or marks]))
        smallest = smallest or 0.35 * height
        rows = _rows([mark for mark in strokes or marks if mark.height >= TALL * height], height)
        placed = {mark for row in rows for mark in row}
        marks = _attach([mark for mark in marks if mark not in placed], rows, height)
        lines += [_line(row) for row in rows]
    return _top_to_bottom([line for line in lines if not _is_stray(line, lines)])


def _is_stray(line: Line, lines: list[Line]) -> bool:
    """Whether a line is one small stroke, far from all other writing."""
    mark, height = line.pieces[0], lines[0].height
    if len(line.pieces) > 1 or mark.size > 0.6 * height:
        return False
    others = [other.pieces for other in lines if other is not line]
    return all(_nearest(mark, pieces)[0] > 0.7 * height for pieces in others)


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
    strays: list[Mark] = []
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
    small = list(filter(is_small, row))
    points = [mark for mark in pieces if _is_dash_or_comma(mark, pieces, height)]
    pieces = [m for m in pieces if m not in points and not _is_underline(m, pieces)]
    # Grainy strokes, as of a pencil, leave trails of crumbs. Those come first: they are no points.
    small = _absorb(small, pieces, min(TRAIL_GAP * height, 1.5 * pen + 2))
    points += [m for m in small if _is_point(m, pieces, height, slight=m.area < 0.45 * pen**2)]
    crumbs = [mark for mark in small if mark not in points and mark.area >= 0.2 * pen**2]
    _absorb(crumbs, pieces, CRUMB_GAP * height)
    return Line(height, pieces, points)


def _absorb(crumbs: list[Mark], pieces: list[Mark], reach: float) -> list[Mark]:
    """Join to the pieces, in place, each crumb within reach of them or of a crumb that is."""
    for _ in range(LONGEST_TRAIL):
        found: dict[int, list[Mark]] = {}
        for crumb in crumbs:
            gap, owner = _nearest(crumb, pieces)
            if gap < reach:
                found.setdefault(owner, []).append(crumb)
        if not found:
            break
        for owner, own in found.items():
            pieces[owner] = join([pieces[owner], *own])
        taken = {crumb for own in found.values() for crumb in own}
        crumbs = [crumb for crumb in crumbs if crumb not in taken]
    return crumbs


def _beside(mark: Mark, pieces: list[Mark]) -> list[int]:
    """The places of the pieces that are nearest to a mark, from side to side."""
    across = [max(piece.left - mark.x, mark.x - piece.right) for piece in pieces]
    return np.argsort(across)[:3].tolist()


def _nearest(mark: Mark, pieces: list[Mark]) -> tuple[float, int]:
    return min((mark.gap_to(pieces[place]), place) for place in _beside(mark, pieces))


def _is_underline(mark: Mark, pieces: list[Mark]) -> bool:
    over = [piece for piece in pieces if mark.left < piece.x < mark.right and piece is not mark]
    below = all(mark.y > piece.bottom - 0.1 * piece.height for piece in over)
    return len(over) > 1 and below and mark.width > 4 * mark.height


def _is_point(mark: Mark, pieces: list[Mark], height: float, *, slight: bool = False) -> bool:
    """A dot between two digits, or on the base line just before or after a number."""
    near = [pieces[place] for place in _beside(mark, pieces)[:2]]
    top, base = min(piece.top for piece in near), max(piece.bottom for piece in near)
    if not top < mark.y < base + 0.25 * height:
        return False
    gap, low = _nearest(mark, pieces)[0] / height, mark.y > base - 0.3 * height
    clear = not near[0].left < mark.x < near[0].right
    between = pieces[0].x < mark.x < pieces[-1].x
    if slight:  # lighter than the pen's own dot, so it counts only in the surest place
        return between and low and clear and mark.size > 0.025 * height
    if not between:
        return low and clear and mark.is_blot and CRUMB_GAP < gap < 0.6
    return (low and clear) or (gap > CRUMB_GAP and (low or clear))  # it may lie under a 7's bar


def _is_dash_or_comma(mark: Mark, pieces: list[Mark], height: float) -> bool:
    tall = [piece for piece in pieces if piece.height >= TALL * height]
    if mark.height > 0.45 * height:
        return False
    near = tall[_beside(mark, tall)[0]]
    level = (mark.y - near.top) / near.height
    if mark.width > 2 * mark.height:
        apart = min(mark.right, near.right) <= max(mark.left, near.left)
        return apart and 0.3 < level < 0.8
    hangs = level > 0.85 and mark.bottom > near.bottom + 0.04 * height
    return hangs and mark.width < 0.35 * height and _is_point(mark, tall, height)


def _top_to_bottom(lines: list[Line]) -> list[Line]:
    ends = [(line.pieces[0], line.pieces[-1]) for line in lines if len(line.pieces) > 2]
    slope = np.median([(b.y - a.y) / max(b.x - a.x, 1) for a, b in ends] or [0])
    return sorted(lines, key=lambda line: np.mean([m.y - slope * m.x for m in line.pieces]))

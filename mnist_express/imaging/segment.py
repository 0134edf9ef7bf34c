"""Splits writing into digits. Of the ways to join and cut its pieces, the model picks the best."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mnist_express.errors import InputError
from mnist_express.imaging.decode import Source, decode
from mnist_express.imaging.ink import find_ink
from mnist_express.imaging.lines import Line, find_lines
from mnist_express.imaging.marks import Mark, find_marks, join
from mnist_express.preprocessing import PIXELS

# Canonical pictures (n, 784) to how badly each fits any character: 0 for a clear digit.
Misfit = Callable[[np.ndarray], np.ndarray]

# Costs, in the units of a misfit.
GLYPH = 0.6  # each character; more favours joining
SIGN = 2.6  # a mark too low to be a digit, such as a minus
SHORT = 6.0  # a digit for each line height that it falls short of the usual
BROAD = 1.0  # a digit for each height that it is wider than the usual
GAP = 5.0  # joining, for each height between the pieces
SIDE_BY_SIDE = 1.0  # joining two tall pieces that stand apart
STACKED = 2.0  # not joining pieces that lie above one another
CROWDED = 1.0  # not joining pieces that all but touch
SHAPELY = 1.0  # joining pieces that are each more than a bare stroke, such as a column of digits
UNEXPLAINED = 6.0  # calling all of the ink dirt
CUT = 0.7  # cutting through a stroke

# In heights of the line.
LOWEST_DIGIT = 0.33
WIDEST_DIGIT = 1.7
WIDEST_GAP = 0.4
NARROWEST_PAIR = 0.62

MOST_PIECES = 12  # of one digit in a line
LEANS = (0.0, 0.3)  # of the cuts: upright, and as writing leans
SLICES = 10  # places tried for a cut, in each height of width
MOST_SLICES = 60


class Glyph(NamedTuple):
    mark: Mark
    before: str = ""  # what parts it from the last one: nothing, a space or a newline
    sign: bool = False  # its size or shape says that it is no digit


class _Choice(NamedTuple):
    cost: float
    marks: list[Mark]


def segment(ink: np.ndarray, misfit: Misfit) -> list[Glyph]:
    """Return the characters of a picture's ink in reading order."""
    marks = find_marks(ink)
    lines = find_lines(marks)
    if len(marks) == 1 and marks[0].width < NARROWEST_PAIR * marks[0].height:
        return _spaced(lines[0], marks)  # nothing to join or to cut
    chosen = [_read_line(line, misfit) for line in lines]
    if lines and (whole := _as_one_digit(marks, lines, chosen, misfit)):
        return [Glyph(whole)]
    glyphs: list[Glyph] = []
    for line, choice in zip(lines, chosen, strict=True):
        first, *rest = _spaced(line, choice.marks)
        glyphs += [first._replace(before="\n" if glyphs else ""), *rest]
    return glyphs


def _as_one_digit(
    marks: list[Mark], lines: list[Line], chosen: list[_Choice], misfit: Misfit
) -> Mark | None:
    """A digit in many pieces may have passed for several digits, several lines, or dirt."""
    pieces = [piece for line in lines for piece in line.pieces + line.points]
    core, glyphs = join(pieces), [mark for choice in chosen for mark in choice.marks]
    if len(marks) == 1 or len(pieces) > 4 * MOST_PIECES or core.width > 1.3 * core.height:
        return None
    dots = sorted((m for m in marks if m.area >= 0.45 * core.pen**2), key=core.gap_to)
    near = [m for m in dots[: 4 * MOST_PIECES] if not core.holds(m)]
    pieces += [mark for mark in near if mark.gap_to(core) < WIDEST_GAP / 2 * core.size]
    if len(pieces) == 1:
        return None
    whole = join(pieces)
    shapely = sum(mark.is_shapely for mark in glyphs)
    as_one = GLYPH + misfit(whole.canonical[None])[0] + _joining(pieces, whole, Mark.gap_to)
    as_many = sum(choice.cost for choice in chosen) + UNEXPLAINED * (1 - core.area / whole.area)
    as_many += 2 * sum(_crowding(join(a.pieces), join(b.pieces)) for a, b in pairwise(lines))
    as_many += GLYPH * sum(not point.is_blot for line in lines for point in line.points)
    return whole if as_one + SHAPELY * max(shapely - 1, 0) < as_many else None


def single_digit(source: Source) -> np.ndarray:
    """The canonical digit `(784,)` of a picture that is known to hold just one."""
    if not (digit := single_digit_or_blank(source)).any():
        raise InputError("the picture is blank")
    return digit


def single_digit_or_blank(source: Source) -> np.ndarray:
    pieces = [p for line in find_lines(find_marks(find_ink(decode(source)))) for p in line.pieces]
    return join(pieces).canonical if pieces else np.zeros(PIXELS, np.uint8)


def _read_line(line: Line, misfit: Misfit) -> _Choice:
    """Join the pieces, then try to cut what is wide and reads badly."""
    cost, marks = 0.0, []
    for mark, own, joining in _best_grouping(line.pieces, line, misfit):
        parts = [(mark, own, 0.0)]
        wide = mark.width > NARROWEST_PAIR * mark.height and mark.height > 0.6 * line.height
        if wide and own > 2 * GLYPH + CUT and not _is_sign(mark, line):
            ways = [_best_grouping(_slices(mark, lean), line, misfit) for lean in LEANS]
            parts = min([parts, *ways], key=_cost_with_cuts)
        cost += joining + _cost_with_cuts(parts)
        marks += [part for part, _, _ in parts]
    return _Choice(cost, marks)


def _cost_with_cuts(parts: list[tuple[Mark, float, float]]) -> float:
    return sum(own for _, own, _ in parts) + CUT * (len(parts) - 1)


def _best_grouping(
    pieces: list[Mark], line: Line, misfit: Misfit
) -> list[tuple[Mark, float, float]]:
    """The cheapest split of pieces into runs: each one's mark, own cost and cost of joining."""
    gap, sliced = cache(Mark.gap_to), pieces[0].cut
    runs = {}
    for start in range(len(pieces)):
        for end in range(start + 1, min(start + MOST_PIECES, len(pieces)) + 1):
            run = pieces[start:end]
            width = max(piece.right for piece in run) - min(piece.left for piece in run)
            if len(run) > 1 and (width > WIDEST_DIGIT * line.height or _parted(run, line)):
                break
            runs[start, end] = join(run)
    misfits = misfit(np.array([mark.canonical for mark in runs.values()]))
    best: list[tuple[float, list]] = [(0.0, [])] + [(np.inf, [])] * len(pieces)
    for ((start, end), mark), unfit in zip(runs.items(), misfits, strict=True):
        own = GLYPH + unfit + SHORT * max(0.7 - mark.height / line.height, 0)
        if _is_sign(mark, line):
            own = GLYPH + SIGN * (3 if sliced else 1)
        own += BROAD * max(mark.width / mark.height - 0.9, 0) * (not _is_sign(mark, line))
        if sliced:
            joining = CUT
        else:
            joining = _joining(pieces[start:end], mark, gap)
            if start:
                last = best[start][1][-1][0]
                joining += STACKED * _overlap(last, mark) + _crowding(last, mark)
        if (cost := best[start][0] + own + joining) < best[end][0]:
            best[end] = cost, [*best[start][1], (mark, own, joining)]
    return best[-1][1]


def _parted(run: list[Mark], line: Line) -> bool:
    """Whether a wide gap or a decimal point lies before the last piece of a run."""
    right = max(piece.right for piece in run[:-1])
    dotted = any(run[0].x < point.x < run[-1].x for point in line.points) and not run[0].cut
    return dotted or run[-1].left - right > WIDEST_GAP * line.height


def _joining(pieces: Sequence[Mark], whole: Mark, gap: Callable[[Mark, Mark], float]) -> float:
    """The cost of taking pieces for one digit: mostly the widest gap that has to be bridged."""
    if len(pieces) == 1:
        return 0.0
    widest, (last, *rest) = 0.0, pieces
    distance = dict.fromkeys(rest, np.inf)
    while distance:
        distance = {piece: min(far, gap(last, piece)) for piece, far in distance.items()}
        last = min(distance, key=distance.__getitem__)
        widest = max(widest, distance.pop(last))
    tall = sorted((p for p in pieces if p.height > 0.65 * whole.height), key=lambda p: p.x)
    apart = sum(b.left >= a.right for a, b in pairwise(tall))
    return GAP * widest / whole.height + SIDE_BY_SIDE * apart


def _crowding(a: Mark, b: Mark) -> float:
    return CROWDED * max(1 - a.gap_to(b) / (0.15 * max(a.height, b.height)), 0)


def _overlap(a: Mark, b: Mark) -> float:
    """How much more than half of the narrower mark lies above or below the other, 0 to 1."""
    shared = min(a.right, b.right) - max(a.left, b.left)
    return max(2 * shared / min(a.width, b.width) - 1, 0)


def _slices(mark: Mark, lean: float) -> list[Mark]:
    """Cut a mark into narrow strips."""
    rows, columns = np.nonzero(mark.mask)
    place = columns + lean * rows
    step = max(mark.height / SLICES, mark.width / MOST_SLICES, 1)
    part_of, slices = (place - place.min()) // step, []
    for part in np.unique(part_of):
        y, x = rows[part_of == part], columns[part_of == part]
        ink = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), np.uint8)
        ink[y - y.min(), x - x.min()] = mark.ink[y, x]
        slices.append(Mark(mark.left + int(x.min()), mark.top + int(y.min()), ink, cut=True))
    return slices


def _is_sign(mark: Mark, line: Line) -> bool:
    flat = mark.width > 3 * mark.height
    return mark.height < LOWEST_DIGIT * line.height or flat or mark.is_blot


def _spaced(line: Line, marks: list[Mark]) -> list[Glyph]:
    """Put the points among a line's marks, and a space into each gap that is clearly wide."""
    glyphs = [Glyph(mark, sign=_is_sign(mark, line)) for mark in marks]
    for place in range(1, len(marks) - 1):
        mark, beside = marks[place], max(marks[place - 1].height, marks[place + 1].height)
        if mark.height > 1.3 * beside and mark.width > mark.height / 4 and not mark.is_shapely:
            glyphs[place] = Glyph(mark, sign=True)  # a slash
    for point in line.points:
        twin = [g for g in glyphs if g.sign and g.mark.left < point.x < g.mark.right]  # a colon
        glyphs = [glyph for glyph in glyphs if all(glyph is not other for other in twin)]
        glyphs.append(Glyph(join([point, *(glyph.mark for glyph in twin)]), sign=True))
    glyphs.sort(key=lambda glyph: glyph.mark.x)
    gaps = [(b.mark.left - a.mark.right) / line.height for a, b in pairwise(glyphs)]
    wide = np.clip(2.5 * np.percentile(gaps or [0], 25), 0.65, 1.4)
    spaces = ["", *(" " if gap > wide else "" for gap in gaps)]
    return [glyph._replace(before=space) for glyph, space in zip(glyphs, spaces, strict=True)]

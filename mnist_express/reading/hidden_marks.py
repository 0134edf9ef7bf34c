"""Looks at the pixels for what the finder passes over most: a tiny point, and a 1 on a ruling."""

from collections.abc import Iterator

import numpy as np

from mnist_express.reading.finder.characters import Character
from mnist_express.reading.finder.view import RULED, View
from mnist_express.reading.layout.spaces import Group

NARROWEST_GAP = 4  # pixels
PAPER = 3  # pixels on each side of a ruling that it is compared with
STANDS_OUT = 2.5  # a mark is so many times darker than the pattern or ruling around it,
FAINTEST_MARK = 30  # and these grey levels more
BULGE = 1.6  # a ruling with so many times more ink beside a digit than beyond has a stroke on it
REACH = 0.9  # in heights: a 1 this near to a number would be part of it
_ROWS = np.linspace(-0.8, 0.8, 49)  # of a gap, in heights below the middle of the line
_MIDDLE, _FOOT = np.abs(_ROWS) < 0.25, np.abs(_ROWS - 0.45) < 0.2
_ABOVE, _BELOW, _BEYOND = _ROWS < -0.4, _ROWS > 0.4, np.abs(_ROWS) > 0.55


class _Gap:
    """Some columns of a view, at the height of a digit."""

    def __init__(self, view: View, digit: Character, left: int, right: int) -> None:
        rows = (digit.center[1] + digit.size * _ROWS) * view.zoom
        rows = rows.clip(0, len(view.grey) - 1).astype(int)
        self._grey = grey = view.grey[rows, left:right]
        self._darkness = np.minimum(grey[:, 0], grey[:, -1]).astype(int) - grey.min(axis=1)
        self._rulings = view.rulings[0, rows // 2, left // 2 : right // 2]

    def holds_a_point(self) -> bool:
        return _stands_out(self._darkness[_FOOT].max(), self._darkness[_MIDDLE].max())

    def holds_a_one(self) -> bool:
        stroke, beyond = self._darkness[_MIDDLE].min(), self._darkness[[0, -1]].max()
        return _stands_out(stroke, beyond) and not self.holds_a_wall()

    def bulges(self) -> bool:
        """Whether a ruling is thicker all along the digit's middle, as when a 1 leans on it."""
        ink = (self._grey.max(axis=1, keepdims=True) - self._grey).sum(axis=1)
        return bool(ink[_MIDDLE].min() > BULGE * np.percentile(ink[_BEYOND], 85) + FAINTEST_MARK)

    def holds_a_wall(self) -> bool:
        """A box's wall ends too, but on a ruling above the digits and on one below them."""
        ruled = self._rulings.max(axis=1) > RULED
        above, below = np.flatnonzero(ruled & _ABOVE), np.flatnonzero(ruled & _BELOW)
        if not len(above) or not len(below):
            return False
        ends = self._darkness[[above[-1] + 2, below[0] - 2]]  # just clear of those rulings
        return bool(STANDS_OUT * ends.min() > np.median(self._darkness[_MIDDLE]))


def mark_between(first: Character, second: Character, view: View) -> bool:
    """Whether the gap between two digits holds a point or a 1."""
    left, right = int(first.box[2] * view.zoom), int(second.box[0] * view.zoom) + 1
    if right - left < NARROWEST_GAP:
        return False
    gap = _Gap(view, first, left, right)
    return gap.holds_a_point() or gap.holds_a_one()


def one_beside(group: Group, view: View) -> bool:
    """Whether something that was taken for a ruling, right before or after a number, is a 1."""
    if not view.has_vertical_rulings:
        return False
    first, last = group[0], group[-1]
    sides = [(first, first.box[0] - REACH * first.size), (last, last.box[2])]
    gaps = (gap for digit, x in sides for gap in _around_rulings(view, digit, x))
    return any(gap.holds_a_one() or gap.bulges() for gap in gaps)


def wall_at_a_one(group: Group, view: View) -> bool:
    """Whether a 1 stands at a wall, and so may have joined two or three boxes into one."""
    if not view.has_vertical_rulings or len(group) not in (2, 3):
        return False
    spans = {own: (own.box[::2] * view.zoom).astype(int) for own in group if own.guess == "1"}
    gaps = (_Gap(view, own, max(a - PAPER, 0), b + PAPER + 1) for own, (a, b) in spans.items())
    return any(gap.holds_a_wall() for gap in gaps)


def _around_rulings(view: View, digit: Character, x: float) -> Iterator[_Gap]:
    """A gap for each vertical ruling from `x` on, as far as REACH reaches."""
    box = np.array([x, digit.center[1]] * 2) + digit.size * np.array([0, -0.25, REACH, 0.25])
    left, top, right, bottom = (box * view.zoom / 2).clip(0).astype(int)
    ruled = view.rulings[1, top : bottom + 1, left:right].mean(axis=0) > RULED
    edges = 2 * (left + np.flatnonzero(np.diff(ruled, prepend=False, append=False)))
    for start, end in edges.reshape(-1, 2):
        yield _Gap(view, digit, max(start - PAPER, 0), end + PAPER)


def _stands_out(mark: float, around: float) -> bool:
    return bool(mark > STANDS_OUT * around + FAINTEST_MARK)

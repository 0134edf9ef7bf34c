"""Signs that a line was split into numbers at the wrong places."""

from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from mnist_express.reading.finder.characters import Character, bounds
from mnist_express.reading.finder.network import DIGITS, OTHER
from mnist_express.reading.layout.spaces import CLEAR_SPACE, LOPSIDED, SPACE, Group, gap_between
from mnist_express.reading.layout.squared_paper import TIGHT

LIKE_ITS_OWN = 1.4  # a gap at a ruling, up to so many times a number's own gaps, may be one of them
LOOSE_MINUS = 1.6  # a minus may stand so many times farther from its number than a digit does
NEIGHBORS = 3  # so many of the nearest groups are tried as the rest of a number
UNDER = 0.5  # heights below a number, within which a speck may be its point
RAISED = (0.72, 0.25)  # raised cents are at most so high, and stand at least so far above the line


def may_be_two_numbers(group: Group) -> bool:
    """Whether a number may be two, as `1. 574` and `574 -88` are, or lack a point, as `39⁵⁷`."""
    unsigned = group[1:] if group and group[0].guess == "-" else group
    return len(unsigned) > 2 and (_has_a_space(unsigned) or _has_raised_cents(unsigned))


def crowded(free: list[Group], in_cells: list[Group]) -> set[Character]:
    """The first character of each group that may be one number with the one before or after it."""
    if len(groups := free + in_cells) < 2:
        return set()
    starts = [(group[0].box[0], group[0].anchor[1]) for group in groups]
    ends = [(group[-1].box[2], group[-1].anchor[1]) for group in groups]
    nearest = cKDTree(starts).query(ends, min(NEIGHBORS, len(groups)))[1].tolist()
    return {
        groups[own][0]
        for a, following in enumerate(nearest)
        for b in following
        if a != b and _may_go_on(groups[a], groups[b], ruled=max(a, b) >= len(free))
        for own in (a, b)
    }


def above_specks(groups: list[Group], characters: list[Character]) -> set[Character]:
    """The first character of each group that has a dot right below it, which is in no group."""
    if not (specks := set(characters).difference(*groups)):
        return set()
    x, y = np.transpose([speck.center for speck in specks])
    return {
        group[0]
        for group in groups
        for _, _, right, bottom in [bounds(group)]
        if ((x > group[0].box[2]) & (x < right) & (abs(y - bottom) < UNDER * group[0].size)).any()
    }


def _may_go_on(before: Group, after: Group, *, ruled: bool) -> bool:
    last, first = before[-1], after[0]
    gap, level = gap_between(last, first), abs(last.anchor[1] - first.anchor[1]) < first.size / 2
    if not level or not -TIGHT < gap < LOOSE_MINUS * CLEAR_SPACE or not _has_digits(after[:2]):
        return False
    if last.guess == OTHER:  # a dash after a word, or a minus?
        return first.guess == "-" and bool(gap < LOPSIDED * gap_between(*after[:2]))
    widest = _widest_own_gap(before, after) if ruled else CLEAR_SPACE
    if last.guess == "-":
        return bool(gap < LOOSE_MINUS * widest)
    return bool(gap < widest) and _has_digits(before[-2:] if last.guess in ".," else [last])


def _widest_own_gap(*groups: Group) -> float:
    """The widest gap at a ruling that may lie within a number of this writer's."""
    gaps = [gap_between(*pair) for group in groups for pair in pairwise(group)]
    return min(max(TIGHT, LIKE_ITS_OWN * max(gaps, default=0)), CLEAR_SPACE)


def _has_digits(characters: Group) -> bool:
    return any(character.guess in DIGITS for character in characters)


def _has_a_space(group: Group) -> bool:
    gaps = [gap_between(*pair) for pair in pairwise(group)]
    *_, second, widest = sorted(gaps)
    at_a_sign = any(own.guess not in DIGITS for own in group[gaps.index(widest) :][:2])
    return at_a_sign and bool(widest > max(SPACE[0], LOPSIDED * second))


def _has_raised_cents(group: Group) -> bool:
    if any(character.guess not in DIGITS for character in group):
        return False
    _, top, _, bottom = group[-3].box
    _, high, _, low = bounds(group[-2:])
    height = bottom - top
    return bool(low - high < RAISED[0] * height and bottom - low > RAISED[1] * height)

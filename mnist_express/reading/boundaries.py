"""Signs that a line was split into numbers at the wrong places."""

from itertools import pairwise

from mnist_express.reading.finder.characters import Character, bounds
from mnist_express.reading.finder.network import DIGITS
from mnist_express.reading.layout.lines import SPACE, Group, Line
from mnist_express.reading.layout.squared_paper import TIGHT

LOPSIDED = 2.0  # a gap beside a sign that is so many times any other may be a space
RAISED = (0.72, 0.25)  # raised cents are at most so high, and stand at least so far above the line


def may_be_two_numbers(group: Group) -> bool:
    """Whether a number may be two, as `1. 574` and `574 -88` are, or lack a point, as `39⁵⁷`."""
    unsigned = group[1:] if group and group[0].guess == "-" else group
    return len(unsigned) > 2 and (_has_a_space(unsigned) or _has_raised_cents(unsigned))


def cut_apart(line: Line) -> set[Character]:
    """The first character of each number that stands as near to the next as its own digits do."""
    return {
        own[0]
        for before, after in pairwise(line)
        if {before[-1].guess, after[0].guess} <= set(DIGITS)
        and abs(_gap(before[-1], after[0])) < TIGHT
        and abs(before[-1].center[1] - after[0].center[1]) < after[0].size / 2
        for own in (before, after)
    }


def _has_a_space(group: Group) -> bool:
    gaps = [_gap(*pair) for pair in pairwise(group)]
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


def _gap(first: Character, second: Character) -> float:
    """In heights of the writing."""
    return (second.box[0] - first.box[2]) / first.size

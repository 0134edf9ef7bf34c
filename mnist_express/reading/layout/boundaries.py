"""Signs that a line was split into numbers at the wrong places."""

from itertools import pairwise

from mnist_express.reading.finder.characters import Character, bounds
from mnist_express.reading.finder.network import DIGITS
from mnist_express.reading.layout.lines import SPACE, Group, Line

LOOSE_MINUS = 1.6  # a minus may stand so many times farther from its number than a digit does
LOPSIDED = 2.0  # a gap beside a sign that is so many times any other may be a space
RAISED = (0.72, 0.25)  # raised cents are at most so high, and stand at least so far above the line


def may_be_two_numbers(group: Group) -> bool:
    """Whether a number may be two, as `1. 574` and `574 -88` are, or lack a point, as `39⁵⁷`."""
    unsigned = group[1:] if group and group[0].guess == "-" else group
    return len(unsigned) > 2 and (_has_a_space(unsigned) or _has_raised_cents(unsigned))


def near_neighbors(lines: list[Line], gap: float) -> set[Character]:
    """The first character of each number that is within `gap` of another, and level with it."""
    pairs = (pair for line in lines for pair in pairwise(line))
    return {own[0] for pair in pairs if _may_be_one_number(*pair, gap) for own in pair}


def _may_be_one_number(before: Group, after: Group, gap: float) -> bool:
    last, first = before[-1], after[0]
    minus = len(before) == 1 and last.guess == "-"
    return bool(
        first.guess in DIGITS
        and (minus or last.guess in DIGITS)
        and abs(_gap(last, first)) < gap * (LOOSE_MINUS if minus else 1)
        and abs(last.center[1] - first.center[1]) < first.size / 2
    )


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

"""Troubles that are too rare in generated scenes to be fitted. Each makes a number unsure."""

from itertools import pairwise

import cv2
import numpy as np

from mnist_express.reading.doubt import amounts_in, has_stray_ink, surroundings, value_of
from mnist_express.reading.finder.characters import (
    TWICE,
    Character,
    apart_from,
    bounds,
    painted,
    text_of,
)
from mnist_express.reading.finder.network import DIGITS, SIZE
from mnist_express.reading.finder.view import CLEARLY_RULED, RULED
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.hidden_marks import mark_between, one_beside, wall_at_a_one
from mnist_express.reading.layout.boundaries import may_be_two_numbers
from mnist_express.reading.layout.grids import SHORTEST
from mnist_express.reading.layout.spaces import Group, gap_between
from mnist_express.reading.layout.tables import Layout
from mnist_express.reading.syntax import MALFORMED, prior

RIVAL = 0.25  # a peak this high in a gap could be a character
FAINT = 0.3  # of the usual contrast; a fainter digit may show through from the back

# In heights of the writing.
HALF_WIDTH = 0.3  # of a digit
SUNK = 0.12  # a point that starts so far below its digits may be a stray mark
LOOSE_POINT = 0.4  # and so may one that stands so far before the first
SMALL_STROKE = 0.65  # ones that are smaller may be ditto marks or scratches
AT_THE_EDGE = np.array([0.4, 0.03])  # of the picture, across and down
CLOSE_CROP = 3.0  # a picture with less room than this was cropped to its number


def is_suspect(group: Group, text: str, writing: Writing, layout: Layout) -> bool:
    value = value_of(text)
    return (
        prior(value) == MALFORMED
        or group[0] in layout.doubtful
        or may_lack_a_character(group, writing)
        or may_repeat_a_character(group)
        or may_be_two_numbers(group[: len(value)])
        or wall_at_a_one(group, writing.main)
        or not writing.is_upright
        or may_invent_a_point(group[: len(value)])
        or is_struck_out(group, writing)
        or may_lack_a_bar(group, writing)
        or may_be_cut_off(group, writing)
        or may_be_no_writing(group, writing)
        or may_invent_a_minus(group[0], writing)
    )


def may_lack_a_character(group: Group, writing: Writing) -> bool:
    """Whether there is stray ink near a number, or a mark in a gap that the finder passed over."""
    gaps = [(a, b) for a, b in pairwise(group) if a.guess in DIGITS and b.guess in DIGITS]
    return (
        has_stray_ink(surroundings(group), writing)
        or any(_has_rival(*gap, writing) or mark_between(*gap, writing.main) for gap in gaps)
        or _may_lack_a_minus(group[0], writing)
        or one_beside(group, writing.main)
    )


def may_repeat_a_character(group: Group) -> bool:
    """Whether two digits lie on one another, as when a 5 and its long bar each have a peak."""
    digits = [character for character in group if character.guess in DIGITS]
    return any(not apart_from([a], [b], TWICE) for a, b in pairwise(digits))


def may_invent_a_point(group: Group) -> bool:
    """Whether a point lies well below or before its digits, or is a blob on a stroke of theirs."""
    if len(group) > 1 and group[0].guess in ".," and gap_between(*group[:2]) > LOOSE_POINT:
        return True
    for place, point in enumerate(group):
        beside = [own for own in group[max(place - 1, 0) : place + 2] if own.guess in DIGITS]
        if point.guess in ".," and beside:
            sunk = point.box[1] > bounds(beside)[3] + SUNK * point.size
            if sunk or any(_is_joined(point, digit) for digit in beside):
                return True
    return False


def _is_joined(point: Character, digit: Character) -> bool:
    """Whether no piece of a point is clear of a digit. A real one may take a scrap of its foot."""
    if point.box[2] <= digit.box[0] or digit.box[2] <= point.box[0]:
        return False
    box, zoom = bounds([point, digit]), SIZE / point.size
    own, other = (painted([character], box, zoom) > 127 for character in (point, digit))
    count, pieces = cv2.connectedComponents(own.view(np.uint8))
    return len(np.unique(pieces[own & other])) == max(count - 1, 1)


def _has_rival(first: Character, second: Character, writing: Writing) -> bool:
    """Whether a peak stands between two digits, too far from both to be part of either."""
    room = first.size * np.array([HALF_WIDTH, -0.7, -HALF_WIDTH, 0.7])
    between = np.concatenate([first.center, second.center]) + room
    return bool(amounts_in(between, writing.leftovers.peaks).max(initial=0) > RIVAL)


def _may_lack_a_minus(first: Character, writing: Writing) -> bool:
    before = np.tile(first.center, 2) + first.size * np.array([-1.2, -0.7, -HALF_WIDTH, 0.2])
    return (
        first.guess in DIGITS and amounts_in(before, writing.leftovers.peaks).max(initial=0) > RIVAL
    )


def may_invent_a_minus(first: Character, writing: Writing) -> bool:
    """Whether a minus is level with a ruling before it, like the last dash of a leader."""
    if first.guess != "-":
        return False
    before = (first.box[[0, 1, 0, 3]] - (first.size, 0, first.size / 4, 0)) * writing.main.zoom / 2
    left, top, right, bottom = before.clip(0).astype(int)
    return bool(writing.main.rulings[0, top : bottom + 1, left:right].max(initial=0) > RULED)


def may_be_cut_off(group: Group, writing: Writing) -> bool:
    """Whether a number reaches the edge of a picture that was not cropped to it."""
    (start, end), size = bounds(group).reshape(2, 2), group[0].size
    rooms = np.array([start, writing.page.size - end]) / size
    return bool(((rooms.min(axis=0) < AT_THE_EDGE) & (rooms.max(axis=0) > CLOSE_CROP)).any())


def may_be_no_writing(group: Group, writing: Writing) -> bool:
    """Whether a number is only small strokes, or has a digit far fainter than the page's."""
    strokes = set(text_of(group)) == {"1"} and group[0].size < SMALL_STROKE * writing.size
    faintest = min(writing.contrasts.get(character, 1) for character in group)
    return strokes or faintest < FAINT * writing.usual_contrast


def is_struck_out(group: Group, writing: Writing) -> bool:
    """Whether a line runs through a number's middle and ends beside it, as no ruling does."""
    size, scale = group[0].size, writing.main.zoom / 2
    left, top, right, bottom = bounds(group)
    xs = np.array([left - 1.5 * size, left, right, right + 1.5 * size]) * scale
    ys = (top + (bottom - top) * np.array([0.25, 0.75])) * scale
    (start, first, last, end), (high, low) = xs.clip(0).astype(int), ys.astype(int)
    band = writing.main.rulings[0, high : low + 1, start : end + 1]
    ruled = band.max(axis=0, initial=0) > CLEARLY_RULED
    through = ruled[first - start : last - start + 1]
    return bool(2 * through.sum() > len(through) and not ruled[0] and not ruled[-1])


def may_lack_a_bar(group: Group, writing: Writing) -> bool:
    """Whether a closely cropped picture has a ruling, which may be the bar of a 2, a 4 or a 7."""
    narrow = writing.page.size[0] < SHORTEST * group[0].size
    return narrow and bool(writing.main.rulings[0].max() > RULED)

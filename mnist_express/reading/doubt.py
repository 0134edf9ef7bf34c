"""How likely a number is wholly right: a logistic regression on the signs of trouble."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mnist_express.reading.finder.characters import TWICE, Character, apart_from, bounds, painted
from mnist_express.reading.finder.network import DIGITS, SIZE
from mnist_express.reading.finder.view import RULED
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.hidden_marks import mark_between, one_beside, wall_at_a_one
from mnist_express.reading.layout.boundaries import may_be_two_numbers
from mnist_express.reading.layout.grids import SHORTEST
from mnist_express.reading.layout.spaces import Group
from mnist_express.reading.layout.tables import Layout
from mnist_express.reading.syntax import MALFORMED, prior

BESIDE = np.array([-1, -0.3, 1, 0.3])  # heights around a number that count as its own
RIVAL = 0.25  # a peak this high in a gap could be a character
HALF_WIDTH = 0.3  # of a digit, in heights
SUNK = 0.12  # a point that starts so many heights below its digits may be a stray mark
STRAY_INK = 0.06  # so much unexplained ink, in heights squared, could be a character


class Evidence(NamedTuple):
    characters: float  # the log odds of some character being misread
    weakest_peak: float  # the log of the lowest peak among its characters
    rival_peak: float  # the highest peak beside it that was taken for no character
    stray_ink: float  # the square root of the area of the unexplained ink beside it


# Fitted on generated scenes by `tools/finder/calibrate.py`.
WEIGHTS = Evidence(-0.61, 1.82, -4.57, -5.88)
INTERCEPT = 0.45
SURE_NUMBER = 0.65  # one that is less likely right is unsure; higher makes `ok` righter and rarer


def value_of(text: str) -> str:
    """A number without the point or dash that closes it."""
    return text.rstrip(".,-:")


def evidence(group: Group, text: str, confidences: np.ndarray, writing: Writing) -> Evidence:
    peaks, ink = (_within(_surroundings(group), points) for points in writing.leftovers)
    right = min(max(confidences.prod(), 1e-4), 1 - 1e-4)
    return Evidence(
        np.log((1 - right) / right),
        np.log(min(character.peak for character in group[: len(value_of(text)) or None])),
        peaks.max(initial=0),
        np.sqrt(ink.sum()),
    )


def chance_right(signs: Evidence) -> float:
    return float(expit(INTERCEPT + np.dot(WEIGHTS, signs)))


def is_suspect(group: Group, text: str, writing: Writing, layout: Layout) -> bool:
    """Whether a number shows a trouble that is too rare in generated scenes to be fitted."""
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
    )


def may_lack_a_character(group: Group, writing: Writing) -> bool:
    """Whether there is stray ink near a number, or a mark in a gap that the finder passed over."""
    gaps = [(a, b) for a, b in pairwise(group) if a.guess in DIGITS and b.guess in DIGITS]
    return (
        has_stray_ink(_surroundings(group), writing)
        or any(_has_rival(*gap, writing) or mark_between(*gap, writing.main) for gap in gaps)
        or _may_lack_a_minus(group[0], writing)
        or one_beside(group, writing.main)
    )


def may_repeat_a_character(group: Group) -> bool:
    """Whether two digits lie on one another, as when a 5 and its long bar each have a peak."""
    digits = [character for character in group if character.guess in DIGITS]
    return any(not apart_from([a], [b], TWICE) for a, b in pairwise(digits))


def may_invent_a_point(group: Group) -> bool:
    """Whether a point lies well below the digits beside it, or is a blob on a stroke of theirs."""
    for place, point in enumerate(group):
        beside = [own for own in group[max(place - 1, 0) : place + 2] if own.guess in DIGITS]
        if point.guess in ".," and beside:
            sunk = point.box[1] > bounds(beside)[3] + SUNK * point.size
            if sunk or any(_share_ink(point, digit) for digit in beside):
                return True
    return False


def _share_ink(first: Character, second: Character) -> bool:
    if first.box[2] <= second.box[0] or second.box[2] <= first.box[0]:
        return False
    box, zoom = bounds([first, second]), SIZE / first.size
    return bool((np.minimum(painted([first], box, zoom), painted([second], box, zoom)) > 127).any())


def _has_rival(first: Character, second: Character, writing: Writing) -> bool:
    """Whether a peak stands between two digits, too far from both to be part of either."""
    room = first.size * np.array([HALF_WIDTH, -0.7, -HALF_WIDTH, 0.7])
    between = np.concatenate([first.center, second.center]) + room
    return bool(_within(between, writing.leftovers.peaks).max(initial=0) > RIVAL)


def _may_lack_a_minus(first: Character, writing: Writing) -> bool:
    before = np.tile(first.center, 2) + first.size * np.array([-1.2, -0.7, -HALF_WIDTH, 0.2])
    return first.guess in DIGITS and _within(before, writing.leftovers.peaks).max(initial=0) > RIVAL


def is_struck_out(group: Group, writing: Writing) -> bool:
    """Whether a line runs through a number's middle and ends beside it, as no ruling does."""
    size, scale = group[0].size, writing.main.zoom / 2
    left, top, right, bottom = bounds(group)
    xs = np.array([left - 1.5 * size, left, right, right + 1.5 * size]) * scale
    ys = (top + (bottom - top) * np.array([0.25, 0.75])) * scale
    (start, first, last, end), (high, low) = xs.clip(0).astype(int), ys.astype(int)
    ruled = writing.main.rulings[0, high : low + 1, start : end + 1].max(axis=0, initial=0) > RULED
    through = ruled[first - start : last - start + 1]
    return bool(2 * through.sum() > len(through) and not ruled[0] and not ruled[-1])


def may_lack_a_bar(group: Group, writing: Writing) -> bool:
    """Whether a closely cropped picture has a ruling, which may be the bar of a 2, a 4 or a 7."""
    narrow = writing.page.size[0] < SHORTEST * group[0].size
    return narrow and bool(writing.main.rulings[0].max() > RULED)


def has_stray_ink(box: np.ndarray, writing: Writing) -> bool:
    return bool(_within(box, writing.leftovers.ink).sum() > STRAY_INK)


def _surroundings(group: Group) -> np.ndarray:
    return bounds(group) + BESIDE * max(character.size for character in group)


def _within(box: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y, amounts = points.T
    return amounts[(x > box[0]) & (y > box[1]) & (x < box[2]) & (y < box[3])]


def leaves_writing_unexplained(writing: Writing) -> bool:
    """Whether some square, as high as the writing, holds enough stray ink to be a character."""
    ink = writing.leftovers.ink
    if not writing.complete or not len(ink):
        return not writing.complete
    size = np.median([character.size for character in writing.characters])
    squares = np.unique(ink[:, :2] // size, axis=0, return_inverse=True)[1]
    return bool(np.bincount(squares, ink[:, 2]).max() > STRAY_INK)

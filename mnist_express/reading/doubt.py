"""How likely a number is wholly right: a logistic regression on the signs of trouble."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mnist_express.reading.finder.characters import bounds
from mnist_express.reading.finder.network import DIGITS
from mnist_express.reading.finder.view import RULED
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.layout.lines import Group
from mnist_express.reading.syntax import MALFORMED, prior

BESIDE = np.array([-1, -0.3, 1, 0.3])  # heights around a number that count as its own
RIVAL = 0.22  # a peak this high in a gap could be a character
STRAY_INK = 0.06  # so much unexplained ink, in heights squared, could be a character


class Evidence(NamedTuple):
    characters: float  # the log odds of some character being misread
    weakest_peak: float  # the log of the lowest peak among its characters
    rival_peak: float  # the highest peak beside it that was taken for no character
    stray_ink: float  # the square root of the area of the unexplained ink beside it
    malformed: float  # 1 if it is no number, date or time
    widest: float  # the width of its widest digit, in heights: two may have passed for one
    widest_gap: float  # by how much it exceeds the narrowest, in heights: a digit may be lost


# Fitted on generated scenes by `tools/finder/calibrate.py`.
WEIGHTS = Evidence(-0.53, 1.13, -4.53, -2.53, -0.28, 0.13, -0.38)
INTERCEPT = 0.31
SURE_NUMBER = 0.74  # one that is less likely right is unsure; higher makes `ok` righter and rarer


def value_of(text: str) -> str:
    """A number without the point or dash that closes it."""
    return text.rstrip(".,-:")


def evidence(group: Group, text: str, confidences: np.ndarray, writing: Writing) -> Evidence:
    peaks, ink = (_within(_surroundings(group), points) for points in writing.leftovers)
    right = min(max(confidences.prod(), 1e-4), 1 - 1e-4)
    gaps = [(b.box[0] - a.box[2]) / a.size for a, b in pairwise(group)] or [0]
    return Evidence(
        np.log((1 - right) / right),
        np.log(min(character.peak for character in group[: len(value_of(text)) or None])),
        peaks.max(initial=0),
        np.sqrt(ink.sum()),
        float(prior(value_of(text)) == MALFORMED),
        max(
            ((own.box[2] - own.box[0]) / own.size for own in group if own.guess in DIGITS),
            default=0,
        ),
        max(gaps) - min(gaps) * (len(gaps) > 1),
    )


def chance_right(signs: Evidence) -> float:
    return float(expit(INTERCEPT + np.dot(WEIGHTS, signs)))


def may_lack_a_character(group: Group, writing: Writing) -> bool:
    """Whether a peak that was passed over stands between characters, or stray ink near them."""
    box, size = bounds(group), group[0].size
    x, y, heights = writing.leftovers.peaks.T
    within = (x > box[0]) & (x < box[2]) & (y > box[1]) & (y < box[3] + BESIDE[3] * size)
    in_gap = any(
        all(abs(at - own.center[0]) > 0.35 * (own.box[2] - own.box[0]) for own in group)
        for at in x[within & (heights > RIVAL)]
    )
    return in_gap or has_stray_ink(_surroundings(group), writing)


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

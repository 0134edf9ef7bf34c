"""How likely a number is wholly right: a logistic regression on the signs of trouble."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mnist_express.reading.finder.characters import bounds
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.layout.spaces import Group

BESIDE = np.array([-1, -0.3, 1, 0.3])  # heights around a number that count as its own
STRAY_INK = 0.06  # so much unexplained ink, in heights squared, could be a character


class Evidence(NamedTuple):
    characters: float  # the log odds of some character being misread
    weakest_peak: float  # the log of the lowest peak among its characters
    rival_peak: float  # the highest peak beside it that was taken for no character
    stray_ink: float  # the square root of the area of the unexplained ink beside it


# Fitted on generated scenes by `tools/finder/calibrate.py`.
WEIGHTS = Evidence(-0.47, 1.4, -5.74, -3.35)
INTERCEPT = 1.59
SURE_NUMBER = 0.7  # one that is less likely right is unsure; higher makes `ok` righter and rarer


def value_of(text: str) -> str:
    """A number without the point or dash that closes it."""
    return text.rstrip(".,-:")


def evidence(group: Group, text: str, confidences: np.ndarray, writing: Writing) -> Evidence:
    peaks, ink = (amounts_in(surroundings(group), points) for points in writing.leftovers)
    right = min(max(confidences.prod(), 1e-4), 1 - 1e-4)
    return Evidence(
        np.log((1 - right) / right),
        np.log(min(character.peak for character in group[: len(value_of(text)) or None])),
        peaks.max(initial=0),
        np.sqrt(ink.sum()),
    )


def chance_right(signs: Evidence) -> float:
    return float(expit(INTERCEPT + np.dot(WEIGHTS, signs)))


def has_stray_ink(box: np.ndarray, writing: Writing) -> bool:
    return bool(amounts_in(box, writing.leftovers.ink).sum() > STRAY_INK)


def surroundings(group: Group) -> np.ndarray:
    return bounds(group) + BESIDE * max(character.size for character in group)


def amounts_in(box: np.ndarray, points: np.ndarray) -> np.ndarray:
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

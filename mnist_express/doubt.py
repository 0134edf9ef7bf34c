"""How likely a number is wholly right: a logistic regression on the signs of trouble."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mnist_express.imaging.finder import Writing
from mnist_express.imaging.lines import Group
from mnist_express.syntax import MALFORMED, prior

BESIDE = np.array([1.0, 0.3])  # heights of the writing around a number that count as its own
STRAY_INK = 0.06  # so much unexplained ink, in heights squared, could be a character


class Evidence(NamedTuple):
    characters: float  # the log odds of some character being misread
    weakest_peak: float  # the log of the lowest peak among its characters
    rival_peak: float  # the highest peak beside it that was taken for no character
    stray_ink: float  # the square root of the area of the unexplained ink beside it
    malformed: float  # 1 if it is no number, date or time
    length: float  # the log of its number of characters


# Fitted on generated scenes by `tools/finder/calibrate.py`.
WEIGHTS = Evidence(-0.7, 1.5, -4.0, -4.0, -2.0, 0.0)
INTERCEPT = 1.5
SURE = 0.95  # a number that is less likely right is unsure; higher makes `ok` righter and rarer


def value_of(text: str) -> str:
    """A number without the point or dash that closes it."""
    return text.rstrip(".,-:")


def evidence(group: Group, text: str, confidences: np.ndarray, writing: Writing) -> Evidence:
    boxes = np.array([character.box for character in group])
    room = BESIDE * max(character.size for character in group)
    low, high = boxes[:, :2].min(axis=0) - room, boxes[:, 2:].max(axis=0) + room
    peaks, ink = (
        points[((points[:, :2] > low) & (points[:, :2] < high)).all(axis=1), 2]
        for points in writing.leftovers
    )
    right = np.clip(np.prod(confidences), 1e-4, 1 - 1e-4)
    return Evidence(
        np.log((1 - right) / right),
        np.log(min(character.peak for character in group[: len(value_of(text)) or None])),
        peaks.max(initial=0),
        np.sqrt(ink.sum()),
        float(prior(value_of(text)) == MALFORMED),
        np.log(len(group)),
    )


def chance_right(signs: Evidence) -> float:
    return float(expit(INTERCEPT + np.dot(WEIGHTS, signs)))


def leaves_writing_unexplained(writing: Writing) -> bool:
    """Whether some square, as high as the writing, holds enough stray ink to be a character."""
    ink = writing.leftovers.ink
    if not writing.complete or not len(ink):
        return not writing.complete
    size = np.median([character.size for character in writing.characters])
    squares = np.unique(ink[:, :2] // size, axis=0, return_inverse=True)[1]
    return bool(np.bincount(squares, ink[:, 2]).max() > STRAY_INK)

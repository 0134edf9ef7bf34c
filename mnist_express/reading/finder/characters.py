"""A character that the finder found: its box, its ink and what it may be."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from typing import NamedTuple, Self

import cv2
import numpy as np

from mnist_express.preprocessing import normalize_digit
from mnist_express.reading.finder.network import CLASSES, DIGITS, OTHER, SIGNS

CLEAR_PEAK = 0.4  # a peak this high is a character; lower finds more, and makes more up
SOLID = 0.95  # of its convex hull; a character with more ink is a blot
TWICE = 0.7  # boxes that share so much of the smaller one are of one character
BELOW_MIDDLE = {".": 0.35, ",": 0.5}  # where these signs stand, in heights of their line
BLOCK = 100  # boxes that are compared with all others at once, which bounds the memory
INK_ZOOM = 2  # a character's ink is enlarged so much, which smooths its outline


@dataclass(frozen=True, eq=False)
class Character:
    box: np.ndarray  # left, top, right, bottom of its ink
    size: float  # the height of the digits in its line
    peak: float  # from 0 to 1: how sure the finder is that it is one whole character
    classes: np.ndarray = field(repr=False)  # the probability of each of CLASSES
    turns: np.ndarray = field(repr=False)  # log likelihood ratios of 0 to 3 turns clockwise
    ink: np.ndarray = field(repr=False)  # fills the box; 8-bit, and a stroke from 128 up

    @cached_property
    def center(self) -> np.ndarray:
        return (self.box[:2] + self.box[2:]) / 2

    @cached_property
    def anchor(self) -> np.ndarray:
        """Where it counts as standing: at the middle of its line, which a comma hangs below."""
        return self.center - (0, BELOW_MIDDLE.get(self.guess, 0) * self.size)

    @cached_property
    def guess(self) -> str:
        """The likeliest of CLASSES, with the digits counted together."""
        odds = dict(zip(CLASSES, self.classes.tolist(), strict=True))
        digit, other = (max(own, key=odds.__getitem__) for own in (DIGITS, SIGNS + OTHER))
        return digit if sum(odds[own] for own in DIGITS) >= odds[other] else other

    @property
    def is_clear(self) -> bool:
        return self.peak >= CLEAR_PEAK

    @property
    def is_blot(self) -> bool:
        """Whether it is a solid shape, which may also be a shadow, or a sheet on a table."""
        if self.guess != OTHER or 2 * min(self.ink.shape) < max(self.ink.shape):
            return False
        stroke = (self.ink > 127).view(np.uint8)
        return stroke.sum() > SOLID * cv2.contourArea(cv2.convexHull(cv2.findNonZero(stroke)))

    @cached_property
    def canonical(self) -> np.ndarray:
        return normalize_digit(self.ink)

    def placed(self, shift: np.ndarray, zoom: float) -> Self:
        box = (self.box + shift[[0, 1, 0, 1]]) / zoom
        return replace(self, box=box, size=self.size / zoom)


class Leftovers(NamedTuple):
    """What no character explains. Each is `(n, 3)`: x, y and an amount."""

    peaks: np.ndarray  # weak ones, with their heights
    ink: np.ndarray  # pixels, each with its area in units of the writing's height squared


def no_digit(box: np.ndarray, ink: np.ndarray) -> Character:
    classes = np.where(np.array([*CLASSES]) == OTHER, 1, 1e-9)
    return Character(box, box[3] - box[1], 1.0, classes, np.zeros(4), ink)


def bounds(characters: list[Character]) -> np.ndarray:
    boxes = np.array([character.box for character in characters])
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def text_of(characters: Iterable[Character]) -> str:
    """What the finder alone reads."""
    return "".join(character.guess for character in characters)


def without_signs(characters: list[Character]) -> list[Character]:
    return [character for character in characters if character.guess not in SIGNS]


def apart_from(new: list[Character], known: list[Character], share: float) -> list[Character]:
    """The new characters whose box has at most this `share` in common with any known one."""
    if not new or not known:
        return new
    a, b = (np.array([character.box for character in own]) for own in (new, known))
    parts = (a[start : start + BLOCK] for start in range(0, len(a), BLOCK))
    return list(compress(new, chain(*(_overlaps(part, b).max(axis=1) <= share for part in parts))))


def _overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """What each box of `a` has in common with each of `b`, as a share of the smaller."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    smaller = np.minimum.outer(*(np.prod(own[:, 2:] - own[:, :2], axis=1) for own in (a, b)))
    return np.prod(sides.clip(0), axis=2) / smaller


def painted(characters: list[Character], box: np.ndarray, zoom: float) -> np.ndarray:
    """The ink of these characters alone, in a `box` of their page."""
    width, height = np.ceil((box[2:] - box[:2]) * zoom).astype(int) + 1
    ink = np.zeros((height, width), np.uint8)
    for character in characters:
        corners = (character.box - np.tile(box[:2], 2)) * zoom
        corners = corners.clip(0, [width - 1, height - 1] * 2)
        left, top, right, bottom = corners.round().astype(int)
        place = ink[top : max(bottom, top + 1), left : max(right, left + 1)]
        own = cv2.resize(character.ink, place.shape[::-1], interpolation=cv2.INTER_AREA)
        np.maximum(place, own, out=place)
    return ink


def turn_odds(characters: list[Character]) -> np.ndarray:
    """How much likelier the characters are after 0 to 3 quarter turns than upright, as logs."""
    votes = sum((character.turns for character in characters), np.zeros(4))
    return votes / math.sqrt(len(characters) or 1)  # neighbours do not vote independently

"""From the network's maps to characters: each peak, with the ink that points to it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np
from scipy.special import log_softmax, softmax

from mnist_express.imaging.network import CLASSES, DIGITS, SIZE, Maps
from mnist_express.preprocessing import normalize_digit

CLEAR_PEAK = 0.33  # a peak this high is a character; lower finds more, and makes more up
WEAK_PEAK = 0.12  # a lower one than that is a character only if ink points to it alone
REACH = 0.25 * SIZE  # ink belongs to a centre when it points this near to it
LEAST_INK = 0.6 * SIZE  # pixels of unclaimed ink that make a weak peak a character
SHARED = 3.0  # ink that points about as near to two centres, within these pixels, is both's
INK = 0.4  # the probability from which a pixel is ink
INK_ZOOM = 3  # a character's ink is enlarged so much, which smooths its outline


@dataclass(frozen=True, eq=False)
class Character:
    box: np.ndarray  # left, top, right, bottom of its ink
    size: float  # the height of the digits in its line
    peak: float  # from 0 to 1: how sure the finder is that it is one whole character
    classes: np.ndarray = field(repr=False)  # the probability of each of CLASSES
    turns: np.ndarray = field(repr=False)  # log probabilities of 0 to 3 quarter turns clockwise
    ink: np.ndarray = field(repr=False)  # fills the box; 8-bit, and a stroke from 128 up

    @cached_property
    def center(self) -> np.ndarray:
        return (self.box[:2] + self.box[2:]) / 2

    @cached_property
    def guess(self) -> str:
        """The likeliest of CLASSES, with the digits counted together."""
        digit = self.classes[: len(DIGITS)].sum() >= self.classes[len(DIGITS) :].max()
        first, end = (0, len(DIGITS)) if digit else (len(DIGITS), len(CLASSES))
        return CLASSES[first + self.classes[first:end].argmax()]

    @cached_property
    def canonical(self) -> np.ndarray:
        return normalize_digit(self.ink)

    def placed(self, shift: np.ndarray, zoom: float) -> Self:
        box = (self.box + np.tile(shift, 2)) / zoom
        return replace(self, box=box, size=self.size / zoom)


class Leftovers(NamedTuple):
    """What no character explains. Each is `(n, 3)`: x, y and an amount."""

    peaks: np.ndarray  # weak ones, with their heights
    ink: np.ndarray  # pixels, each with its area in units of the writing's height squared


def characters_in(maps: Maps) -> tuple[list[Character], Leftovers]:
    """Return the characters and the leftovers, in the pixels of the maps."""
    smooth, around = cv2.GaussianBlur(maps.centers, (3, 3), 0), np.ones((3, 3), np.uint8)
    highest = cv2.dilate(maps.centers, around)
    rows, columns = np.nonzero((smooth >= cv2.dilate(smooth, around)) & (highest > WEAK_PEAK))
    peaks, heights = 2.0 * np.c_[columns, rows] + 1, highest[rows, columns]
    y, x = np.nonzero(maps.ink > INK)
    pixels = np.c_[x, y]
    targets = (pixels | 1) + SIZE * maps.offsets[:, y // 2, x // 2].T
    claims, misses = _claims(peaks, heights, targets)
    characters = [
        _character(maps, peaks[peak], heights[peak], own)
        for peak, (near, distances) in claims.items()
        if len(own := pixels[near[distances < misses[near] + SHARED]])
    ]
    stray, chosen = pixels[misses > 2 * REACH], np.isin(np.arange(len(peaks)), list(claims))
    return characters, Leftovers(
        np.c_[peaks, heights][~chosen], np.c_[stray, np.full(len(stray), SIZE**-2.0)]
    )


def painted(characters: list[Character], box: np.ndarray, zoom: float) -> np.ndarray:
    """The ink of these characters alone, in a `box` of their page."""
    width, height = np.ceil((box[2:] - box[:2]) * zoom).astype(int) + 1
    ink = np.zeros((height, width), np.uint8)
    for character in characters:
        corners = np.clip(
            (character.box - np.tile(box[:2], 2)) * zoom, 0, [width - 1, height - 1] * 2
        )
        left, top, right, bottom = corners.round().astype(int)
        place = ink[top : max(bottom, top + 1), left : max(right, left + 1)]
        own = cv2.resize(character.ink, place.shape[::-1], interpolation=cv2.INTER_AREA)
        np.maximum(place, own, out=place)
    return ink


def _claims(
    peaks: np.ndarray, heights: np.ndarray, targets: np.ndarray
) -> tuple[dict[int, tuple[np.ndarray, np.ndarray]], np.ndarray]:
    """Choose the peaks that are characters, the highest first.

    Returns for each the ink that points near it, and how near; and for all ink, by how much it
    misses the nearest of them.
    """
    claims, misses = {}, np.full(len(targets), np.inf, np.float32)
    x, y = targets.T.astype(np.float32, order="C")
    for peak in np.argsort(-heights):
        distances = np.sqrt((x - float(peaks[peak, 0])) ** 2 + (y - float(peaks[peak, 1])) ** 2)
        near, clear = distances < REACH, heights[peak] >= CLEAR_PEAK
        unclaimed = np.sum(near & (misses > (REACH if clear else 3 * REACH)))
        if unclaimed >= max(near.sum() / 2, 1 if clear else LEAST_INK):
            around = np.flatnonzero(distances < 2 * REACH)
            claims[peak], misses = (around, distances[around]), np.minimum(misses, distances)
    return claims, misses


def _character(maps: Maps, center: np.ndarray, peak: float, pixels: np.ndarray) -> Character:
    left, top = np.maximum(pixels.min(axis=0) - 1, 0)
    right, bottom = np.minimum(pixels.max(axis=0) + 2, maps.ink.shape[::-1])
    own = np.zeros((bottom - top, right - left), np.uint8)
    own[pixels[:, 1] - top, pixels[:, 0] - left] = 1
    soft = maps.ink[top:bottom, left:right] * cv2.dilate(own, np.ones((3, 3), np.uint8))
    soft = cv2.resize(soft, None, fx=INK_ZOOM, fy=INK_ZOOM, interpolation=cv2.INTER_CUBIC)
    ink = cv2.convertScaleAbs(np.maximum(soft, 0), alpha=255 / soft.max())
    x, y, width, height = cv2.boundingRect((ink > 127).view(np.uint8))
    return Character(
        np.array([x, y, x + width, y + height]) / INK_ZOOM + [left, top, left, top],
        float(_sampled(maps.sizes[None], center)[0]),
        float(peak),
        softmax(_sampled(maps.classes, center)),
        log_softmax(_sampled(maps.turns, center)),
        ink[y : y + height, x : x + width],
    )


def _sampled(planes: np.ndarray, center: np.ndarray) -> np.ndarray:
    """The values of quarter-size maps at a place, from the four cells around it."""
    x, y = np.clip(center / 4 - 0.5, 0, np.array(planes.shape[:0:-1]) - 1.001)
    around = planes[:, int(y) : int(y) + 2, int(x) : int(x) + 2]
    return around @ [1 - x % 1, x % 1] @ [1 - y % 1, y % 1]

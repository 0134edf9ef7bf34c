"""From the network's maps to characters: each peak, with the ink that points to it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import cv2
import numpy as np

from mnist_express.preprocessing import normalize_digit
from mnist_express.reading.finder.network import CLASSES, DIGITS, OTHER, READABLE, SIGNS, SIZE, Maps

CLEAR_PEAK = 0.44  # a peak this high is a character; lower finds more, and makes more up
CLEAR_POINT = 0.3  # enough for a point or a comma, whose loss would change the number
WEAK_PEAK = 0.12  # one between that and this casts doubt on the number beside it
HIGH_PEAK = 0.55  # peaks this high may stand twice as close, as those of 11 do
TWIN = 9.0  # pixels; two peaks are one if the ink that points this near to each is the same
REACH = 0.5 * SIZE  # ink belongs to a centre when it points this near to it
SHARED = 3.0  # ink that points about as near to two centres, within these pixels, is both's
INK = 0.4  # the probability from which a pixel is ink
SOLID = 0.95  # of its convex hull; a character with more ink is a blot
SURE_INK = 0.85
LEAST_INK = 35  # so many pixels of sure ink, pointing to a weak peak alone, make it a character
INK_ZOOM = 3  # a character's ink is enlarged so much, which smooths its outline


@dataclass(frozen=True, eq=False)
class Character:
    box: np.ndarray  # left, top, right, bottom of its ink
    size: float  # the height of the digits in its line
    peak: float  # from 0 to 1: how sure the finder is that it is one whole character
    classes: np.ndarray = field(repr=False)  # the probability of each of CLASSES
    turns: np.ndarray = field(repr=False)  # log odds of 0 to 3 quarter turns clockwise, against 0
    ink: np.ndarray = field(repr=False)  # fills the box; 8-bit, and a stroke from 128 up

    @cached_property
    def center(self) -> np.ndarray:
        return (self.box[:2] + self.box[2:]) / 2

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


def characters_in(maps: Maps) -> tuple[list[Character], Leftovers]:
    """Return the characters of a readable size, and the leftovers, in the pixels of the maps."""
    smooth, highest = cv2.GaussianBlur(maps.centers, (3, 3), 0), cv2.dilate(maps.centers, None)
    rows, columns = np.nonzero((smooth >= cv2.dilate(smooth, None)) & (highest > WEAK_PEAK))
    peaks = np.stack([2.0 * columns + 1, 2.0 * rows + 1, highest[rows, columns]], axis=1)
    sizes, classes, turns = _sampled(maps, peaks[:, :2])
    is_point = classes[:, [CLASSES.index("."), CLASSES.index(",")]].sum(axis=1) > 0.5
    clear = peaks[:, 2] >= np.where(is_point, CLEAR_POINT, CLEAR_PEAK)
    y, x = np.nonzero(maps.ink > INK)
    # Ink that lies on a peak is that character's, wherever it points: a point has no other.
    dx, dy = SIZE * maps.offsets[:, y >> 1, x >> 1] * (highest[y >> 1, x >> 1] < CLEAR_PEAK)
    targets = (x | 1).astype("f4") + dx, (y | 1).astype("f4") + dy
    claims, misses = _claims(peaks, clear, *targets, maps.ink[y, x] > SURE_INK)
    chosen, characters = [], []
    for peak, (near, distances) in claims.items():
        own = near[distances < misses[near] + SHARED]
        chosen += [peak] * bool(len(own))
        if len(own) and READABLE[0] <= sizes[peak] <= READABLE[1]:
            box, ink = _cut_out(maps.ink, x[own], y[own])
            height = peaks[peak, 2]
            characters.append(Character(box, sizes[peak], height, classes[peak], turns[peak], ink))
    stray = misses > REACH
    ink = np.stack([x[stray], y[stray], np.full(stray.sum(), SIZE**-2.0)], axis=1)
    return characters, Leftovers(np.delete(peaks, chosen, axis=0), ink)


def bounds(characters: list[Character]) -> np.ndarray:
    boxes = np.array([character.box for character in characters])
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def apart_from(new: list[Character], known: list[Character], share: float) -> list[Character]:
    """The new characters whose box has at most this `share` in common with any known one."""
    if not new or not known:
        return new
    a, b = (np.array([character.box for character in own]) for own in (new, known))
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    smaller = np.minimum.outer(*(np.prod(own[:, 2:] - own[:, :2], axis=1) for own in (a, b)))
    return list(compress(new, (np.prod(sides.clip(0), axis=2) <= share * smaller).all(axis=1)))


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
    peaks: np.ndarray, clear: np.ndarray, x: np.ndarray, y: np.ndarray, sure: np.ndarray
) -> tuple[dict[int, tuple[np.ndarray, np.ndarray]], np.ndarray]:
    """Choose the peaks that are characters, the highest first. The ink points to `x`, `y`.

    Returns for each the ink that points near it, and how near; and for all ink, by how much it
    misses the nearest of them.
    """
    claims, misses = {}, np.full(len(x), np.inf, np.float32)
    for peak in np.argsort(-peaks[:, 2]):
        center_x, center_y, height = peaks[peak].tolist()
        around = np.flatnonzero(np.abs(x - center_x) < REACH)
        distances = np.hypot(x[around] - center_x, y[around] - center_y)
        if not clear[peak]:
            alone = sure[around] & (distances < TWIN) & (misses[around] > REACH)
            if np.count_nonzero(alone) < LEAST_INK:
                continue
        twin = TWIN if height < HIGH_PEAK else TWIN / 2
        others = misses[around[distances < twin]]
        if 2 * np.count_nonzero(others > twin) > len(others):  # else it is a higher peak's twin
            around, distances = around[distances < REACH], distances[distances < REACH]
            claims[peak], misses[around] = (
                (around, distances),
                np.minimum(misses[around], distances),
            )
    return claims, misses


def _cut_out(ink: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box and the enlarged ink of these pixels, which come row by row."""
    left, top = max(int(x.min()) - 1, 0), max(int(y[0]) - 1, 0)
    around = ink[top : y[-1] + 2, left : x.max() + 2]
    own = np.zeros(around.shape, np.uint8)
    own[y - top, x - left] = 1
    soft = around * cv2.dilate(own, None)
    soft = cv2.convertScaleAbs(soft, alpha=255 / soft.max())
    soft = cv2.resize(soft, None, fx=INK_ZOOM, fy=INK_ZOOM, interpolation=cv2.INTER_CUBIC)
    a, b, width, height = cv2.boundingRect((soft > 127).view(np.uint8))
    box = np.array([a, b, a + width, b + height]) / INK_ZOOM + (left, top, left, top)
    return box, soft[b : b + height, a : a + width]


def _sampled(maps: Maps, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The size, classes and turns at each centre, from the four cells around it."""
    places = np.clip(centers / 4 - 0.5, 0, np.array(maps.sizes.shape[::-1]) - 1.001)
    (x, y), (right, down) = places.astype(int).T, (places % 1).T
    rows, columns = [y, y, y + 1, y + 1], [x, x + 1, x, x + 1]
    weights = np.array([[1 - down], [down]]) * [1 - right, right]
    sizes, classes, turns = (
        (planes[..., rows, columns] * weights.reshape(4, -1)).sum(axis=-2).T
        for planes in (maps.sizes, maps.classes, maps.turns)
    )
    odds = np.exp(classes - classes.max(axis=1, keepdims=True))
    return sizes, odds / odds.sum(axis=1, keepdims=True), turns - turns[:, :1]

"""From the network's maps to characters: each peak, with the ink that points to it."""

from dataclasses import replace
from statistics import fmean

import cv2
import numpy as np

from mnist_express.reading.finder.characters import (
    CLEAR_PEAK,
    INK_ZOOM,
    TWICE,
    Character,
    Leftovers,
    apart_from,
)
from mnist_express.reading.finder.network import CLASSES, DIGITS, READABLE, SIZE, Maps

CLEAR_POINT = 0.3  # enough for a point or a comma, whose loss would change the number
WEAK_PEAK = 0.12  # one between that and this casts doubt on the number beside it
# A piece of a digit, such as its bar or tail, can have a peak too, but little ink points to that.
# So a digit needs a peak from the first height to the second, the more ink it has.
NEEDED_PEAK = (0.8, 0.38)
FULL_INK = 0.5  # of the mean ink of the higher peaks: a 1 has about so much
NEAR = 6.0  # pixels; ink that points this near to a peak speaks for it
REACH = 0.5 * SIZE  # ink belongs to a centre when it points this near to it
SHARED = 3.0  # ink that points about as near to two centres, within these pixels, is both's
INK = 0.4  # the probability from which a pixel is ink
TALL = 0.7  # of a character's height
SURE_INK = 0.85
UPRIGHT_PRIOR = np.array([0, 3.4, 3.4, 3.4])  # log odds against each turn, in the training scenes
LEAST_INK = 35  # so many pixels of sure ink, pointing to a weak peak alone, make it a character


def characters_in(maps: Maps) -> tuple[list[Character], Leftovers]:
    """Return the characters of a readable size, and the leftovers, in the pixels of the maps."""
    smooth = cv2.GaussianBlur(maps.centers, (1, 3), 0)  # not across, which would merge 11
    highest = cv2.dilate(maps.centers, None)
    rows, columns = np.nonzero((smooth >= cv2.dilate(smooth, None)) & (highest > WEAK_PEAK))
    peaks = np.stack([2.0 * columns + 1, 2.0 * rows + 1, highest[rows, columns]], axis=1)
    sizes, classes, turns = _sampled(maps, peaks[:, :2])
    y, x = np.nonzero(maps.ink > INK)
    # Ink that lies on a peak is that character's, wherever it points: a point has no other.
    dx, dy = SIZE * maps.offsets[:, y >> 1, x >> 1] * (highest[y >> 1, x >> 1] < CLEAR_PEAK)
    targets = (x | 1).astype("f4") + dx, (y | 1).astype("f4") + dy
    claims, misses = _claims(peaks, classes, *targets, maps.ink[y, x] > SURE_INK)
    passed_over, characters = np.ones(len(peaks), bool), []
    for peak, (near, distances) in claims.items():
        own = near[distances < misses[near] + SHARED]
        passed_over[peak] = not len(own)
        if len(own) and READABLE[0] <= sizes[peak] <= READABLE[1]:
            box, ink = _cut_out(maps.ink, x[own], y[own])
            height = peaks[peak, 2]
            characters.append(Character(box, sizes[peak], height, classes[peak], turns[peak], ink))
    stray = misses > REACH
    ink = np.stack([x[stray], y[stray], np.full(stray.sum(), SIZE**-2.0)], axis=1)
    return _with_ones_apart(characters), Leftovers(peaks[passed_over], ink)


def _claims(
    peaks: np.ndarray, classes: np.ndarray, x: np.ndarray, y: np.ndarray, sure: np.ndarray
) -> tuple[dict[int, tuple[np.ndarray, np.ndarray]], np.ndarray]:
    """Choose the peaks that are characters, the highest first. The ink points to `x`, `y`.

    Returns for each the ink that points near it, and how near; and for all ink, by how much it
    misses the nearest of them.
    """
    claims, misses, amounts = {}, np.full(len(x), np.inf, np.float32), list[int]()
    is_point = classes[:, CLASSES.index(".")] + classes[:, CLASSES.index(",")] > 0.5
    is_sign = classes[:, len(DIGITS) : -1].sum(axis=1) > 0.5
    for peak in np.argsort(-peaks[:, 2]):
        center_x, center_y, height = peaks[peak].tolist()
        around = np.flatnonzero(np.abs(x - center_x) < REACH)
        distances = np.hypot(x[around] - center_x, y[around] - center_y)
        own = around[distances < np.minimum(misses[around] - SHARED, NEAR)]
        if is_sign[peak]:
            needed = CLEAR_POINT if is_point[peak] else CLEAR_PEAK
        else:
            full = FULL_INK * fmean(amounts) if amounts else 1
            needed = np.interp(len(own), (0, full), NEEDED_PEAK)
        if height < needed and np.count_nonzero(sure[own] & (misses[own] > REACH)) < LEAST_INK:
            continue
        if len(own):  # else it is a higher peak's twin
            around, distances = around[distances < REACH], distances[distances < REACH]
            claims[peak] = around, distances
            misses[around] = np.minimum(misses[around], distances)
            amounts += [len(own)] * (not is_sign[peak])
    return claims, misses


def _with_ones_apart(characters: list[Character]) -> list[Character]:
    """The ones of a narrow 11 share a peak, but each is a separate stroke from top to bottom."""
    ones, parted = [own for own in characters if own.guess == "1"], list[Character]()
    for strokes in map(_tall_strokes, ones):
        parted += apart_from(strokes, parted, TWICE) if len(strokes) > 1 else []
    others = [own for own in characters if own.guess != "1"]
    return others + apart_from(ones, parted, TWICE) + parted


def _tall_strokes(whole: Character) -> list[Character]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats((whole.ink > 127).view(np.uint8))
    return [
        replace(
            whole,
            box=whole.box[[0, 1, 0, 1]] + np.array([x, y, x + width, y + height]) / INK_ZOOM,
            peak=CLEAR_PEAK,
            ink=(whole.ink * (labels == label))[y : y + height, x : x + width],
        )
        for label, (x, y, width, height, _) in enumerate(stats[1:], 1)
        if height > TALL * len(whole.ink)
    ]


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
    return sizes, odds / odds.sum(axis=1, keepdims=True), turns - turns[:, :1] + UPRIGHT_PRIOR

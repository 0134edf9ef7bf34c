"""What the network should answer on a scene, and strips of many scenes packed side by side."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from mnist_express.reading.finder.network import (
    CLASSES,
    PADDING,
    READABLE,
    SIGNS,
    SIZE,
    network_input,
)
from tools.finder.scenes import Scene

STRIP = (128, 512)  # a batch is made of strips of this height and width, each with about 7 scenes
WAITING = 30  # scenes to choose from; more leave fewer gaps in a strip
UNREADABLE = (11, 62)  # beyond these heights no character may be marked; up to READABLE, either

# The planes of each target, in order.
FULL = ("darkness", "contrast", "inside", "ink")
HALF = ("centers", "dx", "dy", "horizontal", "vertical", "graded", "inked")
QUARTER = ("label", "labelled", "writing", "size", "turns", "light")


class Example(NamedTuple):
    """Planes `(h, w, planes)` at full, half and quarter size."""

    full: np.ndarray
    half: np.ndarray
    quarter: np.ndarray


def example(scene: Scene) -> Example:
    height, width = scene.grey.shape
    shape = [-(-side // 4) * 4 for side in (height, width)]
    full = np.zeros((len(FULL), *shape), np.float32)
    full[:3, :height, :width], full[3, :height, :width] = network_input(scene.grey), scene.ink
    half = np.zeros((len(HALF), shape[0] // 2, shape[1] // 2), np.float32)
    quarter = np.zeros((len(QUARTER), shape[0] // 4, shape[1] // 4), np.float32)
    centers, dx, dy, _, _, graded, inked = half
    label, labelled, writing, size, turns, light = quarter
    graded[:], turns[:], light[:] = not scene.light, scene.turns, scene.light
    places = np.zeros((len(scene.characters) + 1, 3), np.float32)  # x, y, and the weight of its ink
    for number, character in enumerate(scene.characters, 1):
        whole = character.box + np.array([-1, -1, 1, 1]) * character.pen / 2
        box = np.clip(whole, 0, [width, height] * 2)
        visible = np.prod(box[2:] - box[:2] + 1) / np.prod(whole[2:] - whole[:2] + 1)
        center, own = (box[:2] + box[2:]) / 2, _cells(box, 4)
        if visible > 0.3:
            writing[own], size[own] = 1, np.log(character.size / SIZE)
        if visible > 0.68 and READABLE[0] - 1 <= character.size <= READABLE[1] + 4:
            # A point has few pixels, and their offsets matter as much as a digit's.
            places[number] = *center, (not scene.light) * (5 if character.text in SIGNS else 1)
            sides = np.maximum(box[2:] - box[:2], 8)
            np.maximum(centers, _bump(centers.shape, center // 2, sides / 16 + 0.3), out=centers)
            weight = _bump(label.shape, center / 4 - 0.5, sides / 24 + 0.35)
            weight *= (scene.turns == 0 and not scene.light) / weight.sum()
            weight *= 0.7 if character.text in SIGNS else 1
            label[weight > labelled] = CLASSES.index(character.text)
            np.maximum(labelled, weight, out=labelled)
        elif visible > 0.35 and UNREADABLE[0] < character.size < UNREADABLE[1]:
            graded[_cells(box, 2)] = 0
    owners = np.zeros(shape, np.uint8)
    owners[:height, :width] = scene.owners
    x, y, marked = places[cv2.dilate(owners, np.ones((2, 2), np.uint8))[1::2, 1::2]].transpose(
        2, 0, 1
    )
    dx[:] = (x - (2 * np.arange(dx.shape[1]) + 1)) / SIZE
    dy[:] = (y - (2 * np.arange(len(dy))[:, None] + 1)) / SIZE
    inked[:] = marked * cv2.resize(full[3], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    for plane, ruling in zip(half[3:5], scene.rulings, strict=True):
        small = cv2.dilate(ruling, np.ones((2, 2), np.uint8))[1::2, 1::2]
        plane[: len(small), : small.shape[1]] = small
    return Example(
        *(cv2.merge(list(planes)).astype(np.float16) for planes in (full, half, quarter))
    )


def strips(scenes: Iterator[Scene]) -> Iterator[Example]:
    """Pack the scenes. One that finds no room comes first in the next strip."""
    waiting: list[Example] = []
    while True:
        waiting += map(example, islice(scenes, WAITING - len(waiting)))
        strip, waiting = _packed(waiting)
        yield strip


def _packed(examples: list[Example]) -> tuple[Example, list[Example]]:
    """A strip of examples in columns, with padding between them; and those that did not fit."""
    height, width = STRIP
    strip = Example(
        *(
            np.zeros((height // step, width // step, len(names)), np.float16)
            for step, names in [(1, FULL), (2, HALF), (4, QUARTER)]
        )
    )
    free, rest = [(PADDING, PADDING, height - PADDING, width - PADDING)], []
    for own in examples:
        tall, wide = (side + PADDING for side in own.full.shape[:2])
        fitting = [space for space in free if space[2] >= tall and space[3] >= wide]
        if not fitting:
            rest.append(own)
            continue
        space = min(fitting, key=lambda space: space[2] * space[3])
        top, left, rows, columns = space
        free.remove(space)
        free += [(top + tall, left, rows - tall, wide), (top, left + wide, rows, columns - wide)]
        for planes, part, step in zip(strip, own, (1, 2, 4), strict=True):
            y, x = top // step, left // step
            planes[y : y + len(part), x : x + part.shape[1]] = part
    return strip, rest


def _cells(box: np.ndarray, step: int) -> tuple[slice, slice]:
    left, top, right, bottom = (box / step).astype(int)
    return np.s_[top : bottom + 1, left : right + 1]


def _bump(shape: tuple[int, ...], center: np.ndarray, spread: np.ndarray) -> np.ndarray:
    y, x = (np.exp(-0.5 * ((np.arange(shape[1 - i]) - center[i]) / spread[i]) ** 2) for i in (1, 0))
    return np.outer(y, x).astype(np.float32)

"""A scene: a layout, framed, inked on paper and captured, with the truth about each pixel."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from mnist_express.reading.finder.network import DIGITS, SIZE
from tools.finder import paper
from tools.finder.glyphs import Glyphs
from tools.finder.layouts import Layout, bounds, random_layout
from tools.finder.writing import Character, log_uniform, pick

LARGEST = (248, 120)  # width and height
SUPERSAMPLING = 3
TURNED = 0.09  # the share of scenes that are sideways or upside down
FAINTEST_INK = 0.08  # of the paper's light; to mark fainter ink would teach guessing
BARE = 0.025  # the share that show nothing but grain
LIGHT = 0.04  # the share that are light on dark


class Scene(NamedTuple):
    grey: np.ndarray
    characters: list[Character]  # in the picture's pixels; some are partly outside it
    ink: np.ndarray  # from 0 to 1
    owners: np.ndarray  # for ink, its character's place in `characters`, from 1
    rulings: np.ndarray  # (2, h, w): horizontal and vertical
    turns: int  # quarter turns clockwise
    light: bool


def random_scene(glyphs: Glyphs, rng: Generator) -> Scene:
    if rng.random() < BARE:
        grey = paper.enlarged_grain((rng.integers(40, 100), rng.integers(50, 140)), rng)
        nothing = np.zeros((3, *grey.shape), np.float32)
        return Scene(grey, [], nothing[0], np.zeros_like(grey), nothing[1:], 0, light=False)
    size = _random_size(rng)
    turns = int(rng.integers(1, 4)) if rng.random() < TURNED else 0
    layout, shape = _framed(random_layout(glyphs, size, rng), size, turns, rng)
    if rng.random() < 0.03:
        layout.characters = []
    darkness, ink, owners = _inked(layout.characters, shape, rng)
    ruled, rulings = _ruled(layout, shape, size, rng)
    if layout.flourishes and layout.characters:
        pen = max(layout.characters[0].pen, 1) * rng.uniform(0.6, 1.1)
        ruled = np.maximum(ruled, _drawn(layout.flourishes, shape, pen) * rng.uniform(0.5, 1))
    layout_is_sparse = ink.mean() < 0.025
    faintest = min((character.darkness for character in layout.characters), default=1)
    weakest = min(FAINTEST_INK / faintest, 1)
    if layout.plain:
        pixels = _scanned_form(darkness, ruled, size, rng)
    elif rng.random() < 0.22:  # a drawing, or a clean scan
        strength = min(log_uniform(weakest, 12, rng), 1)
        grey = 255 * (1 - strength * np.maximum(darkness, np.minimum(ruled, 1)))
        pixels = np.clip(grey + 0.5, 0, 255).astype(np.uint8)
    else:
        strength = rng.uniform(0.4, 1) if rng.random() < 0.86 else log_uniform(weakest, 0.5, rng)
        under = paper.markings(shape, faintest, rng)
        if rng.random() < 0.07:
            under += _show_through(glyphs, size, shape, rng) * faintest
        layers = [np.clip(1 - strength * layer, 0.02, 1.5) for layer in (darkness, ruled, under)]
        grey = paper.lit(layers[0] * layers[1] * layers[2], rng)
        contrast = float(grey.mean()) * strength * min(2 * faintest, 1)
        if rng.random() < (0.45 if layout_is_sparse or size < 12 else 0.1):
            grey, rulings = _on_a_sheet(grey, layout, rulings, rng)
        pixels = paper.captured(grey, contrast, size, _defocus(layout, rng), rng)
    light = rng.random() < LIGHT
    pixels = 255 - pixels if light else pixels
    return Scene(pixels, layout.characters, ink, owners, rulings, turns, light)


def _scanned_form(
    darkness: np.ndarray, ruled: np.ndarray, size: float, rng: Generator
) -> np.ndarray:
    strength = rng.uniform(0.4, 0.95)
    under = paper.markings(darkness.shape, 1, rng, patterned=0.85)
    layers = np.clip(1 - strength * np.array([darkness, ruled, 0.8 * under]), 0.02, 1.5)
    grey = layers.prod(axis=0) * rng.uniform(110, 240)
    if rng.random() < 0.08:  # the edge of a tinted field
        edge = paper.ramp(grey.shape, np.pi / 2) * pick([-1, 1], rng) + rng.normal(0, 0.4 * size)
        grey *= 1 - np.clip(edge, 0, 1) * rng.uniform(0.1, 0.35)
    return paper.captured(grey, 0.6 * float(grey.mean()) * strength, size, 0, rng)


def _random_size(rng: Generator) -> float:
    """Mostly the size that is read best. The network must also tell when it is far off."""
    luck = rng.random()
    if luck < 0.72:
        return SIZE * np.exp(rng.normal(0.02, 0.16))
    return log_uniform(*(12, 50) if luck < 0.87 else (2.2, 12) if luck < 0.985 else (50, 100), rng)


def _defocus(layout: Layout, rng: Generator) -> float:
    """Bold strokes stay legible in a picture that is out of focus."""
    if not layout.characters or rng.random() > (0.4 if len(layout.rulings) > 4 else 0.06):
        return 0.0
    limits = [
        0.15 * own.size if own.filled and own.text in DIGITS else min(own.pen, 0.1 * own.size)
        for own in layout.characters
    ]
    return rng.uniform(0.5, 1) * float(np.median(limits))


def _framed(layout: Layout, size: float, turns: int, rng: Generator) -> tuple[Layout, paper.Shape]:
    """Tilt and turn a layout, and move it into a picture of a fitting shape."""
    angle = rng.normal(0, pick([0.01, 0.03, 0.06, 0.16], rng)) + turns * np.pi / 2
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    characters = [character.moved(np.zeros(2), rotation) for character in layout.characters]
    if layout.cropped:
        room = characters[0].pen / 2 + rng.uniform(-0.7, 0.5, 4)
        window = bounds(characters) + room * [-1, -1, 1, 1]
    elif layout.window is None:
        loose = rng.uniform(0.1, 1) if rng.random() < 0.3 else rng.uniform(-0.07, 0.35, 4)
        room = size * loose * rng.uniform(0.5, 1, 4) + characters[0].pen / 2
        room += rng.uniform(0, 30, 4) * (size < 14)
        window = bounds(characters) + room * [-1, -1, 1, 1]
        window[3] += 0.5 * size * len(layout.flourishes)
    else:
        corners = layout.window[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2) @ rotation
        window = np.r_[corners.min(axis=0), corners.max(axis=0)]
    extent = window[2:] - window[:2]
    sides = np.clip(np.ceil(extent), 4, LARGEST).astype(int)
    shift = (sides - extent) * rng.random(2) - window[:2]
    characters = [character.moved(shift) for character in characters]
    visible = [c for c in characters if (c.box[2:] > 0).all() and (c.box[:2] < sides).all()]
    rulings = [ruling @ rotation + shift for ruling in layout.rulings]
    flourishes = [path @ rotation + shift for path in layout.flourishes]
    framed = replace(layout, characters=visible[:250], rulings=rulings, flourishes=flourishes)
    return framed, (sides[1], sides[0])


def _inked(
    characters: list[Character], shape: paper.Shape, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the darkness of the writing, its true ink, and the owner of each pixel."""
    darkness, ink = np.zeros((2, *shape), np.float32)
    owners, retraced = np.zeros(shape, np.uint8), rng.random() < 0.04
    # Downstrokes are often the widest.
    nib = rng.normal(0, [0.3, 0.15]).clip(-0.4, 0.4) * (rng.random() < 0.3)
    for number, character in enumerate(characters, 1):
        paths, box, pen = character.paths, character.box, character.pen
        if nib.any() and not character.filled:
            pen *= 0.75
            paths = [path + side * nib * pen for path in paths for side in (-1, 1)]
        if retraced and not character.filled:
            shifts = rng.normal(0, 0.035 * character.size, (2, 2))
            paths = paths + [path + shift for path in paths for shift in shifts]
        reach = character.pen / 2 + 1.5 + retraced * 0.08 * character.size
        left, top = np.maximum(box[:2] - reach, 0).astype(int)
        right, bottom = np.minimum(box[2:] + reach + 1, shape[::-1]).astype(int)
        own = [path - (left, top) for path in paths]
        cover = _drawn(own, (bottom - top, right - left), pen, character.filled)
        cover /= max(cover.max(), 0.01)  # a hairline is as dark as the scene says
        place = np.s_[top:bottom, left:right]
        owners[place][cover > ink[place]] = number
        np.maximum(ink[place], cover, out=ink[place])
        np.maximum(darkness[place], cover * character.darkness, out=darkness[place])
    if rng.random() < 0.65:  # pressure varies, and pencil is grainy
        fading = paper.noise(shape, log_uniform(1.2, 12, rng), rng) * rng.uniform(0.05, 0.28)
        darkness *= np.clip(0.88 + fading, 0.12, 1)
    return darkness, np.minimum(1.3 * ink, 1), owners


def _ruled(
    layout: Layout, shape: paper.Shape, size: float, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the darkness of the rulings, and where the horizontal and vertical ones truly are."""
    lines, level = layout.rulings, log_uniform(*(0.12, 0.6) if layout.faint else (0.22, 2), rng)
    if not lines and not layout.plain and rng.random() < 0.22:  # ruled or squared paper
        step, tilt = max(size * log_uniform(0.25, 1.6, rng), 4), rng.normal(0, 0.04)
        places = np.arange(-20, max(shape) + 20, step) + rng.uniform(0, step)
        lines = [np.array([[0, at], [260, at + 260 * tilt]]) for at in places]
        if rng.random() < 0.7:
            lines += [np.array([[at, 0], [at - 260 * tilt, 260]]) for at in places]
        level = log_uniform(0.1, np.interp(step / size, [0.3, 1], [0.55, 1.1]), rng)
    truth = np.zeros((2, *shape), np.float32)
    if not lines:
        return truth[0], truth
    pen = log_uniform(0.6, np.clip(size / 5, 1, 6), rng)
    wobble = pick([0, 0, 0.3, 0.8], rng)
    for vertical in (0, 1):
        own = [line for line in lines if np.abs(line[1] - line[0]).argmax() == vertical]
        paths = [np.linspace(*line, 6) + rng.normal(0, wobble, (6, 2)) for line in own]
        truth[vertical] = _drawn(paths, shape, pen)
    truth /= max(truth.max(), 0.01)
    level *= min(3 / pen, 1)
    darkness = np.maximum(truth[0], truth[1] * rng.uniform(0.6, 1.2)) * level
    if rng.random() < 0.3:  # some lines are heavier than others
        darkness *= np.exp(0.35 * paper.noise(shape, 60, rng))
    if layout.dotted:
        along = paper.ramp(shape, np.angle(np.diff(lines[0], axis=0) @ [1, 1j]).item())
        period = max(pen, 1.5) * rng.uniform(2, 4)
        darkness *= np.clip(2 * np.cos(along * (2 * np.pi / period)) + rng.uniform(0, 1), 0, 2)
    elif rng.random() < 0.25:  # broken
        darkness *= np.clip(paper.noise(shape, log_uniform(1.5, 14, rng), rng) * 0.6 + 0.7, 0, 1)
    return darkness, truth


def _show_through(glyphs: Glyphs, size: float, shape: paper.Shape, rng: Generator) -> np.ndarray:
    """Writing on the back of the sheet: mirrored, faint and soft."""
    shift = rng.uniform(-0.3, 0.6, 2) * shape[::-1]
    paths = [p + shift for c in random_layout(glyphs, size, rng).characters for p in c.paths]
    back = cv2.GaussianBlur(_drawn(paths, shape, size / 10)[:, ::-1], (0, 0), rng.uniform(1, 2))
    return back * rng.uniform(0.08, 0.32)


def _on_a_sheet(
    grey: np.ndarray, layout: Layout, rulings: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """End the paper somewhere between the writing and the picture's edge."""
    whole = np.array([0, 0, *grey.shape[::-1]])
    inner = bounds(layout.characters) if layout.characters else whole[[2, 3, 2, 3]] / 2
    inner += [-4, -4, 4, 4]
    sheet = inner + (whole - inner) * rng.uniform(0.05, 1, 4)
    sheet = np.r_[np.minimum(sheet[:2], inner[:2]), np.maximum(sheet[2:], inner[2:])]
    covered = paper.surrounded(grey, sheet, rng)
    return covered, rulings * (np.abs(covered - grey) < 1)


def _drawn(
    paths: list[np.ndarray], shape: paper.Shape, pen: float, filled: bool = False
) -> np.ndarray:
    """The share of each pixel that the paths cover."""
    large = np.zeros((shape[0] * SUPERSAMPLING, shape[1] * SUPERSAMPLING), np.uint8)
    points = [(path * (SUPERSAMPLING * 8) - 4).astype(np.int32) for path in paths]
    if filled:
        cv2.fillPoly(large, points, 255, shift=3)
    else:
        cv2.polylines(large, points, False, 255, max(round(pen * SUPERSAMPLING - 0.5), 1), shift=3)
    return cv2.resize(large, shape[::-1], interpolation=cv2.INTER_AREA) * np.float32(1 / 255)

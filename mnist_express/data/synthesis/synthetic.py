"""Synthetic handwriting: the skeletons of `styles.toml`, drawn with random variation."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from mnist_express.preprocessing import PIXELS, normalize_digit
from mnist_express.progress import Progress, silent

Strokes = list[np.ndarray]  # each (points, 2), x and y, in a box about 1 high

STYLES_FILE = Path(__file__).with_name("styles.toml")
STEPS = 6  # points on the curve between two points of a skeleton
PAINT_SIDE = 72

# The size of each variation. More covers more writers, until digits begin to look alike.
POINT_JITTER = 0.03
STROKE_JITTER = 0.025
BEND = 0.045
STRETCH = 0.2
SLANT = 0.2
ROTATION = 0.11


@dataclass(frozen=True)
class Style:
    """One way to write a digit, or a mark that is none (`label` is then "other")."""

    label: str
    name: str
    points: Strokes
    curves: list[np.ndarray]  # for each stroke, the matrix that takes its points to its curve


@cache
def styles() -> list[Style]:
    table = tomllib.loads(STYLES_FILE.read_text("utf-8"))
    return [
        _parse(label, name, skeleton)
        for label, skeletons in table.items()
        for name, skeleton in skeletons.items()
    ]


def styles_of(label: object) -> list[Style]:
    return [style for style in styles() if style.label == str(label)]


def synthetic_digits(
    count: int, seed: int, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """Return canonical digits `(count, 784)` and their labels, every style in turn."""
    rng = np.random.default_rng(seed)
    turns = [cycle(styles_of(digit)) for digit in range(10)]
    X, y = np.empty((count, PIXELS), np.uint8), np.arange(count) % 10
    for row, digit in enumerate(y):
        X[row] = draw(next(turns[digit]), rng)
        if row % 1000 == 0:
            progress("Writing synthetic digits", row / count)
    return X, y


@lru_cache(1)  # drawing them is most of a small training
def synthetic_others(copies: int, seed: int) -> np.ndarray:
    """Return canonical pictures of letters and shapes, `copies` of each."""
    rng = np.random.default_rng(seed)
    return np.array([draw(style, rng) for style in styles_of("other") * copies])


def write(style: Style, rng: np.random.Generator, sloppiness: float | None = None) -> Strokes:
    """Write a style once, with random variation. A `sloppiness` of 0 gives the bare skeleton."""
    amount = rng.uniform(0.5, 1.4) if sloppiness is None else sloppiness
    strokes = []
    for points, curve in zip(style.points, style.curves, strict=True):
        moved = points + rng.normal(0, POINT_JITTER * amount, points.shape)
        if np.array_equal(points[0], points[-1]) and rng.random() < 0.5:
            moved[-1] = moved[0]
        stroke = curve @ moved + rng.normal(0, STROKE_JITTER * amount, 2)
        strokes += _slips(stroke, rng, amount)
    deform = _deformation(rng, amount)
    return [deform(stroke) for stroke in strokes]


def paint(ink: np.ndarray, strokes: Strokes, pen: float) -> np.ndarray:
    """Draw strokes, given in pixels, onto 8-bit `ink`."""
    lines = [np.round(stroke * 16).astype(np.int32) for stroke in strokes]
    return cv2.polylines(ink, lines, False, 255, max(round(pen), 1), cv2.LINE_AA, shift=4)


def draw(style: Style, rng: np.random.Generator) -> np.ndarray:
    """Write a style once, as a canonical digit."""
    strokes = write(style, rng)
    points = np.vstack(strokes)
    corner, margin = points.min(axis=0), PAINT_SIDE // 8
    scale = (PAINT_SIDE - 2 * margin) / (points.max(axis=0) - corner).max()
    placed = [(stroke - corner) * scale + margin for stroke in strokes]
    return normalize_digit(paint(np.zeros((PAINT_SIDE,) * 2, np.uint8), placed, rng.uniform(2, 8)))


def _slips(stroke: np.ndarray, rng: np.random.Generator, amount: float) -> Strokes:
    """Add random pen errors: tremor, hooks, overshoots, early ends and gaps."""
    if rng.random() < 0.25 * amount:
        stroke = stroke + rng.normal(0, 0.007, stroke.shape)
    for _ in ("exit", "entry"):
        draw = rng.random() / max(amount, 1e-9)
        if draw < 0.12:
            stroke = np.vstack([stroke, stroke[-1] + rng.normal(0, 0.07, 2)])
        elif draw < 0.24:
            stroke = np.vstack([stroke, stroke[-1] + (stroke[-1] - stroke[-2]) * rng.uniform(0, 3)])
        elif draw < 0.36 and len(stroke) > 3 * STEPS:
            stroke = stroke[: -rng.integers(1, STEPS)]
        stroke = stroke[::-1]
    if rng.random() < 0.06 * amount and len(stroke) > 3 * STEPS:
        gap = rng.integers(2, len(stroke) - 5)
        return [stroke[:gap], stroke[gap + 3 :]]
    return [stroke]


def _deformation(rng: np.random.Generator, amount: float) -> Callable[[np.ndarray], np.ndarray]:
    """A smooth bending of the plane, then a change of proportions, slant and rotation."""
    waves, phases = rng.normal(0, 2.5, (2, 3)), rng.uniform(0, 2 * np.pi, 3)
    heights = rng.normal(0, BEND * amount, (3, 2))
    stretch, slant, turn = rng.normal([0.05, -0.06, 0], [STRETCH, SLANT, ROTATION]) * min(amount, 1)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    linear = np.array([[np.exp(stretch), 0], [slant, 1]]) @ rotation
    return lambda points: (points + np.sin(points @ waves + phases) @ heights) @ linear


def _parse(label: str, name: str, skeleton: str) -> Style:
    strokes = [stroke.split() for stroke in skeleton.split("|")]
    points = [np.array([p.rstrip("!").split(",") for p in s], float) / 100 for s in strokes]
    curves = [_catmull_rom([p.endswith("!") for p in stroke]) for stroke in strokes]
    return Style(label, name, points, curves)


def _catmull_rom(corners: list[bool]) -> np.ndarray:
    """The spline through a stroke's points, as a matrix to multiply them by."""
    point, last = np.eye(len(corners)), len(corners) - 1
    t = np.linspace(0, 1, STEPS, endpoint=False)[:, None]
    pieces = []
    for i in range(last):
        chord = point[i + 1] - point[i]
        leave = chord if i == 0 or corners[i] else (point[i + 1] - point[i - 1]) / 2
        arrive = chord if i + 1 == last or corners[i + 1] else (point[i + 2] - point[i]) / 2
        ease = 3 * t**2 - 2 * t**3
        pieces.append(point[i] + ease * chord + t * (1 - t) ** 2 * leave - t**2 * (1 - t) * arrive)
    return np.vstack([*pieces, point[-1]])

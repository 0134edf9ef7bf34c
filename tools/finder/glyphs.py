"""The shapes that scenes are written with: MNIST's training digits, the styles, and free fonts."""

import string
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import joblib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter1d
from skimage.morphology import skeletonize

from mnist_express.data.built_in import mnist
from mnist_express.data.synthesis.synthetic import Strokes, Style, styles, write
from mnist_express.reading.finder.network import DIGITS, SIGNS

FONTS = Path("/usr/share/fonts")  # the README beside this file lists their Debian packages
PRINT_FONTS = ("DejaVuS*", "Liberation*", "Free*", "OpenSans-*", "Carlito-*", "ComicNeue-*")
HAND_FONTS = (
    *("Delphine*", "SteveHand*", "Kaushan*", "Ecolier*", "ComicNeue-Light*", "dkg.*", "dkgIt*"),
    *("Havana*", "Humor*", "BecauseWe*", "Kristi*", "Breip*", "DancingScript-R*", "Rufscript*"),
)
SYMBOLS = "$%#&@+=*<>?€£"
BESIDE_NUMBERS = "()[]°"  # alone, these are too like a 1 or a 0
FONT_SIZE = 96
STYLED_DIGITS = 30_000  # of each digit
STYLED_OTHERS = 150  # of each letter and shape
DRIFT = 0.22, 0.24  # the spread of the log of the pen's speed, and of its heading in radians
SPECK = 0.05  # of a digit's ink; a smaller loose piece would pass for a point
THICKEST_CENTERLINE = 0.14  # half a stroke over the height; thicker ink hides its loops


class Glyph(NamedTuple):
    """Starts at x = 0. A digit or a capital reaches from y = 0 down to the baseline at y = 1."""

    paths: Strokes
    filled: bool = False  # the paths are outlines, not centre lines


Font = dict[str, Glyph]


class Glyphs(NamedTuple):
    mnist: dict[str, list[Glyph]]
    styled: dict[str, list[Glyph]]
    others: list[Glyph]
    print_fonts: list[Font]
    hand_fonts: list[Font]


def cached_glyphs(folder: Path, seed: int) -> Glyphs:
    """Trace MNIST's training digits and the fonts, and write each style many times."""
    return joblib.Memory(folder, verbose=0).cache(_collect)(styles(), seed)


def _collect(written: list[Style], seed: int) -> Glyphs:
    """The styles are an argument, so that the cache follows them."""
    rng, traced = np.random.default_rng(seed), defaultdict(list)
    for picture, label in zip(*mnist("train"), strict=True):
        traced[str(label)].append(_traced_digit(picture.reshape(28, 28), rng))
    styled = {
        digit: [unit(_hurried(own[i % len(own)], rng)) for i in range(STYLED_DIGITS)]
        for digit in DIGITS
        for own in [[style for style in written if style.label == digit]]
    }
    shapes = [style for style in written if style.label == "other"]
    others = [unit(write(style, rng)) for style in shapes * STYLED_OTHERS]
    return Glyphs(
        dict(traced), styled, others, _fonts(PRINT_FONTS, True), _fonts(HAND_FONTS, False)
    )


def unit(paths: Strokes, filled: bool = False) -> Glyph:
    """A glyph that is 1 high, or no more than 1.5 wide."""
    points = np.vstack(paths)
    width, height = np.ptp(points, axis=0)
    scale = max(height, width / 1.5, 1e-6)
    corner = points.min(axis=0) - [0, (scale - height) / 2]
    return Glyph([_simplified((path - corner) / scale) for path in paths], filled)


def sign(character: str, rng: np.random.Generator) -> Glyph:
    """A point, comma, minus, slash, colon or double dash, written by hand."""

    def dot(y: float) -> np.ndarray:
        angles = rng.uniform(0, 7) + np.arange(4) * rng.choice([1.7, 3.14])
        return np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(0.05, 0.24) ** 2 + [0, y]

    def line(*ends: tuple[float, float], bow: float = 0.02) -> np.ndarray:
        start, end = np.array(ends)
        return np.array([start, (start + end) / 2 + rng.normal(0, bow, 2), end])

    if character == ".":
        paths = [dot(rng.uniform(0.8, 1.05) if rng.random() < 0.85 else rng.uniform(0.45, 0.8))]
    elif character == ":":
        paths = [dot(rng.uniform(0.2, 0.48)), dot(rng.uniform(0.72, 1)) + rng.normal(0, 0.03, 2)]
    elif character == ",":
        top, length = rng.uniform(0.62, 1), rng.uniform(0.22, 0.5)
        paths = [line((0, top), (-length * rng.uniform(0, 0.7), top + length))]
        paths += [dot(top)] * (rng.random() < 0.2)
    elif character in "-=":
        y, length = rng.uniform(0.35, 0.8), rng.uniform(0.22, 0.7) * rng.choice([1, 1, 1, 2.2])
        paths = [line((0, y), (length, y + length * rng.normal(-0.09, 0.16)))]
        paths += [paths[0] + rng.normal([0, -0.24], 0.04, (3, 2))] * (character == "=")
    else:
        above, below = rng.uniform(-0.02, 0.28, 2)
        paths = [line((rng.uniform(0.28, 0.7), -above), (0, 1 + below), bow=0.012)]
    left = min(path[:, 0].min() for path in paths)
    return Glyph([path - [left, 0] for path in paths])


def scribble(rng: np.random.Generator) -> Glyph:
    """A tangle of straight or curved strokes, a zigzag, a coil, or a blot."""
    kind, t = rng.random(), np.linspace(0, 1, 80)[:, None]
    if rng.random() < 0.36:
        angles = np.linspace(0, 2 * np.pi, rng.choice([5, 5, 8, 20, 20])) + np.pi / 4
        return unit([np.c_[np.cos(angles) * rng.uniform(0.8, 1.4), np.sin(angles)]], filled=True)
    if kind < 0.5:
        path = rng.random((rng.integers(8, 24), 2))
    elif kind < 0.75:
        waves, phases = rng.uniform(12, 36, (2, 1, 3)), rng.uniform(0, 7, (2, 1, 3))
        path = np.sin(t * waves + phases).sum(axis=2).T
    elif kind < 0.88:
        count = rng.integers(7, 16)
        path = np.c_[np.linspace(0, 1, count), np.arange(count) % 2]
        path = (path + rng.normal(0, 0.1, path.shape))[:, :: rng.choice([1, -1])]
    else:
        angles = t * rng.uniform(22, 40)
        path = np.c_[np.cos(angles) + t * rng.uniform(1.5, 4), np.sin(angles)]
    return unit([path * [rng.uniform(0.7, 1.4), 1]])


def _hurried(style: Style, rng: np.random.Generator) -> Strokes:
    """A style as a quick hand writes it: bars overshoot, corners round off, the pen lifts late."""
    strokes = write(style, rng, rng.uniform(0.3, 1.35))
    if rng.random() < 0.6:
        strokes = [_drifted(stroke, rng) for stroke in strokes]
    for place, stroke in enumerate(strokes):
        end = stroke[-8:]
        chord, length = end[-1] - end[0], np.hypot(*np.diff(end, axis=0).T).sum()
        if len(end) == 8 and np.hypot(*chord) > 0.97 * length and rng.random() < 0.25:
            reach = rng.uniform(0.05, 0.45) * (chord / length + rng.normal(0, 0.15, 2))
            strokes[place] = np.vstack([stroke, stroke[-1] + reach])
    if rng.random() < 0.25:
        for place, (lifted, next_) in enumerate(pairwise(strokes.copy())):
            leap, (late, early) = next_[0] - lifted[-1], rng.uniform(0, 0.35, 2)
            strokes[place] = np.vstack([strokes[place], lifted[-1] + late * leap])
            strokes[place + 1] = np.vstack([next_[0] - early * leap, next_])
    if rng.random() < 0.4:
        speed = rng.uniform(0.5, 1.6)
        strokes = [gaussian_filter1d(own, speed, axis=0, mode="nearest") for own in strokes]
    return strokes


def _drifted(stroke: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Errors in the pen's speed and heading add up, so that loops open, close and overshoot."""
    path = stroke @ [1, 1j]
    knots = np.linspace(0, len(path), len(path) // 8 + 2)
    errors = np.interp(
        np.arange(1, len(path)), knots, rng.normal(0, DRIFT, (len(knots), 2)) @ [1, 1j]
    )
    drift = np.r_[0, np.cumsum(np.diff(path) * np.expm1(errors))]
    drift -= np.linspace(0, drift[-1], len(path)) * rng.uniform(0.3, 1)  # the eye corrects some
    path = path + drift - drift.mean()
    return np.c_[path.real, path.imag]


def _traced_digit(picture: np.ndarray, rng: np.random.Generator) -> Glyph:
    """Most digits become centre lines, which any pen can write. Their own slant is lessened."""
    large = cv2.resize(np.pad(picture, 2), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(np.uint8(large > 0.55 * large.max()))
    areas = np.r_[0, stats[1:, cv2.CC_STAT_AREA]]
    mask = np.uint8(areas > SPECK * areas.sum())[pieces]
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3).max()
    filled = depth > THICKEST_CENTERLINE * 60 or rng.random() < 0.12
    paths = _outlines(mask) if filled else _centerlines(mask)
    moments = cv2.moments(mask)
    slant = rng.uniform(0.5, 1) * moments["mu11"] / max(moments["mu02"], 1)
    return unit([path @ [[1, 0], [-slant, 1]] for path in paths], filled)


def _fonts(patterns: tuple[str, ...], filled: bool) -> list[Font]:
    fonts = []
    for pattern in patterns:
        if not (paths := sorted(FONTS.rglob(pattern))):
            raise SystemExit(f"No font {pattern} in {FONTS}: see tools/finder/README.md.")
        fonts += [_font(path, filled) for path in paths]
    return fonts


def _font(path: Path, filled: bool) -> Font:
    face, baseline = ImageFont.truetype(path, FONT_SIZE), 2 * FONT_SIZE
    cap_height, font = -face.getbbox("H", anchor="ls")[1], {}
    for character in string.ascii_letters + DIGITS + SIGNS + SYMBOLS + BESIDE_NUMBERS:
        image = Image.new("L", (3 * FONT_SIZE,) * 2)
        ImageDraw.Draw(image).text((FONT_SIZE // 2, baseline), character, 255, face, anchor="ls")
        mask = (np.asarray(image) > 100).astype(np.uint8)
        if paths := _outlines(mask) if filled else _centerlines(mask):
            corner = [np.vstack(paths)[:, 0].min(), baseline - cap_height]
            font[character] = Glyph([_simplified((p - corner) / cap_height) for p in paths], filled)
    return font


def _outlines(mask: np.ndarray) -> Strokes:
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return [np.r_[outline[:, 0], outline[0]].astype(float) for outline in outlines]


def _centerlines(mask: np.ndarray) -> Strokes:
    """The outlines of a skeleton run along it, there and back."""
    paths = _outlines(skeletonize(mask).astype(np.uint8))
    return [cv2.blur(path, (1, 3), borderType=cv2.BORDER_REPLICATE) for path in paths]


def _simplified(path: np.ndarray) -> np.ndarray:
    """Fewer points, which are quicker to draw."""
    half = len(path) // 2  # a closed path has no chord to measure from, but its halves do
    halves = [path[: half + 1], path[half:]]
    return np.vstack([cv2.approxPolyDP(h.astype(np.float32), 0.008, False)[:, 0] for h in halves])

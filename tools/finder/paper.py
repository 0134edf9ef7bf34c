"""What lies under and around the ink, and what a scanner or a camera does to it."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from tools.finder.writing import log_uniform, pick

Shape = tuple[int, int]

NOISE_SIDE = 1024


def noise(shape: Shape, grain: float, rng: Generator) -> np.ndarray:
    """Smooth noise with a standard deviation of about 1, in blobs of about `grain` pixels."""
    height, width = (int(side / grain) + 2 for side in shape)
    top, left = rng.integers(NOISE_SIDE - height), rng.integers(NOISE_SIDE - width)
    patch = _white_noise()[top : top + height, left : left + width]
    if grain == 1:
        return patch[: shape[0], : shape[1]]
    return cv2.resize(patch, shape[::-1], interpolation=cv2.INTER_CUBIC)


def ramp(shape: Shape, angle: float) -> np.ndarray:
    """Each pixel's signed distance from a line through the middle."""
    y, x = (np.arange(side, dtype=np.float32) - side / 2 for side in shape)
    return x * np.float32(np.cos(angle)) + y[:, None] * np.float32(np.sin(angle))


def markings(
    shape: Shape, faintest_ink: float, rng: Generator, patterned: float = 0.2
) -> np.ndarray:
    """How much darker the paper is than white, beside the ink's 1: patterns, grain and specks."""
    dark, luck = np.zeros(shape, np.float32), rng.random()
    strength = min(2.2 * faintest_ink, 1)  # a pattern must not hide a faint character
    if luck < 0.82 * patterned:
        for _ in range(pick([1, 1, 2, 3], rng)):
            dark = np.maximum(dark, _guilloche(shape, rng) * rng.uniform(0.06, 0.48) * strength)
    elif luck < patterned:
        angle, period = pick([0, np.pi / 4], rng), rng.uniform(0.6, 1.6)
        dots = np.sin(ramp(shape, angle) * period) * np.sin(ramp(shape, angle + np.pi / 2) * period)
        dots += noise(shape, rng.uniform(1.5, 4), rng) * rng.uniform(0, 0.4)
        dark = np.maximum(dots, 0) * (rng.uniform(-0.45, 0.35) * strength)
    if rng.random() < 0.5:
        grain = noise(shape, rng.uniform(1.1, 5), rng)
        if rng.random() < 0.25:  # streaks, as a scanner or a stretched crop leaves them
            grain = 2 * cv2.blur(grain, pick([(1, 13), (13, 1)], rng))
        dark += grain * (log_uniform(0.006, 0.09, rng) * strength)
    if rng.random() < 0.15:
        dark += np.maximum(noise(shape, rng.uniform(5, 20), rng) - 0.8, 0) * rng.uniform(0.03, 0.2)
    if rng.random() < 0.18:
        specks = np.zeros(shape, np.float32)
        for _ in range(int(log_uniform(1, 25, rng))):
            specks[rng.integers(shape[0]), rng.integers(shape[1])] = rng.uniform(0.3, 1.6)
        dark += cv2.GaussianBlur(specks, (0, 0), rng.uniform(0.4, 0.75))
    return dark


def lit(reflectance: np.ndarray, rng: Generator) -> np.ndarray:
    """Grey values from 0 to 255, under uneven light and shadows."""
    shape = reflectance.shape
    light = rng.uniform(150, 255) if rng.random() < 0.85 else rng.uniform(60, 150)
    grey = reflectance * light
    if rng.random() < 0.5:
        grey *= 1 + noise(shape, rng.uniform(25, 90), rng) * log_uniform(0.01, 0.12, rng)
    if rng.random() < 0.14:
        edge = ramp(shape, rng.uniform(0, 7)) + rng.normal(0, 20) + noise(shape, 40, rng) * 4
        grey *= 1 - np.clip(edge / log_uniform(1, 20, rng), 0, 1) * rng.uniform(0.08, 0.55)
    elif rng.random() < 0.05:  # of a hand, or of the phone
        shadow, axes = np.zeros(shape, np.float32), rng.uniform(0.15, 0.7, 2) * shape[::-1]
        cv2.ellipse(shadow, (rng.random(2) * shape[::-1], 2 * axes, rng.normal(0, 20)), 1, -1)
        grey *= 1 - cv2.GaussianBlur(shadow, (0, 0), log_uniform(0.4, 4, rng)) * rng.uniform(
            0.2, 0.55
        )
    return grey


def surrounded(grey: np.ndarray, sheet: np.ndarray, rng: Generator) -> np.ndarray:
    """Replace what is beyond the `sheet`'s box by a table, a scanner's margin or white padding."""
    shape = grey.shape
    beyond, tilt = np.full(shape, -9, np.float32), rng.normal(0, 0.04)
    reaches = [shape[1] / 2 - sheet[0], shape[0] / 2 - sheet[1], *(sheet[2:] - np.flip(shape) / 2)]
    share = pick([0.4, 1], rng)
    for side, reach in enumerate(reaches):
        if rng.random() < share:
            beyond = np.maximum(beyond, ramp(shape, tilt + np.pi * (1 + side / 2)) - float(reach))
    if rng.random() < 0.3:
        beyond += noise(shape, rng.uniform(1.5, 6), rng) * rng.uniform(0.3, 1.3)
    if rng.random() < 0.35:  # the edges of the pages beneath, or a binding
        band = np.clip(beyond + rng.uniform(2, 12), 0, 1) * rng.uniform(0.1, 0.6)
        stripes = np.sin(beyond * rng.uniform(0.7, 2)), noise(shape, rng.uniform(1.5, 5), rng)
        grey = grey * (1 - band * np.clip(0.6 + 0.5 * pick(stripes, rng), 0, 1.4))
    level = pick([rng.uniform(0, 20), 255, rng.uniform(0, 90), rng.uniform(0, 200)], rng)
    texture = noise(shape, log_uniform(1.2, 12, rng), rng) * pick([0, 1, 2, 3, 6, 12], rng)
    return grey + (level + texture - grey) * np.clip(beyond / log_uniform(0.7, 3, rng), 0, 1)


def captured(
    grey: np.ndarray, contrast: float, size: float, defocus: float, rng: Generator
) -> np.ndarray:
    """8-bit pixels with blur, noise and JPEG, at times enlarged from a smaller picture."""
    shape = grey.shape[::-1]
    if defocus or rng.random() < 0.6:
        blur = defocus or rng.uniform(0.3, 0.5 + min(size, 30) / 45)
        grey = cv2.GaussianBlur(grey, (0, 0), blur)
    if size > 18 and rng.random() < 0.3:
        shrink = rng.uniform(11 / size, 1)
        grey = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.12:
        grey = grey + (grey - cv2.GaussianBlur(grey, (0, 0), 1.5)) * rng.uniform(0.3, 1.5)
    if rng.random() < 0.7:
        grey = grey + noise(grey.shape, 1, rng) * (contrast * log_uniform(0.005, 0.07, rng))
    pixels = np.clip(grey + 0.5, 0, 255).astype(np.uint8)
    if contrast > 30 and rng.random() < 0.4:
        pixels = _compressed(pixels, rng)
    return cv2.resize(pixels, shape, interpolation=cv2.INTER_CUBIC)


def enlarged_grain(shape: Shape, rng: Generator) -> np.ndarray:
    """Bare paper or a scanner's black margin, in a close look at tiny writing elsewhere."""
    zoom = rng.uniform(1.5, 4.2)
    grain = noise((int(shape[0] / zoom), int(shape[1] / zoom)), pick([1, 1.5], rng), rng)
    if rng.random() < 0.3:  # fibres
        grain = 2 * cv2.blur(grain, pick([(1, 5), (5, 1)], rng))
    level = pick([rng.uniform(0, 20), rng.uniform(0, 60), rng.uniform(150, 260)], rng)
    grey = level + grain * log_uniform(1, 3, rng) * (1 + level / 120)
    pixels = _compressed(np.clip(grey + 0.5, 0, 255).astype(np.uint8), rng)
    return cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _compressed(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 95))]
    return cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_GRAYSCALE)


def _guilloche(shape: Shape, rng: Generator) -> np.ndarray:
    """The wavy lines that cheques are printed with."""
    angle = np.pi / 2 + rng.normal(0, pick([0.1, 0.4, 1.5], rng))
    waves = noise(shape, rng.uniform(18, 80), rng) * rng.uniform(0, 6)
    phase = (ramp(shape, angle) + waves) * (2 * np.pi / log_uniform(2.6, 10, rng))
    return np.square(np.square(np.cos(phase / 2)))


@cache
def _white_noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((NOISE_SIDE,) * 2, np.float32)

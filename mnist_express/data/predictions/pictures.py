"""The pictures behind predictions: thumbnails, and canonical digits if they are digits."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mnist_express.data.built_in import mnist
from mnist_express.data.files import read_file
from mnist_express.errors import InputError
from mnist_express.preprocessing import PIXELS, SIDE, as_numbers
from mnist_express.progress import Progress, silent
from mnist_express.reading.finder.search import single_digit_or_blank
from mnist_express.reading.pictures.decode import decode
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.run import Run, array_keys, file_key

THUMBNAIL_SIDE = 96  # larger is sharper, and makes stored runs and reports larger
LOSSLESS_SIDE = 48  # thumbnails up to this size are PNG files, and larger ones JPEG
CHANNELS = (1, 3, 4)
DIGIT_CHECKS = 25  # samples that are compared with MNIST, to tell whether a run holds digits
DIGIT_AGREEMENT = 0.4  # digits reach about 0.9, and clothes or letters numbered 0 to 9 about 0.1


def with_arrays(run: Run, pictures: np.ndarray) -> Run:
    """The run with a picture a sample, from one array that `as_batch` takes."""
    batch = _stretched(as_batch(pictures))
    if batch.shape[1:] == (SIDE, SIDE):
        digits = batch.reshape(-1, PIXELS)
        if _holds_digits(run, lambda sample: digits[sample]):
            return replace(run, pictures=digits, keys=array_keys(digits))
    keys = np.array([file_key(picture.tobytes()) for picture in batch], np.uint64)
    return replace(run, thumbnails=[_thumbnail_file(picture) for picture in batch], keys=keys)


def with_files(
    run: Run,
    sources: Sequence[Any],
    names: Sequence[str],
    rows: np.ndarray,
    progress: Progress = silent,
) -> Run:
    """The run with pictures of any size. One that cannot be read becomes a line of `problems`.

    `sources` are paths, or whatever else `decode` takes, and `rows` each sample's index in them.
    """

    def digit_of(source: Any) -> np.ndarray:
        with suppress(InputError):  # it is reported below
            return single_digit_or_blank(source)
        return np.zeros(PIXELS, np.uint8)

    holds_digits = _holds_digits(run, lambda sample: digit_of(sources[rows[sample]]))
    thumbnails, keys, problems = [b""] * len(names), np.zeros(len(names), np.uint64), []
    digits = np.zeros((len(names), PIXELS), np.uint8) if holds_digits else None
    for row, (source, name) in enumerate(zip(sources, names, strict=True)):
        progress("Reading the pictures", row / len(names))
        try:
            content = read_file(source) if isinstance(source, Path) else source
            pixels = decode(content).pixels
        except InputError as error:
            problems.append(f"{name}: {error}. Its row counts, without a picture.")
            continue
        thumbnails[row] = _thumbnail_file(pixels)
        keys[row] = file_key(content if isinstance(content, bytes) else pixels.tobytes())
        if digits is not None:
            digits[row] = digit_of(content)
    run = replace(run, pictures=digits, thumbnails=thumbnails, picture_rows=rows, keys=keys[rows])
    return run.with_about(problems=tuple(problems))


def as_batch(pictures: np.ndarray) -> np.ndarray:
    """`(n, height, width)` or `(n, height, width, 3)`, from flat squares or channels anywhere."""
    batch = as_numbers(pictures)
    if batch.ndim == 2 and (side := math.isqrt(batch.shape[1])) ** 2 == batch.shape[1]:
        batch = batch.reshape(-1, side, side)
    if batch.ndim == 4 and batch.shape[3] not in CHANNELS:
        batch = np.moveaxis(batch, 1, 3)
    if batch.ndim == 4 and batch.shape[3] in CHANNELS:
        batch = batch[..., 0] if batch.shape[3] == 1 else batch[..., :3]
    elif batch.ndim != 3 or not batch.size:
        raise InputError(
            f"pictures has shape {pictures.shape}. Give it the shape (n, height, width), with 1, 3 "
            "or 4 channels first or last, or give a list of paths."
        )
    return batch


def value_range(pictures: np.ndarray) -> tuple[float, float]:
    """The values that stand for black and white. Stretching them undoes any linear scaling."""
    if pictures.dtype == np.uint8:
        return 0, 255 if pictures.max() > 1 else 1
    black = min(float(pictures.min()), 0)
    return black, max(float(pictures.max()), black + 1e-12)


def _stretched(batch: np.ndarray) -> np.ndarray:
    black, white = value_range(batch)
    rows, gain = batch.reshape(len(batch), -1), 255 / (white - black)
    if rows.dtype not in (np.uint8, np.float32, np.float64):  # OpenCV lacks some of the others
        rows = rows.astype(np.float32)
    return cv2.convertScaleAbs(rows, alpha=gain, beta=-black * gain).reshape(batch.shape)


def _holds_digits(run: Run, digit_of: Callable[[int], np.ndarray]) -> bool:
    """Whether the labels are 0 to 9, and agree with those of the nearest digits in MNIST."""
    if not set(run.labels) <= set(range(10)):
        return False
    rows, (X, y) = run.sample(DIGIT_CHECKS), _reference_digits()
    digits = np.array([digit_of(row) for row in rows])
    nearest, labels = y[(digits @ X.T).argmax(axis=1)], np.array(run.labels)
    agree = (nearest == labels[run.y_true[rows]]) | (nearest == labels[run.y_pred[rows]])
    inked = digits.any(axis=1)
    return bool(inked.any() and agree[inked].mean() >= DIGIT_AGREEMENT)


@cache
def _reference_digits() -> tuple[np.ndarray, np.ndarray]:
    """Some of MNIST at unit length, so that the largest dot product is the nearest by cosine."""
    X, y = (part[::4] for part in mnist("t10k"))
    return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32), y


def _thumbnail_file(pixels: np.ndarray) -> bytes:
    if max(pixels.shape[:2]) > THUMBNAIL_SIDE:
        pixels = thumbnail(np.ascontiguousarray(pixels), THUMBNAIL_SIDE)
    pixels = pixels[..., ::-1] if pixels.ndim == 3 else pixels  # OpenCV's order is BGR
    if max(pixels.shape[:2]) <= LOSSLESS_SIDE:
        return cv2.imencode(".png", pixels)[1].tobytes()
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()

"""From a file, bytes, a PIL image or an array to upright 8-bit pixels of a workable size."""

import io
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from mnist_express.errors import InputError, explained
from mnist_express.preprocessing import PIXELS, SIDE, as_numbers, to_bytes

register_heif_opener()

Source = str | os.PathLike[str] | bytes | io.BufferedIOBase | Image.Image | np.ndarray

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "HEIF", "PPM")
MAX_BYTES = 400_000_000
MAX_PIXELS = 80_000_000
MAX_SIDE = 30_000
WORK_PIXELS = 1_000_000  # larger pictures are shrunk; more reads smaller writing, and is slower
SMALLEST_WORK_SIDE = 84  # smaller pictures are enlarged, so that their strokes are smooth


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (height, width) or (height, width, 3)
    size: tuple[int, int]  # width and height of the upright original
    is_ink: bool = False  # transparency said where the ink is: `pixels` is dark exactly there


def decode(source: Source) -> Picture:
    """Decode a picture, or raise an `InputError` that gives the cause."""
    if isinstance(source, Image.Image):
        with explained("damaged or cut off"):
            return _from_image(source)
    if isinstance(source, bytes | bytearray):
        return _from_file(io.BytesIO(source))
    if isinstance(source, io.BufferedIOBase):
        return _from_file(io.BytesIO(source.read(MAX_BYTES + 1)))
    if not isinstance(source, str | os.PathLike):
        return _from_image(_array_image(source))
    path = Path(source)
    with explained("cannot be opened"):
        if path.exists() and not path.is_file():
            raise InputError("a folder, not a picture" if path.is_dir() else "not a regular file")
        file = path.open("rb")
    with file:
        return _from_file(file)


def _from_file(file: BinaryIO) -> Picture:
    start, length = file.read(5), file.seek(0, os.SEEK_END)
    if not length:
        raise InputError("the file is empty")
    if length > MAX_BYTES:
        raise InputError(f"{length / 1e6:,.0f} MB is over the limit of {MAX_BYTES / 1e6:.0f} MB")
    if start == b"%PDF-":
        raise InputError("a PDF, not a picture: export the page as PNG or JPEG")
    with explained("damaged or cut off"):
        try:
            image = Image.open(file, formats=FORMATS)
        except UnidentifiedImageError:
            raise InputError(
                "not a PNG, JPEG, WebP, BMP, GIF, TIFF or HEIC picture, or damaged"
            ) from None
        except Image.DecompressionBombError:
            raise InputError(f"over the limit of {MAX_PIXELS / 1e6:.0f} megapixels") from None
        size = _checked_size(image)
        shrink = _shrink(size)
        image.draft(None, (size[0] // shrink, size[1] // shrink))  # JPEG decodes at a fraction
        return _from_image(image, size)


def _array_image(source: np.ndarray) -> Image.Image:
    array = as_numbers(source)
    if array.shape in [(PIXELS,), (1, PIXELS), (1, SIDE, SIDE)]:
        array = array.reshape(SIDE, SIDE)
    if array.ndim not in (2, 3) or min(array.shape[:2]) < 8 or array.shape[2:] > (4,):
        raise InputError(
            "Expected one picture of at least 8×8 pixels, with shape (height, width), "
            f"(height, width, 1 to 4 channels) or (784,), got {array.shape}."
        )
    if array.size == 0:
        raise InputError(f"Expected 1 to 4 channels, got shape {array.shape}.")
    if array.dtype == np.uint16 and array.max() > 255:
        array = array >> 8
    return Image.fromarray(to_bytes(array.squeeze()))


def _checked_size(image: Image.Image) -> tuple[int, int]:
    width, height = image.size
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(
            f"{width:,}×{height:,} pixels is over the limit of {MAX_PIXELS / 1e6:.0f} megapixels "
            f"and {MAX_SIDE:,} pixels a side"
        )
    if not width * height:
        raise InputError("the picture has no pixels")
    return width, height


def _shrink(size: tuple[int, int]) -> int:
    return min(math.ceil(math.sqrt(size[0] * size[1] / WORK_PIXELS)), *size)


def _from_image(image: Image.Image, size: tuple[int, int] | None = None) -> Picture:
    size, before = size or _checked_size(image), image.size
    image.load()  # a TIFF turns itself upright here
    size = size if image.size == before else size[::-1]
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    small = _eight_bit(image)
    small = small.reduce(_shrink(small.size))
    small.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(small, in_place=True)
    size = size[::-1] if orientation in (5, 6, 7, 8) else size
    pixels, is_ink = _flatten(np.asarray(small)) if small.mode == "RGBA" else (small, False)
    pixels = np.asarray(pixels)
    if (zoom := math.ceil(SMALLEST_WORK_SIDE / max(small.size))) > 1:
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return Picture(pixels, size, is_ink)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Return the image in mode L, RGB or RGBA."""
    if image.mode[0] in "IF":  # Pillow would clip these deep greys instead of scaling them
        deep = np.nan_to_num(np.asarray(image, np.float32), copy=image.mode == "F")
        return Image.fromarray(cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-9)))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _flatten(rgba: np.ndarray) -> tuple[np.ndarray, bool]:
    """Transparency marks either the paper around the ink, or the space around a sheet."""
    colours, alpha = np.ascontiguousarray(rgba[..., :3]), np.ascontiguousarray(rgba[..., 3])
    opaque = alpha > alpha.max() // 2
    if opaque.all():
        return colours, False
    outlines, _ = cv2.findContours(
        opaque.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    solid = outlines and opaque.sum() > 0.85 * cv2.contourArea(cv2.convexHull(np.vstack(outlines)))
    if solid and np.ptp(colours[opaque], axis=0).max() > 40:
        colours[~opaque] = np.median(colours[opaque], axis=0)
        return colours, False
    return 255 - cv2.convertScaleAbs(alpha, alpha=255 / max(int(alpha.max()), 1)), True

"""From a file, bytes, a PIL image or an array to upright 8-bit pixels of a workable size."""

import io
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from mnist_express.errors import InputError, as_input_error
from mnist_express.preprocessing import PIXELS, SIDE, as_numbers, to_bytes

register_heif_opener()

Source = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | np.ndarray

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "HEIF", "AVIF", "PPM")
MAX_BYTES = 400_000_000
MAX_PIXELS = 80_000_000
MAX_SIDE = 30_000
MAX_PAGES = 500
PREVIEW_PIXELS = 1_000_000  # enough for large writing, and far quicker to decode from a JPEG
DETAIL_PIXELS = 20_000_000  # for small writing; more reads smaller writing, and takes more memory

_ORIENTATIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (height, width) or (height, width, 3), of up to PREVIEW_PIXELS
    size: tuple[int, int]  # width and height of the upright original
    detail: Callable[[], np.ndarray]  # decodes it again, with up to DETAIL_PIXELS


def decode(source: Source) -> Picture:
    """Decode a picture of one page, or raise an `InputError` that gives the cause."""
    first, *others = pages_of(source)
    if others:
        raise InputError(
            f"the file has {1 + len(others)} pages, and one picture was expected. "
            "Model.read_pages reads them all"
        )
    return first()


def pages_of(source: Source) -> list[Callable[[], Picture]]:
    """A function for each page of a PDF or TIFF that decodes it. Anything else has one page."""
    content = _content(source)
    if isinstance(content, Image.Image):
        return [partial(_picture, partial(_upright, content))]
    with as_input_error("cannot be opened"), _binary(content) as file:
        start = file.read(16)
    if b"%PDF-" in start:
        # Most files are no PDF, and need not wait for PDFium.
        from mnist_express.reading.pictures import pdf

        pages = _counted(range(pdf.page_count(content)))
        return [partial(_picture, partial(pdf.render, content, page)) for page in pages]
    frames = [0]
    if start.startswith((b"II", b"MM")):  # a TIFF file starts with its byte order
        with _opened(content) as image:
            frames = _tiff_pages(image)
    return [partial(_picture, partial(_frame, content, frame)) for frame in _counted(frames)]


def _picture(decoder: Callable[[int], tuple[np.ndarray, tuple[int, int]]]) -> Picture:
    pixels, size = decoder(PREVIEW_PIXELS)
    return Picture(pixels, size, lambda: decoder(DETAIL_PIXELS)[0])


def _content(source: Source) -> Path | bytes | Image.Image:
    """A file stays on the disk, so that a long one takes no more memory than a short one."""
    if isinstance(source, Image.Image):
        return source
    if isinstance(source, str | os.PathLike):
        with as_input_error("cannot be opened"):
            if (path := Path(source)).exists() and not path.is_file():
                raise InputError(
                    "a folder, not a picture" if path.is_dir() else "not a regular file"
                )
            _check_length(path.stat().st_size)
        return path
    if hasattr(source, "read"):
        with as_input_error("cannot be read as bytes"):
            source = bytes(source.read(MAX_BYTES + 1))
    if isinstance(source, bytes | bytearray):
        _check_length(len(source))
        return bytes(source)
    return _array_image(source)


def _check_length(length: int) -> None:
    if not length:
        raise InputError("the file is empty")
    if length > MAX_BYTES:
        raise InputError(f"{length / 1e6:,.0f} MB is over the limit of {MAX_BYTES / 1e6:.0f} MB")


def _counted(pages: Sequence[int]) -> Sequence[int]:
    if len(pages) > MAX_PAGES:
        raise InputError(f"over the limit of {MAX_PAGES} pages")
    return pages


def _binary(content: Path | bytes) -> IO[bytes]:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


@contextmanager
def _opened(content: Path | bytes) -> Iterator[Image.Image]:
    with as_input_error("damaged or cut off"), _binary(content) as file:
        try:
            yield Image.open(file, formats=FORMATS)
        except UnidentifiedImageError:
            raise InputError(
                "not a PNG, JPEG, WebP, BMP, GIF, TIFF, HEIC, AVIF or PDF file, or damaged"
            ) from None
        except Image.DecompressionBombError:
            raise InputError(f"over the limit of {MAX_PIXELS / 1e6:.0f} megapixels") from None


def _tiff_pages(image: Image.Image) -> list[int]:
    """The frames that are pages, and not a thumbnail of one."""
    pages = []
    for frame in range(2 * MAX_PAGES + 1):
        try:
            image.seek(frame)
            pages += [frame] * (not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1)
        except EOFError:
            break
        except Exception:  # the file is cut off: this page will say so, and the others are whole
            return [*pages, frame]
    return pages or [0]


def _frame(content: Path | bytes, frame: int, most: int) -> tuple[np.ndarray, tuple[int, int]]:
    with _opened(content) as image:
        if frame:
            image.seek(frame)
        size = _checked_size(image)
        shrink = _shrink(size, most)
        image.draft(None, (size[0] // shrink, size[1] // shrink))  # JPEG decodes at a fraction
        return _upright(image, most, size)


def _upright(
    image: Image.Image, most: int, size: tuple[int, int] | None = None
) -> tuple[np.ndarray, tuple[int, int]]:
    """Upright pixels, at `most` so many, and the size of the upright original."""
    with as_input_error("damaged or cut off"):
        size = size or _checked_size(image)
        before = image.size
        image.load()  # a TIFF turns itself upright here
        size = size if image.size == before else size[::-1]
        small = _eight_bit(image)
        if (shrink := _shrink(small.size, most)) > 1:
            small = small.reduce(shrink)
    if (orientation := _orientation(image)) in _ORIENTATIONS:
        small = small.transpose(_ORIENTATIONS[orientation])
        size = size[::-1] if orientation >= 5 else size
    pixels = np.asarray(small)
    return _flatten(pixels) if small.mode == "RGBA" else pixels, size


def _orientation(image: Image.Image) -> int:
    """A damaged EXIF block does not spoil the pixels; the finder can tell which way is up."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:
        return 1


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


def _shrink(size: tuple[int, int], most: int) -> int:
    return min(math.ceil(math.sqrt(size[0] * size[1] / most)), *size)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Return the image in mode L, RGB or RGBA."""
    if image.mode[0] in "IF":  # Pillow would clip these deep greys instead of scaling them
        deep = np.nan_to_num(np.asarray(image, np.float32), copy=image.mode == "F")
        return Image.fromarray(cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-9)))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _flatten(rgba: np.ndarray) -> np.ndarray:
    """Transparency marks either the paper around the ink, or the space around a sheet."""
    colours, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.extractChannel(rgba, 3)
    opaque = alpha > alpha.max() // 2
    if opaque.all():
        return colours
    outlines, _ = cv2.findContours(
        opaque.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    solid = outlines and opaque.sum() > 0.85 * cv2.contourArea(cv2.convexHull(np.vstack(outlines)))
    if solid and np.ptp(colours[opaque], axis=0).max() > 40:
        colours[~opaque] = np.median(colours[opaque], axis=0)
        return colours
    return 255 - cv2.convertScaleAbs(alpha, alpha=255 / max(int(alpha.max()), 1))

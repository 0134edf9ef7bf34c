"""Small copies of the pictures in which a character was not read."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from mnist_express.errors import InputError
from mnist_express.reading.pictures.decode import Picture, decode
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.reading.result import Box

SIDE = 240  # larger shows long numbers better, and makes the run's file larger


class Original:
    """A picture that is decoded again only if a copy is asked for."""

    def __init__(self, content: Callable[[], bytes]) -> None:
        self._content = content

    def jpeg(self, box: Box | None = None) -> bytes:
        """A small copy of the picture, or of a box in it; empty if it can no longer be read."""
        if (picture := self._picture) is None:
            return b""
        pixels = picture.pixels
        if box:
            zoom = pixels.shape[1] / picture.size[0]
            left, top, right, bottom = (zoom * np.array(box)).clip(0).astype(int)
            part = pixels[top : bottom + 1, left : right + 1]
            pixels = part if part.size else pixels
        small = thumbnail(pixels, SIDE)
        quality = [cv2.IMWRITE_JPEG_QUALITY, 80]
        _, file = cv2.imencode(".jpg", small[..., ::-1] if small.ndim == 3 else small, quality)
        return file.tobytes()

    @cached_property
    def _picture(self) -> Picture | None:
        try:
            return decode(self._content())
        except InputError:
            return None

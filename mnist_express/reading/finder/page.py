"""A picture as the finder looks at it: grey, dark on light, at any zoom, and turned upright."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import cv2
import numpy as np

from mnist_express.reading.pictures.decode import Picture
from mnist_express.reading.pictures.thumbnails import resized, thumbnail
from mnist_express.reading.result import Box

THUMBNAIL = 128  # the ink's colour and polarity are guessed from a picture of this size
MIN_NOISE = 400  # pixels; in a smaller picture, writing changes as quickly as noise
STATIC = 40  # grey levels between most neighbouring pixels: that is noise, and no paper


@dataclass(frozen=True)
class Page:
    """Its coordinates are the picture's own pixels, once the picture is turned."""

    preview: np.ndarray
    detail: Callable[[], np.ndarray]
    size: tuple[int, int]  # width and height
    turns: int = 0  # quarter turns anticlockwise that were made

    @classmethod
    def of(cls, picture: Picture) -> Self:
        weights = _channel_weights(small := thumbnail(picture.pixels, THUMBNAIL))

        def grey(pixels: np.ndarray) -> np.ndarray:
            return pixels if pixels.ndim == 2 else cv2.transform(pixels, weights)

        page = cls(grey(picture.pixels), cache(lambda: grey(picture.detail())), picture.size)
        return page.inverted() if _looks_light_on_dark(grey(small)) else page

    def inverted(self) -> Self:
        return self._changed(np.invert)

    def turned(self, turns: int) -> Self:
        page = self._changed(lambda grey: np.ascontiguousarray(np.rot90(grey, turns)))
        size = self.size[::-1] if turns % 2 else self.size
        return replace(page, size=size, turns=(self.turns + turns) % 4)

    def at(self, zoom: float) -> np.ndarray:
        sharp_enough = self.preview.shape[1] >= min(zoom, 1) * self.size[0]
        grey = self.preview if sharp_enough else self.detail()
        return resized(grey, zoom * max(self.size) / max(grey.shape))

    def in_picture(self, box: np.ndarray) -> Box:
        """Where a box of the page is in the picture as it was given."""
        width, height = self.size
        corners = zip(box.tolist(), self.size * 2, strict=True)
        left, top, right, bottom = (min(max(at, 0), side) for at, side in corners)
        for _ in range(self.turns):
            left, top, right, bottom = height - bottom, left, height - top, right
            width, height = height, width
        return round(left), round(top), round(right), round(bottom)

    @property
    def is_noise(self) -> bool:
        steps = np.abs(np.diff(self.preview[:: 1 + len(self.preview) // 32].astype(np.int16)))
        return steps.size > MIN_NOISE and bool(np.mean(steps > STATIC) > 0.5)

    def _changed(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        detail = self.detail
        return replace(self, preview=change(self.preview), detail=cache(lambda: change(detail())))


def _channel_weights(small: np.ndarray) -> np.ndarray:
    """Favour the channels with the most fine detail, so that yellow ink is as plain as black."""
    detail = cv2.meanStdDev(cv2.Laplacian(small, cv2.CV_16S))[1].T ** 2 + 1e-6
    return detail / detail.sum()


def _looks_light_on_dark(small: np.ndarray) -> bool:
    """Strokes are thin, so a median filter removes them. The network has the last word."""
    small = small[::2, ::2]  # the filter is slow, and a sample of the pixels tells as much
    strokes = small.astype(np.float32) - cv2.medianBlur(small, max(small.shape) // 4 | 1)
    return bool((strokes * strokes * strokes).sum() > 0)

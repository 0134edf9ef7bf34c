"""Connected pieces of ink, without the frames and table edges that are no writing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mnist_express.errors import InputError
from mnist_express.preprocessing import normalize_digit, stroke_width

MAX_MARKS = 2000
DUST = 0.025  # marks below this share of the writing's size are not even counted
MARGIN = 0.16  # of the picture: what touches a side and stays this near it may be no writing
SMALLEST_WRITING = 8  # pixels


@dataclass(frozen=True, eq=False)
class Mark:
    """Some ink, cropped, and where in the picture it is."""

    left: int
    top: int
    ink: np.ndarray
    cut: bool = False  # it was cut out of a larger piece

    @property
    def height(self) -> int:
        return self.ink.shape[0]

    @property
    def width(self) -> int:
        return self.ink.shape[1]

    @property
    def size(self) -> int:
        return max(self.ink.shape)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def x(self) -> float:
        return self.left + self.width / 2

    @property
    def y(self) -> float:
        return self.top + self.height / 2

    @cached_property
    def mask(self) -> np.ndarray:
        return (self.ink > 127).view(np.uint8)

    @cached_property
    def area(self) -> int:
        return cv2.countNonZero(self.mask)

    @cached_property
    def pen(self) -> float:
        return min(stroke_width(self.mask), self.size)

    @property
    def length(self) -> float:
        """Of all its strokes together."""
        return self.area / self.pen

    @property
    def is_shapely(self) -> bool:
        """More than a bare stroke."""
        return self.length > 1.6 * self.size

    @cached_property
    def is_blot(self) -> bool:
        """A dot or a filled shape: about as thick as it is long."""
        padded = cv2.copyMakeBorder(self.mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
        return 2 * cv2.distanceTransform(padded, cv2.DIST_L2, 3).max() > 0.55 * self.size

    @cached_property
    def canonical(self) -> np.ndarray:
        return normalize_digit(self.ink)

    @cached_property
    def outline(self) -> np.ndarray:
        """Up to some 200 points `(x, y)` on the mark's edge."""
        outlines, _ = cv2.findContours(self.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        points = np.vstack(outlines)[:, 0]
        return (points[:: 1 + len(points) // 200] + np.array([self.left, self.top])).astype("f4")

    def holds(self, other: "Mark") -> bool:
        """Whether `other` was joined into this mark."""
        x, y = other.outline[0].astype(int) - (self.left, self.top)
        return 0 <= x < self.width and 0 <= y < self.height and bool(self.mask[y, x])

    def gap_to(self, other: "Mark") -> float:
        return float(cv2.batchDistance(self.outline, other.outline, -1, K=1)[0].min())


def join(marks: Sequence[Mark]) -> Mark:
    if len(marks) == 1:
        return marks[0]
    left, top = min(mark.left for mark in marks), min(mark.top for mark in marks)
    shape = max(mark.bottom for mark in marks) - top, max(mark.right for mark in marks) - left
    ink = np.zeros(shape, np.uint8)
    for mark in marks:
        place = ink[mark.top - top : mark.bottom - top, mark.left - left : mark.right - left]
        np.maximum(place, mark.ink, out=place)
    return Mark(left, top, ink, any(mark.cut for mark in marks))


def writing_size(sizes: np.ndarray) -> float:
    """A size that is typical of the marks that matter. Large ones count more than many specks."""
    sizes = np.sort(sizes).astype(float)
    weight = np.cumsum(sizes**2)
    return float(sizes[np.searchsorted(weight, weight[-1] / 2)])


def find_marks(ink: np.ndarray) -> list[Mark]:
    """Return the pieces of ink that may be writing. Noise comes back as one blot."""
    x, y, width, height = cv2.boundingRect((ink > 127).view(np.uint8))
    if not width:
        return []
    inked = ink[y : y + height, x : x + width]
    _, labels, stats, _ = cv2.connectedComponentsWithStats((inked > 127).view(np.uint8))
    boxes, sizes = stats[1:, :4].tolist(), stats[1:, 2:4].max(axis=1)
    if writing_size(sizes) < SMALLEST_WRITING and stats[1:, 4].sum() > 0.02 * ink.size:
        return [Mark(0, 0, np.full_like(ink, 255))]
    if sizes.max() < SMALLEST_WRITING:
        return []
    # A frame must not set the scale, so the size of dust is bounded by the picture's too.
    dust = min(DUST * writing_size(sizes), max(ink.shape) / 250)
    numbers = np.flatnonzero(sizes >= dust)
    if len(numbers) > MAX_MARKS:
        raise InputError(f"{len(numbers):,} marks are over the limit of {MAX_MARKS:,} a picture")
    marks = []
    for number in numbers:
        left, top, width, height = boxes[number]
        window = np.s_[top : top + height, left : left + width]
        own = labels[window] == number + 1
        marks.append(Mark(x + left, y + top, inked[window] * (own | (inked[window] < 128))))
    marks = [mark for mark in marks if not _is_frame(mark, marks, ink.shape)]
    marks = _without_edges(marks, *ink.shape)
    return [] if all(_is_speck(mark, ink.shape) for mark in marks) else marks


def _is_speck(mark: Mark, shape: tuple[int, ...]) -> bool:
    """Whether a mark is too slight to be what a picture is of. Near the edge, more is."""
    inward = min(mark.x, mark.y, shape[1] - mark.x, shape[0] - mark.y) / min(shape)
    if inward < 0.02 or (inward < 0.1 and mark.is_blot):
        return mark.size < max(shape) / 12 and not mark.is_shapely
    return mark.size < max(max(shape) / 35, SMALLEST_WRITING) and mark.is_blot


def _without_edges(marks: list[Mark], height: int, width: int) -> list[Mark]:
    """Leave out what lies along the picture's sides and is unlike the writing inside it."""
    free = [m for m in marks if 0 < m.left < m.right < width and 0 < m.top < m.bottom < height]
    usual = writing_size(np.array([mark.height for mark in free])) if free else 0
    writing = usual > min(height, width) / 10
    roomy = min(height, width) > max(60, max(height, width) / 3)  # unlike the tight crop of a 1
    band = MARGIN * min(height, width)

    def is_edge(mark: Mark) -> bool:
        sides = [
            (mark.top == 0, mark.mask[0], mark.bottom),
            (mark.bottom == height, mark.mask[-1], height - mark.top),
            (mark.left == 0, mark.mask[:, 0], mark.right),
            (mark.right == width, mark.mask[:, -1], width - mark.left),
        ]
        touching = [(int(edge.sum()), depth) for touches, edge, depth in sides if touches]
        if mark.area > 0.6 * height * width:
            return False
        if not touching or (
            free and 0.6 * usual < mark.height < 1.5 * usual and mark.width < 2 * usual
        ):
            return False
        if min(depth for _, depth in touching) < band:
            return roomy or writing
        contact = sum(length for length, _ in touching)
        if contact < 0.6 * mark.size or len(touching) < 2:
            return False
        wedge = mark.area > 0.85 * cv2.contourArea(cv2.convexHull(mark.outline))
        return writing or (roomy and (wedge or contact > 0.85 * mark.length > 8 * mark.pen))

    return [mark for mark in marks if not is_edge(mark)]


def _is_frame(mark: Mark, marks: list[Mark], shape: tuple[int, ...]) -> bool:
    if mark.size < 0.3 * min(shape):
        return False
    others = [other for other in marks if other is not mark and other.size > mark.size / 25]
    if not others:
        return mark.size > 0.85 * max(shape) and mark.pen < mark.size / 20 and _is_box(mark)
    inner = [
        o for o in others if o.size > 3 * o.pen and join([mark, o]).ink.shape == mark.ink.shape
    ]
    return bool(inner) and (_is_box(mark) or _is_ring(mark, inner))


def _is_ring(mark: Mark, inner: list[Mark]) -> bool:
    """Whether a mark is a loop drawn around some digits."""
    hull = cv2.convexHull(mark.outline)
    return (
        any(other.is_shapely and other.height > mark.height / 3 for other in inner)
        and all(cv2.pointPolygonTest(hull, (other.x, other.y), False) > 0 for other in inner)
        and 0.8 < mark.length / cv2.arcLength(hull, True) < 1.3
    )


def _is_box(mark: Mark) -> bool:
    hull = cv2.convexHull(mark.outline)
    _, (width, height), _ = cv2.minAreaRect(hull)
    rim = mark.area < 1.4 * mark.pen * cv2.arcLength(hull, True)
    outlines, _ = cv2.findContours(mark.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    closed = max(map(cv2.contourArea, outlines)) > 0.88 * width * height
    return rim and (closed or cv2.contourArea(hull) > 0.95 * width * height)

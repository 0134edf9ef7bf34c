"""Connected pieces of ink, without the frames and table edges that are no writing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mnist_express.errors import InputError
from mnist_express.preprocessing import normalize_digit, stroke_width

MAX_MARKS = 2000
DUST = 0.06  # marks below this share of the writing's size are not even counted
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
    """Return the pieces of ink that may be writing. Noise comes back as one piece."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 127).view(np.uint8))
    boxes, sizes = stats[1:, :4].tolist(), stats[1:, 2:4].max(axis=1)
    if not len(sizes):
        return []
    if writing_size(sizes) < SMALLEST_WRITING and stats[1:, 4].sum() > 0.02 * ink.size:
        return [Mark(0, 0, ink)]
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
        marks.append(Mark(left, top, np.where(own | (ink[window] < 128), ink[window], 0)))
    marks = [mark for mark in marks if not _is_surround(mark, marks, ink.shape)]
    if all(mark.size < max(max(ink.shape) / 35, 8) and mark.is_blot for mark in marks):
        return []
    return marks


def _is_surround(mark: Mark, marks: list[Mark], shape: tuple[int, ...]) -> bool:
    """Whether a mark is a frame around the writing, or an edge along the picture's side."""
    height, width = shape
    sides = [
        (mark.top == 0, mark.mask[0]),
        (mark.bottom == height, mark.mask[-1]),
        (mark.left == 0, mark.mask[:, 0]),
        (mark.right == width, mark.mask[:, -1]),
    ]
    contact = [int(edge.sum()) for touches, edge in sides if touches]
    hugs = sum(contact) > 0.6 * mark.size
    if not hugs and mark.size < 0.3 * min(shape):
        return False
    others = [other for other in marks if other is not mark and other.size > mark.size / 25]
    if hugs:
        free = [o for o in others if 0 < o.left < o.right < width and 0 < o.top < o.bottom < height]
        largest = max((other.size for other in free), default=0)
        if largest > min(shape) / 10:
            return len(contact) > 1 or mark.size > 1.5 * largest or mark.height < largest / 3
        return len(contact) > 1 and mark.area < 0.15 * height * width and min(shape) > 60
    if not others:
        return mark.size > 0.85 * max(shape) and mark.pen < mark.size / 50 and _is_box(mark)
    inner = [o for o in others if mark.left < o.x < mark.right and mark.top < o.y < mark.bottom]
    return any(other.size > 3 * other.pen for other in inner) and _is_box(mark)


def _is_box(mark: Mark) -> bool:
    hull = cv2.convexHull(mark.outline)
    _, (width, height), _ = cv2.minAreaRect(hull)
    rim = mark.area < 1.4 * mark.pen * cv2.arcLength(hull, True)
    return rim and cv2.contourArea(hull) > 0.88 * width * height

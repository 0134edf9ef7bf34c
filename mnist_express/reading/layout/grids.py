"""From the rulings that the finder marked to the grids of tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from mnist_express.reading.finder.network import SIZE
from mnist_express.reading.finder.view import RULED, View
from mnist_express.reading.layout.straighten import Straightening

# In heights of the writing.
BRIDGE = 1.0  # a break in a ruling may be this long
SHORTEST = 1.2  # of a stroke that counts as a ruling
CLOSEST = 0.8  # rulings that are nearer to each other are one double line
THICKNESS = 0.2  # how far a ruling's pixels may lie from its place
OVERHANG = 1.0  # rulings that reach this far past the last cross one enclose an open cell

LEAST_CROSSED = 0.25  # of the best row or column; one that is crossed by less is a gap
LEAST_OPEN = 0.55  # the same for one with no outer ruling: blurred print beside a table looks so
LEAST_COVER = 0.3  # of the longer rulings' length; a shorter stroke divides nothing


@dataclass(frozen=True)
class Grid:
    straighten: Straightening
    edges: tuple[np.ndarray, np.ndarray]  # of the columns in u, and of the rows in v
    rulings: tuple[np.ndarray, np.ndarray]  # the vertical and the horizontal ones' pixels, as u, v
    size: float  # of the writing

    def cover(self, axis: int, at: float, start: float, end: float) -> float:
        """The share of a cell's side, at `at` on `axis`, that is ruled."""
        across, along = self.rulings[axis][:, axis], self.rulings[axis][:, 1 - axis]
        reach = THICKNESS * self.size
        start, end = start + reach, end - reach  # the corners belong to the cross rulings
        on = (np.abs(across - at) < reach) & (along > start) & (along < end)
        return min(_length(along[on], self.size) / max(end - start, reach), 1)

    def has_side(self, u: float, top: float, bottom: float) -> bool:
        """Whether a vertical ruling parts two cells of a row."""
        return self.cover(0, u, top, bottom) > LEAST_CROSSED


class _Strokes(NamedTuple):
    points: np.ndarray  # (n, 2), on the page
    numbers: np.ndarray  # of the stroke that each is on


def find_grids(view: View) -> Iterator[Grid]:
    """Each group of crossing rulings, in the page's coordinates."""
    if not view.has_vertical_rulings:
        return
    masks = (view.rulings[::-1] > RULED).view(np.uint8)  # vertical first, as x is
    unit, scale = SIZE / 2, view.zoom / 2  # the rulings are marked at half of the zoom
    bridge = np.ones((round(BRIDGE * unit), 3), np.uint8)
    bridged = cv2.dilate(masks[0], bridge) | cv2.dilate(masks[1], bridge.T)
    _, regions, stats, _ = cv2.connectedComponentsWithStats(bridged)
    for region in (
        np.flatnonzero((stats[1:, 2:4] > (np.array([2, 1]) + BRIDGE) * unit).all(axis=1)) + 1
    ):
        left, top, width, height, _ = stats[region]
        window = np.s_[top : top + height, left : left + width]
        own = regions[window] == region
        strokes = [_strokes(mask[window] * own, stats[region, :2], scale) for mask in masks]
        yield from _grids(strokes, SIZE / view.zoom)


def _strokes(mask: np.ndarray, corner: np.ndarray, scale: float) -> _Strokes:
    """The longer strokes in a mask."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    y, x = np.nonzero(mask)
    long = (stats[:, 2:4].max(axis=1) >= SHORTEST * SIZE / 4)[labels[y, x]]
    return _Strokes((np.c_[x, y][long] + corner + 0.5) / scale, labels[y, x][long])


def _grids(strokes: list[_Strokes], size: float) -> Iterator[Grid]:
    """The grid of these vertical and horizontal strokes; or several, if gaps part them."""
    if min(len(own.points) for own in strokes) == 0:
        return
    everything = np.concatenate([own.points for own in strokes])
    low, high = everything.min(axis=0), everything.max(axis=0)
    straighten = Straightening((low + high) / 2, (high - low).max() / 2)
    for axis, own in enumerate(strokes):
        straighten.fit(axis, *own, size)
    vertical, horizontal = (straighten(own.points) for own in strokes)
    (columns, v_ends), (rows, u_ends) = _lines(vertical, size), _lines(horizontal[:, ::-1], size)
    if len(columns) + len(rows) < 4 or not len(columns) or not len(rows):
        return
    edges = _with_open_sides(columns, u_ends, size), _with_open_sides(rows, v_ends, size)
    grid = Grid(straighten, edges, (vertical, horizontal), size)
    # A lone vertical line with cells on just one side is the edge of lined paper.
    if min(map(len, edges)) < 2 or (len(columns), len(edges[0])) == (1, 2):
        return
    for axis in (1, 0):
        if (cut := _gap(grid, axis)) is not None:
            for side in (np.less, np.greater):
                parts = [side(points[:, axis], cut) for points in grid.rulings]
                yield from _grids(
                    [_Strokes(*(a[p] for a in s)) for s, p in zip(strokes, parts, strict=True)],
                    size,
                )
            return
    yield grid


def _gap(grid: Grid, axis: int) -> float | None:
    """The middle of a row or column that no rulings cross: it is between tables or beside one."""
    bands = list(pairwise(grid.edges[axis]))
    covers = np.array(
        [[grid.cover(1 - axis, at, *band) for at in grid.edges[1 - axis]] for band in bands]
    )
    framed = covers[:, [0, -1]].min(axis=1) > 0.5  # a merged header has only its two sides
    crossed = np.where(framed, 1, covers.mean(axis=1))
    least = np.full(len(bands), LEAST_CROSSED)
    for end in (0, -1):
        if grid.cover(axis, grid.edges[axis][end], *grid.edges[1 - axis][[0, -1]]) < LEAST_CROSSED:
            least[end] = LEAST_OPEN
    shares = crossed / least
    return sum(bands[shares.argmin()]) / 2 if shares.min() < crossed.max() else None


def _lines(points: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The places of the rulings through `points` (across, along), and where most of them end."""
    from scipy.signal import find_peaks  # slow to import, and most pictures have no grid

    step, (across, along) = THICKNESS * size / 2, points.T
    start = across.min() - 4 * step
    counts = np.bincount(((across - start) / step).astype(int)).astype(float)
    profile = uniform_filter1d(np.r_[counts, 0, 0, 0], 3)
    places = start + step * (find_peaks(profile, distance=CLOSEST * size / step)[0] + 0.5)
    own = [along[np.abs(across - place) < THICKNESS * size] for place in places]
    lengths = np.array([_length(line, size) for line in own])
    real = lengths >= max(LEAST_COVER * np.percentile(lengths, 85), SHORTEST * size)
    ends = [(line.min(), line.max()) for line, keep in zip(own, real, strict=True) if keep]
    return places[real], np.median(ends or [(0, 0)], axis=0)


def _length(along: np.ndarray, size: float) -> float:
    step = size / 6
    return len(np.unique(along // step)) * step


def _with_open_sides(places: np.ndarray, ends: np.ndarray, size: float) -> np.ndarray:
    before, after = places[0] - ends[0] > OVERHANG * size, ends[1] - places[-1] > OVERHANG * size
    return np.r_[ends[:1][: int(before)], places, ends[1:][: int(after)]]

"""The cells of a ruled table, with what is written in each."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mnist_express.reading.finder.characters import Character
from mnist_express.reading.finder.network import DIGITS, SIGNS
from mnist_express.reading.layout.grids import Grid
from mnist_express.reading.layout.lines import groups_in_cell
from mnist_express.reading.layout.spaces import Line

# In heights of the writing.
GUTTERS = (1.1, 0.45)  # gaps between the cores of characters that divide a column, and a row
TALL_ROW = 3.2  # a ruled row this tall may hold several
JOINED = 0.5  # characters this near to each other, with no ruling between, are in one merged cell
OWN_MINUS = 0.35  # a minus this near to what follows it is in the cell in which it ends
ON_THE_LINE = 0.15  # a character whose centre is this near to a ruling may be the neighbour's


class Slot(NamedTuple):
    """A cell's place on the page, and what is written in it."""

    box: np.ndarray
    groups: Line
    disputed: bool = False  # a character stands on its border


Slots = list[list[Slot]]


def inside(grid: Grid, characters: list[Character]) -> list[Character]:
    centers = grid.straighten(_anchors(characters))
    low, high = np.transpose([edges[[0, -1]] for edges in grid.edges])
    return [characters[i] for i in np.flatnonzero(((centers > low) & (centers < high)).all(axis=1))]


def ruled_cells(grid: Grid, characters: list[Character]) -> Slots:
    """Give each of the characters inside a grid to the cell that holds its anchor."""
    centers = grid.straighten(_anchors(characters))
    us, vs = (_with_gutters(grid, characters, centers, axis) for axis in (0, 1))
    rows, columns = np.searchsorted(vs, centers[:, 1]) - 1, np.searchsorted(us, centers[:, 0]) - 1
    corners = grid.straighten.inverse(np.stack(np.meshgrid(us, vs), axis=2).reshape(-1, 2))
    corners = corners.reshape(len(vs), len(us), 2)
    slots = []
    for row, band in enumerate(pairwise(vs)):
        members = np.flatnonzero(rows == row)
        members = members[np.argsort(centers[members, 0])]
        for a, b in pairwise(members):
            near = characters[b].box[0] - characters[a].box[2] < JOINED * grid.size
            if near and columns[a] != columns[b] and not grid.has_side(us[columns[b]], *band):
                columns[b] = columns[a]
        nearest = np.abs(centers[members, 0, None] - us).min(axis=0, initial=np.inf)
        disputed = [
            distance < ON_THE_LINE * grid.size and grid.has_side(u, *band)
            for distance, u in zip(nearest, us, strict=True)
        ]
        slots.append(
            [
                Slot(
                    _box_of(corners[row : row + 2, column : column + 2]),
                    groups_in_cell([characters[i] for i in members[columns[members] == column]]),
                    any(disputed[column : column + 2]),
                )
                for column in range(len(us) - 1)
            ]
        )
    return slots


def _anchors(characters: list[Character]) -> np.ndarray:
    """The place `(n, 2)` that decides each character's cell."""
    anchors = np.array([own.anchor for own in characters]).reshape(-1, 2)
    minuses = [(place, own) for place, own in enumerate(characters) if own.guess == "-"]
    boxes = np.array([own.box for own in characters] if minuses else [])
    for place, minus in minuses:
        (x, y), (left, _, right, _) = minus.center, minus.box
        gaps = np.maximum(boxes[:, 0] - right, left - boxes[:, 2])
        gaps[(boxes[:, 1] > y) | (boxes[:, 3] < y)] = gaps[place] = np.inf
        nearest = characters[gaps.argmin()]
        if gaps.min() < OWN_MINUS * minus.size and nearest.center[0] > x:
            anchors[place, 0] = right - (right - left) / 8
    return anchors


def _with_gutters(
    grid: Grid, characters: list[Character], centers: np.ndarray, axis: int
) -> np.ndarray:
    """A grid's edges, and one more wherever a clear strip parts the digits of a column or row."""
    edges = grid.edges[axis]
    order = [i for i in np.argsort(centers[:, axis]) if characters[i].guess not in SIGNS]
    middles, others = centers[order, axis], centers[order, 1 - axis]
    cores = np.array([np.ptp(characters[i].box[axis::2]) / 4 for i in order])
    digit = np.array([characters[i].guess in DIGITS for i in order], bool)
    bands = np.searchsorted(edges, middles)
    ends = np.maximum.accumulate(middles + cores)[:-1]
    starts = np.minimum.accumulate((middles - cores)[::-1])[::-1][1:]
    joints = centers[[character.guess in ".,:/" for character in characters], axis]
    added = []
    for gap in np.flatnonzero((starts - ends > GUTTERS[axis] * grid.size) & (np.diff(bands) == 0)):
        own, first = digit & (bands == bands[gap]), np.arange(len(bands)) <= gap
        before, after = others[own & first], others[own & ~first]
        if not len(before) or not len(after):
            continue
        # Digits at either end of wide cells are no two columns: some must face each other.
        facing = np.abs(before[:, None] - after).min(axis=1) < grid.size / 2
        tall = axis == 1 and np.diff(edges)[bands[gap] - 1] > TALL_ROW * grid.size
        joined = np.sum((joints > ends[gap]) & (joints < starts[gap]))  # as in `14 : 45`
        if tall or (facing.sum() > max(1, 2 * joined) and facing.mean() > 0.5):
            added.append((starts[gap] + ends[gap]) / 2)
    return np.sort(np.r_[edges, added])


def _box_of(corners: np.ndarray) -> np.ndarray:
    """The upright box that fits a cell's four corners best."""
    (left, right), (top, bottom) = corners[..., 0].mean(axis=0), corners[..., 1].mean(axis=1)
    return np.array([left, top, right, bottom])

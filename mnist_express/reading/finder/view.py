"""One pass of the network over a page at one zoom, tile by tile."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from mnist_express.errors import InputError
from mnist_express.reading.finder.characters import (
    TWICE,
    Character,
    Leftovers,
    apart_from,
)
from mnist_express.reading.finder.network import PADDING, Maps, run_network
from mnist_express.reading.finder.page import Page
from mnist_express.reading.finder.peaks import characters_in

TILE = 416  # larger tiles waste less on overlap, and take more memory
OVERLAP = 36  # context on each side of a tile: more than half of the widest character
SEAM = np.array([-4, -4, 4, 4])  # two tiles may place a centre this differently, so both keep it
FLAT = 4  # grey levels; a tile whose pixels differ by fewer is not looked at
RULED = 70  # of 255: the network's belief from which a pixel is on a ruling
CLEARLY_RULED = 128  # for a line that no grid bears out; below it lie the patterns of cheques
THREADS = 2  # each takes about 40 MB
MAX_CHARACTERS = 10_000

# A cell of 4×4 pixels in which the network saw writing. Its place and size are the page's.
SIGHTING = np.dtype([("x", "f4"), ("y", "f4"), ("size", "f4"), ("zoom", "f4"), ("light", "f4")])

_threads = ThreadPoolExecutor(THREADS)


@dataclass(frozen=True, eq=False)
class View:
    """What the network saw, in the page's coordinates."""

    zoom: float
    grey: np.ndarray  # the page at that zoom
    sightings: np.ndarray  # of SIGHTING
    characters: list[Character]  # those of a size that it can read at this zoom
    leftovers: Leftovers
    rulings: np.ndarray  # (2, h, w) 8-bit, horizontal and vertical, at half of the zoom

    @cached_property
    def has_vertical_rulings(self) -> bool:
        return bool(self.rulings[1].max() > RULED)

    @cached_property
    def size(self) -> float:
        """The height of most of the writing."""
        return float(np.sort(self.sightings["size"])[len(self.sightings) // 2])

    def crop(self, box: np.ndarray) -> np.ndarray:
        """The pixels in a box of the page: at least one, even if the box is off the page."""
        last = np.array(self.grey.shape[::-1] * 2) - 1
        left, top, right, bottom = (box * self.zoom).clip(0, last).astype(int)
        return self.grey[top : bottom + 1, left : right + 1]


def view_page(page: Page, zoom: float, near: np.ndarray | None = None) -> View:
    """Run the network on the whole page, or only on the tiles that hold the places `near`."""
    grey = page.at(zoom)
    rulings = np.zeros((2, *(-(-side // 2) for side in grey.shape)), np.uint8)
    sightings, characters = [np.empty(0, SIGHTING)], list[Character]()
    leftovers: list[list[np.ndarray]] = [[np.empty((0, 3))] for _ in Leftovers._fields]
    cores = _tiles(grey.shape, None if near is None else near * zoom)
    for core, shift, maps in _mapped(grey, list(cores)):
        own = core - shift[[0, 1, 0, 1]]  # in the pixels of the maps
        found, left_over = characters_in(maps)
        found = [c.placed(shift, zoom) for c in found if _inside(c.center, own + SEAM)]
        characters += apart_from(found, characters, TWICE)
        if len(characters) > MAX_CHARACTERS:
            raise InputError(f"over the limit of {MAX_CHARACTERS:,} characters on a page")
        for kept, points in zip(leftovers, left_over, strict=True):
            points = points[_inside(points[:, :2], own)]
            kept.append((points + (*shift, 0)) / (zoom, zoom, 1))  # noqa: RUF005
        sightings.append(_sightings(maps, own, shift, zoom))
        rulings[:, *_halved(core)] = 255 * maps.rulings[:, *_halved(own)]
    joined = Leftovers(*map(np.concatenate, leftovers))
    return View(zoom, grey, np.concatenate(sightings), characters, joined, rulings)


def places_of(sightings: np.ndarray) -> np.ndarray:
    return np.c_[sightings["x"], sightings["y"]]


def _mapped(
    grey: np.ndarray, cores: list[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray, Maps]]:
    """Each tile that is not flat, with the corner of its maps. The next two are already running."""

    def run(core: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, Maps]]:
        left, top = corner = np.maximum(core[:2] - OVERLAP, 0)
        tile = grey[top : core[3] + OVERLAP, left : core[2] + OVERLAP]
        flat = tile.max() - tile.min() < FLAT
        return [] if flat else [(core, corner - PADDING, run_network(tile))]

    if len(cores) == 1:
        yield from run(cores[0])
        return
    waiting = deque(_threads.submit(run, core) for core in cores[:THREADS])
    for following in [*cores[THREADS:], *[None] * len(waiting)]:
        done = waiting.popleft().result()
        if following is not None:
            waiting.append(_threads.submit(run, following))
        yield from done


def _tiles(shape: tuple[int, ...], points: np.ndarray | None) -> Iterator[np.ndarray]:
    """Boxes of nearly equal size that cover a picture, or just the points. Corners are even."""
    ys, xs = (
        [*(side * place // count & ~1 for place in range(count)), side]
        for side in shape
        for count in [math.ceil(side / TILE)]
    )
    for top, bottom in pairwise(ys):
        for left, right in pairwise(xs):
            box = np.array([left, top, right, bottom])
            if points is None:
                yield box
            elif len(own := points[_inside(points, box)].astype(int)):
                around = np.r_[own.min(axis=0) - OVERLAP, own.max(axis=0) + OVERLAP] & ~1
                yield around.clip([left, top] * 2, [right, bottom] * 2)


def _sightings(maps: Maps, own: np.ndarray, shift: np.ndarray, zoom: float) -> np.ndarray:
    rows, columns = np.nonzero(maps.writing > 0.5)
    cells = np.stack([4 * columns + 2, 4 * rows + 2], axis=1)
    inside = _inside(cells, own)
    rows, columns = rows[inside], columns[inside]
    sightings = np.empty(len(rows), SIGHTING)
    sightings["x"], sightings["y"] = ((cells[inside] + shift) / zoom).T
    sightings["size"], sightings["zoom"] = maps.sizes[rows, columns] / zoom, zoom
    sightings["light"] = maps.light[rows, columns]
    return sightings


def _inside(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    x, y = points.T
    return (x >= box[0]) & (y >= box[1]) & (x < box[2]) & (y < box[3])


def _halved(box: np.ndarray) -> tuple[slice, slice]:
    left, top, right, bottom = -(-box // 2)
    return np.s_[top:bottom, left:right]

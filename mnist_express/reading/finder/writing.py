"""All the writing of a page: the main view's, and what is larger, smaller or light on dark."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

import numpy as np

from mnist_express.reading.finder.characters import (
    Character,
    Leftovers,
    apart_from,
    turn_odds,
    without_signs,
)
from mnist_express.reading.finder.network import DIGITS, OTHER, SIZE, thin_strokes
from mnist_express.reading.finder.page import Page
from mnist_express.reading.finder.view import FLAT, View, places_of, view_page
from mnist_express.reading.finder.zoom import (
    GOOD_ZOOM,
    MOST_VIEWS,
    SMALLEST,
    STEP,
    is_sheet,
    largest_zoom,
    within,
)

USABLE_ZOOM = 1.55  # other writing is read along with it when it is within this factor
CLOSER_PIXELS = 150_000  # in the search for small writing beside large; more finds smaller, slowly
CLOSEST = 0.6  # the zoom at which that search sees writing of 12 pixels well
BESIDE = np.array([-0.5, -0.15, 0.5, 0.15])  # heights around a character that hold no other writing
LEAST_WRITING = 0.35  # area, in units of its height squared, that is worth another view
DOUBTFUL_TURN = 2.5  # the log likelihood ratio for a turn from which no number is `ok`
FAR = 3.0  # heights from the nearest character
PART = 0.4  # boxes from two views that share so much of the smaller are of one mark


@dataclass(frozen=True)
class Writing:
    """All in the coordinates of `page`, which is upright."""

    page: Page
    characters: list[Character]
    leftovers: Leftovers
    main: View  # the view of the main writing
    complete: bool  # false if writing was seen that no view was left for

    @cached_property
    def size(self) -> float:
        """The height of the larger part of the writing."""
        return sorted(own.size for own in self.characters)[3 * len(self.characters) // 4]

    @cached_property
    def contrasts(self) -> dict[Character, float]:
        """Of each character but the signs, with its paper: 1 for black on white."""
        greys = {own: self.main.crop(own.box) for own in without_signs(self.characters)}
        return {own: 1 - int(grey.min()) / max(int(grey.max()), 1) for own, grey in greys.items()}

    @cached_property
    def usual_contrast(self) -> float:
        return median(self.contrasts.values() or [0])

    @cached_property
    def is_upright(self) -> bool:
        """False if the page may lie another way, though not surely enough to turn it."""
        return bool(turn_odds(self.characters).max() < DOUBTFUL_TURN)


def with_other_sizes(page: Page, views: list[View]) -> Writing:
    """Add the writing that was too large or too small for the main view, or light on dark."""
    main = replace(views[-1], characters=_without_specks(views[-1].characters))
    # A coarser view says more about large writing than the main one, and less about small.
    large = [view.sightings[view.sightings["size"] > SIZE / main.zoom] for view in views[:-1]]
    sightings = np.concatenate([_closer_look(page, main), *large])
    unfit = ~within(sightings["size"] * main.zoom / SIZE, USABLE_ZOOM)
    unread, found = _uncovered(sightings[unfit], main.characters), {main: main.characters}
    for _ in range(MOST_VIEWS):
        if not len(unread):
            break
        size = float(np.sort(unread["size"])[len(unread) // 2])
        alike = within(unread["size"] / size, USABLE_ZOOM)
        own, unread = unread[alike], unread[~alike]
        if _area(own) >= LEAST_WRITING:
            view = _settled_view(page, size, places_of(own))
            found[view] = [
                c
                for c in view.characters
                if within(c.size * view.zoom / SIZE, USABLE_ZOOM)
                and (c.guess != OTHER or (c.is_clear and not c.is_blot and not is_sheet(c, view)))
            ]
    # A large title fills more of the page than a table, whose view should yet be the main one.
    most = max(found, key=lambda view: sum(own.guess in DIGITS for own in found[view]))
    if most.zoom > main.zoom and len(found[most]) > len(main.characters):
        main = view_page(page, most.zoom)
    characters = _with_light_writing(page, main)
    for own_characters in (own for view, own in found.items() if view is not main):
        characters = characters + apart_from(own_characters, characters, PART)
    return Writing(page, characters, main.leftovers, main, complete=not len(unread))


def _without_specks(characters: list[Character]) -> list[Character]:
    """A point that is far from all writing is dirt, or much smaller writing."""
    if not len(centers := np.array([own.center for own in without_signs(characters)])):
        return characters
    return [
        own
        for own in characters
        if own.guess not in ".,:" or np.abs(centers - own.center).max(axis=1).min() < FAR * own.size
    ]


def _closer_look(page: Page, main: View) -> np.ndarray:
    """The sightings; from a finer view, if small writing could have been invisible in this one."""
    if main.zoom * SMALLEST >= 2.5:
        return main.sightings
    zoom = min(max(_affordable_zoom(page.size), main.zoom), STEP * main.zoom)
    if not len(marks := _other_marks(page, zoom, main.characters)):
        return main.sightings
    zoom = min(_affordable_zoom(np.ptp(marks, axis=0) + 1 / zoom), max(zoom, CLOSEST))
    if zoom < 1.5 * main.zoom:
        return main.sightings
    finer = view_page(page, zoom, marks).sightings
    small = SIZE / main.zoom / STEP
    large = main.sightings[main.sightings["size"] >= small]
    return np.concatenate([large, finer[finer["size"] < small]])


def _affordable_zoom(sides: np.ndarray | tuple[int, int]) -> float:
    return math.sqrt(CLOSER_PIXELS / math.prod(sides))


def _other_marks(page: Page, zoom: float, known: list[Character]) -> np.ndarray:
    """The places `(n, 2)` of thin dark marks that are clear of the known characters."""
    darkness = thin_strokes(page.at(zoom))
    for character in known:
        box = (character.box + BESIDE * character.size) * zoom
        left, top, right, bottom = box.clip(0).astype(int)
        darkness[top : bottom + 1, left : right + 1] = 0
    return np.argwhere(darkness.T >= FLAT) / zoom


def _settled_view(page: Page, size: float, near: np.ndarray) -> View:
    """View the writing around some places, and once more if its size was misjudged."""
    largest = largest_zoom(page)
    view = view_page(page, min(SIZE / size, largest), near)
    own = view.sightings[within(view.sightings["size"] / size, STEP)]
    if len(own) and not within((seen := np.median(own["size"])) / size, GOOD_ZOOM**2):
        return view_page(page, min(SIZE / seen, largest), near)
    return view


def _with_light_writing(page: Page, main: View) -> list[Character]:
    """The view's characters, and any that are light on dark, as in a table's black header."""
    light = main.sightings[main.sightings["light"] > 0]
    if _area(light) < LEAST_WRITING:
        return main.characters
    places = places_of(light)
    inverted = view_page(page.inverted(), main.zoom, places).characters
    own = [c for c in inverted if np.abs(places - c.center).max(axis=1).min() < c.size / 2]
    own = [character for character in own if character.is_clear]
    return own + apart_from(main.characters, own, PART)


def _area(sightings: np.ndarray) -> float:
    """In units of the writing's height squared."""
    return float(np.sum((4 / sightings["zoom"] / sightings["size"]) ** 2))


def _uncovered(sightings: np.ndarray, characters: list[Character]) -> np.ndarray:
    """The sightings of legible writing that no character covers."""
    sightings = sightings[sightings["size"] >= SMALLEST]
    for character in characters if len(sightings) else []:
        left, top, right, bottom = character.box + BESIDE * character.size
        x, y = sightings["x"], sightings["y"]
        sightings = sightings[(x < left) | (x > right) | (y < top) | (y > bottom)]
    return sightings

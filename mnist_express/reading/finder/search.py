"""Finds the characters of a picture, whatever their size, polarity and orientation."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from mnist_express.errors import InputError
from mnist_express.preprocessing import PIXELS, normalize_digit
from mnist_express.reading.finder.characters import (
    CLEAR_PEAK,
    INK_ZOOM,
    Character,
    Leftovers,
    apart_from,
    bounds,
    painted,
)
from mnist_express.reading.finder.network import CLASSES, DIGITS, OTHER, SIZE
from mnist_express.reading.finder.page import Page
from mnist_express.reading.finder.view import FLAT, SIGHTING, View, view_page
from mnist_express.reading.pictures.decode import Picture, Source, decode
from mnist_express.reading.pictures.thumbnails import thumbnail

FIRST_HEIGHT = 52  # of the whole picture in the first view, so that no writing is too large
STEP = 3.0  # the zoom grows by no more at a time: the size of tiny writing is a rough guess
GOOD_ZOOM = 1.2  # the main writing is read when it is within this factor of SIZE
USABLE_ZOOM = 1.55  # other writing is read along with it when it is within this factor
SMALLEST = 6.5  # pixels; lower writing is not read
MOST_PIXELS = 30_000_000  # in a view
MOST_VIEWS = 9
CLOSER_PIXELS = 150_000  # in the search for small writing beside large; more finds smaller, slowly
BESIDE = np.array([-0.5, -0.15, 0.5, 0.15])  # heights around a character that hold no other writing
LEAST_WRITING = 0.35  # area, in units of its height squared, that is worth another view
PART = 0.4  # boxes from two views that share so much of the smaller are of one mark
SPANNING = 0.6  # of a narrow picture's height
SHEET = 0.45  # a solid mark that covers so much of the picture is a sheet on a table, or a board
PART_GAP = 0.1  # in heights: marks this near to a lone digit are parts of it
UPRIGHT_PRIOR = 3.4  # the log odds of upright against any one turn, in the network's training
# The log likelihood ratio from which a page is turned. Upside down, 6986 looks like a number too.
TURN_EVIDENCE = np.array([0, 6, 8.5, 6])


@dataclass(frozen=True)
class Writing:
    """All in the coordinates of `page`, which is upright."""

    page: Page
    characters: list[Character]
    leftovers: Leftovers
    main: View  # the view of the main writing
    complete: bool  # false if writing was seen that no view was left for


def find_writing(picture: Picture) -> Writing:
    if (page := Page.of(picture)).is_noise:
        nothing = view_page(page, FIRST_HEIGHT / max(page.size), near=np.empty(0, SIGHTING))
        return Writing(page, [_noise(page)], nothing.leftovers, nothing, complete=True)
    page, views = _zoom_in(page)
    if turns := int((_turn_odds(views[-1].characters) - TURN_EVIDENCE).argmax()):
        # Which end is up shows far better once the lines lie level.
        tried = [_zoom_in(page.turned(turn)) for turn in (turns, (turns + 2) % 4) if turn]
        tried += [(page, views)] * (turns == 2)
        page, views = min(tried, key=lambda own: _turn_odds(own[1][-1].characters)[1:].max())
    return _with_other_sizes(page, views)


def single_digit(source: Source) -> np.ndarray:
    """The canonical digit `(784,)` of a picture that is known to hold just one."""
    if not (digit := single_digit_or_blank(source)).any():
        raise InputError("the picture is blank")
    return digit


def single_digit_or_blank(source: Source) -> np.ndarray:
    """The same, or zeros. The largest character counts, with any that seem to be parts of it."""
    view = _zoom_in(Page.of(decode(source)))[1][-1]
    if not view.characters:
        return np.zeros(PIXELS, np.uint8)
    boxes = np.array([character.box for character in view.characters])
    main = (boxes[:, 2:] - boxes[:, :2]).sum(axis=1).argmax()
    gaps = np.maximum(boxes[:, :2] - boxes[main, 2:], boxes[main, :2] - boxes[:, 2:]).max(axis=1)
    near = gaps < PART_GAP * view.characters[main].size
    if near.sum() == 1:
        return view.characters[main].canonical
    parts = list(compress(view.characters, near))
    return normalize_digit(painted(parts, bounds(parts), INK_ZOOM * view.zoom))


def _zoom_in(given: Page) -> tuple[Page, list[View]]:
    """Go from a thumbnail to the zoom that suits the main writing, whose view comes last."""
    page, views, marks = given, list[View](), None
    largest = _largest_zoom(page)
    zoom, finest, native = min(FIRST_HEIGHT / page.size[1], largest), 0.0, min(largest, 1)
    for _ in range(MOST_VIEWS):
        view = view_page(page, zoom)
        if page is given and len(view.sightings) and view.sightings["light"].mean() > 0:
            view = view_page(page := given.inverted(), zoom)
        views, finest = [*views, view], max(finest, zoom)
        wanted = min(SIZE / view.size, STEP * zoom, largest) if len(view.sightings) else 0
        if wanted and not any(_within(wanted / tried.zoom, GOOD_ZOOM) for tried in views):
            zoom = wanted
            continue
        found = [own for own in view.characters if _is_clear(own) and not _is_sheet(own, view)]
        if not all(own.is_blot for own in found):
            return page, views
        # Blots and faint digits are the answer only if no writing is found closer up.
        if found or any(own.guess in DIGITS for own in view.characters):
            marks = marks or (page, views)
        if finest * GOOD_ZOOM >= native:
            return marks or (page, [*views, _with_stray_ink(views[0])])
        page, zoom = given, min(STEP * finest, native)
    return page, views


def _is_clear(mark: Character) -> bool:
    return mark.peak >= CLEAR_PEAK


def _is_sheet(mark: Character, view: View) -> bool:
    """Whether a mark is only the outline of a large, even surface."""
    left, top, right, bottom = (mark.box * view.zoom).clip(0).astype(int)
    inset = min(right - left, bottom - top) // 5
    middle = view.grey[top + inset : bottom - inset + 1, left + inset : right - inset + 1]
    large = (right - left) * (bottom - top) > SHEET * view.grey.size
    return bool(large and 3 * int(np.ptp(middle)) < np.ptp(view.grey))


def _with_stray_ink(first: View) -> View:
    """Ink with no centre that spans the whole picture is one character, such as a cropped 1."""
    x, y = (first.leftovers.ink[:, :2] * first.zoom).round().astype(int).T
    if len(set(y)) < SPANNING * len(first.grey) or first.grey.shape[1] > len(first.grey) / 2:
        return replace(first, characters=[])
    ink = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), np.uint8)
    ink[y - y.min(), x - x.min()] = 255
    box = np.array([x.min(), y.min(), x.max() + 1, y.max() + 1]) / first.zoom
    classes = np.where(np.isin([*CLASSES], [*DIGITS]), 0.1, 1e-9)
    return replace(
        first, characters=[Character(box, box[3] - box[1], 0.2, classes, np.zeros(4), ink)]
    )


def _noise(page: Page) -> Character:
    """The whole picture, as one mark that is no digit."""
    classes = np.where(np.array([*CLASSES]) == OTHER, 1, 1e-9)
    ink = thumbnail(page.preview, INK_ZOOM * SIZE)
    return Character(np.r_[0, 0, page.size], page.size[1], 1.0, classes, np.zeros(4), ink)


def _turn_odds(characters: list[Character]) -> np.ndarray:
    """How much likelier the characters are after 0 to 3 quarter turns than upright, as logs."""
    votes = sum((character.turns + UPRIGHT_PRIOR for character in characters), np.zeros(4))
    votes[0] = 0
    return votes / math.sqrt(len(characters) or 1)  # neighbours do not vote independently


def _with_other_sizes(page: Page, views: list[View]) -> Writing:
    """Add the writing that was too large or too small for the main view, or light on dark."""
    main = views[-1]
    # A coarser view says more about large writing than the main one, and less about small.
    large = [view.sightings[view.sightings["size"] > SIZE / main.zoom] for view in views[:-1]]
    sightings = np.concatenate([_closer_look(page, main), *large])
    unfit = ~_within(sightings["size"] * main.zoom / SIZE, USABLE_ZOOM)
    unread, found = _uncovered(sightings[unfit], main.characters), {main: main.characters}
    for _ in range(MOST_VIEWS):
        if not len(unread):
            break
        size = float(np.sort(unread["size"])[len(unread) // 2])
        alike = _within(unread["size"] / size, USABLE_ZOOM)
        own, unread = unread[alike], unread[~alike]
        if _area(own) >= LEAST_WRITING:
            view = _settled_view(page, size, own)
            found[view] = [
                c
                for c in view.characters
                if _within(c.size * view.zoom / SIZE, USABLE_ZOOM)
                and (
                    c.guess != OTHER or (_is_clear(c) and not c.is_blot and not _is_sheet(c, view))
                )
            ]
    # A large title fills more of the page than a table, whose view should yet be the main one.
    most = max(found, key=lambda view: sum(own.guess in DIGITS for own in found[view]))
    if most.zoom > main.zoom and len(found[most]) > len(main.characters):
        main = view_page(page, most.zoom)
    characters = _with_light_writing(page, main)
    for own_characters in found.values():
        characters = characters + apart_from(own_characters, characters, PART)
    return Writing(page, characters, main.leftovers, main, complete=not len(unread))


def _closer_look(page: Page, main: View) -> np.ndarray:
    """The sightings; from a finer view, if small writing could have been invisible in this one."""
    zoom = min(STEP * main.zoom, math.sqrt(CLOSER_PIXELS / math.prod(page.size)))
    if main.zoom * SMALLEST >= 2.5 or zoom < 1.5 * main.zoom:
        return main.sightings
    rest = page.at(zoom)
    paper = np.median(rest[::4, ::4])
    for character in main.characters:
        left, top, right, bottom = (
            ((character.box + BESIDE * character.size) * zoom).clip(0).astype(int)
        )
        rest[top : bottom + 1, left : right + 1] = paper
    if paper - rest.min() < FLAT:
        return main.sightings
    finer = view_page(page, zoom).sightings
    small = SIZE / main.zoom / STEP
    return np.r_[main.sightings[main.sightings["size"] >= small], finer[finer["size"] < small]]


def _settled_view(page: Page, size: float, near: np.ndarray) -> View:
    """View the writing around some sightings, and once more if they misjudged its size."""
    largest = _largest_zoom(page)
    view = view_page(page, min(SIZE / size, largest), near)
    own = view.sightings[_within(view.sightings["size"] / size, STEP)]
    if len(own) and not _within((seen := np.median(own["size"])) / size, GOOD_ZOOM**2):
        return view_page(page, min(SIZE / seen, largest), near)
    return view


def _with_light_writing(page: Page, main: View) -> list[Character]:
    """The view's characters, and any that are light on dark, as in a table's black header."""
    light = main.sightings[main.sightings["light"] > 0]
    if _area(light) < LEAST_WRITING:
        return main.characters
    places = np.c_[light["x"], light["y"]]
    inverted = view_page(page.inverted(), main.zoom, light).characters
    own = [c for c in inverted if np.abs(places - c.center).max(axis=1).min() < c.size / 2]
    own = list(filter(_is_clear, own))
    return own + apart_from(main.characters, own, PART)


def _largest_zoom(page: Page) -> float:
    return min(SIZE / SMALLEST, math.sqrt(MOST_PIXELS / math.prod(page.size)))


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


def _within(ratio: np.ndarray | float, factor: float) -> np.ndarray:
    return np.abs(np.log(ratio)) <= math.log(factor)

"""Finds the zoom at which the network reads the main writing of a page best."""

import math
from dataclasses import replace

import cv2
import numpy as np

from mnist_express.reading.finder.characters import Character, no_digit
from mnist_express.reading.finder.network import CLASSES, DIGITS, OTHER, SIZE
from mnist_express.reading.finder.page import Page
from mnist_express.reading.finder.view import View, view_page

FIRST_HEIGHT = 48  # of the whole picture in the first view, so that no writing is too large
STEP = 3.0  # the zoom grows by no more at a time: the size of tiny writing is a rough guess
GOOD_ZOOM = 1.2  # the main writing is read when it is within this factor of SIZE
SMALLEST = 6.5  # pixels; lower writing is not read
MOST_PIXELS = 30_000_000  # in a view
MOST_VIEWS = 9
SLENDER = 0.3  # the width over the height of a picture that may be just one stroke
SPANNING = 0.8  # of that picture's height
STROKE_CONTRAST = 60  # grey levels
BLACK = 240  # of 255: drawn ink. A shadow is never so dark, nor a photographed sheet so bright
LEAST_BLOT = 7  # pixels of the first view; a smaller patch is a speck
PLAIN = 1 / 3  # of a view's range of greys; within it, two count as one
SHEET = 0.45  # a solid mark that covers so much of the picture is a sheet on a table, or a board


def zoom_in(given: Page) -> tuple[Page, list[View]]:
    """Go from a thumbnail to the zoom that suits the main writing, whose view comes last."""
    page, views, marks = given, list[View](), None
    largest = largest_zoom(page)
    zoom, finest, native = min(FIRST_HEIGHT / page.size[1], largest), 0.0, min(largest, 1)
    for _ in range(MOST_VIEWS):
        view = view_page(page, zoom)
        if page is given and len(view.sightings) and view.sightings["light"].mean() > 0:
            view = view_page(page := given.inverted(), zoom)
        views, finest = [*views, view], max(finest, zoom)
        wanted = min(SIZE / view.size, STEP * zoom, largest) if len(view.sightings) else 0
        if wanted and not any(within(wanted / tried.zoom, GOOD_ZOOM) for tried in views):
            zoom = wanted
            continue
        found = [own for own in view.characters if own.is_clear and not is_sheet(own, view)]
        if not all(_is_solid(own, view) or _encircles(own, view) for own in found):
            return page, views
        # Blots, rings and faint digits are the answer only if no writing is found closer up.
        if found or any(own.guess in DIGITS for own in view.characters):
            marks = marks or (page, views)
        if finest * GOOD_ZOOM >= native:
            lone = _cropped_one(views[0]) or _blot(views[0])
            return marks or (page, [*views, replace(views[0], characters=lone)])
        page, zoom = given, min(STEP * finest, native)
    return page, views


def is_sheet(mark: Character, view: View) -> bool:
    """Whether a mark is only the outline of a large surface, uniform apart from its writing."""
    large = np.prod((mark.box[2:] - mark.box[:2]) * view.zoom) > SHEET * view.grey.size
    return bool(large) and _fill(mark, view) is not None


def _is_solid(mark: Character, view: View) -> bool:
    """Whether a mark is a filled shape. A smaller sheet on a desk looks like one from afar."""
    if mark.is_blot:
        return True
    if mark.guess != OTHER or (fill := _fill(mark, view)) is None:
        return False
    surroundings = np.median(view.grey[[0, -1]])
    return abs(fill - surroundings) > PLAIN * np.ptp(view.grey)


def _encircles(mark: Character, view: View) -> bool:
    """Whether a mark is a ring around something else, as around a total."""
    if mark.guess not in ("0", OTHER):
        return False
    grey = view.crop(mark.box)
    _, pieces = cv2.connectedComponents(np.uint8(grey < grey.max() - PLAIN * np.ptp(grey)))
    rows, columns = (side // 4 for side in grey.shape)
    inner = pieces[rows : -rows or None, columns : -columns or None]
    outer = np.concatenate([pieces[[0, -1]].ravel(), pieces[:, [0, -1]].ravel()])
    return bool(np.setdiff1d(inner, [0, *outer]).size)


def _fill(mark: Character, view: View) -> float | None:
    """The grey in the middle of a mark, if most of that is of one grey."""
    middle = view.crop(mark.box + min(mark.box[2:] - mark.box[:2]) / 5 * np.array([1, 1, -1, -1]))
    dark, usual, bright = np.percentile(middle, [5, 50, 95])
    return usual if bright - dark < PLAIN * np.ptp(view.grey) else None


def largest_zoom(page: Page) -> float:
    return min(SIZE / SMALLEST, math.sqrt(MOST_PIXELS / math.prod(page.size)))


def within(ratio: np.ndarray | float, factor: float) -> np.ndarray | np.bool:
    return np.abs(np.log(ratio)) <= math.log(factor)


def _cropped_one(view: View) -> list[Character]:
    """A 1 that is cropped to its ink has no paper beside it, and passes for a margin."""
    height, width = view.grey.shape
    ink = cv2.normalize(255 - view.grey, None, 0, 255, cv2.NORM_MINMAX)
    spans = (ink > 127).any(axis=1).mean() > SPANNING
    if width > SLENDER * height or np.ptp(view.grey) < STROKE_CONTRAST or not spans:
        return []
    box = np.array([0, 0, width, height]) / view.zoom
    classes = np.where(np.isin([*CLASSES], [*DIGITS]), 0.1, 1e-9)
    return [Character(box, box[3], 0.2, classes, np.zeros(4), ink)]


def _blot(view: View) -> list[Character]:
    """A black patch with paper all around is one mark that is no digit, and not a shadow."""
    ink = 255 - view.grey
    left, top, width, height = cv2.boundingRect((ink > BLACK).view(np.uint8))
    box = np.array([left, top, left + width, top + height])
    enclosed = box[:2].all() and (box[2:] < ink.shape[::-1]).all()
    patch = ink[top : top + height, left : left + width]
    if not enclosed or min(patch.shape) < LEAST_BLOT or patch.size > SHEET * ink.size:
        return []
    return [no_digit(box / view.zoom, patch)] if patch.mean() > 127 else []

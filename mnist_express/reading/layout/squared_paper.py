"""Tells the lines of squared or lined paper from those of a table."""

from dataclasses import replace

import cv2
import numpy as np

from mnist_express.reading.finder.characters import Character
from mnist_express.reading.finder.network import DIGITS, WIDEST_STROKE
from mnist_express.reading.finder.view import RULED, View
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.layout.cells import inside
from mnist_express.reading.layout.grids import Grid, find_grids

MOST_CUT = (0.16, 0.4)  # of the digits, by a table's vertical and by its horizontal rulings
CORE = 0.35  # of a digit's width or height, on each side of its middle
TIGHT = 0.3  # in heights: digits this near to each other are one number, or in a comb
DARKER = 1.7  # a table that is drawn on such paper has lines so much darker than the paper's


def table_grids(writing: Writing) -> tuple[View, list[Grid]]:
    """The main view with only the rulings that may divide cells, and their grids."""
    view = writing.main
    grids = list(find_grids(view))
    cutting = any(_cuts_writing(grid, writing.characters) for grid in grids)
    if not cutting and not any(runs_off_the_page(grid, writing)[0] for grid in grids):
        return view, grids
    darker = _darker_rulings(view)
    drawn = [grid for grid in find_grids(darker) if not _cuts_writing(grid, writing.characters)]
    if cutting:
        drawn = drawn or [grid for grid in grids if not _cuts_writing(grid, writing.characters)]
        return replace(view, rulings=np.zeros_like(view.rulings)), drawn
    # A table that fills the picture may have some heavier rulings, as a sudoku has.
    if drawn and not any(_divides_more(grid, drawn, writing.characters) for grid in grids):
        return darker, drawn
    return view, grids


def runs_off_the_page(grid: Grid, writing: Writing) -> list[bool]:
    """Whether its horizontal rulings reach both edges of the page, and its vertical ones."""
    ends = [grid.straighten.inverse(grid.rulings[1 - axis][::16])[:, axis] for axis in (0, 1)]
    sides = zip(ends, writing.page.size, strict=True)
    return [max(own.min(), side - own.max()) < grid.size / 2 for own, side in sides]


def _darker_rulings(view: View) -> View:
    square = np.ones((WIDEST_STROKE,) * 2, np.uint8)
    darkness = cv2.dilate(cv2.morphologyEx(view.grey, cv2.MORPH_BLACKHAT, square), None)[::2, ::2]
    paper = np.percentile(darkness[view.rulings.max(axis=0) > RULED], 35)
    return replace(view, rulings=view.rulings * (darkness > DARKER * paper))


def _cuts_writing(grid: Grid, characters: list[Character]) -> bool:
    """Whether a grid's lines run through the digits, or part some of a number's from the rest."""
    digits = inside(grid, [character for character in characters if character.guess in DIGITS])
    if not digits:
        return False
    centers = grid.straighten(np.array([digit.center for digit in digits]))
    boxes = np.array([digit.box for digit in digits])
    sides = boxes[:, 2:] - boxes[:, :2]
    cut = [
        np.sum(np.abs(centers[:, [axis]] - edges).min(axis=1) < CORE * sides[:, axis])
        for axis, edges in enumerate(grid.edges)
    ]
    order = np.lexsort([centers[:, 0], np.searchsorted(grid.edges[1], centers[:, 1])])
    (x, y), width = centers[order].T, sides[order, 0]
    gaps = np.abs(np.diff(x) - (width[1:] + width[:-1]) / 2)
    tight = (gaps < TIGHT * grid.size) & (np.abs(np.diff(y)) < grid.size / 2)
    parted = np.sum(tight & (np.diff(np.searchsorted(grid.edges[0], x)) > 0))
    cut[0] += parted * (3 * parted < 2 * tight.sum())  # a comb parts them all
    slips = 2 * (len(digits) > 3)  # so few say nothing
    return any(n > max(most * len(digits), slips) for n, most in zip(cut, MOST_CUT, strict=True))


def _divides_more(grid: Grid, others: list[Grid], characters: list[Character]) -> bool:
    """Whether a grid puts the writing into far more cells than the others do."""

    def filled(own: Grid) -> int:
        centers = np.array([character.center for character in inside(own, characters)])
        places = own.straighten(centers.reshape(-1, 2)).T
        return len({*zip(*map(np.searchsorted, own.edges, places, strict=True), strict=True)})

    return filled(grid) > 1.5 * sum(map(filled, others))

"""Tells the lines of squared or lined paper from those of a table."""

from dataclasses import replace

import cv2
import numpy as np

from mnist_express.reading.finder.characters import Character, painted, without_signs
from mnist_express.reading.finder.network import DIGITS, thin_strokes
from mnist_express.reading.finder.view import RULED, View
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.finder.zoom import within
from mnist_express.reading.layout.cells import inside
from mnist_express.reading.layout.grids import Grid, find_grids

MOST_CUT = (0.16, 0.4)  # of the digits, by a table's vertical and by its horizontal rulings
CORE = 0.35  # of a digit's width or height, on each side of its middle
TIGHT = 0.3  # in heights: digits this near to each other are one number, or in a comb
OBLONG = (
    1.5  # cells with sides more unequal than this are no squares, even if some lines were missed
)
MANY_SQUARES = 100  # a closed grid of fewer is a table, however little is written in it
FAINT = 0.6  # the paper's own lines have less than this share of the ink's darkness
DARKER = 1.7  # a table that is drawn on such paper has lines so much darker than the paper's


def table_grids(writing: Writing) -> tuple[View, list[Grid]]:
    """The main view with only the rulings that may divide cells, and their grids."""
    view = writing.main
    grids = list(find_grids(view))
    tables = [grid for grid in grids if not _is_ignored(grid, writing)]
    cutting = len(tables) < len(grids)
    paper = (runs_off_the_page(own, writing)[0] or is_squared_paper(own, writing) for own in grids)
    if not cutting and not any(paper):
        return view, grids
    darker = _darker_rulings(writing)
    drawn = [grid for grid in find_grids(darker) if not _is_ignored(grid, writing)]
    # A table may have some heavier rulings, as a sudoku has. They alone make no table.
    on_paper = drawn and not any(_divides_more(grid, drawn, writing.characters) for grid in tables)
    if cutting:
        return replace(view, rulings=np.zeros_like(view.rulings)), drawn if on_paper else tables
    return (darker, drawn) if on_paper else (view, grids)


def runs_off_the_page(grid: Grid, writing: Writing) -> list[bool]:
    """Whether its horizontal rulings reach both edges of the page, and its vertical ones."""
    ends = [grid.straighten.inverse(grid.rulings[1 - axis][::16])[:, axis] for axis in (0, 1)]
    sides = zip(ends, writing.page.size, strict=True)
    return [max(own.min(), side - own.max()) < grid.size / 2 for own, side in sides]


def is_squared_paper(grid: Grid, writing: Writing) -> bool:
    """Whether faint squares fill the page, or are very many, and go on beyond the writing."""
    places, cells = _places(grid, writing.characters), np.array([*map(len, grid.edges)]) - 1
    if not len(places) or not _has_squares(grid):
        return False
    spare = cells - np.ptp(places, axis=0) - 1  # empty columns and rows around the writing
    if all(runs_off_the_page(grid, writing)):
        paper = spare.sum() > 1  # a closely cropped sudoku may have one
    else:
        paper = cells.prod() > MANY_SQUARES and spare.min() > 1
    return bool(paper) and _is_faint(grid, writing)


def _is_faint(grid: Grid, writing: Writing) -> bool:
    darkness, scale = _darkness(writing.main), writing.main.zoom / 2
    points = grid.straighten.inverse(np.concatenate(grid.rulings)[::16]) * scale
    x, y = points.astype(int).clip(0, np.array(darkness.shape[::-1]) - 1).T
    boxes = [(own.box * scale).clip(0).astype(int) for own in inside(grid, writing.characters)]
    ink = [darkness[top:bottom, left:right].max(initial=0) for left, top, right, bottom in boxes]
    return bool(np.median(darkness[y, x]) < FAINT * np.median(ink))


def _darkness(view: View) -> np.ndarray:
    """Of thin strokes, at the size of the rulings' maps."""
    return cv2.dilate(thin_strokes(view.grey), None)[::2, ::2]


def _darker_rulings(writing: Writing) -> View:
    """The ink that crosses one of the paper's lines does not make it darker."""
    view = writing.main
    darkness = _darkness(view)
    ink = painted(writing.characters, np.r_[0, 0, writing.page.size], view.zoom / 2)
    bare = cv2.dilate(ink, None)[: len(darkness), : darkness.shape[1]] == 0
    paper = np.percentile(darkness[view.rulings.max(axis=0) > RULED], 35)
    return replace(view, rulings=view.rulings * (bare & (darkness > DARKER * paper)))


def _is_ignored(grid: Grid, writing: Writing) -> bool:
    """Whether the writer paid no heed to a grid's lines."""
    places = _places(grid, without_signs(writing.characters))
    shared = len(np.unique(places, axis=0)) < len(places)
    return (shared and is_squared_paper(grid, writing)) or _cuts_writing(grid, writing.characters)


def _has_squares(grid: Grid) -> bool:
    width, height = (np.diff(edges).mean() for edges in grid.edges)
    return bool(within(width / height, OBLONG))


def _places(grid: Grid, characters: list[Character]) -> np.ndarray:
    """The column and the row `(n, 2)` of each character inside a grid."""
    centers = np.array([character.center for character in inside(grid, characters)])
    straight = grid.straighten(centers.reshape(-1, 2)).T
    return np.transpose([*map(np.searchsorted, grid.edges, straight, strict=True)])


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
    if _has_squares(grid) and 3 * parted < 2 * tight.sum():  # a comb parts them all
        cut[0] += parted
    slips = 2 * (len(digits) > 3)  # so few say nothing
    return any(n > max(most * len(digits), slips) for n, most in zip(cut, MOST_CUT, strict=True))


def _divides_more(grid: Grid, others: list[Grid], characters: list[Character]) -> bool:
    """Whether a grid puts the writing into far more cells than the others do."""
    own, *rest = (len(np.unique(_places(each, characters), axis=0)) for each in [grid, *others])
    return own > 1.5 * sum(rest)

"""A page's layout: its lines, and the tables that some of them make."""

from dataclasses import replace
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from mnist_express.reading.finder.characters import Character, text_of, without_signs
from mnist_express.reading.finder.network import SIGNS
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.layout.boundaries import above_specks, crowded
from mnist_express.reading.layout.cells import Slots, inside, ruled_cells
from mnist_express.reading.layout.columns import blocks_of, unruled_cells
from mnist_express.reading.layout.lines import find_lines, level_of, slope_of
from mnist_express.reading.layout.spaces import WIDEST_BOX, Group, Line
from mnist_express.reading.layout.squared_paper import (
    OBLONG,
    is_squared_paper,
    runs_off_the_page,
    table_grids,
)
from mnist_express.reading.syntax import RARE, prior


class Layout(NamedTuple):
    lines: list[Line]  # all of them, with the tables' rows, in reading order
    tables: list[Slots]  # in reading order
    doubtful: set[Character]  # the first of each number that may lack a part that stands near it


def find_layout(writing: Writing) -> Layout:
    view, grids = table_grids(writing) if len(writing.characters) > 1 else (writing.main, [])
    tables, boxed, rest = [], list[list[Group]](), writing.characters
    for grid in grids:
        if not (own := inside(grid, rest)):
            continue
        slots = ruled_cells(grid, own)
        if runs_off_the_page(grid, writing)[0]:  # lined paper has no last row
            slots = _trimmed(slots)
        cells = [[[*chain(*slot.groups)] for slot in row] for row in slots]
        runs = [[*run] for row in cells for filled, run in groupby(row, bool) if filled]
        one_each = all(map(_is_spelled_out, runs))
        # On squared paper, people write a digit a square and leave one empty between numbers.
        if one_each and (_are_boxes(slots, grid.size) or is_squared_paper(grid, writing)):
            boxed.append([[*chain(*run)] for run in runs])
        elif sum(map(len, slots)) > 1:
            tables.append(slots)
            taken = set(own)
            rest = [character for character in rest if character not in taken]
    lines = find_lines(replace(writing, characters=rest, main=view), boxed, specks=not tables)
    rows = [[group for slot in row for group in slot.groups] for row in chain(*tables)]
    free, in_cells = [*chain(*lines)], [*chain(*rows)]
    doubtful = crowded(free, in_cells) | above_specks(free + in_cells, writing.characters)
    for block in blocks_of(lines):
        numbers = np.mean([_is_clear_number(group) for group in chain(*block)])
        if not rows or numbers > 0.5:  # prose around a ruled table is no second one
            tables.append(unruled_cells(block))
    if rows:
        slope = slope_of(writing.characters)
        lines = sorted(filter(None, lines + rows), key=lambda line: level_of(line, slope))
    return Layout(lines, _in_reading_order(tables), doubtful)


def _is_spelled_out(cells: list[Group]) -> bool:
    """Whether cells hold a character each, apart from signs that join them into one number."""
    if all(len(cell) == 1 for cell in cells):
        return True
    text = text_of(chain(*cells))
    signed = any(len(cells[end]) > 1 and text[end] in SIGNS for end in (0, -1))
    single = all(len(without_signs(cell)) < 2 for cell in cells)
    return single and not signed and prior(text) >= RARE


def _are_boxes(slots: Slots, size: float) -> bool:
    """Whether cells make one row, and are too narrow to be meant for a number each."""
    if len(slots) != 1:
        return False
    width, height = np.median([slot.box[2:] - slot.box[:2] for slot in slots[0]], axis=0)
    return bool(width < max(WIDEST_BOX * size, OBLONG * height))


def _trimmed(slots: Slots) -> Slots:
    """Without the empty rows and columns around the writing."""
    rows, columns = np.nonzero([[bool(slot.groups) for slot in row] for row in slots])
    if not len(rows):
        return []
    return [row[columns.min() : columns.max() + 1] for row in slots[rows.min() : rows.max() + 1]]


def _is_clear_number(group: Group) -> bool:
    return all(own.classes[-1] < 0.1 and own.peak > 0.6 for own in group)


def _in_reading_order(tables: list[Slots]) -> list[Slots]:
    """From top to bottom, and from left to right where they stand side by side."""
    bands: list[list[Slots]] = []
    for slots in sorted(tables, key=lambda own: own[0][0].box[1]):
        if bands and slots[0][0].box[3] < bands[-1][0][-1][0].box[3] + 1:
            bands[-1].append(slots)
        else:
            bands.append([slots])
    return [slots for band in bands for slots in sorted(band, key=lambda own: own[0][0].box[0])]

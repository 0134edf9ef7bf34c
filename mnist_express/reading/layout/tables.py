"""Puts characters into the cells of tables: between rulings, or in unruled columns."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mnist_express.reading.finder.characters import Character, bounds
from mnist_express.reading.finder.network import DIGITS
from mnist_express.reading.finder.search import Writing
from mnist_express.reading.layout.grids import Grid, find_grids
from mnist_express.reading.layout.lines import Group, Line, find_lines, groups_in_cell, slope_of

# In heights of the writing.
GUTTERS = (1.1, 0.45)  # gaps between the cores of digits that divide a column, and a row
JOINED = 0.5  # characters this near to each other, with no ruling between, are in one merged cell
ON_THE_LINE = 0.15  # a character whose centre is this near to a ruling may be the neighbour's
WORD_GAP = 1.5  # words that are nearer to each other share a cell

MOST_CROSSED = 0.3  # if rulings cross more of the digits, they are only squared paper
BLOCK_GAP = 2.6  # times the usual distance between lines: a wider one starts another table


class Slot(NamedTuple):
    """A cell's place on the page, and what is written in it."""

    box: np.ndarray
    groups: Line
    disputed: bool = False  # a character stands on its border


Slots = list[list[Slot]]


def find_layout(writing: Writing) -> tuple[list[Line], list[Slots]]:
    """Return all lines from top to bottom, and the tables that some of them make."""
    tables, boxed, rest = [], list[Group](), writing.characters
    for grid in find_grids(writing.main) if len(rest) > 1 else []:
        slots = _cells(grid, rest)
        rows = [[group for slot in row for group in slot.groups] for row in slots]
        written = [character for row in rows for group in row for character in group]
        filled = sum(bool(slot.groups) for row in slots for slot in row)
        if sum(map(bool, rows)) == 1 and filled == len(written):  # a character in each box
            boxed.append(written)
        elif len(rows) > 1:
            tables.append(slots)
            rest = [character for character in rest if not _in_grid(grid, character)]
    lines = find_lines(replace(writing, characters=rest), boxed, specks=not tables)
    rows = [[group for slot in row for group in slot.groups] for slots in tables for row in slots]
    for block in _blocks(lines):
        numbers = np.mean([_is_clear_number(group) for line in block for group in line])
        if not rows or numbers > 0.5:  # prose around a ruled table is no second one
            tables.append(_unruled_table(block))
    if rows:
        slope = slope_of(writing.characters)
        lines = sorted(filter(None, lines + rows), key=lambda line: _level(line, slope))
    return lines, sorted(tables, key=lambda slots: slots[0][0].box[1])


def _cells(grid: Grid, characters: list[Character]) -> Slots:
    """What is written in each cell of a grid. It has no rows if it is no table of numbers."""
    if not characters:
        return []
    centers = grid.straighten(np.array([character.center for character in characters]))
    low, high = np.transpose([edges[[0, -1]] for edges in grid.edges])
    inside = np.flatnonzero(((centers > low) & (centers < high)).all(axis=1))
    own, centers = [characters[i] for i in inside], centers[inside]
    halves = np.array([character.box[2:] - character.box[:2] for character in own]) / 2
    digits = np.array([character.guess in DIGITS for character in own], bool)
    if not digits.any() or _is_squared_paper(grid, centers[digits], halves[digits]):
        return []
    vs = _with_gutters(grid.edges[1], centers[digits], halves[digits], 1, grid.size)
    us = _with_gutters(grid.edges[0], centers[digits], halves[digits], 0, grid.size)
    rows, columns = np.searchsorted(vs, centers[:, 1]) - 1, np.searchsorted(us, centers[:, 0]) - 1
    corners = grid.straighten.inverse(np.stack(np.meshgrid(us, vs), axis=2).reshape(-1, 2))
    corners = corners.reshape(len(vs), len(us), 2)
    slots = []
    for row, band in enumerate(pairwise(vs)):
        members = np.flatnonzero(rows == row)
        members = members[np.argsort(centers[members, 0])]
        for a, b in pairwise(members):
            near = own[b].box[0] - own[a].box[2] < JOINED * grid.size
            if near and columns[a] != columns[b] and grid.cover(0, us[columns[b]], *band) < 0.25:
                columns[b] = columns[a]
        off = np.abs(centers[members, 0, None] - us).min(axis=0, initial=np.inf)
        disputed = [
            own_off < ON_THE_LINE * grid.size and grid.cover(0, u, *band) > 0.25
            for own_off, u in zip(off, us, strict=True)
        ]
        slots.append(
            [
                Slot(
                    _box_of(corners[row : row + 2, column : column + 2]),
                    groups_in_cell([own[i] for i in members[columns[members] == column]]),
                    any(disputed[column : column + 2]),
                )
                for column in range(len(us) - 1)
            ]
        )
    return slots


def _in_grid(grid: Grid, character: Character) -> bool:
    (place,) = grid.straighten(character.center[None])
    return all(edges[0] < at < edges[-1] for at, edges in zip(place, grid.edges, strict=True))


def _is_squared_paper(grid: Grid, centers: np.ndarray, halves: np.ndarray) -> bool:
    crossed = [
        np.abs(centers[:, axis, None] - edges).min(axis=1) < 0.5 * halves[:, axis]
        for axis, edges in enumerate(grid.edges)
    ]
    return bool(np.mean(crossed[0] | crossed[1]) > MOST_CROSSED)


def _with_gutters(
    edges: np.ndarray, centers: np.ndarray, halves: np.ndarray, axis: int, size: float
) -> np.ndarray:
    """Add an edge wherever a clear strip parts the digits of one column or row: a lost ruling."""
    order = np.argsort(centers[:, axis])
    middles, cores = centers[order, axis], 0.5 * halves[order, axis]
    others, bands = centers[order, 1 - axis], np.searchsorted(edges, middles)
    ends = np.maximum.accumulate(middles + cores)[:-1]
    starts = np.minimum.accumulate((middles - cores)[::-1])[::-1][1:]
    added = []
    for gap in np.flatnonzero((starts - ends > GUTTERS[axis] * size) & (np.diff(bands) == 0)):
        own, first = bands == bands[gap], np.arange(len(bands)) <= gap
        paired = np.abs(others[own & first, None] - others[own & ~first]).min(axis=1) < size / 2
        if paired.sum() > 1 and paired.mean() > 0.5:  # not just digits at either end of wide cells
            added.append((starts[gap] + ends[gap]) / 2)
    return np.sort(np.r_[edges, added])


def _box_of(corners: np.ndarray) -> np.ndarray:
    """The upright box that fits a cell's four corners best."""
    (left, right), (top, bottom) = corners[..., 0].mean(axis=0), corners[..., 1].mean(axis=1)
    return np.array([left, top, right, bottom])


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """Runs of lines from one with a number to another, with the line of headings above."""
    numbered = [place for place, line in enumerate(lines) if any(map(_is_number, line))]
    if len(numbered) < 2:
        return []
    steps = np.diff([_level(lines[place], 0) for place in numbered])
    blocks = []
    for run in np.split(numbered, np.flatnonzero(steps > BLOCK_GAP * np.median(steps)) + 1):
        headed = run[0] > 0 and run[0] - 1 not in numbered and len(_phrases(lines[run[0] - 1])) > 1
        if len(run) > 1:
            blocks.append(lines[run[0] - headed : run[-1] + 1])
    return blocks


def _unruled_table(lines: list[Line]) -> Slots:
    """Give each entry, the numbers first, to the column that it overlaps most."""
    slope = slope_of([character for line in lines for group in line for character in group])
    entries = [(row, own) for row, line in enumerate(lines) for own in _phrases(line)]
    boxes = [bounds([character for group in own for character in group]) for _, own in entries]
    spans = np.array([box[::2] + slope * box[1::2].mean() for box in boxes])
    room = 0.3 * lines[0][0][0].size
    columns: list[dict[int, int]] = []  # from a row to its entry
    for entry in np.lexsort(
        [np.ptp(spans, axis=1), [not _is_number(own[0]) for _, own in entries]]
    ):
        row, (left, right) = entries[entry][0], spans[entry]
        free = [column for column in columns if row not in column]
        reaches = [np.median(spans[list(column.values())], axis=0) for column in free]
        overlaps = [min(right, end) - max(left, start) for start, end in reaches]
        if overlaps and max(overlaps) > -room:
            free[int(np.argmax(overlaps))][row] = entry
        else:
            columns.append({row: entry})
    columns.sort(key=lambda column: spans[list(column.values())].mean())

    def slot(row: int, column: dict[int, int]) -> Slot:
        if row in column:
            return Slot(boxes[column[row]], entries[column[row]][1])
        left, right = np.median(spans[list(column.values())], axis=0)
        middle = _level(lines[row], slope) + slope * (left + right) / 2
        shift, half = slope * middle, lines[row][0][0].size / 2
        return Slot(np.array([left - shift, middle - half, right - shift, middle + half]), [])

    return [[slot(row, column) for column in columns] for row in range(len(lines))]


def _phrases(line: Line) -> list[Line]:
    """Each number alone, and the words that follow one another together."""
    phrases = [[line[0]]]
    for last, group in pairwise(line):
        near = group[0].box[0] - last[-1].box[2] < WORD_GAP * group[0].size
        if near and not _is_number(last) and not _is_number(group):
            phrases[-1].append(group)
        else:
            phrases.append([group])
    return phrases


def _is_number(group: Group) -> bool:
    return 2 * sum(character.guess in DIGITS for character in group) >= len(group)


def _is_clear_number(group: Group) -> bool:
    return all(own.classes[-1] < 0.1 and own.peak > 0.6 for own in group)


def _level(line: Line, slope: float) -> float:
    """The height at which a line, carried on, meets the page's left edge."""
    return float(np.median([c.center[1] - slope * c.center[0] for group in line for c in group]))

"""Sorts characters into lines."""

from collections.abc import Sequence
from statistics import median

import numpy as np
from scipy.spatial import cKDTree

from mnist_express.reading.finder.characters import Character, without_signs
from mnist_express.reading.finder.network import SIGNS
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.layout.spaces import SPACE, Group, Line, split_in_cell, split_line

LINE_REACH = 0.62  # heights; a character joins a line whose middle is this near to its own
HANGING = 0.5  # a comma may be so much lower still, as below a row of boxes
NEIGHBOR_PULL = 0.5  # a line seems so much nearer if it ends right beside the character
STEEPEST = 0.7  # the slope beyond which a neighbour is above or below, and not beside


def find_lines(
    writing: Writing, boxed: Sequence[list[Group]] = (), *, specks: bool = True
) -> list[Line]:
    """Return the lines in reading order.

    `boxed` has the numbers of each grid of boxes. With `specks`, stray dots count if that is all.
    """
    owners = {
        character: (grid, number)
        for grid, groups in enumerate(boxed)
        for number, group in enumerate(groups)
        for character in group
    }
    rows = _lines(writing.characters)
    lines = [split_line(row, writing.main, owners, alone=len(rows) == 1) for row in rows]
    marks = [[group for group in line if not _is_speck(group)] for line in lines]
    return [line for line in marks if line] or lines * specks


def groups_in_cell(characters: list[Character]) -> Line:
    """The numbers and words of a table's cell."""
    lines = _lines(characters) if characters else []
    return [group for line in lines for group in split_in_cell(line) if not _is_speck(group)]


def _lines(characters: list[Character]) -> list[Group]:
    """Follow each line from left to right, so that it may slope and bend."""
    levels = [character.anchor[1] for character in characters]
    if characters and max(levels) - min(levels) < LINE_REACH * min(own.size for own in characters):
        return [sorted(characters, key=lambda character: character.center[0])]
    slope = slope_of(characters)
    lines: list[Group] = []
    middles, sizes, starts = np.zeros((3, len(characters)))
    lasts = np.zeros((len(characters), 4))
    for character in sorted(characters, key=lambda c: c.center[0] + slope * c.center[1]):
        y, count = character.anchor[1] - slope * character.center[0], len(lines)
        drop = (y - middles[:count]) / np.maximum(sizes[:count], character.size)
        off = np.abs(drop - drop.clip(0, HANGING) if character.guess == "," else drop)
        off[_adjoins(character, lasts[:count])] *= NEIGHBOR_PULL
        if not count or off.min() > LINE_REACH:
            lines.append([character])
            middles[count], sizes[count], starts[count] = y, character.size, y
            lasts[count] = character.box
            continue
        lines[line := int(off.argmin())].append(character)
        if character.guess not in SIGNS:
            middles[line], sizes[line] = (middles[line] + 2 * y) / 3, character.size
            lasts[line] = character.box
    return [lines[line] for line in np.argsort((starts + middles)[: len(lines)], kind="stable")]


def _adjoins(character: Character, boxes: np.ndarray) -> np.ndarray:
    """Whether a character stands right after each box, with its middle at the box's height."""
    (x, y), left = character.center, character.box[0]
    after = (x > boxes[:, 2]) & (left - boxes[:, 2] < SPACE[0] * character.size)
    return after & (y > boxes[:, 1]) & (y < boxes[:, 3])


def slope_of(characters: list[Character]) -> float:
    """The median slope from a character to its nearest neighbour on either side."""
    centers = np.array([own.center for own in without_signs(characters)])
    if len(centers) < 4:
        return 0.0
    nearest = cKDTree(centers).query(centers, min(5, len(centers)))[1][:, 1:]
    dx, dy = (centers[nearest] - centers[:, None]).transpose(2, 0, 1)
    beside = np.abs(dy) < STEEPEST * np.abs(dx)
    first = beside & (beside.cumsum(axis=1) == 1)
    return median((dy[first] / dx[first]).tolist()) if first.sum() > 2 else 0.0


def level_of(line: Line, slope: float) -> float:
    """The height at which a line, carried on, meets the page's left edge."""
    return median(own.center[1] - slope * own.center[0] for group in line for own in group)


def _is_speck(group: Group) -> bool:
    return all(character.guess in ".,:" for character in group)

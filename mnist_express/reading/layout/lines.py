"""Sorts characters into lines, and the lines into numbers and words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median, median_low

import cv2
import numpy as np
from scipy.spatial import cKDTree

from mnist_express.reading.finder.characters import (
    Character,
    bounds,
    painted,
    text_of,
    without_signs,
)
from mnist_express.reading.finder.network import OTHER, SIGNS
from mnist_express.reading.finder.view import RULED
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.syntax import SPACED_THOUSANDS

Group = list[Character]  # a number or a word, from left to right
Line = list[Group]

# In heights of the writing.
LINE_REACH = 0.62  # a character joins a line whose middle is this near to its own
HANGING = 0.5  # a comma may be so much lower still, as below a row of boxes
SPACE = (0.65, 1.4)  # a narrower gap is never a space, and a wider one always is
CLEAR_SPACE = 1.0  # a narrower one is none in a cell, beside a sign, or between thousands
WORD_SPACE = 0.38  # enough between a letter and anything else
DEPTHS = np.linspace(-0.2, 1, 13)  # below a line's middle, where rulings are looked for
WALL = DEPTHS < 0.65  # a ruling parts digits if it fills these. The tick of a comb may be at any
INKED = 32  # of 255
WIDEST_BOX = 3.6  # of a row of boxes with a character each

SKIPPED_BOX = 1.6  # a step of so many times the usual one passes over an empty box
NEXT_FIELD = 1.3  # and one of so many, from one grid of boxes to another, ends a field
NEIGHBOR_PULL = 0.5  # a line seems so much nearer if it ends right beside the character
SPACE_OVER_GAPS = 2.5  # a space is so many times wider than the line's narrow gaps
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
    lines = [_groups(line, writing, owners) for line in _lines(writing.characters)]
    marks = [[group for group in line if not _is_speck(group)] for line in lines]
    return [line for line in marks if line] or lines * specks


def groups_in_cell(characters: list[Character]) -> Line:
    """The numbers and words of a table's cell, in which only a wide gap parts digits."""
    lines = _lines(characters) if characters else []
    groups = [group for line in lines for group in _split(line, _spaces(line, CLEAR_SPACE))]
    return [group for group in groups if not _is_speck(group)]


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


def _groups(line: Group, writing: Writing, owners: dict[Character, tuple[int, int]]) -> Line:
    """Split a line at its spaces and rulings. A comb with a character in each gap is one number."""
    if len(line) == 1:
        return [line]
    size = median(character.size for character in line)
    spaces, (ruled, ticked) = _spaces(line, SPACE[0]), _ruled_gaps(line, size, writing)
    parted = np.array([True, *(spaces | ticked), True])
    boxes = parted[:-2] & parted[1:-1] & parted[2:]  # the gaps between two lone characters
    grids, numbers = np.array([owners.get(character, (-1, -1)) for character in line]).T
    boxed = np.minimum(grids[:-1], grids[1:]) >= 0
    if boxes.any():
        pitches = np.diff([character.center[0] for character in line]) / size
        usual = median_low(pitches[boxes])
        boxes &= (usual < WIDEST_BOX) & (pitches < np.where(boxed, NEXT_FIELD, SKIPPED_BOX) * usual)
    known = boxed & (np.diff(grids) == 0)
    guessed = (spaces | ruled) & ~(ticked & boxes)
    return _split(line, np.where(known, np.diff(numbers) != 0, guessed))


def _spaces(line: Group, narrowest: float) -> np.ndarray:
    """Whether each gap of a line is a space."""
    if len(line) == 1:
        return np.zeros(0, bool)
    size = median(character.size for character in line)
    rights = np.maximum.accumulate([character.box[2] for character in line])
    gaps = (np.array([character.box[0] for character in line[1:]]) - rights[:-1]) / size
    sign = np.array([character.guess in SIGNS for character in line])
    letter = np.array([False, *(character.guess == OTHER for character in line), False])
    letter[2:-1] |= letter[1:-2] & sign[1:]  # as in "Total:"
    letter = letter[1:-1] & (letter[:-2] | letter[2:])  # one alone may be an odd digit
    usual = min(max(SPACE_OVER_GAPS * np.sort(gaps)[(len(gaps) - 1) // 4], narrowest), SPACE[1])
    least = np.where(sign[:-1] | sign[1:], max(usual, CLEAR_SPACE), usual)
    spaces = gaps > np.where(letter[:-1] | letter[1:], WORD_SPACE, least)
    for start, end in _runs(spaces & (gaps > CLEAR_SPACE)):
        own = spaces[start : end - 1]
        own &= not SPACED_THOUSANDS.fullmatch(" ".join(map(text_of, _split(line[start:end], own))))
    return spaces


def _split(line: Group, breaks: np.ndarray) -> Line:
    return [line[start:end] for start, end in _runs(breaks)]


def _runs(breaks: np.ndarray) -> Iterator[tuple[int, int]]:
    """Where the characters between each two breaks start and end."""
    return pairwise([0, *np.flatnonzero(breaks) + 1, len(breaks) + 1])


def _ruled_gaps(line: Group, size: float, writing: Writing) -> np.ndarray:
    """Whether a wall stands in each gap, and whether any tick does. A stroke is neither."""
    if not writing.main.has_vertical_rulings:
        return np.zeros((2, len(line) - 1), bool)
    scale = writing.main.zoom / 2
    centers, box = np.array([character.center for character in line]) * scale, bounds(line)
    x = np.arange(centers[:, 0].min(), centers[:, 0].max() + 1)
    y = np.interp(x, *centers.T) + size * scale * DEPTHS[:, None]
    places = np.dstack(np.broadcast_arrays(x, y)) - 0.5

    def strip(picture: np.ndarray, corner: np.ndarray | int) -> np.ndarray:
        return cv2.remap(picture, (places - corner).astype(np.float32), None, cv2.INTER_LINEAR)

    bare = strip(painted(line, box, scale), box[:2] * scale) < INKED
    ruled = cv2.dilate(strip(writing.main.rulings[1], 0) * bare, np.ones((1, 3), np.uint8))

    def gaps_with(present: np.ndarray) -> np.ndarray:
        starts, ends = (
            np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2).T
        )
        return np.diff(np.searchsorted(x[0] + (starts + ends - 1) / 2, centers[:, 0])) > 0

    walls = gaps_with(ruled[WALL].mean(axis=0) > RULED)
    return np.array([walls, walls | gaps_with(ruled.max(axis=0) > RULED)])


def _is_speck(group: Group) -> bool:
    return all(character.guess in ".,:" for character in group)

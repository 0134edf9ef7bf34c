"""Sorts characters into lines, and the lines into numbers and words."""

from itertools import pairwise

import cv2
import numpy as np
from scipy.spatial import KDTree

from mnist_express.imaging.characters import Character
from mnist_express.imaging.finder import Writing
from mnist_express.imaging.network import OTHER, SIGNS

Group = list[Character]  # a number or a word, from left to right

# In heights of the writing.
LINE_REACH = 0.62  # a character joins a line whose middle is this near to its own
BELOW_MIDDLE = {".": 0.35, ",": 0.5}  # where these signs stand
SPACE = (0.65, 1.4)  # a narrower gap is never a space, and a wider one always is
WORD_SPACE = 0.38  # enough between a letter and anything else
WIDEST_BOX = 3.6  # of a row of boxes with a character each

SPACE_OVER_GAPS = 2.5  # a space is so many times wider than the line's narrow gaps
STEEPEST = 0.7  # the slope beyond which a neighbour is above or below, and not beside


def find_lines(writing: Writing) -> list[list[Group]]:
    """Return the groups of each line, in reading order."""
    lines = [_groups(line, writing) for line in _lines(writing.characters)]
    marks = [[group for group in line if not _is_speck(group)] for line in lines]
    return [line for line in marks if line] or lines


def _lines(characters: list[Character]) -> list[Group]:
    """Follow each line from left to right, so that it may slope and bend."""
    slope = _slope([character for character in characters if character.guess not in SIGNS])
    lines: list[Group] = []
    middles, sizes, starts = np.zeros((3, len(characters)))
    for character in sorted(characters, key=lambda c: c.center[0] + slope * c.center[1]):
        x, y = character.center
        y -= slope * x + BELOW_MIDDLE.get(character.guess, 0) * character.size
        count = len(lines)
        off = np.abs(middles[:count] - y) / np.maximum(sizes[:count], character.size)
        if not count or off.min() > LINE_REACH:
            lines.append([character])
            middles[count], sizes[count], starts[count] = y, character.size, y
            continue
        lines[line := int(off.argmin())].append(character)
        if character.guess not in SIGNS:
            middles[line], sizes[line] = (middles[line] + 2 * y) / 3, character.size
    return [lines[line] for line in np.argsort((starts + middles)[: len(lines)], kind="stable")]


def _slope(characters: list[Character]) -> float:
    """The median slope from a character to its nearest neighbour on either side."""
    if len(characters) < 3:
        return 0.0
    centers = np.array([character.center for character in characters])
    nearest = KDTree(centers).query(centers, min(5, len(centers)))[1][:, 1:]
    dx, dy = (centers[nearest] - centers[:, None]).transpose(2, 0, 1)
    beside = np.abs(dy) < STEEPEST * np.abs(dx)
    first = beside & (beside.cumsum(axis=1) == 1)
    return float(np.median(dy[first] / dx[first])) if first.sum() > 2 else 0.0


def _groups(line: Group, writing: Writing) -> list[Group]:
    if len(line) == 1:
        return [line]
    size = float(np.median([character.size for character in line]))
    rights = np.maximum.accumulate([character.box[2] for character in line])
    gaps = (np.array([character.box[0] for character in line[1:]]) - rights[:-1]) / size
    guesses = np.array([character.guess for character in line])
    sign, letter = np.isin(guesses, list(SIGNS)), guesses == OTHER
    space = np.full(len(gaps), np.clip(SPACE_OVER_GAPS * np.percentile(gaps, 25), *SPACE))
    space[sign[:-1] | sign[1:]] = np.maximum(space[0], 1)
    space[letter[:-1] | letter[1:]] = WORD_SPACE
    ends_word = np.r_[False, letter[:-2] & sign[1:-1]]
    breaks = (gaps > space) | (ends_word & (gaps > WORD_SPACE))
    ruled = _ruled_gaps(line, size, writing)
    alone = np.r_[True, breaks | ruled] & np.r_[breaks | ruled, True]
    pitches = np.diff([character.center[0] for character in line]) / size
    boxes = alone[:-1] & alone[1:] & (pitches < WIDEST_BOX) & (ruled > 0)
    breaks = np.where(ruled > 0, ~boxes, breaks)
    return [line[a:b] for a, b in pairwise([0, *np.flatnonzero(breaks) + 1, len(line)])]


def _ruled_gaps(line: Group, size: float, writing: Writing) -> np.ndarray:
    """Whether a ruling stands in each gap. Squared paper, whose lines cross digits, has none."""
    scale = writing.main.zoom / 2
    boxes = np.array([character.box for character in line]) * scale
    centers = (boxes[:, :2] + boxes[:, 2:]) / 2
    x = np.arange(centers[:, 0].min(), centers[:, 0].max() + 1)
    y = np.interp(x, *centers.T) + size * scale * np.linspace(-0.2, 0.6, 9)[:, None]
    places = np.broadcast_arrays(x.astype(np.float32) - 0.5, y.astype(np.float32) - 0.5)
    strip = cv2.remap(writing.main.rulings[1], *map(np.ascontiguousarray, places), cv2.INTER_LINEAR)
    present = cv2.dilate(strip, np.ones((1, 3), np.uint8)).mean(axis=0) > 100
    starts, ends = np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2).T
    rulings = x[0] + (starts + ends - 1) / 2
    inner = 0.3 * (boxes[:, 2] - boxes[:, 0])
    crossing = (np.abs(rulings[:, None] - centers[:, 0]) < inner).any(axis=1)
    if 4 * crossing.sum() > len(rulings):
        return np.zeros(len(line) - 1, bool)
    return np.diff(np.searchsorted(rulings[~crossing], centers[:, 0])) > 0


def _is_speck(group: Group) -> bool:
    return all(character.guess in ".,:" for character in group)

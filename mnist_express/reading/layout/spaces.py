"""Splits a line of characters into numbers and words, at its spaces and rulings."""

from itertools import pairwise
from statistics import median, median_low

import cv2
import numpy as np

from mnist_express.reading.finder.characters import Character, bounds, painted, text_of
from mnist_express.reading.finder.network import DIGITS, OTHER, SIGNS
from mnist_express.reading.finder.view import CLEARLY_RULED, RULED, View
from mnist_express.reading.syntax import SPACED_THOUSANDS

Group = list[Character]  # a number or a word, from left to right
Line = list[Group]
Owners = dict[Character, tuple[int, int]]  # the grid of boxes that each is in, and the number there

# In heights of the writing.
SPACE = (0.65, 1.4)  # a narrower gap is never a space, and a wider one always is
CLEAR_SPACE = 1.0  # a narrower one is none in a cell, beside a sign, or between thousands
WORD_SPACE = 0.38  # enough between a letter and anything else
WIDEST_BOX = 3.6  # of a row of boxes with a character each

SKIPPED_BOX = 1.6  # a step of so many times the usual one passes over an empty box
NEXT_FIELD = 1.3  # and one of so many, from one grid of boxes to another, ends a field
SPACE_OVER_GAPS = 2.5  # a space is so many times wider than the line's narrow gaps
LOPSIDED = 2.0  # a gap beside a sign that is so many times the other may be a space
INKED = 32  # of 255

_DEPTHS = np.linspace(-0.2, 1.5, 18)  # in heights below a line's middle
_OF_A_WALL, _OF_A_TICK = _DEPTHS < 0.65, _DEPTHS < 1.05


def split_line(line: Group, view: View, owners: Owners, *, alone: bool) -> Line:
    """A comb with a character in each gap is one number. A line `alone` stands in no columns."""
    if len(line) == 1:
        return [line]
    size = median(character.size for character in line)
    spaces, (walls, ticks) = _spaces(line, SPACE[0]), _walls_and_ticks(line, size, view)
    if alone and _are_thousands(split_at(line, spaces)):
        spaces[:] = False
    parted = np.array([True, *(spaces | walls | ticks), True])
    boxes = parted[:-2] & parted[1:-1] & parted[2:]  # the gaps between two lone characters
    grids, numbers = np.array([owners.get(character, (-1, -1)) for character in line]).T
    boxed = np.minimum(grids[:-1], grids[1:]) >= 0
    if boxes.any():
        pitches = np.diff([character.center[0] for character in line]) / size
        usual = median_low(pitches[boxes])
        boxes &= (usual < WIDEST_BOX) & (pitches < np.where(boxed, NEXT_FIELD, SKIPPED_BOX) * usual)
    known = boxed & (np.diff(grids) == 0)
    guessed = (spaces | walls) & ~(boxes & (walls | ticks))
    return split_at(line, np.where(known, np.diff(numbers) != 0, guessed))


def split_in_cell(line: Group) -> Line:
    """Only a wide gap parts the digits of a table's cell."""
    return split_at(line, _spaces(line, CLEAR_SPACE)) if len(line) > 1 else [line]


def split_at(line: Group, breaks: np.ndarray) -> Line:
    return [line[a:b] for a, b in pairwise([0, *np.flatnonzero(breaks) + 1, len(line)])]


def gap_between(first: Character, second: Character) -> float:
    """In heights of the writing."""
    return (second.box[0] - first.box[2]) / first.size


def _spaces(line: Group, narrowest: float) -> np.ndarray:
    """Whether each gap of a line is a space."""
    size = median(character.size for character in line)
    rights = np.maximum.accumulate([character.box[2] for character in line])
    gaps = (np.array([character.box[0] for character in line[1:]]) - rights[:-1]) / size
    usual = min(max(SPACE_OVER_GAPS * np.sort(gaps)[(len(gaps) - 1) // 4], narrowest), SPACE[1])
    text, next_gaps = text_of(line), np.append(gaps[1:], np.inf)
    least = np.where(_at_a_sign(text, gaps > LOPSIDED * next_gaps), max(usual, CLEAR_SPACE), usual)
    return gaps > np.where(_at_a_word(text, gaps < next_gaps), WORD_SPACE, least)


def _at_a_sign(text: str, far_wider_than_next: np.ndarray) -> np.ndarray:
    """Whether each gap is beside a sign, unless it is before a minus that keeps to its digits."""
    sign = np.array([symbol in SIGNS for symbol in text])
    negative = [a == "-" and b in DIGITS for a, b in pairwise(text[1:] + OTHER)]
    return (sign[:-1] | sign[1:]) & ~(negative & far_wider_than_next)


def _at_a_word(text: str, narrower_than_next: np.ndarray) -> np.ndarray:
    """Whether each gap is in or beside a word, such as `Total:`. One letter may be an odd digit."""
    letter = np.array([False, *(symbol == OTHER for symbol in text), False])
    letter[2:-1] |= letter[1:-2] & narrower_than_next & [symbol in SIGNS for symbol in text[1:]]
    word = letter[1:-1] & (letter[:-2] | letter[2:])
    return word[:-1] | word[1:]


def _are_thousands(groups: Line) -> bool:
    narrow = all(gap_between(a[-1], b[0]) < CLEAR_SPACE for a, b in pairwise(groups))
    return narrow and bool(SPACED_THOUSANDS.fullmatch(" ".join(map(text_of, groups))))


def _walls_and_ticks(line: Group, size: float, view: View) -> np.ndarray:
    """Whether a wall stands in each gap, and whether the tick of a comb does.

    A character's own straight stroke may be marked as a ruling too, and is neither.
    """
    if not view.has_vertical_rulings:
        return np.zeros((2, len(line) - 1), bool)
    scale = view.zoom / 2
    centers, box = np.array([character.center for character in line]) * scale, bounds(line)
    x = np.arange(centers[:, 0].min(), centers[:, 0].max() + 1)
    y = np.interp(x, *centers.T) + size * scale * _DEPTHS[:, None]
    places = np.dstack(np.broadcast_arrays(x, y)) - 0.5

    def strip(picture: np.ndarray, corner: np.ndarray | int) -> np.ndarray:
        return cv2.remap(picture, (places - corner).astype(np.float32), None, cv2.INTER_LINEAR)

    def gaps_with(present: np.ndarray) -> np.ndarray:
        edges = np.flatnonzero(np.diff(present, prepend=False, append=False))
        rulings = x[0] + (edges[::2] + edges[1::2] - 1) / 2
        return np.diff(np.searchsorted(rulings, centers[:, 0])) > 0

    bare = strip(painted(line, box, scale), box[:2] * scale) < INKED
    ruled = cv2.dilate(strip(view.rulings[1], 0) * bare, np.ones((1, 3), np.uint8))
    # What goes on downwards is a table's ruling, and what stands below a digit is a scale's mark.
    ticks = (ruled[_OF_A_TICK].max(axis=0) > RULED) & (ruled[-1] <= RULED) & bare.all(axis=0)
    walls = ruled[_OF_A_WALL].mean(axis=0) > CLEARLY_RULED
    return np.array([gaps_with(walls), gaps_with(ticks)])

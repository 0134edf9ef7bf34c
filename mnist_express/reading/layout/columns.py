"""Tables without rulings: lines of numbers that stand in columns."""

from itertools import chain, pairwise

import numpy as np

from mnist_express.reading.finder.characters import bounds
from mnist_express.reading.finder.network import DIGITS
from mnist_express.reading.layout.cells import Slot, Slots
from mnist_express.reading.layout.lines import level_of, slope_of
from mnist_express.reading.layout.spaces import Group, Line

# In heights of the writing.
WORD_GAP = 1.5  # words that are nearer to each other share a cell
LONE_COLUMN = 2.0  # how far an entry may stand off its column, where no line has two

# In the usual distance between lines.
NEXT_LINE = 1.5  # a line of words that is this near may belong to the table
BLOCK_GAP = 3.4  # a wider gap starts another table; a narrower one is empty rows


def blocks_of(lines: list[Line]) -> list[list[Line]]:
    """Runs of lines with numbers, with their headings and any rows that have only a name."""
    numbered = [place for place, line in enumerate(lines) if any(map(_is_number, line))]
    if len(lines) < 2 or not numbered:
        return []
    levels = np.array([level_of(line, 0) for line in lines])
    pitch = np.median(np.diff(levels))
    gaps = np.maximum.reduceat(np.diff(levels[: numbered[-1] + 1], append=0), numbered)[:-1]
    blocks, free = [], 0
    for run in np.split(numbered, np.flatnonzero(gaps > BLOCK_GAP * pitch) + 1):
        first, last = run[0], run[-1]
        names = [lines[p][0][0] for p in run if not _is_number(lines[p][0])] if len(run) > 1 else []

        def belongs(place: int, beside: int, names: Group = names) -> bool:
            line = lines[place]
            named = any(abs(line[0][0].box[0] - name.box[0]) < name.size for name in names)
            near = abs(levels[place] - levels[beside]) < NEXT_LINE * pitch
            return bool(place not in numbered and near and (named or len(_phrases(line)) > 1))

        while first > free and belongs(first - 1, first):
            first -= 1
            if len(_phrases(lines[first])) > 1:  # the headings; above them stands a title
                break
        while last + 1 < len(lines) and names and belongs(last + 1, last):
            last += 1
        if last > first:
            blocks.append(lines[first : (free := last + 1)])
    return blocks


def unruled_cells(lines: list[Line]) -> Slots:
    """Give each entry, the numbers first, to the column that it overlaps most."""
    slope, size = slope_of([*chain(*chain(*lines))]), lines[0][0][0].size
    levels = np.array([level_of(line, slope) for line in lines])
    rows = _row_numbers(levels)
    entries = [(row, own) for row, line in zip(rows, lines, strict=True) for own in _phrases(line)]
    boxes = [bounds([*chain(*own)]) for _, own in entries]
    spans = np.array([box[::2] + slope * box[1::2].mean() for box in boxes])
    gaps = (spans[1:, 0] - spans[:-1, 1])[np.diff([row for row, _ in entries]) == 0]
    room = 0.45 * np.percentile(gaps, 25) if len(gaps) else LONE_COLUMN * size
    columns: list[dict[int, int]] = []  # from a row to its entry
    words = [not _is_number(own[0]) for _, own in entries]
    for entry in np.lexsort([np.ptp(spans, axis=1), words]).tolist():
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
        middle = np.interp(row, rows, levels) + slope * (left + right) / 2
        box = np.array([left, middle - size / 2, right, middle + size / 2])
        return Slot(box - slope * middle * np.array([1, 0, 1, 0]), [])

    return [[slot(row, column) for column in columns] for row in range(rows[-1] + 1)]


def _row_numbers(levels: np.ndarray) -> np.ndarray:
    """Each line's row. Among evenly spaced lines, a gap of two is an empty row."""
    steps = np.diff(levels) / max(np.median(np.diff(levels)), 1)
    even = len(steps) > 2 and np.abs(steps - steps.round()).max() < 0.25
    return np.r_[0, np.cumsum(steps.round().clip(1) if even else np.ones(len(steps)))].astype(int)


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

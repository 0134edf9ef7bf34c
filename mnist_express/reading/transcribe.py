"""From the characters that the finder found, and the model's view of each, to a `Reading`."""

from dataclasses import replace
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from mnist_express.reading import doubt
from mnist_express.reading.finder.characters import Character, bounds
from mnist_express.reading.finder.network import DIGITS, OTHER
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.layout.cells import Slot, Slots
from mnist_express.reading.layout.spaces import Group
from mnist_express.reading.layout.tables import Layout, find_layout
from mnist_express.reading.result import (
    BLANK,
    Cell,
    Digit,
    Number,
    Reading,
    Status,
    Table,
    enclosing,
    most_doubtful,
)
from mnist_express.reading.syntax import is_word, likeliest
from mnist_express.reading.troubles import is_suspect

COLUMN_PRIOR = 12.0  # how far a column of numbers, or of words, sways the kind of each mark in it
LONG_COLUMN = 4  # so many entries make a column's kind known
CROP_MARGIN = 7  # pixels, at the zoom that the finder reads at
SURE_CHARACTER = 0.97  # no number is `ok` with a character that is less likely than this
SURE_KIND = 0.75  # nor one that the finder holds less likely a digit than this
SMALLEST_DIGIT = 0.5  # nor a digit that is smaller than this, in heights of its line


class Opinion(NamedTuple):
    """What a mark is."""

    digits: np.ndarray  # (10,): which digit, if it is one
    classes: np.ndarray  # the probability of each of the finder's CLASSES
    taught: bool = False  # whether it looks like a sample that the user taught


Opinions = dict[Character, Opinion]


def transcribe(writing: Writing, opinions: Opinions) -> Reading:
    if not writing.characters:
        return BLANK
    layout = find_layout(writing)
    opinions = opinions | _by_column(layout.tables, opinions)
    read = {group[0]: number_of(group, writing, layout, opinions) for group in chain(*layout.lines)}
    tables = [_table(slots, read, writing) for slots in layout.tables]
    lines = [[read[group[0]] for group in line] for line in layout.lines]
    statuses: list[Status] = [number.status for number in read.values()]
    cells = [cell for table in tables for row in table.rows for cell in row]
    if doubt.leaves_writing_unexplained(writing) or any(c.status == "unsure" for c in cells):
        statuses.append("unsure")
    text = "\n".join(" ".join(number.text for number in line) for line in lines)
    return Reading(text, most_doubtful(statuses), [*read.values()], tables)


def spelled(group: Group, opinions: Opinions) -> tuple[str, np.ndarray]:
    """A character for each mark of a group, and its probability."""
    classes = np.array([opinions[character].classes for character in group])
    if is_word(classes):
        return OTHER * len(group), classes[:, -1]
    text, of_kind = likeliest(classes)
    if not set(text) & set(DIGITS) and text != "-":  # signs mean nothing without a digit
        return OTHER * len(group), 1 - classes[:, : len(DIGITS)].sum(axis=1)
    of_digit = [opinions[character].digits.max() for character in group]
    closing = slice(len(doubt.value_of(text)), None)  # it matters only that these are no digits
    of_kind[closing] = classes[closing, len(DIGITS) :].sum(axis=1)
    return text, of_kind * np.where([symbol in DIGITS for symbol in text], of_digit, 1)


def number_of(group: Group, writing: Writing, layout: Layout, opinions: Opinions) -> Number:
    text, confidences = spelled(group, opinions)
    overruled = [
        symbol in DIGITS and _is_unlike_a_digit(mark) and not opinions[mark].taught
        for symbol, mark in zip(text, group, strict=True)
    ]
    statuses: list[Status] = [
        "not_a_digit" if symbol == OTHER or text == "-" else "unsure" if unsure else "ok"
        for symbol, unsure in zip(text, (confidences < SURE_CHARACTER) | overruled, strict=True)
    ]
    if set(statuses) == {"ok"} and (
        doubt.chance_right(doubt.evidence(group, text, confidences, writing)) < doubt.SURE_NUMBER
        or is_suspect(group, text, writing, layout)
    ):
        statuses[np.argmin(confidences * [own.peak for own in group])] = "unsure"
    digits = [
        Digit(
            symbol,
            float(confidence),
            status,
            writing.page.in_picture(mark.box),
            opinions[mark].digits,
            mark.canonical,
            mark.ink,
        )
        for mark, symbol, confidence, status in zip(group, text, confidences, statuses, strict=True)
    ]
    digits, status = _words_joined(digits), most_doubtful(statuses)
    return Number(
        "".join(digit.character for digit in digits),
        status,
        enclosing(digit.box for digit in digits),
        digits,
        crop=None if status == "ok" else _crop(bounds(group), writing),
    )


def _is_unlike_a_digit(mark: Character) -> bool:
    """The model and the column may make a digit of a bracket or a tick, but never a sure one."""
    small = max(mark.box[2:] - mark.box[:2]) < SMALLEST_DIGIT * mark.size
    return small or mark.classes[: len(DIGITS)].sum() < SURE_KIND


def _by_column(tables: list[Slots], opinions: Opinions) -> Opinions:
    """Among grades, a B is less likely an 8; among marks, an odd 4 is less likely a letter."""
    swayed = {}
    for column in (column for slots in tables for column in zip(*slots[1:], strict=True)):
        entries = [[c for group in slot.groups for c in group] for slot in column if slot.groups]
        if len(entries) < LONG_COLUMN:
            continue
        words = np.mean([is_word(np.array([opinions[c].classes for c in own])) for own in entries])
        for character in (character for own in entries for character in own):
            classes = opinions[character].classes.copy()
            classes[-1] *= COLUMN_PRIOR ** min(4 * words - 1, 2)
            swayed[character] = opinions[character]._replace(classes=classes / classes.sum())
    return swayed


def _table(slots: Slots, read: dict[Character, Number], writing: Writing) -> Table:
    rows = [[_cell(slot, read, writing) for slot in row] for row in slots]
    for column, (_, *cells) in enumerate(zip(*rows, strict=True)):
        written = [cell.text for cell in cells if cell.text]
        if 2 * written.count(OTHER) <= len(written):  # among numbers, a ? may be one struck out
            for row in rows[1:]:
                if row[column].text == OTHER:
                    row[column] = replace(row[column], status="unsure")
    return Table(enclosing(cell.box for row in rows for cell in row), rows)


def _cell(slot: Slot, read: dict[Character, Number], writing: Writing) -> Cell:
    numbers = [read[group[0]] for group in slot.groups]
    text = " ".join(number.text for number in numbers).rstrip(".,")  # a closing point is no data
    text = OTHER if OTHER in text and not set(text) & set(DIGITS) else text
    statuses: list[Status] = [number.status for number in numbers]
    if slot.disputed or len(numbers) > 1 or doubt.has_stray_ink(slot.box, writing):
        statuses.append("unsure")
    status = most_doubtful(statuses) if statuses else "blank"
    shown = bounds([*chain(*slot.groups)]) if text == OTHER else slot.box
    crop = None if status in ("ok", "blank") else _crop(shown, writing)
    return Cell(text, status, writing.page.in_picture(slot.box), crop=crop)


def _crop(box: np.ndarray, writing: Writing) -> np.ndarray:
    view = writing.main
    return view.crop(box + CROP_MARGIN / view.zoom * np.array([-1, -1, 1, 1])).copy()


def _words_joined(digits: list[Digit]) -> list[Digit]:
    """Marks in a row that are no digits become one `?`."""
    joined = []
    for character, run in groupby(digits, lambda digit: digit.character):
        first, *rest = run
        if character == OTHER:
            joined.append(replace(first, box=enclosing(digit.box for digit in [first, *rest])))
        else:
            joined += [first, *rest]
    return joined

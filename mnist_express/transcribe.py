"""From the characters that the finder found, and the model's view of each, to a `Reading`."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mnist_express import doubt
from mnist_express.imaging.characters import Character
from mnist_express.imaging.finder import Writing
from mnist_express.imaging.lines import Group, find_lines
from mnist_express.imaging.network import DIGITS, OTHER
from mnist_express.reading import BLANK, Digit, Number, Reading, Status, enclosing, most_doubtful
from mnist_express.syntax import is_word, likeliest

SURE_CHARACTER = 0.9  # no number is `ok` with a character that is less likely than this


class Opinion(NamedTuple):
    """What a mark is."""

    digits: np.ndarray  # (10,): which digit, if it is one
    classes: np.ndarray  # the probability of each of the finder's CLASSES


Opinions = dict[Character, Opinion]


def transcribe(writing: Writing, opinions: Opinions) -> Reading:
    if not writing.characters:
        return BLANK
    lines = [[number_of(own, writing, opinions) for own in line] for line in find_lines(writing)]
    numbers = [number for line in lines for number in line]
    statuses: list[Status] = [number.status for number in numbers]
    if doubt.leaves_writing_unexplained(writing):
        statuses.append("unsure")
    text = "\n".join(" ".join(number.text for number in line) for line in lines)
    return Reading(text, most_doubtful(statuses), numbers)


def spelled(group: Group, opinions: Opinions) -> tuple[str, np.ndarray]:
    """A character for each mark of a group, and its probability."""
    classes = np.array([opinions[character].classes for character in group])
    if is_word(classes):
        return OTHER * len(group), classes[:, -1]
    text, of_kind = likeliest(classes)
    if not set(text) & set(DIGITS) and text != "-":  # signs mean nothing without a digit
        return OTHER * len(group), 1 - classes[:, : len(DIGITS)].sum(axis=1)
    of_digit = [opinions[character].digits.max() for character in group]
    closing = slice(len(doubt.value_of(text)), None)  # it matters only that these are signs
    of_kind[closing] = classes[closing, len(DIGITS) : -1].sum(axis=1)
    return text, of_kind * np.where([symbol in DIGITS for symbol in text], of_digit, 1)


def number_of(group: Group, writing: Writing, opinions: Opinions) -> Number:
    text, confidences = spelled(group, opinions)
    statuses: list[Status] = [
        "not_a_digit" if symbol == OTHER or text == "-" else "unsure" if unsure else "ok"
        for symbol, unsure in zip(text, confidences < SURE_CHARACTER, strict=True)
    ]
    if set(statuses) == {"ok"}:
        evidence = doubt.evidence(group, text, confidences, writing)
        if doubt.chance_right(evidence) < doubt.SURE:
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
    digits = _words_joined(digits)
    return Number(
        "".join(digit.character for digit in digits),
        most_doubtful(statuses),
        enclosing(digit.box for digit in digits),
        digits,
    )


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

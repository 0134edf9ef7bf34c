"""Aligns a picture's reading with its label, character by character."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from mnist_express.data.folders import BLANK
from mnist_express.reading.finder.network import SIGNS
from mnist_express.reading.result import Reading
from mnist_express.run import UNREAD


class Mark(NamedTuple):
    """What a run keeps of a `Digit`: its ink may be large."""

    picture: np.ndarray
    probabilities: np.ndarray
    confidence: float
    character: str


class Sample(NamedTuple):
    """One true character, or a blank picture, and what was read in its place."""

    true: str
    predicted: str
    mark: Mark | None


class Alignment(NamedTuple):
    samples: list[Sample]
    right: bool  # the whole picture, with its lines
    edits: int
    insertions: int


def align(label: str, reading: Reading, *, signs: bool) -> Alignment:
    """Compare a reading with a label, in which "_" ends a line. Without `signs`, none counts."""
    ignored = "" if signs else SIGNS
    digits = [digit for digit in reading.digits if digit.character not in ignored]
    marks = [Mark(d.picture, d.probabilities, d.confidence, d.character) for d in digits]
    lines = [
        "".join(c for c in line if c not in f" {ignored}") for line in reading.text.split("\n")
    ]
    text = "_".join(filter(None, lines))
    if len(digits) == 1 and digits[0].character == UNREAD:  # score a lone ? by its likeliest digit
        text = str(digits[0].probabilities.argmax())
    true, read = label.replace("_", ""), text.replace("_", "")
    edits = Levenshtein.editops(true, read)
    inserted = [edit.src_pos for edit in edits if edit.tag == "insert"]
    if true:
        samples = _with_insertions(list(_paired(true, read, marks)), inserted)
    else:
        answer = UNREAD if len(read) > 1 else read or BLANK
        samples = [Sample(BLANK, answer, marks[0] if marks else None)]
    return Alignment(samples, text == label, len(edits), len(inserted) if true else 0)


def _paired(true: str, read: str, marks: list[Mark]) -> Iterator[Sample]:
    """Pair each true character with a mark, by the fewest edits."""
    places = {
        edit.src_start + step: edit.dest_start + step
        for edit in Levenshtein.opcodes(true, read)
        if edit.tag in ("equal", "replace")
        for step in range(edit.src_end - edit.src_start)
    }
    for place, character in enumerate(true):
        if place in places:
            yield Sample(character, read[places[place]], marks[places[place]])
        else:
            yield Sample(character, UNREAD, None)


def _with_insertions(samples: list[Sample], inserted: list[int]) -> list[Sample]:
    """Count each inserted mark as an error of the nearest character that was read correctly.

    Extra rows would count them too, but two runs on the same pictures could then not be paired.
    """
    if len(samples) == 1 and inserted:
        return [samples[0]._replace(predicted=UNREAD)]
    for gap in inserted:
        right = [place for place, sample in enumerate(samples) if sample.true == sample.predicted]
        if right:
            _, nearest = min((abs(place + 0.5 - gap), place) for place in right)
            samples[nearest] = samples[nearest]._replace(predicted=UNREAD)
    return samples

"""From readings that are aligned with their labels to a run."""

from collections import Counter
from textwrap import shorten

import numpy as np
import pandas as pd

from mnist_express.about import About, ReadingScores
from mnist_express.data.folders import BLANK
from mnist_express.preprocessing import PIXELS
from mnist_express.reading.finder.network import SIGNS
from mnist_express.reading.result import BY_DOUBT
from mnist_express.run import UNREAD, Label, Run
from mnist_express.runs.alignment import Sample
from mnist_express.runs.labelled_readings import LabelledReading


def picture_run(name: str, pictures: list[LabelledReading]) -> Run:
    """A run with a sample for each true character, and one for each blank picture."""
    samples = [sample for picture in pictures for sample in picture.alignment.samples]
    used = {character for sample in samples for character in (sample.true, sample.predicted)}
    labels: list[Label] = [*range(10), *(c for c in (*SIGNS, BLANK, UNREAD) if c in used)]
    places = {str(label): place for place, label in enumerate(labels)}
    counts = [len(picture.alignment.samples) for picture in pictures]
    files = [picture.file.encode("utf-8", "replace") for picture in pictures]
    keys = [p.key ^ place for p in pictures for place in range(len(p.alignment.samples))]
    empty = np.zeros(PIXELS, np.uint8)
    return Run(
        name,
        "evaluate",
        labels,
        np.array([places[sample.true] for sample in samples]),
        np.array([places[sample.predicted] for sample in samples]),
        np.array([_probabilities(sample, places) for sample in samples]),
        np.array([empty if sample.mark is None else sample.mark.picture for sample in samples]),
        keys=np.array(keys, np.uint64),
        sources=np.repeat(files, counts),
        presence=_presence(pictures) if max(counts) > 1 else None,
        about=About(reading=_reading_scores(pictures), notes=tuple(_insertion_notes(pictures))),
        ids=np.repeat(np.array([file.decode() for file in files], object), counts),
        tables={"unread": _unread(pictures)} if UNREAD in used else {},
    )


def _probabilities(sample: Sample, places: dict[str, int]) -> np.ndarray:
    """The probability of each of the run's labels. An unread character gives all the same."""
    if sample.predicted == UNREAD:
        return np.full(len(places), 1 / len(places))
    probabilities = np.zeros(len(places))
    if sample.mark is None:
        probabilities[places[BLANK]] = 1
    elif sample.predicted in SIGNS:
        probabilities[:10] = sample.mark.probabilities * (1 - sample.mark.confidence)
        probabilities[places[sample.predicted]] = sample.mark.confidence
    else:
        probabilities[:10] = sample.mark.probabilities
    return probabilities


def _unread(pictures: list[LabelledReading]) -> pd.DataFrame:
    """Each sample that was not read, with the reason and the picture that it is in."""
    samples = [(picture, sample) for picture in pictures for sample in picture.alignment.samples]
    rows = [
        (row, _reason(sample, picture.text), picture.original)
        for row, (picture, sample) in enumerate(samples)
        if sample.predicted == UNREAD
    ]
    return pd.DataFrame(rows, columns=["sample", "reason", "original"])


def _reason(sample: Sample, text: str) -> str:
    if not text:
        return "No writing was found."
    if sample.mark is None:
        cause = "No mark was found for it"
    elif sample.mark.character == UNREAD:
        cause = "It was taken for no digit"
    else:
        cause = "A mark was read that the label does not have"
    return f"{cause}: the whole was read as “{shorten(text, 60, placeholder='…')}”."


def _presence(pictures: list[LabelledReading]) -> np.ndarray:
    written = [{sample.true for sample in picture.alignment.samples} for picture in pictures]
    true = [[str(digit) in characters for digit in range(10)] for characters in written]
    return np.array([true, [picture.presence for picture in pictures]], np.float32)


def _reading_scores(pictures: list[LabelledReading]) -> ReadingScores:
    statuses = Counter(picture.status for picture in pictures)
    alignments = [picture.alignment for picture in pictures]
    written = sum(sample.true != BLANK for alignment in alignments for sample in alignment.samples)
    wrong_but_ok = sum(p.status == "ok" and not p.alignment.right for p in pictures)
    return {
        "pictures": len(pictures),
        "whole_right": sum(alignment.right for alignment in alignments) / len(pictures),
        "digit_error_rate": sum(alignment.edits for alignment in alignments) / max(written, 1),
        "statuses": {status: statuses[status] for status in BY_DOUBT},
        "wrong_among_ok": wrong_but_ok / statuses["ok"] if statuses["ok"] else None,
    }


def _insertion_notes(pictures: list[LabelledReading]) -> list[str]:
    count = sum(picture.alignment.insertions for picture in pictures)
    return [
        f"Marks read where the label has none: {count:,}. Each counts as an error of the "
        f"character beside it, read as {UNREAD}."
    ] * bool(count)

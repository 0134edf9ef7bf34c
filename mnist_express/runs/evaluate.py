"""Scores a model on labelled data, as a run."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

import numpy as np

from mnist_express.about import About, ReadingScores
from mnist_express.data.arrays import Part, array_parts, labelled_parts
from mnist_express.data.files import Files
from mnist_express.data.folders import BLANK, SIGNS, labelled_pictures, picture_parts
from mnist_express.data.formats.detection import is_picture_name
from mnist_express.data.table_labels import read_cells, table_label_files
from mnist_express.errors import InputError
from mnist_express.preprocessing import PIXELS
from mnist_express.progress import Progress, silent
from mnist_express.reading.batch import read_all
from mnist_express.reading.model import Model
from mnist_express.reading.result import BY_DOUBT, Reading, Status
from mnist_express.run import UNREAD, Label, Run, digit_run, file_key
from mnist_express.runs.alignment import Alignment, Sample, align
from mnist_express.runs.table_alignment import labelled_cells

SAME_PICTURE = 0.3  # a scored digit this near to a taught one is taken to be that one
ROWS_AT_ONCE = 10_000
CELL_NOTE = "Each cell of a table counts as one picture. Cells of words are not scored."


class _Picture(NamedTuple):
    """One picture or cell, read and set against its label."""

    file: str
    key: int
    status: Status
    alignment: Alignment
    found: np.ndarray  # (10,), the probability that each digit is in it


def evaluate(files: Files, model: Model, name: str, title: str, progress: Progress = silent) -> Run:
    """Score labelled pictures, or digits in arrays or tables. Of two parts, the test part counts.

    Taught samples count, unless one of them is among the scored pictures.
    """
    run = _score(files, model, name, progress)
    if len(model.lessons.labels) and _holds_a_lesson(run, model):
        run = _score(files, model.taught([], []), name, progress)
        run = run.with_notes("Taught samples were left out, since some are among those scored.")
    elif len(model.lessons.labels):
        run = run.with_notes(f"The model had {len(model.lessons.labels):,} taught samples.")
    return run.with_about(data=title, model=model.name, model_id=model.run_id)


def _holds_a_lesson(run: Run, model: Model) -> bool:
    if run.keys is not None and np.isin(run.keys, np.array(model.lessons.keys, np.uint64)).any():
        return True
    parts = np.array_split(np.arange(len(run)), -(-len(run) // ROWS_AT_ONCE))
    return any(model.distance_to_lessons(run.pictures_of(p)).min() < SAME_PICTURE for p in parts)


def _score(files: Files, model: Model, name: str, progress: Progress) -> Run:
    progress("Loading the data", 0)
    notes: list[str] = []
    if arrays := array_parts(files, notes):
        parts = len(arrays := labelled_parts(arrays, notes))
        run = _score_arrays(arrays[-1], model, name, progress)
    else:
        parts = len(folders := picture_parts(files, notes))
        run = _score_pictures(folders[-1], model, name, progress)
    notes += ["Only the test part was scored."] * (parts > 1)
    return run.with_about(notes=(*notes, *run.about.notes))


def _score_arrays(part: Part, model: Model, name: str, progress: Progress) -> Run:
    X, y = part.X, np.asarray(part.y)
    start, probabilities = perf_counter(), np.empty((len(X), 10))
    for first in range(0, len(X), ROWS_AT_ONCE):
        progress("Predicting", first / len(X))
        rows = slice(first, first + ROWS_AT_ONCE)
        probabilities[rows] = model.predict_proba(X[rows])
    run = digit_run(
        name, "evaluate", X, y, probabilities, About(predict_seconds=perf_counter() - start)
    )
    return replace(run, ids=part.ids)


def _score_pictures(files: Files, model: Model, name: str, progress: Progress) -> Run:
    problems: list[str] = []
    start, sheets = perf_counter(), bool(table_label_files(files))
    pictures = list((_cells if sheets else _numbers)(files, model, problems, progress))
    if not pictures:
        raise InputError("; ".join(["no picture could be read", *problems[:3]]))
    about = About(
        reading=_reading_scores(pictures),
        notes=tuple([CELL_NOTE] * sheets + _insertion_notes(pictures)),
        problems=tuple(problems),
        predict_seconds=perf_counter() - start,
    )
    return _picture_run(name, pictures, about)


def _numbers(
    files: Files, model: Model, problems: list[str], progress: Progress
) -> Iterator[_Picture]:
    labels = dict(labelled_pictures(files, problems))
    signs = any(sign in label for label in labels.values() for sign in SIGNS)
    for file, key, reading in _read(files, labels, model, problems, progress):
        alignment = align(labels[file], reading, signs=signs)
        yield _Picture(file, key, reading.status, alignment, _found(reading))


def _cells(
    files: Files, model: Model, problems: list[str], progress: Progress
) -> Iterator[_Picture]:
    sheets, labels = table_label_files(files), {}
    for file in filter(is_picture_name, files):
        try:
            if file not in sheets:
                raise InputError("no CSV file of its cells lies beside it")
            labels[file] = read_cells(files[sheets[file]]())
        except InputError as error:
            problems.append(f"{sheets.get(file, file)}: {error}")
    for file, key, reading in _read(files, labels, model, problems, progress):
        for place, label, own in labelled_cells(labels[file], reading):
            alignment = align(label, own, signs=True)
            cell_key = key ^ file_key(place.encode())
            yield _Picture(f"{file} {place}", cell_key, own.status, alignment, _found(own))


def _read(
    files: Files, names: Collection[str], model: Model, problems: list[str], progress: Progress
) -> Iterator[tuple[str, int, Reading]]:
    """Each readable file with the key of its content, and its reading."""
    keys: dict[str, int] = {}

    def content(file: str) -> bytes:
        keys[file] = file_key(data := files[file]())
        return data

    for done, (file, reading) in enumerate(read_all(model, names, content)):
        progress("Reading the pictures", done / len(names))
        key = keys.pop(file, 0)
        if isinstance(reading, InputError):
            problems.append(f"{file}: {reading}")
        else:
            yield file, key, reading


def _found(reading: Reading) -> np.ndarray:
    """The probability that each digit is at least one of the marks."""
    shares = [mark.probabilities for mark in reading.digits if mark.digit is not None]
    return 1 - np.prod(1 - np.reshape(shares, (-1, 10)), axis=0)


def _reading_scores(pictures: list[_Picture]) -> ReadingScores:
    statuses = Counter(picture.status for picture in pictures)
    alignments = [picture.alignment for picture in pictures]
    written = sum(sample.true != BLANK for own in alignments for sample in own.samples)
    wrong_but_ok = sum(p.status == "ok" and not p.alignment.right for p in pictures)
    return {
        "pictures": len(pictures),
        "whole_right": sum(own.right for own in alignments) / len(pictures),
        "digit_error_rate": sum(own.edits for own in alignments) / max(written, 1),
        "statuses": {status: statuses[status] for status in BY_DOUBT},
        "wrong_among_ok": wrong_but_ok / statuses["ok"] if statuses["ok"] else None,
    }


def _insertion_notes(pictures: list[_Picture]) -> list[str]:
    count = sum(picture.alignment.insertions for picture in pictures)
    return [
        f"Marks read where the label has none: {count:,}. Each counts as an error of the "
        f"character beside it, read as {UNREAD}."
    ] * bool(count)


def _picture_run(name: str, pictures: list[_Picture], about: About) -> Run:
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
        about=about,
        ids=np.repeat(np.array([file.decode() for file in files], object), counts),
    )


def _probabilities(sample: Sample, places: dict[str, int]) -> np.ndarray:
    """The probability of each of the run's labels. An unread character gives all the same."""
    if sample.predicted == UNREAD:
        return np.full(len(places), 1 / len(places))
    shares = np.zeros(len(places))
    if sample.mark is None:
        shares[places[BLANK]] = 1
    elif sample.predicted in SIGNS:
        shares[:10] = sample.mark.probabilities * (1 - sample.mark.confidence)
        shares[places[sample.predicted]] = sample.mark.confidence
    else:
        shares[:10] = sample.mark.probabilities
    return shares


def _presence(pictures: list[_Picture]) -> np.ndarray:
    written = [{sample.true for sample in picture.alignment.samples} for picture in pictures]
    true = [[str(digit) in characters for digit in range(10)] for characters in written]
    return np.array([true, [picture.found for picture in pictures]], np.float32)

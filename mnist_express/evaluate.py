"""Scores a model on labelled data, as a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from mnist_express.batch import read_all
from mnist_express.data.datasets import array_parts, labelled, labelled_pictures
from mnist_express.data.files import Files
from mnist_express.errors import InputError
from mnist_express.model import Model
from mnist_express.preprocessing import PIXELS
from mnist_express.progress import Progress, silent
from mnist_express.reading import Digit, Reading
from mnist_express.run import UNREAD, Run, digit_run, file_key

SAME_PICTURE = 0.3  # a scored digit this near to a taught one is taken to be that one
ROWS_AT_ONCE = 10_000


class _Scored(NamedTuple):
    """One true digit, and what was read in its place."""

    true: int
    predicted: int  # 10 where it was not read as a digit
    probabilities: np.ndarray
    picture: np.ndarray


def evaluate(files: Files, model: Model, name: str, title: str, progress: Progress = silent) -> Run:
    """Score pictures in a subfolder a label, or the (test) part of IDX, NPZ or CSV files.

    Taught samples count, unless one of them is among the scored pictures.
    """
    run = _score(files, model, name, progress)
    if len(model.lessons.labels) and _holds_a_lesson(run, model):
        run = _score(files, model.taught([], []), name, progress)
        run.about["notes"] = ["Taught samples were left out, since some are among those scored."]
    elif len(model.lessons.labels):
        run.about["notes"] = [f"The model had {len(model.lessons.labels):,} taught samples."]
    run.about.update(data=title, model=model.name, model_id=model.run_id)
    return run


def _holds_a_lesson(run: Run, model: Model) -> bool:
    parts = np.array_split(np.arange(len(run)), -(-len(run) // ROWS_AT_ONCE))
    return any(model.distance_to_lessons(run.pictures_of(p)).min() < SAME_PICTURE for p in parts)


def _score(files: Files, model: Model, name: str, progress: Progress) -> Run:
    progress("Loading the data", 0)
    if not (parts := array_parts(files)):
        return _score_pictures(files, model, name, progress)
    X, y = labelled(parts[-1])
    start, probabilities = perf_counter(), np.empty((len(X), 10))
    for first in range(0, len(X), ROWS_AT_ONCE):
        progress("Predicting", first / len(X))
        rows = slice(first, first + ROWS_AT_ONCE)
        probabilities[rows] = model.predict_proba(X[rows])
    return digit_run(name, "evaluate", X, y, probabilities, predict_seconds=perf_counter() - start)


def _score_pictures(files: Files, model: Model, name: str, progress: Progress) -> Run:
    problems: list[str] = []
    labels = dict(labelled_pictures(files, problems))
    most = sum(len(label.replace("_", "")) for label in labels.values())
    true, predicted = np.empty(most, int), np.empty(most, int)
    probabilities, pictures = np.empty((most, 11), np.float32), np.empty((most, PIXELS), np.uint8)
    keys, sources = np.empty(most, np.uint64), list[bytes]()
    presence, tally = np.zeros((2, len(labels), 10), np.float32), Counter[str]()
    content_keys: dict[str, int] = {}

    def content(file: str) -> bytes:
        content_keys[file] = file_key(data := files[file]())
        return data

    start = perf_counter()
    for done, (file, reading) in enumerate(read_all(model, labels, content)):
        progress("Reading the pictures", done / len(labels))
        key = content_keys.pop(file, 0)
        if isinstance(reading, InputError):
            problems.append(f"{file}: {reading}")
            continue
        label, text = labels[file], reading.text.replace(" ", "").replace("\n", "_")
        for place, scored in enumerate(_aligned(label.replace("_", ""), reading)):
            row = len(sources)
            true[row], predicted[row], probabilities[row], pictures[row] = scored
            keys[row] = key ^ place
            sources.append(file.encode("utf-8", "replace"))
            presence[0, tally["pictures"], scored.true] = 1
        for digit in reading.digits:
            found = presence[1, tally["pictures"]]
            found += (1 - found) * digit.probabilities * (digit.digit is not None)
        tally.update({"pictures": 1, "right": int(text == label), reading.status: 1})
        tally["wrong but ok"] += text != label and reading.status == "ok"
        tally["edits"] += Levenshtein.distance(label.replace("_", ""), text.replace("_", ""))
    if not (count := len(sources)):
        raise InputError("; ".join(["no picture could be read", *problems[:3]]))
    classes = 10 + bool((predicted[:count] == 10).any())
    scores = {
        "pictures": tally["pictures"],
        "whole_right": tally["right"] / tally["pictures"],
        "digit_error_rate": tally["edits"] / count,
        "statuses": {status: tally[status] for status in ("ok", "unsure", "not_a_digit", "blank")},
        "wrong_among_ok": tally["wrong but ok"] / tally["ok"] if tally["ok"] else None,
    }
    run = Run(
        name,
        "evaluate",
        [*range(10), UNREAD][:classes],
        true[:count],
        predicted[:count],
        probabilities[:count, :classes],
        pictures[:count],
        keys=keys[:count],
        sources=np.array(sources),
        about={"reading": scores, "problems": problems, "predict_seconds": perf_counter() - start},
    )
    numbers = count > tally["pictures"]
    return replace(run, presence=presence[:, : tally["pictures"]]) if numbers else run


def _aligned(label: str, reading: Reading) -> Iterator[_Scored]:
    """Pair each true digit with a mark, by the fewest edits. A lone digit must be read alone."""
    marks: dict[int, Digit] = {}
    read = "".join(digit.character for digit in reading.digits)
    for edit in Levenshtein.opcodes(label, read):
        if edit.tag in ("equal", "replace"):
            places = range(edit.src_start, edit.src_end)
            marks.update(zip(places, reading.digits[edit.dest_start :], strict=False))
    for place, character in enumerate(label):
        mark = marks.get(place)
        picture = np.zeros(PIXELS, np.uint8) if mark is None else mark.picture
        if mark is None or mark.digit is None or len(label) == 1 < len(read):
            yield _Scored(int(character), 10, np.full(11, 1 / 11), picture)
        else:
            yield _Scored(int(character), mark.digit, np.r_[mark.probabilities, 0], picture)

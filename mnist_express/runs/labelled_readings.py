"""Reads labelled pictures, and aligns each reading with its label."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mnist_express.data.files import Files
from mnist_express.data.folders import labelled_pictures
from mnist_express.data.formats.detection import is_picture_name
from mnist_express.data.table_labels import read_cells, table_label_files
from mnist_express.errors import InputError
from mnist_express.progress import Progress
from mnist_express.reading.batch import read_all
from mnist_express.reading.finder.network import SIGNS
from mnist_express.reading.reader import Reader
from mnist_express.reading.result import Reading, Status
from mnist_express.run import UNREAD, file_key
from mnist_express.runs.alignment import Alignment, align
from mnist_express.runs.originals import Original
from mnist_express.runs.table_alignment import labelled_cells


class LabelledReading(NamedTuple):
    """One picture or cell, read and aligned with its label."""

    file: str
    key: int
    status: Status
    alignment: Alignment
    presence: np.ndarray  # (10,), the probability that each digit is in it
    text: str
    original: bytes  # a small JPEG file, if a character was not read


def read_labelled_numbers(
    files: Files, model: Reader, problems: list[str], progress: Progress
) -> Iterator[LabelledReading]:
    labels = dict(labelled_pictures(files, problems))
    signs = any(sign in label for label in labels.values() for sign in SIGNS)
    for file, key, reading in _read(files, labels, model, problems, progress):
        alignment = align(labels[file], reading, signs=signs)
        yield _labelled(file, key, reading, alignment, Original(files[file]).jpeg)


def read_labelled_cells(
    files: Files, model: Reader, problems: list[str], progress: Progress
) -> Iterator[LabelledReading]:
    sheets, labels = table_label_files(files), {}
    for file in filter(is_picture_name, files):
        try:
            if file not in sheets:
                raise InputError("no CSV file of its cells lies beside it")
            labels[file] = read_cells(files[sheets[file]]())
        except InputError as error:
            problems.append(f"{sheets.get(file, file)}: {error}")
    for file, key, reading in _read(files, labels, model, problems, progress):
        original = Original(files[file])
        for place, label, cell, box in labelled_cells(labels[file], reading):
            alignment, copy = align(label, cell, signs=True), partial(original.jpeg, box)
            yield _labelled(
                f"{file} {place}", key ^ file_key(place.encode()), cell, alignment, copy
            )


def _labelled(
    name: str, key: int, reading: Reading, alignment: Alignment, copy: Callable[[], bytes]
) -> LabelledReading:
    original = copy() if any(sample.predicted == UNREAD for sample in alignment.samples) else b""
    presence = _digit_presence(reading)
    return LabelledReading(name, key, reading.status, alignment, presence, reading.text, original)


def _read(
    files: Files, names: Collection[str], model: Reader, problems: list[str], progress: Progress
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


def _digit_presence(reading: Reading) -> np.ndarray:
    """The probability that each digit is at least one of the marks."""
    probabilities = [mark.probabilities for mark in reading.digits if mark.digit is not None]
    return 1 - np.prod(1 - np.reshape(probabilities, (-1, 10)), axis=0)

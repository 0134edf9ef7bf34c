"""The output of `predict`: a line for each input, as soon as it is read."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mnist_express.batch import read_all
from mnist_express.cli.terminal import complain, printable
from mnist_express.data.arrays import array_parts
from mnist_express.data.datasets import holds_arrays, open_files
from mnist_express.data.files import local_files, walk
from mnist_express.errors import InputError, about, explained
from mnist_express.model import Model
from mnist_express.progress import Progress
from mnist_express.reading import Reading
from mnist_express.spreadsheet import as_text_cell
from mnist_express.whole_file import write_whole

Record = dict[str, Any]

ROWS_AT_ONCE = 2000


class _Picture(NamedTuple):
    path: Path | str  # in a ZIP, a name may be no path
    open: Callable[[], Path | bytes]
    share: float = 1  # of a file, for the progress


def predict(paths: list[Path], model: Model, form: str, progress: Progress) -> bool:
    """Print a "table", "json" or "csv". Returns whether every input could be read."""
    write = {"table": _table, "json": _json, "csv": _csv}[form]()
    total, all_read = sum(1 for path in paths for _ in walk(path)), True
    for done, record in _records(paths, model):
        progress("Reading", done / max(total, 1))
        if record["status"] == "error":
            all_read = False
            complain(f"{record['path']}: {record['message']}")
        write(record)
        sys.stdout.flush()
    return all_read


def write_submission(data: Path, model: Model, out: Path, progress: Progress) -> int:
    """Write Kaggle's ImageId,Label file for a file of pictures. Returns its number of rows."""
    with explained(f"{out} cannot be opened"):
        if out.is_file() and not b"ImageId,Label".startswith(out.read_bytes()[:13]):
            raise InputError(f"{out} exists and is no submission file. Choose another name.")
    with about(data):
        X = _rows(data)
    lines = ["ImageId,Label"]
    for start in range(0, len(X), ROWS_AT_ONCE):
        progress("Predicting", start / len(X))
        digits = model.predict(X[start : start + ROWS_AT_ONCE])
        lines += [f"{row},{digit}" for row, digit in enumerate(digits, start + 1)]
    with explained(f"{out} cannot be written"):
        write_whole(out, "\n".join([*lines, ""]).encode())
    return len(X)


def _records(paths: list[Path], model: Model) -> Iterator[tuple[float, Record]]:
    """Each record, and how many files are done before it."""
    done = 0.0
    for is_arrays, group in groupby(paths, lambda path: path.is_file() and holds_arrays(path)):
        if is_arrays:
            for path in group:
                yield from ((done, record) for record in _array_records(path, model))
                done += 1
            continue
        pictures = (picture for path in group for picture in _pictures(path))
        for picture, reading in read_all(model, pictures, lambda picture: picture.open()):
            yield done, _record(picture.path, reading)
            done += picture.share


def _pictures(path: Path) -> Iterable[_Picture]:
    """The pictures in a folder or a ZIP, or the file itself."""
    try:
        if path.is_dir():
            with explained("cannot be opened"):
                next(path.iterdir(), None)
        if not (files := local_files(path)):
            raise InputError("it holds no files")
    except InputError as error:
        return [_Picture(path, partial(_refuse, error))]
    if not path.is_dir() and list(files) == [path.name]:
        return [_Picture(path, lambda: path)]
    share = 1 if path.is_dir() else 1 / len(files)
    return (
        _Picture(path / name if path.is_dir() else f"{path}/{name}", files[name], share)
        for name in files
    )


def _refuse(error: InputError) -> Path:
    raise error


def _array_records(path: Path, model: Model) -> Iterator[Record]:
    try:
        X = _rows(path)
    except InputError as error:
        yield _record(path, error)
        return
    for start in range(0, len(X), ROWS_AT_ONCE):
        readings = model.read_canonical(X[start : start + ROWS_AT_ONCE])
        for row, reading in enumerate(readings, start + 1):
            yield _record(f"{path}:{row}", reading)


def _rows(path: Path) -> np.ndarray:
    notes: list[str] = []
    if not (parts := array_parts(open_files(path), notes)):
        raise InputError("expected a CSV, NPZ or IDX file with a picture in each row")
    for note in notes:
        complain(f"{path}: {note}")
    return parts[-1].X


def _record(path: object, reading: Reading | InputError) -> Record:
    if isinstance(reading, InputError):
        failure = {"text": "", "status": "error", "digits": [], "message": str(reading)}
        return {"path": str(path), **failure}
    return {"path": str(path), **reading.to_dict()}


def _confidence(record: Record) -> float | None:
    return min((digit["confidence"] for digit in record["digits"]), default=None)


def _json() -> Callable[[Record], None]:
    return lambda record: print(json.dumps(record))


def _csv() -> Callable[[Record], None]:
    # Quoted, so that readers which heed quotes keep the text's leading zeros.
    rows = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    print("path,text,status,confidence,message")

    def write(record: Record) -> None:
        cells = [record[key] for key in ("path", "text", "status")]
        rows.writerow(map(as_text_cell, [*cells, _confidence(record), record.get("message", "")]))

    return write


def _table() -> Callable[[Record], None]:
    print(f"{'text':<12} {'status':<12} {'confidence':>10}  path")

    def write(record: Record) -> None:
        confidence, text = _confidence(record), record["text"].replace("\n", " / ") or "-"
        share = "-" if confidence is None else f"{min(confidence, 0.999):.1%}"
        print(f"{text:<12} {record['status']:<12} {share:>10}  {printable(record['path'])}")

    return write

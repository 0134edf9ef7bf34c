"""Data sets that are stored as arrays or tables: which holds pictures, and which their labels."""

import math
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mnist_express.data.files import Files
from mnist_express.data.formats.binary import read_idx, read_npy, read_npz
from mnist_express.data.formats.detection import (
    TABLES,
    Format,
    identified,
    is_picture_name,
    wrong_format,
)
from mnist_express.data.naming import is_predictions, is_truth, role_of, set_of, train_and_test
from mnist_express.data.pixels import (
    SMALLEST_SIDE,
    canonical_digits,
    is_square,
    is_transposed,
    label_column,
    transposed,
)
from mnist_express.errors import InputError, as_input_error, prefix_error
from mnist_express.preprocessing import SIDE, as_numbers

if TYPE_CHECKING:
    from mnist_express.data.formats.pixel_table import Rows

MAX_ARRAY_FILES = 30  # a folder with more files is one of pictures
QMNIST_COLUMNS = 8  # the label, and seven about the writer

_IDS = re.compile(r".*(ids?|idx|index|indices|writers?)", re.IGNORECASE)


class Part(NamedTuple):
    X: np.ndarray
    y: np.ndarray | None = None
    ids: np.ndarray | None = None  # the user's own, where a table has them
    name: str = ""
    counted: bool = False  # whether the ids only count the rows, as pandas' default index does


@dataclass
class _Found:
    """The arrays in some files, by their names."""

    pictures: dict[str, Part] = field(default_factory=dict)
    others: dict[str, np.ndarray] = field(default_factory=dict)
    label_rows: dict[str, Rows] = field(default_factory=dict)  # of the others that are tables
    passed_over: dict[str, InputError] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, array: np.ndarray) -> None:
        large = math.prod(array.shape[1:]) >= SMALLEST_SIDE**2 or array.shape == (SIDE, SIDE)
        role = role_of(name) or ("pictures" if large else "labels")
        if array.ndim > 2 or (array.ndim == 2 and role == "pictures"):
            self.pictures[name] = Part(array, name=name)
        elif is_predictions(name):
            self.passed_over[name] = InputError("predictions are no true labels")
        else:
            self.others[name] = array


def array_parts(files: Files, notes: list[str] | None = None) -> list[Part]:
    """The only part of a data set, or its training and test parts. Empty for files of pictures.

    Whatever is assumed about the data goes to `notes`.
    """
    names = [name for name in files if not is_picture_name(name)]
    if len(files) > MAX_ARRAY_FILES or 2 * len(names) <= len(files):
        return []
    found = _Found()
    for name in names:
        if len(files) == 1:  # the caller prefixes errors, and one file is never a named part
            _read("", files[name](), found)
        else:
            with prefix_error(name):
                _read(name, files[name](), found)
    if not found.pictures:
        if len(names) < len(files) or any(re.match(r"(.*/)?\d+/", name) for name in names):
            return []
        raise _no_pictures(found, alone=len(files) == 1)
    every = _paired(found)
    parts = [_canonical(every[name], found.notes) for name in train_and_test(every)]
    if is_transposed(max((part.X for part in parts), key=len)):
        parts = [part._replace(X=transposed(part.X)) for part in parts]
        found.notes.append("The pictures are stored transposed, as EMNIST's are, and were turned.")
    if unused := [*found.passed_over, *(every.keys() - {part.name for part in parts})]:
        found.notes.append(f"Not used: {', '.join(sorted(unused))[:300]}.")
    if notes is not None:
        notes += dict.fromkeys(found.notes)
    return parts


def part_to_predict(files: Files, notes: list[str]) -> Part:
    """The test part of a data set, or its only one."""
    if not (parts := array_parts(files, notes)):
        raise InputError("expected a CSV, NPZ or IDX file with a picture in each row")
    return parts[-1]


def labelled_parts(parts: list[Part], notes: list[str]) -> list[Part]:
    """Leave out a part that has no labels, as the test part of a Kaggle competition."""
    if all(part.y is None for part in parts):
        raise InputError(
            "there are pictures but no labels: expected a column label, or an array or file named "
            "y or labels. `predict` reads unlabelled data"
        )
    notes += [f"{part.name} has no labels, and was not used." for part in parts if part.y is None]
    return [part for part in parts if part.y is not None]


def _read(name: str, content: bytes, found: _Found) -> None:
    form, content = identified(content)
    if form in (Format.IDX, Format.NPY):
        found.add(name, (read_idx if form == Format.IDX else read_npy)(content))
    elif form == Format.NPZ:
        _read_members(name, read_npz(content), found)
    elif form in TABLES:
        _read_table(name, content, found)
    else:
        found.passed_over[name] = wrong_format(form, "arrays, a table or labelled pictures")


def _read_members(name: str, members: dict[str, Callable[[], np.ndarray]], found: _Found) -> None:
    """Read an NPZ file's arrays. Those with unknown names count only if none has a known one."""
    if list(members) == [f"arr_{place}" for place in range(4)]:  # from train_test_split, or Keras
        arrays = sorted(
            (read() for read in members.values()), key=lambda a: math.prod(a.shape[1:]) <= 10
        )
        for key, array in zip(["X_train", "X_test", "y_train", "y_test"], arrays, strict=True):
            found.add(posixpath.join(name, key), array)
        return
    telling = any(role_of(key) == "pictures" for key in members)
    for key, read in members.items():
        if (
            role_of(key)
            or re.fullmatch(r"digits?|class", key)
            or not (telling or _IDS.fullmatch(key))
        ):
            found.add(posixpath.join(name, key), read())


def _read_table(name: str, content: bytes, found: _Found) -> None:
    # pandas and Arrow are slow to import
    from mnist_express.data.formats.pixel_table import read_label_table, read_pixel_table
    from mnist_express.data.formats.table import NoTable

    try:
        X, y, rows = read_pixel_table(content, found.notes)
        found.pictures[name] = Part(X, y, rows.ids, name, rows.counted)
    except NoTable as error:
        found.passed_over[name] = error
        if role_of(name) == "labels":
            try:
                found.others[name], found.label_rows[name] = read_label_table(content)
                del found.passed_over[name]
            except InputError as flaw:  # the table may be a list of pictures or of class names
                found.passed_over[name] = flaw


def _no_pictures(found: _Found, *, alone: bool) -> InputError:
    if alone and found.passed_over:
        return found.passed_over.popitem()[1]
    held = [
        f"{name or 'the array'} has the shape {array.shape}" for name, array in found.others.items()
    ]
    held += [f"{name}: {error}" for name, error in found.passed_over.items()]
    return InputError(
        "; ".join(["expected pictures, as an array X of (n, 784) or (n, 28, 28)", *held[:4]])
    )


def _paired(found: _Found) -> dict[str, Part]:
    """Pair each array of pictures with labels: by name, or else by a unique matching length."""
    parts: dict[str, Part] = {}
    for name, part in found.pictures.items():
        if any(_is_copy(part, other) for other in parts.values()):
            continue
        if part.y is None and (source := _labels_for(name, part.X, found)) is not None:
            part = part._replace(y=_aligned(source, part, found))
        if part.y is None and part.X.ndim == 2 and is_square(part.X.shape[1] - 1):
            column = label_column(as_numbers(part.X), found.notes)
            part = part._replace(X=np.delete(part.X, column, axis=1), y=part.X[:, column])
        parts[name] = part
    return parts


def _is_copy(part: Part, other: Part) -> bool:
    """Downloads often hold the same file both compressed and uncompressed."""
    alike = set_of(part.name) == set_of(other.name)
    return alike and np.array_equal(part.X.ravel(), other.X.ravel())


def _labels_for(name: str, X: np.ndarray, found: _Found) -> str | None:
    """The name of the labels for some pictures."""
    folder = PurePosixPath(name).parent
    labels = [n for n in found.others if role_of(n) == "labels" or "idx" in n.lower()]
    alike = [n for n in labels if set_of(n) == set_of(name)]
    beside = [n for n in alike if PurePosixPath(n).parent == folder]
    if beside or alike:
        best, *rest = sorted(beside or alike, key=is_truth, reverse=True)
        if rest := [n for n in rest if not np.array_equal(found.others[n], found.others[best])]:
            found.notes.append(f"The labels are from {best}, not from {', '.join(rest)[:300]}.")
        return best
    for other, flaw in found.passed_over.items():
        if role_of(other) == "labels" and set_of(other) == set_of(name):
            raise InputError(f"{other}: {flaw}")
    fitting = [
        n
        for n, array in found.others.items()
        if array.shape[:1] == X.shape[:1] and set_of(n)[0] == set_of(name)[0]
    ]
    rivals = [part for part in found.pictures.values() if len(part.X) == len(X)]
    if not len(fitting) == len(rivals) == 1:
        return None
    found.notes.append(f"The labels are from {fitting[0]}.")
    return fitting[0]


def _aligned(name: str, part: Part, found: _Found) -> np.ndarray:
    """The labels in the order of the pictures: by id where both have ids, and otherwise by row."""
    y, rows = found.others[name], found.label_rows.get(name)
    if rows is None:
        return y
    if not rows.has_header and len(y) == len(part.X) + 1 and y[0] == 0 and rows.ids is None:
        found.notes.append(f"The first 0 in {name} was taken for the header that pandas writes.")
        return y[1:]
    if rows.ids is None or part.ids is None or np.array_equal(rows.ids, part.ids):
        return y
    by_id = dict(zip(map(str, rows.ids), y, strict=True))
    missing = next((own for own in map(str, part.ids) if own not in by_id), None)
    if missing is None and len(by_id) == len(y):
        found.notes.append(f"{part.name} and {name} were joined on their ids.")
        return np.array([by_id[own] for own in map(str, part.ids)])
    if part.counted or rows.counted:  # one of the two has lost its index
        found.notes.append(f"{part.name} and {name} have different ids, and were paired by row.")
        return y
    cause = "repeats an id" if missing is None else f"lacks the id {missing[:40]}"
    raise InputError(
        f"{name} {cause}, so it cannot be joined to {part.name}. Give both the same ids, or save "
        "them without ids to pair them by row"
    )


def _canonical(part: Part, notes: list[str]) -> Part:
    if part.y is None:
        return part._replace(X=canonical_digits(part.X, notes))
    y = _digit_labels(part.y)
    X = canonical_digits(part.X, notes, len(y))
    if len(X) != len(y):
        raise InputError(f"there are {len(X):,} pictures but {len(y):,} labels")
    return part._replace(X=X, y=y)


def _digit_labels(y: np.ndarray) -> np.ndarray:
    """Digits, from numbers, texts, one-hot rows or QMNIST's rows."""
    if y.dtype.kind in "US":
        with as_input_error("the labels are no digits"):
            y = y.astype(float)
    y = as_numbers(y)
    if y.ndim == 2 and y.size and 1 < y.shape[1] <= 10:
        if y.min() >= 0 and np.allclose(y.sum(axis=1, dtype=float), 1, atol=0.01):
            y = y.argmax(axis=1)
        elif y.shape[1] == QMNIST_COLUMNS and y.max() > 1:
            y = y[:, 0]
    if y.squeeze().ndim > 1:
        raise InputError(f"expected a label or a one-hot row a picture, got the shape {y.shape}")
    if (bad := ~np.isin(y.ravel(), range(10))).any():
        raise InputError(f"label {bad.argmax()} is {y.ravel()[bad][0]}, no digit from 0 to 9")
    return y.ravel().astype(int)

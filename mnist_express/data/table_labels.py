"""The labels of pictures of tables: beside each picture, a CSV file of its cells."""

import csv
import io
import re
from itertools import zip_longest

from mnist_express.data.files import Files
from mnist_express.data.formats.detection import is_picture_name
from mnist_express.errors import InputError, as_input_error

Cells = list[list[str | None]]  # a number, "" for an empty cell, and None for one of words

_NUMBER = re.compile(r"[-0-9.,/:]*[0-9][-0-9.,/:]*")


def table_label_files(files: Files) -> dict[str, str]:
    """For each picture that has a CSV file of its own name, that file."""
    sheets = {name.lower()[:-4]: name for name in files if name.lower().endswith(".csv")}
    stems = ((name, name.lower().rpartition(".")[0]) for name in files if is_picture_name(name))
    return {name: sheets[stem] for name, stem in stems if stem in sheets}


def read_cells(content: bytes) -> Cells:
    """The rows of a CSV file without a header, from the first number to the last."""
    from mnist_express.data.formats.table import decoded  # pandas and Arrow are slow to import

    text = re.sub(r"\Asep=.\r?\n|\x1a", "", decoded(content))
    with as_input_error("not a CSV file"):
        cells = [[_label(cell) for cell in row] for row in _rows(text)]
    for _ in range(2):  # the rows, and then the columns
        used = [place for place, line in enumerate(cells) if any(line)]
        if not used:
            raise InputError("it has no numbers")
        cells = list(map(list, zip_longest(*cells[used[0] : used[-1] + 1], fillvalue="")))
    return cells


def _rows(text: str) -> list[list[str]]:
    """Split at the first separator that every row of numbers has. A comma may be a decimal's."""
    for separator in "\t;|,":
        rows = list(csv.reader(io.StringIO(text, newline=None), delimiter=separator))
        split = [row for row in rows if len(row) > 1]
        if any(map(_has_number, split)) and not any(len(r) == 1 and _has_number(r) for r in rows):
            return split
    return [[",".join(row)] for row in rows]


def _has_number(row: list[str]) -> bool:
    return any(map(_label, row))


def _label(cell: str) -> str | None:
    text = re.sub("[−–]", "-", "".join(cell.split()).removeprefix("'"))
    return text if not text or _NUMBER.fullmatch(text) else None

"""A table with a picture in each row, or with the labels of such a table."""

import re
from typing import NamedTuple

import numpy as np

from mnist_express.data.formats.table import ID_NAME, INDEX_NAME, Table
from mnist_express.data.pixels import SMALLEST_SIDE, is_square, label_column
from mnist_express.errors import InputError

TRUTH_NAMES = ("y_true", "ground_truth", "truth", "true_label")
LABEL_NAMES = (
    *TRUTH_NAMES,
    "label",
    "labels",
    "y",
    "class",
    "target",
    "digit",
    "category",
    "number",
)


class Rows(NamedTuple):
    """What a table says about its rows."""

    ids: np.ndarray | None
    counted: bool  # whether the ids are pandas' default index, which only counts the rows
    has_header: bool


def read_pixel_table(
    content: bytes, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None, Rows]:
    """The pixels, and the labels if there are any. A header is not needed."""
    table = Table(
        content,
        lambda cells: sum(map(bool, cells)) >= SMALLEST_SIDE**2,
        "a label and 784 pixels in each row (label,pixel0,…)",
        lambda name: bool(ID_NAME.fullmatch(name)),
    )
    columns, rows = _without_ids(table)
    label = next((c for c in map(table.find, LABEL_NAMES) if c is not None), None)
    pixels = [c for c in columns if c != label]
    if table.has_header:
        numbered = [c for c in pixels if re.match(r"(?!unnamed).*\d[)\]]?$", table.names[c])]
        unknown = [c for c in pixels if c not in numbered]
        if label is None and len(unknown) == 1 and _holds_digits(table, unknown[0]):
            raise InputError(
                f"if the column {table.headings[unknown[0]][:40]} holds the labels, name it label; "
                "if not, remove it"
            )
        pixels = numbered
        names = {table.names[c] for c in pixels}
        if len(names) == len(pixels) and all(re.fullmatch(r"(pixel_?)?\d{1,5}", n) for n in names):
            pixels.sort(key=lambda c: int(table.names[c].lstrip("pixel_")))
    if label is None and is_square(len(pixels) - 1):
        ends = np.column_stack([table.numbers(c) for c in pixels[:2] + pixels[-2:]])
        label = pixels.pop(label_column(ends, notes))
    if not is_square(len(pixels)):
        raise InputError(f"expected 784 columns of pixels, found {len(pixels)}")
    return _pixels(table, pixels), None if label is None else _labels(table, label), rows


def read_label_table(content: bytes) -> tuple[np.ndarray, Rows]:
    """The labels in a table that has no other column but, perhaps, an index."""
    table = Table(content, any, "a column of labels")
    columns, rows = _without_ids(table)
    if len(columns) != 1:
        raise InputError(f"expected one column of labels, found {len(columns)}")
    return _labels(table, columns[0]), rows


def _without_ids(table: Table) -> tuple[list[int], Rows]:
    """The columns that hold data, and the ids in the others."""
    columns = [c for c in range(len(table.names)) if not table.is_empty(c)]
    if table.has_header:
        ids = [
            c for name in (ID_NAME, INDEX_NAME) for c in columns if name.fullmatch(table.names[c])
        ]
    else:  # pandas' index, which exceeds 9, unlike a column of labels
        first = table.numbers(columns[0])
        counts = len(first) > 10 and len(columns) > 1 and (np.diff(first) == 1).all()
        ids = columns[:1] if counts or is_square(len(columns) - 2) else []
    if not ids:
        return columns, Rows(None, False, table.has_header)
    values, is_index = table.ids(ids[0]), bool(INDEX_NAME.fullmatch(table.names[ids[0]]))
    counted = is_index and np.array_equal(values, np.arange(len(table)))
    return [c for c in columns if c not in ids], Rows(values, counted, table.has_header)


def _pixels(table: Table, columns: list[int]) -> np.ndarray:
    X = np.empty((len(columns), len(table)), np.float32)
    with np.errstate(over="ignore"):
        for row, column in zip(X, columns, strict=True):
            row[:] = table.numbers(column)
    # Fractions, or many negative numbers, may have any scale. Whole numbers are 8-bit pixels.
    outside = (X > 255) | (X < 0)
    if outside.any() and not (X % 1).any() and np.mean(X < 0) < 0.01:
        cause = f"a pixel is {X.T[outside.T][0]:g}, outside 0 to 255"
        table.refuse(outside.max(axis=0), cause)
    return X.T


def _labels(table: Table, column: int) -> np.ndarray:
    y = table.numbers(column)
    if (bad := ~np.isin(y, range(10))).any():
        table.refuse(bad, f"the label {y[bad][0]:g} is no digit from 0 to 9")
    return y


def _holds_digits(table: Table, column: int) -> bool:
    return all(
        re.fullmatch(r"\d([.,]0*)?", text) for text in table.texts(column, required=False)[1]
    )

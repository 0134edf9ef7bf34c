"""Kaggle's submission file: a header, and an id and a digit in each row."""

import csv
import io
import re
from collections.abc import Iterable

from mnist_express.data.formats.spreadsheet import as_text_cell

HEADER = "ImageId,Label"

_ROW = re.compile(rb'([^,"]*|"([^"]|"")*"),\d')


def as_submission(ids: Iterable[object], digits: Iterable[int]) -> bytes:
    text = io.StringIO()
    rows = zip(map(as_text_cell, ids), digits, strict=True)
    csv.writer(text, lineterminator="\n").writerows([HEADER.split(","), *rows])
    return text.getvalue().encode()


def is_submission(content: bytes) -> bool:
    """Whether a file is empty, or holds a submission and nothing else."""
    header, *rows = content.strip().splitlines() or [HEADER.encode()]
    return header == HEADER.encode() and all(map(_ROW.fullmatch, rows))

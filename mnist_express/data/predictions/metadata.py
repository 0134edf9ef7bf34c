"""The other columns of a predictions file, by which its errors can be sliced."""

from contextlib import suppress

import numpy as np
import pandas as pd

from mnist_express.data.formats.table import ID_NAME, INDEX_NAME, Table
from mnist_express.errors import InputError

MAX_COLUMNS = 50  # more are features or pixels rather than facts about the samples


def read_metadata(table: Table, used: set[int | None], notes: list[str]) -> pd.DataFrame | None:
    """The columns that are neither `used` nor ids, as numbers or as text.

    They are the last to be read, so the table's own notes go to `notes` here.
    """
    notes += table.notes
    others = [
        column
        for column, name in enumerate(table.names)
        if column not in used
        and not (ID_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name) or table.is_empty(column))
    ]
    if len(others) > MAX_COLUMNS:
        notes.append(f"Its {len(others):,} other columns are too many to become slices.")
        return None
    metadata = {}
    for column in others:
        with suppress(InputError):  # such as lists, in a Parquet file
            metadata[table.headings[column]] = _values(table, column)
    return pd.DataFrame(metadata) if metadata else None


def _values(table: Table, column: int) -> np.ndarray:
    codes, texts = table.texts(column, required=False)
    distinct = pd.Series([text or None for text in texts])
    with suppress(ValueError):
        distinct = pd.to_numeric(distinct)
    return distinct.to_numpy()[codes]

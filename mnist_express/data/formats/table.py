"""A table in a CSV, Excel or Parquet file, with errors that name the line."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from mnist_express.data.formats import detection
from mnist_express.data.formats.delimited import SEPARATORS, Delimited, find_table
from mnist_express.data.formats.detection import TABLES, Format, identified, wrong_format
from mnist_express.data.formats.workbook import sheets_as_csv
from mnist_express.errors import InputError, as_input_error

MAX_ROWS = 2_000_000
MAX_COLUMNS = 5000

# The names of id columns. pandas leaves its index's name empty.
ID_NAME = re.compile(r"((image|img|sample|row|u|uu)_?)?id|idx|(image_|img_)?(file_?)?(name|path)")
INDEX_NAME = re.compile(r"|index|unnamed:_0|__index_level_0__")


class NoTable(InputError):
    """The file holds no table of the expected kind. `headings` are those that it seems to have."""

    def __init__(self, message: str, headings: Sequence[str] = ()) -> None:
        shown = [*headings[:6], "…", *headings[-6:]] if len(headings) > 13 else headings
        found = ", ".join(heading[:30] for heading in shown)
        super().__init__(message + f"; found the columns {found}" * bool(headings))
        self.headings = list(headings)


class Table:
    """Columns by name, in lower case with underscores. Only empty rows are left out."""

    def __init__(
        self,
        content: bytes,
        is_start: Callable[[list[str]], bool],
        expected: str,
        is_text: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`is_start` knows the header by its names, or a first row of numbers by its cells.

        Columns whose name `is_text` are kept as they are written, with any leading zeros.
        """
        form, content = identified(content)
        if form not in TABLES:
            raise wrong_format(form, "a CSV, XLSX or Parquet file")
        self.notes: list[str] = []  # what its readers assumed about its cells and columns
        self._source: Delimited | None = None
        self._unit = "line" if form == Format.TEXT else "row"
        if form == Format.PARQUET:
            table = _read_parquet(content)
            cells, self.has_header = table.column_names, True
            if not is_start(list(map(column_name, cells))):
                raise NoTable(f"expected {expected}", cells)
        else:
            sheets = sheets_as_csv(content) if form == Format.XLSX else {"": decoded(content)}
            self._source = _only_table(sheets, is_start, expected)
            cells, self.has_header = self._source.cells, self._source.has_header
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{len(cells):,} columns are over the limit of {MAX_COLUMNS:,}")
        self.headings = [cell.strip() for cell in cells]
        self.names = list(map(column_name, cells)) if self.has_header else [""] * len(cells)
        if self._source:
            table = self._source.parse(
                {place: pa.string() for place, name in enumerate(self.names) if is_text(name)}
            )
        if all(column.null_count for column in table.columns):
            empty = np.all([column.is_null().to_numpy() for column in table.columns], axis=0)
            table = table.filter(~empty)
        _check_rows(table.num_rows)
        self._table = table

    def __len__(self) -> int:
        return self._table.num_rows

    def find(self, name: str) -> int | None:
        """The index of the column with this name."""
        if self.names.count(name) > 1:
            raise InputError(f"there are two columns named {name}")
        return self.names.index(name) if name in self.names else None

    def is_empty(self, column: int) -> bool:
        return self._table.column(column).null_count == len(self)

    def is_filled(self, column: int) -> bool:
        return not self._table.column(column).null_count

    def is_single_precision(self, column: int) -> bool:
        return pa.types.is_float32(self._table.column(column).type)

    def texts(self, column: int, *, required: bool = True) -> tuple[np.ndarray, list[str]]:
        """Each row's index in the list of a column's distinct texts, and that list."""
        cells = self._as_text(column).fill_null("").dictionary_encode().combine_chunks()
        used, texts = cells.indices.to_numpy(), [t.strip() for t in cells.dictionary.to_pylist()]
        if required and (blank := [i for i, text in enumerate(texts) if not text]):
            self.refuse(np.isin(used, blank), f"{self._called(column)} is empty")
        return used, texts

    def numbers(self, column: int) -> np.ndarray:
        cells = self._table.column(column)
        if cells.null_count:
            self.refuse(cells.is_null().to_numpy(), f"{self._called(column)} is empty")
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            values = cells.to_numpy()
        else:
            values = _parsed_numbers(self._as_text(column))
        if (bad := ~np.isfinite(values)).any():
            cell = str(cells[int(bad.argmax())])[:40]
            self.refuse(bad, f"{self._called(column)} is {cell!r}, which is no number")
        return values

    def ids(self, column: int) -> np.ndarray:
        """Whole numbers where the column has nothing else, and otherwise its texts."""
        cells = self._table.column(column)
        if pa.types.is_integer(cells.type) and not cells.null_count:
            return cells.to_numpy()
        cells = pc.utf8_trim_whitespace(self._as_text(column).fill_null(""))
        if pc.all(pc.match_substring_regex(cells, r"^(0|-?[1-9]\d{0,17})([.,]0*)?$")).as_py():
            return pc.replace_substring_regex(cells, r"[.,].*", "").cast(pa.int64()).to_numpy()
        return cells.to_numpy()

    def last_rows(self, column: int, count: int) -> list[str]:
        """The last cells of a column, as they would be printed."""
        cells = self._table.column(column)[-count:].to_pylist()
        return ["" if cell is None else str(cell).strip() for cell in cells]

    def refuse(self, rows: np.ndarray, cause: str) -> NoReturn:
        """Raise an error for the first of the marked rows."""
        line = int(rows.argmax()) + 1
        if self._source:
            line, _ = next(islice(self._source.records(), line - 1, None), (line, []))
        more = f" ({rows.sum():,} rows in all)" if rows.sum() > 1 else ""
        raise InputError(f"{self._unit} {line}: {cause}{more}")

    def _called(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def _as_text(self, column: int) -> pa.ChunkedArray:
        with as_input_error(f"{self._called(column)} holds neither numbers nor text"):
            return self._table.column(column).cast(pa.string())


def column_name(heading: str) -> str:
    composed = unicodedata.normalize("NFC", heading.strip(" \t\r\n\ufeff\xa0\"'#"))
    return re.sub(r"[\s-]+", "_", composed.lower())


def decoded(content: bytes) -> str:
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text)[:4096]:
        raise NoTable("not a text file, nor in any other format that is known here")
    return str(text)


def _only_table(
    sheets: dict[str, str], is_start: Callable[[list[str]], bool], expected: str
) -> Delimited:
    found = {
        title: table
        for title, text in sheets.items()
        if (table := find_table(text, lambda cells: is_start(list(map(column_name, cells)))))
    }
    if len(found) > 1:
        raise InputError(f"the sheets {', '.join(found)} each hold a table. Save one on its own")
    if found:
        return found.popitem()[1]
    if not (text := next((text for text in sheets.values() if text.strip()), "")):
        raise NoTable("the file is empty")
    other = find_table(text, _is_row, SEPARATORS.strip()) or find_table(text, _is_row)
    headings = [cell.strip() for cell in other.cells] if other and other.has_header else []
    raise NoTable(f"expected {expected}", list(filter(None, headings)))


def _is_row(cells: list[str]) -> bool:
    return sum(bool(cell.strip()) for cell in cells) > 1


def _read_parquet(content: bytes) -> pa.Table:
    from pyarrow.parquet import ParquetFile  # slow to import

    with as_input_error("not a readable Parquet file"):
        file = ParquetFile(pa.scalar(content, pa.large_binary()).as_buffer())
        rows, columns = file.metadata.num_rows, file.metadata.num_columns
        _check_rows(rows)
        if rows * columns > detection.MAX_UNPACKED / 8:
            raise InputError(f"{rows:,} rows of {columns:,} columns are over the limit of 1 GB")
        table = file.read()
        table.validate(full=True)
        return table


def _check_rows(count: int) -> None:
    if not 0 < count <= MAX_ROWS:
        raise InputError(f"expected 1 to {MAX_ROWS:,} rows, got {count:,}")


def _parsed_numbers(cells: pa.ChunkedArray) -> np.ndarray:
    """Numbers with decimal commas, spaces or percent signs. NaN stands for anything else."""
    cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), ",", ".")
    cells = pc.replace_substring_regex(cells, r"[\s\pZ]*%$", "e-2")
    with suppress(pa.ArrowInvalid):  # Arrow rounds to the nearest float, and pandas only nearly
        return cells.cast(pa.float64()).to_numpy()
    return pd.to_numeric(cells.to_pandas(), errors="coerce").to_numpy(float)

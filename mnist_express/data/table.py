"""A CSV file as people and spreadsheets save it, with errors that name the line."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv as arrow

from mnist_express.errors import InputError, explained

SEPARATORS = ",;\t| "
TITLE_LINES = 50  # how far down the header is looked for
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5000


class Table:
    """Columns by name, in lower case with underscores. Only empty rows are left out."""

    def __init__(
        self,
        content: bytes,
        is_start: Callable[[list[str]], bool],
        expected: str,
        text_columns: Collection[str] = (),
    ) -> None:
        """`is_start` knows the header by its names, or a first row of numbers by its cells."""
        decoded = from_bytes(
            content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
        ).best()
        if decoded is None or "\0" in str(decoded)[:4096]:
            raise InputError("not a text file. Save the sheet as CSV.")
        self._text = str(decoded)
        self._skipped, self._separator, cells = self._find_start(is_start, expected)
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{len(cells):,} columns are over the limit of {MAX_COLUMNS:,}")
        self.has_header = any(re.search(r"[^\d\s.,+eE-]", cell) for cell in cells)
        numbered = [cell for cell in cells if cell] == [
            str(n) for n in range(sum(map(bool, cells)))
        ]
        self._skipped += self.has_header or numbered  # pandas numbers columns that have no name
        self.headings = [cell.strip() for cell in cells]
        self.names = list(map(_name, cells)) if self.has_header else [""] * len(cells)
        self._table = self._parse(text_columns)
        if '"' in self._text:
            self._check_quotes()

    def __len__(self) -> int:
        return self._table.num_rows

    def find(self, name: str) -> int | None:
        """The place of the column with this name."""
        if self.names.count(name) > 1:
            raise InputError(f"line {self._skipped}: there are two columns named {name}")
        return self.names.index(name) if name in self.names else None

    def is_empty(self, column: int) -> bool:
        return self._table.column(column).null_count == len(self)

    def texts(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A column of `text_columns`: each row's place in the list of its distinct texts."""
        cells = self._filled(column).unify_dictionaries().combine_chunks()
        used, texts = cells.indices.to_numpy(), [t.strip() for t in cells.dictionary.to_pylist()]
        kept = np.bincount(used, minlength=len(texts)) > 0
        if blank := [i for i, text in enumerate(texts) if kept[i] and not text]:
            self.refuse(np.isin(used, blank), f"{self._called(column)} is empty")
        if not kept.all():
            used, texts = (np.cumsum(kept) - 1)[used], [texts[i] for i in np.flatnonzero(kept)]
        return used, texts

    def numbers(self, column: int) -> np.ndarray:
        cells = self._filled(column)
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            values = cells.to_numpy()
        else:
            texts = cells.cast(pa.string()).to_pandas().str.strip().str.replace(",", ".")
            values = pd.to_numeric(texts.str.removesuffix("%"), errors="coerce").to_numpy(float)
            values = np.where(texts.str.endswith("%"), values / 100, values)
        if (bad := ~np.isfinite(values)).any():
            cell = str(cells[int(bad.argmax())])[:40]
            self.refuse(bad, f"{self._called(column)} is {cell!r}, which is no number")
        return values

    def refuse(self, rows: np.ndarray, cause: str) -> NoReturn:
        """Raise an error for the first of the marked rows."""
        line, _ = next(islice(self._records(), int(rows.argmax()), None), ("?", []))
        more = f" (and in {rows.sum() - 1:,} more rows)" if rows.sum() > 1 else ""
        raise InputError(f"line {line}: {cause}{more}")

    def _called(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def _filled(self, column: int) -> pa.ChunkedArray:
        cells = self._table.column(column)
        if cells.null_count:
            self.refuse(cells.is_null().to_numpy(), f"{self._called(column)} is empty")
        return cells

    def _find_start(
        self, is_start: Callable[[list[str]], bool], expected: str
    ) -> tuple[int, str, list[str]]:
        top = io.StringIO(self._text[:1_000_000], newline=None)
        for number, line in enumerate(islice(top, TITLE_LINES)):
            for separator in SEPARATORS:
                with explained(f"line {number + 1} cannot be read"):
                    cells = next(csv.reader([line], delimiter=separator), [])
                if is_start([_name(cell) for cell in cells]):
                    return number, separator, cells
        raise InputError(f"expected {expected}" if self._text.strip() else "the file is empty")

    def _parse(self, text_columns: Collection[str]) -> pa.Table:
        columns = [str(place) for place in range(len(self.names))]
        text = pa.dictionary(pa.int32(), pa.string())
        types = {
            c: text for c, name in zip(columns, self.names, strict=True) if name in text_columns
        }

        def on_ragged(row: arrow.InvalidRow) -> str:
            return "error" if row.text.strip(SEPARATORS + "\x1a") else "skip"

        try:
            table = arrow.read_csv(
                pa.py_buffer(self._text.encode()),
                arrow.ReadOptions(
                    skip_rows=self._skipped, column_names=columns, block_size=1 << 21
                ),
                arrow.ParseOptions(delimiter=self._separator, invalid_row_handler=on_ragged),
                arrow.ConvertOptions(
                    column_types=types, null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowException as error:
            for line, cells in self._records():
                if len(cells) != len(columns):
                    raise InputError(
                        f"line {line}: {len(cells)} cells where {len(columns)} are expected"
                    ) from None
            raise InputError(f"no rows can be read ({str(error)[:100]})") from None
        if all(column.null_count for column in table.columns):
            empty = np.all([column.is_null().to_numpy() for column in table.columns], axis=0)
            table = pc.filter(table, ~empty)
        if not 0 < table.num_rows <= MAX_ROWS:
            raise InputError(f"expected 1 to {MAX_ROWS:,} rows, got {table.num_rows:,}")
        return table

    def _check_quotes(self) -> None:
        """A quote that is never closed swallows the rows after it into one cell."""
        row = rf"[\r\n]([^\r\n]*{re.escape(self._separator)}){{{min(len(self.names) - 1, 50)}}}"
        for cells in self._table.columns:
            if pa.types.is_string(cells.type) or pa.types.is_dictionary(cells.type):
                swallowing = pc.match_substring_regex(cells.cast(pa.string()), row).fill_null(False)
                if pc.any(swallowing).as_py():
                    self.refuse(swallowing.to_numpy(), 'a quote (") is opened and not closed')

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells. Slow, and so only used to word an error."""
        lines = islice(io.StringIO(self._text, newline=None), self._skipped, None)
        reader = csv.reader(lines, delimiter=self._separator)
        line = self._skipped + 1
        with explained("cannot be read as CSV; look for a quote that is not closed"):
            for cells in reader:
                if any(cells) and (len(cells) == len(self.names) or "".join(cells).strip()):
                    yield line, cells
                line = self._skipped + reader.line_num + 1


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \t\r\n\ufeff\xa0\"'#").lower())

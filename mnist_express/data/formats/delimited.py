"""CSV text as people and spreadsheets save it: where its table starts, and its cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow

from mnist_express.errors import InputError

SEPARATORS = ",;\t| "
TITLE_LINES = 50  # how far down the header is looked for

_BLANK_LINE = re.compile(rf"(?<![^\r\n])[{SEPARATORS}\x1a]+(?![^\r\n])")


@dataclass(frozen=True)
class Delimited:
    cells: list[str]  # of the header, or of the first row where there is none
    has_header: bool
    separator: str
    body: str  # the text after the header
    first_line: int  # the body's, in the file

    def parse(self, types: Mapping[int, pa.DataType]) -> pa.Table:
        """The columns by their index. Arrow infers the types that are not given."""
        if not self.body or self.body.isspace():
            raise InputError("there is a header, but no rows")
        try:
            table = self._read(self.body, types)
        except pa.ArrowException:
            try:  # blank lines may be ragged, and are rare enough to be looked for only now
                table = self._read(_BLANK_LINE.sub("", self.body), types)
            except pa.ArrowException as error:
                raise self._ragged(error) from None
        if '"' in self.body and any(map(_has_line_breaks, table.columns)):
            for _ in self.records(strict=True):  # an open quote would swallow the rows after it
                pass
        return table

    def records(self, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells. Slow, and so not for the usual case."""
        lines = io.StringIO(self.body, newline=None)
        reader, line = csv.reader(lines, delimiter=self.separator, strict=strict), self.first_line
        try:
            for cells in reader:
                if "".join(cells).strip(SEPARATORS + "\x1a"):
                    yield line, cells
                line = self.first_line + reader.line_num
        except csv.Error:
            raise InputError(f'line {line}: a quote (") is opened and not closed') from None

    def _read(self, body: str, types: Mapping[int, pa.DataType]) -> pa.Table:
        # Arrow gets a copy that it owns, and no callback: its threads may outlive the call, and
        # abort the process if they then release a Python object while Python is shutting down.
        return arrow.read_csv(
            pa.scalar(body, pa.large_string()).as_buffer(),
            arrow.ReadOptions(
                column_names=list(map(str, range(len(self.cells)))), block_size=1 << 21
            ),
            arrow.ParseOptions(delimiter=self.separator, newlines_in_values='"' in body),
            arrow.ConvertOptions(
                column_types={str(place): kind for place, kind in types.items()},
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _ragged(self, error: Exception) -> InputError:
        for line, cells in self.records(strict=True):
            if len(cells) != len(self.cells):
                return InputError(
                    f"line {line}: {len(cells)} cells where {len(self.cells)} are expected"
                )
        return InputError(f"no rows can be read ({str(error)[:100]})")


def find_table(
    text: str, is_start: Callable[[list[str]], bool], separators: str = SEPARATORS
) -> Delimited | None:
    """The table that starts at the first row which `is_start` accepts, under any separator."""
    lines = list(islice(io.StringIO(text[:1_000_000], newline=""), TITLE_LINES))
    for number, line in enumerate(lines):
        uncommented = line.removeprefix("# ")  # as numpy.savetxt writes a header
        for separator in separators:
            reader = csv.reader([uncommented, *lines[number + 1 :]], delimiter=separator)
            with suppress(csv.Error):
                if is_start(cells := next(reader, [])):
                    header = _is_header(cells)
                    skipped = number + reader.line_num * header
                    body = text[sum(map(len, lines[:skipped])) :]
                    return Delimited(cells, header, separator, body, skipped + 1)
    return None


def _is_header(cells: list[str]) -> bool:
    """Whether the cells are names, or count the columns as pandas does for those without one."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if any(re.search(r"[^\d\s.,+eE-]", cell) for cell in filled):
        return True
    # A column of labels that pandas joined to them is numbered from 0 again.
    counts = " ".join(map(str, range(1, len(filled) - 1)))
    return cells == ["", "0"] or (len(filled) > 12 and counts in " ".join(filled))


def _has_line_breaks(cells: pa.ChunkedArray) -> bool:
    if not (pa.types.is_string(cells.type) or pa.types.is_dictionary(cells.type)):
        return False
    return bool(pc.any(pc.match_substring_regex(cells.cast(pa.string()), r"[\r\n]")).as_py())

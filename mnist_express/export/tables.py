"""The tables of read pages as a workbook or a CSV file."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePath
from typing import NamedTuple
from zipfile import ZipFile, is_zipfile

import numpy as np
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.cell.cell import Cell as SheetCell
from openpyxl.drawing.image import Image as SheetImage
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.worksheet import Worksheet
from PIL import Image

from mnist_express.artifacts.whole_file import write_whole
from mnist_express.data.formats.spreadsheet import as_text_cell
from mnist_express.reading.result import Cell, Reading, holds

UNEDITED = b"As MNIST Express wrote it"  # the ZIP's comment, which no program keeps when it saves
COLOURS = {"unsure": "FFE0A3", "not_a_digit": "F8C9C4"}
PICTURE_HEIGHT = 32  # pixels
WIDEST_PICTURE = 320
EXACT_DIGITS = 15  # a spreadsheet rounds a longer number

_NUMBER = re.compile(r"-?(0|[1-9]\d*)?(?:[.,](?P<decimals>\d+))?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d\d\d")  # 1.250 may be 1250, or 1.25


class Sheet(NamedTuple):
    """The cells of one table, and where they are from."""

    file: str
    page: int
    title: str
    rows: list[list[Cell]]

    @property
    def doubtful(self) -> int:
        return sum(is_doubtful(cell) for row in self.rows for cell in row)


def sheets_of(file: str, reading: Reading) -> list[Sheet]:
    """A sheet for each table, and one for the numbers that stand in none."""
    sheets = [
        Sheet(file, reading.page, f"table {number}", table.rows)
        for number, table in enumerate(reading.tables, 1)
    ]
    loose = [
        [Cell(number.text, number.status, number.box, crop=number.crop)]
        for number in reading.numbers
        if re.search(r"\d", number.text)
        and not any(holds(table.box, number.box) for table in reading.tables)
    ]
    title = "other numbers" if sheets else "numbers"
    return sheets + [Sheet(file, reading.page, title, loose)] * bool(loose)


def is_doubtful(cell: Cell) -> bool:
    """Whether a number needs checking. A cell of words alone is shown, but is no number."""
    return cell.status == "unsure" or (cell.status == "not_a_digit" and cell.text not in ("?", "-"))


def cell_value(text: str) -> int | float | str:
    """The number that a text means, or the text if it has leading zeros or might mean another."""
    number, digits = _NUMBER.fullmatch(text), sum(map(str.isdigit, text))
    if not number or not 0 < digits <= EXACT_DIGITS or _THOUSANDS.fullmatch(text):
        return text
    return float(text.replace(",", ".")) if number["decimals"] else int(text)


def as_workbook(sheets: Sequence[Sheet]) -> bytes:
    """A worksheet for each table, from A1, and a last one that says where each is from."""
    workbook = Workbook()
    sources = workbook.worksheets[0]
    sources.title = "Sources"
    sources.append(["Sheet", "File", "Page", "Doubtful cells"])
    for number, sheet in enumerate(sheets, 1):
        stem = re.sub(r"[^\w -]", "_", PurePath(sheet.file).stem)
        name = f"{number} {stem.encode()[:18].decode(errors='ignore')} p{sheet.page}"
        _fill(workbook.create_sheet(name, number - 1), sheet)
        source: list[str | float] = [name, sheet.file, sheet.page, sheet.doubtful]
        for column, value in enumerate(source, 1):
            _put(sources.cell(number + 1, column), value)
    for row, (note, colour) in enumerate(
        zip(["Unsure: check it", "A ? is a word or another mark"], COLOURS.values(), strict=True), 1
    ):
        sources.cell(row, 6, note).fill = PatternFill("solid", start_color=colour)
    for letter, width in zip("ABCDEF", (28, 40, 7, 15, 3, 30), strict=True):
        sources.column_dimensions[letter].width = width
    for heading in sources[1][:4]:
        heading.font = Font(bold=True)
    workbook.active = 0
    workbook.save(file := io.BytesIO())
    with ZipFile(file, "a") as archive:
        archive.comment = UNEDITED
    return file.getvalue()


def as_csv(sheets: Sequence[Sheet]) -> bytes:
    """A line for each row. Its last field names the columns whose cells are doubtful."""
    width = max((len(sheet.rows[0]) for sheet in sheets), default=0)
    columns = [f"column_{number}" for number in range(1, width + 1)]
    lines = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    lines.writerow(["file", "page", "table", "row", *columns, "doubtful"])
    for sheet in sheets:
        for number, row in enumerate(sheet.rows, 1):
            texts = [cell.text for cell in row] + [""] * (width - len(row))
            doubts = [name for name, cell in zip(columns, row, strict=False) if is_doubtful(cell)]
            fields = [sheet.file, sheet.page, sheet.title, number, *texts, " ".join(doubts)]
            lines.writerow(map(as_text_cell, fields))
    return text.getvalue().encode("utf-8-sig", "replace")


def is_as_written(path: Path) -> bool:
    """Whether a file is one of these exports, and no spreadsheet program has saved it since.

    Of a CSV file, that does not rule out changes in a text editor.
    """
    with path.open("rb") as file:
        if file.read(20).startswith('"file","page",'.encode("utf-8-sig")):
            return True
        return is_zipfile(file) and ZipFile(file).comment == UNEDITED


def keep_earlier(path: Path, content: bytes) -> Path | None:
    """Copy a CSV file that `content` would change to a free name, and return that."""
    if path.suffix.lower() != ".csv" or not path.exists() or path.read_bytes() == content:
        return None
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    write_whole(copy := next(name for name in names if not name.exists()), path.read_bytes())
    return copy


def _fill(worksheet: Worksheet, sheet: Sheet) -> None:
    for row, cells in enumerate(sheet.rows, 1):
        for column, cell in enumerate(cells, 1):
            target = worksheet.cell(row, column)
            if cell.text:
                _put(target, value := cell_value(cell.text))
                if isinstance(value, float):  # 12.50 keeps its last zero
                    target.number_format = "0." + "0" * len(re.split("[.,]", cell.text)[1])
            target.alignment = Alignment(horizontal="right", vertical="center")
            if cell.status in COLOURS:
                target.fill = PatternFill("solid", start_color=COLOURS[cell.status])
            dimensions = worksheet.column_dimensions[target.column_letter]
            dimensions.width = max(dimensions.width, len(cell.text) + 2)
            if cell.text == "?" and cell.crop is not None:
                picture = _picture(cell.crop)
                worksheet.add_image(picture, target.coordinate)
                worksheet.row_dimensions[row].height = 0.75 * PICTURE_HEIGHT + 2  # in points
                dimensions.width = max(dimensions.width, picture.width / 7 + 3)  # in characters


def _put(target: SheetCell, value: float | str) -> None:
    """A text stays a text, even one that starts with =, and even when it is edited."""
    if isinstance(value, str):
        target.value = ILLEGAL_CHARACTERS_RE.sub("", value.encode(errors="replace").decode())
        target.data_type, target.number_format = "s", "@"
    else:
        target.value = value


def _picture(crop: np.ndarray) -> SheetImage:
    image = Image.fromarray(crop)
    image.thumbnail((WIDEST_PICTURE, PICTURE_HEIGHT))
    image.save(file := io.BytesIO(), "PNG")
    return SheetImage(file)

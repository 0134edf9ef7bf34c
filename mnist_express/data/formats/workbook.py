"""The sheets of an Excel workbook, as the CSV text that they would be saved as."""

import csv
import io
import warnings

from mnist_express.errors import InputError, as_input_error

MAX_CELLS = 10_000_000  # a workbook reads a hundred times slower than a CSV file


def sheets_as_csv(content: bytes) -> dict[str, str]:
    """Each visible sheet by its title. Rows keep their numbers as line numbers."""
    from openpyxl import load_workbook  # slow to import

    with as_input_error("not a readable Excel workbook"), warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        texts = {}
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some writers state a wrong size
            rows, width = [], 1
            for row in sheet.values:
                rows.append([_on_one_line(cell) for cell in row])
                width = max(width, len(row))
                if len(rows) * width > MAX_CELLS:
                    raise InputError(f"over the limit of {MAX_CELLS:,} cells. Save it as CSV")
            text = io.StringIO()
            csv.writer(text).writerows(row + [None] * (width - len(row)) for row in rows)
            texts[sheet.title] = text.getvalue()
    return texts


def _on_one_line(cell: object) -> object:
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell

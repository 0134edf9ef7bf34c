"""The output of `predict`: a line for each input, as soon as it is read."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from mnist_express.artifacts.whole_file import write_whole
from mnist_express.cli.terminal import complain, printable
from mnist_express.data.arrays import Part, part_to_predict
from mnist_express.data.datasets import holds_arrays, open_files
from mnist_express.data.files import local_files, walk
from mnist_express.data.formats.spreadsheet import as_text_cell
from mnist_express.data.formats.submission import as_submission, is_submission
from mnist_express.errors import InputError, as_input_error, prefix_error
from mnist_express.progress import Progress
from mnist_express.reading.batch import PageRead, read_all_pages
from mnist_express.reading.reader import Reader
from mnist_express.reading.result import BLANK, Reading

Page = PageRead[str]  # with its path

ROWS_AT_ONCE = 2000


class _Picture(NamedTuple):
    path: Path | str  # in a ZIP, a name may be no path
    open: Callable[[], Path | bytes]
    share: float = 1  # of a file, for the progress


def predict(
    paths: list[Path],
    model: Reader,
    form: str,
    progress: Progress,
    keep: Callable[[str, Reading], None] = lambda path, reading: None,
) -> bool:
    """Print a "table", "json" or "csv", and `keep` each reading. Returns whether all was read."""
    write = {"table": _table, "json": _json, "csv": _csv}[form]()
    total, all_read = sum(1 for path in paths for _ in walk(path)), True
    for done, page in _pages(paths, model):
        progress("Reading", done / max(total, 1))
        if isinstance(page.result, InputError):
            all_read = False
            complain(f"{page.title(page.item)}: {page.result}")
        else:
            keep(page.item, page.result)
        write(page)
        sys.stdout.flush()
    return all_read


def write_tables(
    paths: list[Path], model: Reader, form: str, out: Path, progress: Progress
) -> bool:
    """As `predict`, and write the tables of all pages to an XLSX or CSV file."""
    from mnist_express.export import tables  # openpyxl is slow to import

    with as_input_error(f"{out} cannot be written"):
        out.parent.resolve(strict=True)
        if out.exists() and not (out.is_file() and tables.is_as_written(out)):
            raise InputError(f"{out} exists, and may hold your own work. Choose another name.")
    sheets: list[tables.Sheet] = []
    all_read = predict(
        paths, model, form, progress, lambda *page: sheets.extend(tables.sheets_of(*page))
    )
    if not sheets:
        raise InputError(f"No numbers were found, so {out} was not written.")
    as_bytes = tables.as_workbook if out.suffix.lower() == ".xlsx" else tables.as_csv
    with as_input_error(f"{out} cannot be written"):
        content = as_bytes(sheets)
        if earlier := tables.keep_earlier(out, content):
            complain(f"The earlier {out.name} is kept as {earlier}.")
        write_whole(out, content)
    doubtful = sum(sheet.doubtful for sheet in sheets)
    complain(f"Wrote {out}. Tables: {len(sheets):,}. Cells to check: {doubtful:,}.")
    return all_read


def write_submission(data: Path, model: Reader, out: Path, progress: Progress) -> int:
    """Write Kaggle's ImageId,Label file for a file of pictures. Returns its number of rows."""
    with as_input_error(f"{out} cannot be opened"):
        if out.is_file() and not is_submission(out.read_bytes()):
            raise InputError(f"{out} exists and is no submission file. Choose another name.")
    with prefix_error(data):
        part = _part(data)
    rows, digits = len(part.X), list[int]()
    for start in range(0, rows, ROWS_AT_ONCE):
        progress("Predicting", start / rows)
        digits.extend(model.predict(part.X[start : start + ROWS_AT_ONCE]))
    ids = range(1, rows + 1) if part.ids is None or part.counted else part.ids
    with as_input_error(f"{out} cannot be written"):
        write_whole(out, as_submission(ids, digits))
    return rows


def _pages(paths: list[Path], model: Reader) -> Iterator[tuple[float, Page]]:
    """Each page or row, and how many files are done before it."""
    done = 0.0
    for is_arrays, group in groupby(paths, lambda path: path.is_file() and holds_arrays(path)):
        if is_arrays:
            for path in group:
                yield from ((done, row) for row in _array_rows(path, model))
                done += 1
            continue
        pictures = (picture for path in group for picture in _pictures(path))
        for picture, page, pages, result in read_all_pages(model, pictures, lambda own: own.open()):
            yield done, PageRead(str(picture.path), page, pages, result)
            done += picture.share / pages


def _pictures(path: Path) -> Iterable[_Picture]:
    """The pictures in a folder or a ZIP, or the file itself."""
    try:
        if path.is_dir():
            with as_input_error("cannot be opened"):
                next(path.iterdir(), None)
        if not (files := local_files(path)):
            raise InputError("it holds no files")
    except InputError as error:
        return [_Picture(path, partial(_refuse, error))]
    if not path.is_dir() and list(files) == [path.name]:
        return [_Picture(path, lambda: path)]
    share = 1 if path.is_dir() else 1 / len(files)
    return (
        _Picture(path / name if path.is_dir() else f"{path}/{name}", files[name], share)
        for name in files
    )


def _refuse(error: InputError) -> Path:
    raise error


def _array_rows(path: Path, model: Reader) -> Iterator[Page]:
    try:
        X = _part(path).X
    except InputError as error:
        yield PageRead(str(path), 1, 1, error)
        return
    for start in range(0, len(X), ROWS_AT_ONCE):
        readings = model.read_canonical(X[start : start + ROWS_AT_ONCE])
        for row, reading in enumerate(readings, start + 1):
            yield PageRead(f"{path}:{row}", 1, 1, reading)


def _part(path: Path) -> Part:
    """The rows of a file of arrays. What was assumed about them goes to standard error."""
    part = part_to_predict(open_files(path), notes := list[str]())
    for note in notes:
        complain(f"{path}: {note}")
    return part


def _record(page: Page) -> dict[str, Any]:
    if isinstance(page.result, InputError):
        failure = {"page": page.page, "status": "error", "message": str(page.result)}
        return {"path": page.item, **BLANK.to_dict(), **failure}
    return {"path": page.item, **page.result.to_dict()}


def _summary(page: Page) -> tuple[str, str, float | None, str]:
    """Its text, status, confidence and message."""
    if isinstance(read := page.result, InputError):
        return "", "error", None, str(read)
    return read.text, read.status, read.confidence and float(f"{read.confidence:.8g}"), ""


def _json() -> Callable[[Page], None]:
    return lambda page: print(json.dumps(_record(page)))


def _csv() -> Callable[[Page], None]:
    # Quoted, so that readers which heed quotes keep the text's leading zeros.
    rows = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    print("path,text,status,confidence,message,page")
    return lambda page: rows.writerow(map(as_text_cell, [page.item, *_summary(page), page.page]))


def _table() -> Callable[[Page], None]:
    print(f"{'text':<12} {'status':<12} {'confidence':>10}  path")

    def write(page: Page) -> None:
        text, status, confidence, _ = _summary(page)
        share = "-" if confidence is None else f"{min(confidence, 0.999):.1%}"
        text = text.replace("\n", " | ") or "-"
        print(f"{text:<12} {status:<12} {share:>10}  {printable(page.title(page.item))}")

    return write

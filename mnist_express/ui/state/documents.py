"""What a tab has uploaded on Read, what was read in it, and the user's corrections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mnist_express.errors import InputError
from mnist_express.export.tables import Sheet, is_doubtful, sheets_of
from mnist_express.progress import Progress
from mnist_express.reading.batch import read_all_pages
from mnist_express.reading.finder.characters import painted
from mnist_express.reading.finder.search import find_writing
from mnist_express.reading.model import Model
from mnist_express.reading.pictures.decode import Picture, pages_of
from mnist_express.reading.reader import Reader
from mnist_express.reading.result import Box, Cell, Reading
from mnist_express.ui.memory import reading_pages

MAX_BYTES = 300_000_000  # of all the files in a tab
INK_SIDE = 440
MAX_CORRECTION = 200  # characters


class PageKey(NamedTuple):
    file: str  # an id: two files may have one name
    page: int


class Place(NamedTuple):
    """A cell is known by its box, which is the same whichever model names its digits."""

    page: PageKey
    box: Box


class PageResult(NamedTuple):
    """What is kept of a reading: its characters' pictures would take too much memory."""

    title: str
    text: str
    status: str
    confidence: float | None
    message: str
    sheets: list[Sheet]


class Opened(NamedTuple):
    picture: Picture
    reading: Reading


@dataclass
class Documents:
    files: dict[str, tuple[str, bytes]] = field(default_factory=dict)  # by id: name and content
    results: dict[PageKey, PageResult] = field(default_factory=dict)
    corrections: dict[Place, str] = field(default_factory=dict)
    shown: PageKey | None = None
    chosen: Place | None = None
    _finished: set[str] = field(default_factory=set)
    _model: tuple[str, int] | None = None
    _opened: tuple[object, Opened] | None = None  # with its key and its model

    def add(self, key: str, name: str, content: bytes) -> None:
        if len(content) + sum(len(own) for _, own in self.files.values()) > MAX_BYTES:
            raise InputError(f"{name}: a tab holds {MAX_BYTES // 10**6} MB. Remove some files.")
        self.files[key] = name, content

    def remove(self, keys: list[str]) -> None:
        self.files = {key: own for key, own in self.files.items() if key not in keys}
        self.results = {page: own for page, own in self.results.items() if page.file in self.files}
        self.corrections = {
            place: text for place, text in self.corrections.items() if place.page.file in self.files
        }
        self._finished -= set(keys)
        self.chosen = None

    def read(self, model: Reader, progress: Progress) -> None:
        """Read new files, or all after a change of model. Teaching rereads only the open page."""
        if self._model is None or self._model[0] != model.run_id:
            self.results, self._finished = {}, set()
        self._model = model.run_id, model.lessons.version if isinstance(model, Model) else 0
        if waiting := [key for key in self.files if key not in self._finished]:
            with reading_pages():
                self._read_files(waiting, model, progress)

    def _read_files(self, waiting: list[str], model: Reader, progress: Progress) -> None:
        done = 0.0
        for page in read_all_pages(model, waiting, lambda key: self.files[key][1]):
            key, name = PageKey(page.item, page.page), self.files[page.item][0]
            self.results[key] = _result(name, page.title(name), page.result)
            self._finished |= {key.file} if page.page == page.pages else set()
            if key == self.shown and isinstance(page.result, Reading):
                self._opened = (key, self._model), Opened(self._picture(key), page.result)
            done += 1 / page.pages
            progress(f"Reading {page.title(name)}", min(done / len(waiting), 1))

    def opened(self, key: PageKey, model: Reader) -> Opened:
        """One page in full."""
        if self._opened is None or self._opened[0] != (key, self._model):
            with reading_pages():
                reading = model.read_picture(picture := self._picture(key), key.page)
            self._opened = (key, self._model), Opened(picture, reading)
            self.results[key] = _result(self.files[key.file][0], self.results[key].title, reading)
        return self._opened[1]

    def sheets(self, key: PageKey) -> list[Sheet]:
        """A page's tables, with the corrections."""
        return [
            sheet._replace(
                rows=[[self._corrected(key, cell) for cell in row] for row in sheet.rows]
            )
            for sheet in self.results[key].sheets
        ]

    def all_sheets(self) -> list[Sheet]:
        return [sheet for key in self.results for sheet in self.sheets(key)]

    def cells(self, key: PageKey) -> Iterator[Cell]:
        return (cell for sheet in self.sheets(key) for row in sheet.rows for cell in row)

    def queue(self) -> list[Place]:
        """The doubtful numbers, from the page that is shown on, and then those before it."""
        keys = list(self.results)
        start = keys.index(self.shown) if self.shown in keys else 0
        return [
            Place(key, cell.box)
            for key in keys[start:] + keys[:start]
            for cell in self.cells(key)
            if is_doubtful(cell)
        ]

    def correct(self, place: Place, text: str) -> None:
        """Keep what the user typed, and go on to the next doubtful number."""
        self.corrections[place] = re.sub(r"\s+", " ", text.replace("−", "-")).strip()[
            :MAX_CORRECTION
        ]
        self.chosen = next(iter(self.queue()), place)
        self.shown = self.chosen.page

    def _picture(self, key: PageKey) -> Picture:
        return pages_of(self.files[key.file][1])[key.page - 1]()

    def _corrected(self, key: PageKey, cell: Cell) -> Cell:
        if (text := self.corrections.get(Place(key, cell.box))) is None:
            return cell
        return replace(cell, text=text, status="ok" if text else "blank")


def marked_ink(picture: Picture) -> np.ndarray:
    """A small picture of the ink that the finder marks."""
    writing = find_writing(picture)
    size = writing.page.size
    return painted(writing.characters, np.r_[0, 0, size], INK_SIDE / max(size))


def _result(name: str, title: str, read: Reading | InputError) -> PageResult:
    if isinstance(read, InputError):
        # Without the words of a library, which `as_input_error` adds in brackets.
        message = str(read).partition(" (")[0] if read.__cause__ else str(read)
        return PageResult(title, "", "error", None, message, [])
    return PageResult(title, read.text, read.status, read.confidence, "", sheets_of(name, read))

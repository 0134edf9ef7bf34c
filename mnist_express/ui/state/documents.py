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
from mnist_express.ui.memory import trim_heap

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
    ink: np.ndarray  # a small picture of what the finder marked


@dataclass
class Documents:
    files: dict[str, tuple[str, bytes]] = field(default_factory=dict)  # by id: name and content
    results: dict[PageKey, PageResult] = field(default_factory=dict)
    corrections: dict[Place, str] = field(default_factory=dict)
    shown: PageKey | None = None
    chosen: Place | None = None
    _finished: set[str] = field(default_factory=set)
    _model: tuple[str, int] | None = None
    _opened: tuple[object, Opened] | None = None

    def add(self, key: str, name: str, content: bytes) -> None:
        if len(content) + sum(len(own) for _, own in self.files.values()) > MAX_BYTES:
            raise InputError(f"{name}: a tab holds {MAX_BYTES // 10**6} MB. Remove some files.")
        self.files[key] = name, content

    def remove(self, keys: list[str]) -> None:
        self.files = {key: own for key, own in self.files.items() if key not in keys}
        self.results = {page: own for page, own in self.results.items() if page.file in self.files}
        self._finished -= set(keys)
        self.chosen = None

    def read(self, model: Reader, progress: Progress) -> None:
        """Read new files, or all after a change of model. Teaching rereads only the open page."""
        if self._model is None or self._model[0] != model.run_id:
            self.results, self._finished = {}, set()
        self._model = model.run_id, model.lessons.version if isinstance(model, Model) else 0
        waiting = [key for key in self.files if key not in self._finished]
        done = 0.0
        for key, page, pages, result in read_all_pages(model, waiting, lambda k: self.files[k][1]):
            name = self.files[key][0]
            title = name if pages == 1 else f"{name}, page {page}"
            self.results[PageKey(key, page)] = _result(name, title, result)
            self._finished |= {key} if page == pages else set()
            progress(f"Reading {title}", min((done := done + 1 / pages) / len(waiting), 1))

    def opened(self, key: PageKey, model: Reader) -> Opened:
        """One page in full."""
        if self._opened is None or self._opened[0] != (key, self._model):
            name, content = self.files[key.file]
            writing = find_writing(picture := pages_of(content)[key.page - 1]())
            reading = replace(model.read_writing(writing), page=key.page)
            size = writing.page.size
            ink = painted(writing.characters, np.r_[0, 0, size], INK_SIDE / max(size))
            self._opened = (key, self._model), Opened(picture, reading, ink)
            self.results[key] = _result(name, self.results[key].title, reading)
            del writing
            trim_heap()  # a large page leaves the heap full of holes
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

    def _corrected(self, key: PageKey, cell: Cell) -> Cell:
        if (text := self.corrections.get(Place(key, cell.box))) is None:
            return cell
        return replace(cell, text=text, status="ok" if text else "blank")


def _result(name: str, title: str, read: Reading | InputError) -> PageResult:
    if isinstance(read, InputError):
        return PageResult(title, "", "error", None, str(read), [])
    return PageResult(title, read.text, read.status, read.confidence, "", sheets_of(name, read))

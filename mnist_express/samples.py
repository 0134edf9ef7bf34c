"""The samples that a user taught: PNG files on disk or in memory.

A file is named `<label>/<serial>-<hash>.png`. The serial number keeps the order of the lessons.
"""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterator, MutableMapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.whole_file import write_whole
from mnist_express.data.files import Files, read_file, walk
from mnist_express.data.folders import labelled_pictures
from mnist_express.errors import InputError, as_input_error
from mnist_express.preprocessing import normalize_digit
from mnist_express.reading.finder.network import DIGITS
from mnist_express.reading.finder.search import find_writing, single_digit
from mnist_express.reading.lessons import Lessons
from mnist_express.reading.model import Model
from mnist_express.reading.pictures.decode import decode
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.reading.reader import Reader
from mnist_express.run import file_key

MAX_SAMPLES = 2000
SAMPLE_SIDE = 200  # a sample is stored at up to this size
MAX_SAMPLE_BYTES = 100_000  # an imported file that is larger is stored as its ink alone
INK_MARK = "mnist-express-ink"  # a PNG text chunk: this file is ink and nothing else


class Sample(NamedTuple):
    name: str
    label: int
    picture: np.ndarray  # canonical
    key: int  # of its file


class Conflict(NamedTuple):
    """Two samples that look alike and are labelled differently. Only the later one counts."""

    earlier: Sample
    later: Sample

    def __str__(self) -> str:
        return (
            f"samples/{self.earlier.name}: it was taught as {self.earlier.label}, "
            f"but a later one just like it as {self.later.label}"
        )


class _Embedded(NamedTuple):
    version: dict[str, object]
    lessons: Lessons
    conflicts: list[Conflict]


class Samples:
    """Give it a `SampleFolder` to keep samples for good, or a dict to keep them in memory."""

    def __init__(self, files: MutableMapping[str, bytes]) -> None:
        self._files = files
        self._seen: dict[str, tuple[int, np.ndarray]] = {}
        self._embedded: WeakKeyDictionary[Model, _Embedded] = WeakKeyDictionary()
        self.problems: list[str] = []
        self.conflicts: list[Conflict] = []

    def all(self) -> list[Sample]:
        """The readable samples, oldest first. `problems` then has a line for each of the others."""
        found, problems, seen = [], [], {}
        for name in sorted(self._files, key=_age):
            try:
                if (content := self._files.get(name)) is None:  # another tab has deleted it
                    continue
                version, picture = self._seen.get(name, (None, None))
                if picture is None or version != hash(content):
                    picture = _canonical(content)
                seen[name] = hash(content), picture
                found.append(Sample(name, int(name[0]), picture, file_key(content)))
            except InputError as error:
                problems.append(f"samples/{name}: {error}")
        self._seen, self.problems = seen, problems
        return found

    def teach[AnyReader: Reader](self, model: AnyReader) -> AnyReader:
        """The model with the samples as its lessons, but for those that `conflicts` then lists.

        A model that cannot be taught is returned as it is.
        """
        if not isinstance(model, Model):
            return model
        version, embedded = self._version(), self._embedded.get(model)
        if embedded is None or embedded.version != version:
            embedded = self._embedded[model] = _Embedded(version, *_embed(model, self.all()))
        self.conflicts = embedded.conflicts
        return model.with_lessons(embedded.lessons)

    def add(self, ink: np.ndarray, label: int) -> str:
        """Add a sample. The same ink taught again replaces its earlier label.

        Parameters
        ----------
        ink : ndarray of shape (height, width)
            Bright 8-bit ink, such as `Digit.ink`.
        label : int
            Its digit.

        Returns
        -------
        str
            The sample's name.
        """
        content = _png(ink)
        _canonical(content)  # refuse now what could not be read back
        return self._put(content, label)

    def relabel(self, name: str, label: int) -> str:
        if name not in self._files:
            raise InputError("That sample is no longer there.")
        return self._put(self._files[name], label, replacing=name)

    def delete(self, name: str) -> bytes | None:
        """Return the sample's file, which `restore` takes; None if it was gone already."""
        return self._files.pop(name, None)

    def restore(self, name: str, content: bytes) -> None:
        self._files.setdefault(name, content)

    def add_files(self, files: Files) -> tuple[int, list[str]]:
        """Import files in a subfolder a digit.

        Returns how many samples were new, and a line for each file that was left out.
        """
        held, problems = len(self._files), list[str]()
        for name, label in sorted(labelled_pictures(files, problems), key=lambda x: _age(x[0])):
            try:
                if len(label) != 1 or not label.isdigit():
                    raise InputError("a sample is one digit")
                content = files[name]()
                picture = _canonical(content)
                if not _is_ink(content) and (count := _count_digits(content)) > 1:
                    raise InputError(f"it holds {count} digits, and a sample is one")
                if len(content) > MAX_SAMPLE_BYTES or not content.startswith(b"\x89PNG"):
                    content = _png(picture.reshape(28, 28))
                self._put(content, int(label))
            except InputError as error:
                problems.append(f"{name}: {error}")
        return len(self._files) - held, problems

    def as_zip(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name in sorted(self._files):
                if (content := self._files.get(name)) is not None:
                    archive.writestr(name, content)
        return file.getvalue()

    def _version(self) -> dict[str, object]:
        """Changes whenever a file does. Files on disk are not read for it."""
        if isinstance(self._files, SampleFolder):
            return {name: self._files.size_and_time(name) for name in self._files}
        return dict(self._files)

    def _put(self, content: bytes, label: int, replacing: str = "") -> str:
        """Store the latest lesson, in place of any earlier one with the same picture."""
        if label not in range(10):
            raise InputError(f"A label is a digit from 0 to 9, got {label!r}.")
        held, ending = list(self._files), hashlib.sha256(content).hexdigest()[:16] + ".png"
        serial = 1 + max((_age(name)[0] for name in held), default=0)
        name = f"{int(label)}/{serial:04}-{ending}"
        duplicates = [n for n in held if n == replacing or n.endswith(ending)]
        duplicates = [n for n in duplicates if self._files.get(n) == content]  # unless edited
        if len(held) - len(duplicates) >= MAX_SAMPLES:
            raise InputError(f"There are {MAX_SAMPLES:,} samples already, which is the limit.")
        self._files[name] = content
        for duplicate in duplicates:
            del self._files[duplicate]
        return name


class SampleFolder(MutableMapping[str, bytes]):
    def __init__(self, store: Artifacts) -> None:
        self._store, self._root = store, store.root / "samples"

    def size_and_time(self, name: str) -> tuple[int, int] | None:
        try:
            stat = (self._root / name).stat()
        except OSError:
            return None
        return stat.st_size, stat.st_mtime_ns

    def __iter__(self) -> Iterator[str]:
        for folder in self._root.glob("[0-9]/"):
            yield from (path.relative_to(self._root).as_posix() for path in walk(folder))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> bytes:
        if not (self._root / name).exists():
            raise KeyError(name)
        return read_file(self._root / name)

    def __setitem__(self, name: str, content: bytes) -> None:
        path = self._root / name
        with self._store.writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)

    def __delitem__(self, name: str) -> None:
        with self._store.writing():
            (self._root / name).unlink(missing_ok=True)


def stored_samples(store: Artifacts | None = None) -> Samples:
    """The taught samples of an artifacts folder.

    Parameters
    ----------
    store : Artifacts, optional
        The folder, in place of the default one.

    Returns
    -------
    Samples
    """
    return Samples(SampleFolder(Artifacts(store)))


def _embed(model: Model, samples: list[Sample]) -> tuple[Lessons, list[Conflict]]:
    """The samples as the model's lessons, but for those that a later one overrules."""

    def lessons_of(kept: list[Sample]) -> Lessons:
        taught = model.taught([s.picture for s in kept], [s.label for s in kept])
        return taught.lessons._replace(keys=tuple(s.key for s in kept))

    lessons = lessons_of(samples)
    distances = model.classifier.knn.distances_between(lessons.points, lessons.points)
    if winners := lessons.overruled(distances):
        lessons = lessons_of([s for place, s in enumerate(samples) if place not in winners])
    return lessons, [Conflict(samples[old], samples[new]) for old, new in winners.items()]


def _canonical(content: bytes) -> np.ndarray:
    """Ink that the finder has found is not searched again: it would come out a little different."""
    if not _is_ink(content):
        return single_digit(content)
    with as_input_error("the picture is damaged"):
        image = Image.open(io.BytesIO(content), formats=["PNG"])
        if max(image.size) > 2 * SAMPLE_SIDE:
            return single_digit(content)
        ink = 255 - np.array(image.convert("L"))
    if not ink.any():
        raise InputError("the picture is blank")
    left, top, width, height = cv2.boundingRect(ink)  # as it was before it got its margin
    return normalize_digit(ink[top : top + height, left : left + width])


def _is_ink(content: bytes) -> bool:
    return INK_MARK.encode() in content[:100]


def _count_digits(content: bytes) -> int:
    """How many digits a picture holds, leaving out those far smaller than the largest."""
    marks = find_writing(decode(content)).characters
    sizes = [mark.size for mark in marks if mark.classes[: len(DIGITS)].sum() > 0.5]
    return sum(size > max(sizes) / 2 for size in sizes)


def _age(name: str) -> tuple[int, str]:
    """Files without a serial number count as the oldest."""
    serial = re.search(r"/(\d{1,9})-[0-9a-f]{16}\.png$", name)
    return int(serial[1]) if serial else 0, name


def _png(ink: np.ndarray) -> bytes:
    """Dark ink on white, with a margin."""
    if (shrink := max(ink.shape) // SAMPLE_SIDE) > 0:  # keep a hairline from fading away
        ink = cv2.dilate(ink, np.ones((shrink + 1, shrink + 1), np.uint8))
    ink = thumbnail(ink, SAMPLE_SIDE)
    side = round(1.4 * max(ink.shape))
    margins = [((side - length) // 2,) * 2 for length in ink.shape]
    file, mark = io.BytesIO(), PngInfo()
    mark.add_text(INK_MARK, "")
    Image.fromarray(255 - np.pad(ink, margins)).save(file, "PNG", pnginfo=mark)
    return file.getvalue()

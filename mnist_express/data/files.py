"""A folder, a ZIP or some uploads, as a mapping from file names to functions that read them."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from stat import S_ISREG

from mnist_express.data.formats.detection import MAX_UNPACKED, Format, file_format, open_zip
from mnist_express.errors import InputError, as_input_error

Files = Mapping[str, Callable[[], bytes]]

MAX_FILES = 500_000

_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx", "ehthumbs.db", "icon\r")


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def walk(path: Path, _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The path itself, or the visible files below it in order. An unreadable folder is yielded."""
    try:
        names = sorted(os.listdir(path))  # noqa: PTH208 (strings take far less memory than paths)
    except OSError:
        yield path
        return
    if (real := path.resolve()) not in _above:  # a link may lead back up
        for name in names:
            if not is_hidden(name):
                yield from walk(path / name, (*_above, real))


def read_file(path: Path) -> bytes:
    with as_input_error("cannot be opened"):
        if (size := path.stat().st_size) > MAX_UNPACKED:
            raise InputError(
                f"{size / 1e9:.1f} GB is over the limit of {MAX_UNPACKED / 1e9:.0f} GB"
            )
        if not path.is_file():
            raise InputError("not a file that can be read")
        return path.read_bytes()


def format_of(path: Path) -> Format:
    with as_input_error("cannot be opened"):
        if not S_ISREG(path.stat().st_mode):
            raise InputError("not a file that can be read")
        with path.open("rb") as file:
            return file_format(file)


def local_files(path: Path) -> Files:
    if path.is_dir():
        return _Folder(path)
    if _is_zip(path.name, format_of(path)):
        return zip_files(read_file(path))
    return {path.name: partial(read_file, path)}


def files_beside(path: Path) -> Files:
    """The files in a file's own folder. Links are left out, since they may lead elsewhere."""
    with as_input_error("its folder cannot be opened"), os.scandir(path.parent) as entries:
        return {
            entry.name: partial(read_file, Path(entry))
            for entry in entries
            if entry.is_file(follow_symlinks=False)
        }


def uploaded_files(uploads: Mapping[str, bytes]) -> Files:
    if len(uploads) == 1:
        ((name, content),) = uploads.items()
        if _is_zip(name, file_format(io.BytesIO(content))):
            return zip_files(content)
    return {PurePosixPath(name).name: partial(bytes, data) for name, data in uploads.items()}


def zip_files(content: bytes) -> Files:
    """The members of a ZIP. Nothing is unpacked to the disk."""
    archive = open_zip(io.BytesIO(content))
    members = archive.infolist()
    if len(members) > MAX_FILES:
        raise InputError(f"{len(members):,} files are over the limit of {MAX_FILES:,}")

    def read(member: zipfile.ZipInfo) -> bytes:
        with as_input_error("cannot be unpacked"), archive.open(member) as file:
            return file.read(member.file_size + 1)  # bounded, in case the stated size is wrong

    named = {PurePosixPath(m.filename.replace("\\", "/")): m for m in members if not m.is_dir()}
    return {
        str(name): partial(read, named[name])
        for name in sorted(named)
        if not any(map(is_hidden, name.parts))
    }


def _is_zip(name: str, form: Format) -> bool:
    """By content or by name, so that a failed download is reported as a damaged ZIP."""
    return form == Format.ZIP or (form == Format.TEXT and name.lower().endswith(".zip"))


class _Folder(Mapping[str, Callable[[], bytes]]):
    def __init__(self, root: Path) -> None:
        self._root = root
        self._names = [path.relative_to(root).as_posix() for path in walk(root)]

    def __getitem__(self, name: str) -> Callable[[], bytes]:
        return partial(read_file, self._root / name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

"""Which format a file has. Its content decides; names serve only to pick pictures in folders."""

import gzip
import io
import re
import zipfile
from enum import StrEnum
from typing import IO

from mnist_express.errors import InputError, as_input_error

MAX_UNPACKED = 1_000_000_000  # bytes, of a ZIP, an NPZ or a gzipped file


class Format(StrEnum):
    """Each value is what a message calls such a file."""

    IDX = "an IDX file"
    NPY = "a NumPy array"
    NPZ = "an NPZ file"
    PARQUET = "a Parquet file"
    XLSX = "an Excel workbook"
    ZIP = "a ZIP archive"
    PICTURE = "a picture or a PDF"
    ARCHIVE = "a tar, 7z, RAR, bzip2, xz or Zstandard archive"
    PICKLE = "a pickle or a PyTorch file"
    SPREADSHEET = "an old Excel, a password-protected or an OpenDocument workbook"
    HDF5 = "an HDF5 or MATLAB file"
    FEATHER = "a Feather file"
    JSON = "a JSON file"
    TEXT = "a text file"  # or anything else: the CSV reader finds out


ARRAYS = (Format.IDX, Format.NPY, Format.NPZ)
TABLES = (Format.TEXT, Format.PARQUET, Format.XLSX)

_SIGNATURES = {
    Format.IDX: rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]",
    Format.NPY: rb"\x93NUMPY",
    Format.PARQUET: rb"PAR1",
    Format.ZIP: rb"PK\x03\x04|PK\x05\x06",
    Format.PICTURE: rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0|II\*\0|MM\0\*|RIFF|....ftyp|%PDF-",
    Format.ARCHIVE: rb".{257}ustar|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
    Format.PICKLE: rb"\x80[\x02-\x05]",
    Format.SPREADSHEET: rb"\xd0\xcf\x11\xe0",
    Format.HDF5: rb"\x89HDF|MATLAB \d",
    Format.FEATHER: rb"ARROW1",
    Format.JSON: rb'[\s\[]*\{\s*"',
}
# Formats that are a ZIP archive, each known by one of its members.
_MEMBERS = {
    Format.XLSX: r"xl/workbook\.xml",
    Format.PICKLE: r"[^/]+/data\.pkl",
    Format.SPREADSHEET: r"META-INF/manifest\.xml|xl/workbook\.bin",
}
_ADVICE = {
    Format.ARCHIVE: "Unpack it, or make a ZIP of it",
    Format.PICKLE: "Opening one can run code. Save the data with numpy.savez, or as CSV",
    Format.SPREADSHEET: "Save it as XLSX or CSV, without a password",
    Format.HDF5: "Save the data with numpy.savez, or as CSV",
    Format.FEATHER: "Save it as Parquet or CSV",
    Format.JSON: "Save it as CSV",
    Format.ZIP: "Unpack it first",
}
_GZIP = b"\x1f\x8b"
_HEAD = 512  # bytes, enough for every signature
_PICTURE_NAME = re.compile(
    r"\.(png|jpe?g|jfif|webp|bmp|gif|tiff?|hei[cf]|avif|p[bgp]m|pdf)$", re.IGNORECASE
)


def file_format(file: IO[bytes]) -> Format:
    """The format of a file or, if it is gzipped, of what it holds."""
    head = file.read(_HEAD)
    if gzipped := head.startswith(_GZIP):
        file.seek(0)
        with as_input_error("damaged or cut off"):
            head = gzip.GzipFile(fileobj=file, mode="rb").read(_HEAD)
    matches = (form for form, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    form = next(matches, Format.TEXT)
    if form != Format.ZIP:
        return form
    return Format.ARCHIVE if gzipped else _zip_format(open_zip(file).namelist())


def identified(content: bytes) -> tuple[Format, bytes]:
    """A file's format, and its content without gzip's wrapping."""
    form = file_format(io.BytesIO(content))
    if form not in ARRAYS + TABLES or not content.startswith(_GZIP):
        return form, content
    unpacked = io.BytesIO()
    with as_input_error("damaged or cut off"), gzip.open(io.BytesIO(content)) as file:
        while unpacked.write(file.read(1 << 20)):
            _check_unpacked(unpacked.tell())
    return form, unpacked.getvalue()


def wrong_format(form: Format, expected: str) -> InputError:
    """The error for a file that cannot be used: what it is, and what to do."""
    return InputError(f"this is {form}. {_ADVICE.get(form, f'Expected {expected}')}")


def is_picture_name(name: str) -> bool:
    return bool(_PICTURE_NAME.search(name))


def is_table_name(name: str) -> bool:
    return bool(re.search(r"\.[ct]sv(\.gz)?$", name, re.IGNORECASE))


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    with as_input_error("not a readable ZIP file"):
        archive = zipfile.ZipFile(file)
    _check_unpacked(sum(member.file_size for member in archive.infolist()))
    return archive


def _zip_format(names: list[str]) -> Format:
    for form, member in _MEMBERS.items():
        if any(map(re.compile(member).fullmatch, names)):
            return form
    return Format.NPZ if names and all(name.endswith(".npy") for name in names) else Format.ZIP


def _check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED:
        raise InputError(f"over the limit of {MAX_UNPACKED / 1e9:.0f} GB unpacked")

"""Digits stored as arrays: IDX, NPZ and CSV files."""

import gzip
import io
import math
import re
import zipfile

import numpy as np

from mnist_express.errors import InputError, explained
from mnist_express.imaging.segment import single_digit_or_blank
from mnist_express.preprocessing import PIXELS, SIDE, as_numbers, to_bytes

MAX_UNPACKED = 1_000_000_000  # bytes, of a ZIP, an NPZ or a gzipped file
MAX_SAMPLES = 500_000

Part = tuple[np.ndarray, np.ndarray | None]  # pictures, and their labels if there are any

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_LABEL_COLUMNS = ("label", "labels", "y", "class", "target", "digit")


def gunzipped(content: bytes) -> bytes:
    if content[:2] != b"\x1f\x8b":
        return content
    unpacked = io.BytesIO()
    with explained("damaged or cut off"), gzip.open(io.BytesIO(content)) as file:
        while unpacked.write(file.read(1 << 20)):
            check_unpacked(unpacked.tell())
    return unpacked.getvalue()


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED:
        raise InputError(f"over the limit of {MAX_UNPACKED / 1e9:.0f} GB unpacked")


def read_idx(content: bytes) -> np.ndarray:
    content = gunzipped(content)
    if len(content) < 8 or content[:2] != b"\0\0" or content[2] not in _IDX_TYPES:
        raise InputError("not an IDX file")
    start, dtype = 4 + 4 * content[3], np.dtype(_IDX_TYPES[content[2]])
    shape = [int.from_bytes(content[i : i + 4]) for i in range(4, start, 4)]
    if not 1 <= len(shape) <= 4 or 0 in shape:
        raise InputError("not an IDX file of pictures or labels")
    if (length := start + math.prod(shape) * dtype.itemsize) != len(content):
        raise InputError(f"damaged or cut off ({len(content):,} bytes of {length:,})")
    return np.frombuffer(content, dtype, offset=start).reshape(shape)


def read_npz(content: bytes) -> list[Part]:
    """Arrays named X and y, or images and labels; as Keras has them, with _train and _test."""
    with explained("not a readable NPZ file"):
        check_unpacked(sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            arrays = {name.lower(): np.asarray(file[name]) for name in file}
    parts: list[Part] = []
    for pattern in ("({})", "({0})_train|train_({0})", "({0})_test|test_({0})"):
        X, y = (
            next(
                (a for name, a in arrays.items() if re.fullmatch(pattern.format(any_of), name)),
                None,
            )
            for any_of in ("x|images|data|arr_0", "y|labels|target|arr_1")
        )
        if X is not None:
            parts.append((X, y))
    if not parts:
        raise InputError(f"expected arrays X and y, found {', '.join(arrays)[:200] or 'none'}")
    return parts[-2:]


def read_pixel_csv(content: bytes) -> Part:
    """A row a picture, with or without a header. Without one, a label comes first."""
    from mnist_express.data.table import Table  # pandas and Arrow are slow to import

    table = Table(
        gunzipped(content),
        lambda cells: sum(map(bool, cells)) >= 64,
        "a label and 784 pixels in each row (label,pixel0,…)",
    )
    columns = [c for c, name in enumerate(table.names) if name or not table.is_empty(c)]
    if table.has_header:
        label = next((c for c in map(table.find, _LABEL_COLUMNS) if c is not None), None)
        pixels = [c for c in columns if re.search(r"\d$", table.names[c]) and c != label]
        pixels = [c for c in pixels if not table.names[c].startswith("unnamed")]
        if all(re.fullmatch(r"pixel_?\d{1,5}", table.names[c]) for c in pixels):
            pixels.sort(key=lambda c: int(table.names[c].lstrip("pixel_")))
    else:
        label = None if _is_square(len(columns)) else columns[0]
        pixels = [c for c in columns if c != label]
    if not _is_square(len(pixels)):
        raise InputError(f"expected 784 columns of pixels, found {len(pixels)}")
    X = np.empty((len(pixels), len(table)), np.float32)
    for row, column in zip(X, pixels, strict=True):
        values = table.numbers(column)
        if (bad := (values < 0) | (values > 255)).any():
            table.refuse(bad, f"a pixel is {values[bad][0]:g}, outside 0 to 255")
        row[:] = values
    if label is None:
        return X.T, None
    y = table.numbers(label)
    if (bad := ~np.isin(y, range(10))).any():
        table.refuse(bad, f"the label {y[bad][0]:g} is no digit from 0 to 9")
    if not table.has_header and len(y) > 9 and not y.any() and X[-1].any():
        raise InputError("the labels seem to stand last. Put them first, or add a header")
    return X.T, y


def canonical_part(X: np.ndarray, y: np.ndarray | None) -> Part:
    """Check a file's arrays. Pictures that are not laid out as MNIST's are normalised."""
    X = as_numbers(X)
    if X.ndim == 4 and 1 in (X.shape[1], X.shape[3]):
        X = X[..., 0] if X.shape[3] == 1 else X[:, 0]
    if X.ndim == 2 and _is_square(X.shape[1]):
        X = X.reshape(len(X), math.isqrt(X.shape[1]), math.isqrt(X.shape[1]))
    if X.ndim != 3 or min(X.shape[1:]) < 8 or not 0 < len(X) <= MAX_SAMPLES:
        raise InputError(
            f"expected 1 to {MAX_SAMPLES:,} pictures, as (n, 784) or (n, 28, 28), got {X.shape}"
        )
    labels = None if y is None else _digit_labels(y, len(X))
    X = np.ascontiguousarray(to_bytes(X))
    if X.shape[1:] == (SIDE, SIDE):
        dark_ink = X[:, :: SIDE - 1].mean(axis=(1, 2), dtype=np.float32) > 127
        if dark_ink.any():
            X = np.where(dark_ink[:, None, None], 255 - X, X)
        return X.reshape(-1, PIXELS), labels
    return np.array([single_digit_or_blank(picture) for picture in X]), labels


def _digit_labels(y: np.ndarray, count: int) -> np.ndarray:
    if y.dtype.kind in "US" and np.char.isdigit(y).all():
        with explained("the labels are no digits"):
            y = y.astype(int)
    y = as_numbers(y)
    if y.shape == (count, 10) and (y.sum(axis=1) == 1).all():
        y = y.argmax(axis=1)
    if y.size != count:
        raise InputError(f"there are {count:,} pictures but {y.size:,} labels")
    if (bad := ~np.isin(y.ravel(), range(10))).any():
        raise InputError(f"label {bad.argmax()} is {y.ravel()[bad][0]}, no digit from 0 to 9")
    return y.ravel().astype(int)


def _is_square(count: int) -> bool:
    return count >= 64 and math.isqrt(count) ** 2 == count

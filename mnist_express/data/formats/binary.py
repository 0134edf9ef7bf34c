"""Arrays in IDX, NPY and NPZ files. Nothing is ever unpickled."""

import io
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from mnist_express.errors import InputError, as_input_error

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_idx(content: bytes) -> np.ndarray:
    start, dtype = 4 + 4 * content[3], np.dtype(_IDX_TYPES[content[2]])
    shape = [int.from_bytes(content[i : i + 4]) for i in range(4, start, 4)]
    if 0 in shape:
        raise InputError("an IDX file that is empty or cut off")
    if (length := start + math.prod(shape) * dtype.itemsize) != len(content):
        raise InputError(f"damaged or cut off ({len(content):,} bytes of {length:,})")
    return np.frombuffer(content, dtype, offset=start).reshape(shape)


def read_npy(content: bytes) -> np.ndarray:
    return _without_pickle("NPY", partial(np.load, io.BytesIO(content), allow_pickle=False))


def read_npz(content: bytes) -> dict[str, Callable[[], np.ndarray]]:
    """A reader for each array, so that those which are not needed may hold anything."""
    with as_input_error("not a readable NPZ file"):
        file = np.load(io.BytesIO(content), allow_pickle=False)
    return {name: partial(_without_pickle, "NPZ", partial(file.get, name)) for name in file}


def _without_pickle(form: str, load: Callable[[], object]) -> np.ndarray:
    with as_input_error(f"not a readable {form} file"):
        try:
            return np.asarray(load())
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise ValueError(
                "it holds Python objects, which are never unpickled. "
                "Save numbers, as with y.astype(int)"
            ) from None

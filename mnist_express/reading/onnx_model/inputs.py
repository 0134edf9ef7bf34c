"""The shapes and types in which a graph may take 28×28 digits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from onnxruntime import NodeArg

from mnist_express.errors import InputError
from mnist_express.preprocessing import PIXELS, SIDE

BATCH = 128  # digits at a time, where the graph leaves that open

# The shapes of one digit, and the axis of its colour channels if it has three.
_SHAPES: dict[tuple[int, ...], int | None] = {
    (PIXELS,): None,
    (SIDE, SIDE): None,
    (1, PIXELS): None,
    (PIXELS, 1): None,
    (1, SIDE, SIDE): None,
    (SIDE, SIDE, 1): None,
    (3, SIDE, SIDE): 1,
    (SIDE, SIDE, 3): 3,
}
_DTYPES = {
    "tensor(float)": "float32",
    "tensor(double)": "float64",
    "tensor(float16)": "float16",
    "tensor(uint8)": "uint8",
    "tensor(int32)": "int32",
    "tensor(int64)": "int64",
}


class InputFormat(NamedTuple):
    name: str
    dtype: np.dtype
    shape: tuple[int, ...]  # of one digit
    batch: int | None  # the fixed size of a batch, or None if any will do
    has_batch_axis: bool = True

    def feed(self, pixels: np.ndarray) -> dict[str, np.ndarray]:
        """The graph's input for scaled digits `(n, 784)`. Zeros fill up a fixed batch."""
        pixels = np.pad(pixels, [(0, (self.batch or len(pixels)) - len(pixels)), (0, 0)])
        if axis := _SHAPES[self.shape]:
            pixels = np.stack([pixels.reshape(-1, SIDE, SIDE)] * 3, axis)
        batch = pixels.reshape(-1, *self.shape).astype(self.dtype)
        return {self.name: batch if self.has_batch_axis else batch[0]}


def possible_formats(inputs: Sequence[NodeArg]) -> list[InputFormat]:
    """The formats that the graph's declaration allows, the likeliest first."""
    if len(inputs) != 1:
        raise InputError(f"it takes {len(inputs)} inputs, where a digit classifier takes one")
    name, declared, kind = inputs[0].name, inputs[0].shape, inputs[0].type
    if kind not in _DTYPES:
        raise InputError(f"it takes a {kind}, where a digit classifier takes floats or integers")
    dtype = np.dtype(_DTYPES[kind])
    sizes = [size if isinstance(size, int) and size > 0 else None for size in declared]
    # A graph that declares any batch size may still reshape to a batch of 1 inside.
    batches = [sizes[0]] if sizes and sizes[0] else [None, 1]
    formats = [
        InputFormat(name, dtype, shape, batch)
        for shape in _SHAPES
        if not sizes or _fits(shape, sizes[1:])  # no sizes are given where even the rank is open
        for batch in batches
    ]
    formats += [InputFormat(name, dtype, s, 1, False) for s in _SHAPES if _fits(s, sizes)]
    if not formats:
        shown = ", ".join(str(size or "n") for size in sizes)
        raise InputError(
            f"it takes the shape ({shown}), where a digit classifier takes 28×28 pictures or rows "
            "of 784 pixels"
        )
    return formats


def _fits(shape: tuple[int, ...], sizes: list[int | None]) -> bool:
    return len(shape) == len(sizes) and all(
        size in (None, own) for own, size in zip(shape, sizes, strict=True)
    )

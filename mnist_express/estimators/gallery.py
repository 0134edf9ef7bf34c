"""The training pictures that a model keeps, to show as neighbours."""

import zlib
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mnist_express.preprocessing import PIXELS

ORIGINS = ("real", "synthetic", "augmented")
BLOCK = 64  # pictures compressed together; more is smaller, and slower to look one up


@dataclass(frozen=True, eq=False)
class Gallery:
    """A stack of canonical digits that can be sliced like an array, in a quarter of the memory."""

    blocks: np.ndarray  # the bytes of all compressed blocks
    starts: np.ndarray  # the offset of each block, and the end of the last
    labels: np.ndarray
    origins: np.ndarray  # indices into ORIGINS

    @classmethod
    def compress(cls, X: np.ndarray, y: np.ndarray, origins: np.ndarray) -> Self:
        blocks = [zlib.compress(X[i : i + BLOCK].tobytes(), 1) for i in range(0, len(X), BLOCK)]
        starts = np.cumsum([0, *map(len, blocks)])
        joined = np.frombuffer(b"".join(blocks), np.uint8)
        return cls(joined, starts, y.astype(np.uint8), origins.astype(np.uint8))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), PIXELS

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(len(self))
        edges = self.starts[start // BLOCK : -(-stop // BLOCK) + 1]
        pixels = b"".join(zlib.decompress(self.blocks[a:b].data) for a, b in pairwise(edges))
        return np.frombuffer(pixels, np.uint8).reshape(-1, PIXELS)[start % BLOCK :][: stop - start]

    def origin(self, row: int) -> str:
        return ORIGINS[self.origins[row]]

"""The training pictures that a model keeps, to show as neighbours."""

import zlib
from itertools import pairwise

import numpy as np

from mnist_express.preprocessing import PIXELS

ORIGINS = ("real", "synthetic", "augmented")
BLOCK = 64  # pictures compressed together; more is smaller, and slower to look one up


class Gallery:
    """A stack of canonical digits that can be sliced like an array, in a quarter of the memory."""

    def __init__(self, X: np.ndarray, y: np.ndarray, origins: np.ndarray) -> None:
        blocks = [zlib.compress(X[i : i + BLOCK].tobytes(), 1) for i in range(0, len(X), BLOCK)]
        self._starts = np.cumsum([0, *map(len, blocks)])
        self._blocks = np.frombuffer(b"".join(blocks), np.uint8)
        self.labels, self._origins = y.astype(np.uint8), origins.astype(np.uint8)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(len(self))
        edges = self._starts[start // BLOCK : -(-stop // BLOCK) + 1]
        pixels = b"".join(zlib.decompress(self._blocks[a:b].data) for a, b in pairwise(edges))
        return np.frombuffer(pixels, np.uint8).reshape(-1, PIXELS)[start % BLOCK :][: stop - start]

    def origin(self, row: int) -> str:
        return ORIGINS[self._origins[row]]

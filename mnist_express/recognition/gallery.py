"""The training pictures that a model keeps, to show as neighbours."""

import zlib

import numpy as np

from mnist_express.preprocessing import PIXELS

ORIGINS = ("real", "synthetic", "augmented")
BLOCK = 64  # pictures compressed together; more is smaller, and slower to look one up


class Gallery:
    """Compressed, because a model is loaded far more often than many of its pictures are shown."""

    def __init__(self, X: np.ndarray, y: np.ndarray, origins: np.ndarray) -> None:
        blocks = [zlib.compress(X[i : i + BLOCK].tobytes(), 1) for i in range(0, len(X), BLOCK)]
        self._starts = np.cumsum([0, *map(len, blocks)])
        self._blocks = np.frombuffer(b"".join(blocks), np.uint8)
        self.labels, self._origins = y.astype(np.uint8), origins.astype(np.uint8)

    def picture(self, row: int) -> np.ndarray:
        block, place = divmod(row, BLOCK)
        pixels = zlib.decompress(self._blocks[self._starts[block] : self._starts[block + 1]].data)
        return np.frombuffer(pixels, np.uint8).reshape(-1, PIXELS)[place].copy()

    def origin(self, row: int) -> str:
        return ORIGINS[self._origins[row]]

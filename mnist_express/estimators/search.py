"""Nearest-neighbour search: exact through scikit-learn, or fast through FAISS."""

from collections.abc import Iterator
from contextlib import contextmanager

import faiss
import numpy as np

LIST_SIZE = 200  # samples in a cell of the fast index
QUICK_PROBES = 6  # cells searched for every query; fewer is faster and misses more neighbours
DEEP_PROBES = 24  # cells searched for a second look


def unit_length(Z: np.ndarray) -> np.ndarray:
    return Z / np.maximum(np.linalg.norm(Z, axis=1, keepdims=True), 1e-12)


@contextmanager
def _one_openmp_thread() -> Iterator[None]:
    """For the calling thread only. See threads.py; besides, on macOS FAISS and scikit-learn each
    bring an OpenMP of their own, and two pools in one process can crash it.
    """
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


@_one_openmp_thread()
def nearest_distances(A: np.ndarray, B: np.ndarray, k: int, metric: str) -> np.ndarray:
    """Distances `(len(A), k)` to the nearest rows of `B`, for which no index is worth building."""
    if metric == "manhattan":
        return faiss.knn(A, B, k, faiss.METRIC_L1)[0]
    return np.sqrt(faiss.knn(A, B, k)[0])


class ExactIndex:
    def __init__(self, Z: np.ndarray, *, metric: str = "euclidean") -> None:
        # Imported here because a fast model never needs it, and it slows every command's start.
        from sklearn.neighbors import NearestNeighbors

        self._Z = Z
        self._search = NearestNeighbors(algorithm="brute", metric=metric).fit(Z)

    def search(self, Z: np.ndarray, k: int, *, deep: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return distances and row numbers, both `(n, k)`, nearest first."""
        return self._search.kneighbors(Z, k)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self._Z[rows]


class FastIndex:
    """Samples are sorted into cells by k-means, and a query searches only the nearest cells."""

    @_one_openmp_thread()
    def __init__(self, Z: np.ndarray, *, seed: int = 0) -> None:
        cells = max(len(Z) // LIST_SIZE, 1)
        self._index = faiss.index_factory(Z.shape[1], f"IVF{cells},SQfp16")
        clustering = self._index.cp
        clustering.seed, clustering.niter = seed % 2**31, 8
        clustering.min_points_per_centroid, clustering.max_points_per_centroid = 1, 64
        self._index.train(Z)
        self._index.add(Z)
        self._index.make_direct_map()

    def search(self, Z: np.ndarray, k: int, *, deep: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return distances and row numbers, both `(n, k)`, nearest first."""
        distances, rows = self._probe(Z, k, DEEP_PROBES if deep else QUICK_PROBES)
        if (short := rows[:, -1] < 0).any():  # the cells searched held fewer than k samples
            distances[short], rows[short] = self._probe(Z[short], k, self._index.nlist)
        return np.sqrt(np.maximum(distances, 0)), rows

    @_one_openmp_thread()
    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self._index.reconstruct_batch(rows.ravel()).reshape(*rows.shape, -1)

    @_one_openmp_thread()
    def _probe(self, Z: np.ndarray, k: int, probes: int) -> tuple[np.ndarray, np.ndarray]:
        return self._index.search(Z, k, params=faiss.SearchParametersIVF(nprobe=probes))

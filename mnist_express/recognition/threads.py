"""Large batches are cut into chunks, each worked on by one thread.

The libraries' own thread pools spin while they wait, which is very slow when cores are shared or
several people draw at once. Chunks also stay in the processor's cache.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import local

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_cores = cache(cpu_count)
_thread = local()


def in_chunks(work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int) -> np.ndarray:
    """Return `work(rows)`, computed `size` rows at a time on all cores."""
    if len(rows) <= size:
        return work(rows[:size])
    starts = range(0, len(rows), size)
    if hasattr(_thread, "in_pool"):
        return np.concatenate([work(rows[start : start + size]) for start in starts])
    first = work(rows[:1])
    out = np.empty((len(rows), *first.shape[1:]), first.dtype)

    def fill(start: int) -> None:
        _thread.in_pool = True
        out[start : start + size] = work(rows[start : start + size])

    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(_cores()) as pool:
        list(pool.map(fill, starts))
    return out

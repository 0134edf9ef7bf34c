"""Large batches are cut into chunks, each worked on by one thread.

The libraries' own thread pools spin while they wait, which is very slow when cores are shared or
several people draw at once. Chunks also stay in the processor's cache.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_cores = cache(cpu_count)
_all_cores = Lock()  # BLAS's limit holds for the whole process, so only one batch may set it


def in_chunks(work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int) -> np.ndarray:
    """Return `work(rows)`, computed `size` rows at a time on all cores."""
    if len(rows) <= size:
        return work(rows[:size])
    starts = range(0, len(rows), size)
    if not _all_cores.acquire(blocking=False):  # another batch, or an enclosing one, has them
        return np.concatenate([work(rows[start : start + size]) for start in starts])
    try:
        first = work(rows[:1])
        out = np.empty((len(rows), *first.shape[1:]), first.dtype)

        def fill(start: int) -> None:
            out[start : start + size] = work(rows[start : start + size])

        with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(_cores()) as pool:
            list(pool.map(fill, starts))
        return out
    finally:
        _all_cores.release()

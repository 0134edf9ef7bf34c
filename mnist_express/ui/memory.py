"""Keeps the server small enough for a free host."""

import ctypes
import gc
import platform
from functools import cache

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's names for its settings


def trim_heap() -> None:
    """Collect the garbage, and give back the holes that it leaves."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@cache
def return_freed_memory() -> None:
    """Left alone, glibc holds on to some 200 MB of arrays that training has long freed."""
    if platform.libc_ver()[0] == "glibc":
        settings = {_TRIM_THRESHOLD: 16 << 20, _MMAP_THRESHOLD: 2 << 20, _ARENA_MAX: 2}
        for setting, value in settings.items():
            ctypes.CDLL(None).mallopt(setting, value)

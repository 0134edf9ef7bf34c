"""Keeps the server small enough for a free host."""

import ctypes
import gc
import mmap
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

HOST_BYTES = 690_000_000  # the least that Streamlit Community Cloud gives
PAGE_BYTES = 230_000_000  # to read an A4 page at 300 dpi, with a margin

_GLIBC = platform.libc_ver()[0] == "glibc"
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's names for its settings
_USUAL = {_TRIM_THRESHOLD: 16 << 20, _MMAP_THRESHOLD: 2 << 20, _ARENA_MAX: 2}
_LEAN = {_MMAP_THRESHOLD: 128 << 10}  # saves 75 MB on that page, which then takes 40% longer


def trim_heap() -> None:
    """Collect the garbage, and give back the holes that it leaves."""
    gc.collect()
    if _GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


@cache
def return_freed_memory() -> None:
    """Left alone, glibc holds on to some 200 MB of arrays that were long freed, and Arrow to 20."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # read when Arrow is imported
    _configure(_USUAL)


def is_short_of_memory() -> bool:
    """Whether reading a large page now would outgrow a small host."""
    if not _GLIBC:
        return False
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    return resident + PAGE_BYTES > HOST_BYTES


@contextmanager
def reading_pages() -> Iterator[None]:
    """A large page fills the heap with holes: avoid them if need be, and give back the rest."""
    _configure(_LEAN if is_short_of_memory() else _USUAL)
    try:
        yield
    finally:
        _configure(_USUAL)
        trim_heap()


def _configure(settings: dict[int, int]) -> None:
    if _GLIBC:
        for setting, value in settings.items():
            ctypes.CDLL(None).mallopt(setting, value)

"""File locks on an artifacts folder, which hold among threads and processes."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from mnist_express.artifacts.layout import Layout, check_name
from mnist_express.errors import InputError
from mnist_express.progress import Progress


@contextmanager
def write_lock(folder: Layout) -> Iterator[None]:
    with _write_errors(folder), _lock(folder, "write.lock"):
        yield


@contextmanager
def training_lock(folder: Layout, name: str, progress: Progress) -> Iterator[None]:
    # In the app, the first call of `progress` waits until no other job runs. Taking the lock
    # before that could deadlock, since the running job may need it.
    progress("Starting", 0)
    with _write_errors(folder):
        lock = _lock(folder, f"{check_name(name)}.train.lock")
        while True:
            try:
                lock.acquire(timeout=0.2)
                break
            except Timeout:
                progress(f"Waiting for another training of {name}", 0)
    try:
        yield
    finally:
        lock.release()


def _lock(folder: Layout, file: str) -> FileLock:
    folder.work.mkdir(parents=True, exist_ok=True)
    return FileLock(folder.work / file, is_singleton=True)  # so that it is reentrant


@contextmanager
def _write_errors(folder: Layout) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder.root} ({error.strerror or error}). What was stored there "
            "is unchanged. Mend that, or choose another folder with --artifacts."
        ) from error

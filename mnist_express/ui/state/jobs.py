"""Long work runs beside the pages, so that a click or a closed tab does not undo it."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

import streamlit as st

from mnist_express.errors import InputError
from mnist_express.progress import Progress

Result = TypeVar("Result")

_long_work = threading.Lock()  # two trainings at once would need twice the memory
_registry = threading.Lock()
_running: dict[Hashable, "Job"] = {}


class Job(Generic[Result]):
    def __init__(self, work: Callable[[Progress], Result]) -> None:
        self.future: Future[Result] = Future()
        self._state = "Waiting for other work to finish", 0.0
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def result(self, title: str) -> Result:
        """Wait for the result behind a progress bar."""
        place = st.empty()
        while not wait([self.future], timeout=0.25).done:
            doing, share = self._state
            place.progress(min(share, 1.0), f"{title} · {doing}")
        place.empty()
        return self.future.result()

    def _run(self, work: Callable[[Progress], Result]) -> None:
        holds_lock = False

        def report(doing: str, share: float) -> None:
            nonlocal holds_lock
            holds_lock = holds_lock or _long_work.acquire()  # only long work reports progress
            self._state = doing, share

        try:
            self.future.set_result(work(report))
        except MemoryError:
            self.future.set_exception(InputError("Out of memory. Try less data, or fewer copies."))
        except Exception as error:
            self.future.set_exception(error)
        finally:
            if holds_lock:
                _long_work.release()


def run_once(key: Hashable, title: str, work: Callable[[Progress], Result]) -> Result:
    """Do some work, or join it if another tab or an earlier rerun has started it."""
    with _registry:
        job = _running.get(key)
        if job is None:
            job = _running[key] = Job(work)
            job.future.add_done_callback(lambda _: _running.pop(key))
    return job.result(title)

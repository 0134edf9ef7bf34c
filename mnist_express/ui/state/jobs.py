"""Long work runs beside the pages, so that a click or a closed tab does not undo it."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, wait

import streamlit as st

from mnist_express.errors import InputError
from mnist_express.progress import Progress
from mnist_express.ui.worker import OUT_OF_MEMORY, POLL_SECONDS

_long_work = threading.Lock()  # two trainings at once would need twice the memory
_registry = threading.Lock()
_running: dict[Hashable, Job] = {}


class Job[Result]:
    """Work in a thread. From its first report of progress on, no other job's long work runs."""

    def __init__(self, work: Callable[[Progress], Result]) -> None:
        self.future: Future[Result] = Future()
        self.doing, self.share = "Starting", 0.0
        self._cancelled = self._has_turn = False
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def result(self, title: str) -> Result:
        """Wait for the result behind a progress bar."""
        place = st.empty()
        while not wait([self.future], timeout=0.25).done:
            place.progress(self.share, f"{title} · {self.doing}")
        place.empty()
        return self.future.result()

    def cancel(self) -> None:
        """End the work at its next report of progress, and wait for that."""
        self._cancelled = True
        wait([self.future])

    def _report(self, doing: str, share: float) -> None:
        while not (self._has_turn or self._cancelled):
            self.doing = "Waiting for other work to finish"
            self._has_turn = _long_work.acquire(timeout=POLL_SECONDS)
        if self._cancelled:
            raise CancelledError
        self.doing, self.share = doing, min(share, 1.0)

    def _run(self, work: Callable[[Progress], Result]) -> None:
        try:
            self.future.set_result(work(self._report))
        except MemoryError:
            self.future.set_exception(InputError(OUT_OF_MEMORY))
        except Exception as error:
            self.future.set_exception(error)
        finally:
            if self._has_turn:
                _long_work.release()


def run_once[Result](key: Hashable, title: str, work: Callable[[Progress], Result]) -> Result:
    """Do some work, or join it if another tab or an earlier rerun has started it."""
    with _registry:
        job = _running.get(key)
        if job is None:
            job = _running[key] = Job(work)
            job.future.add_done_callback(lambda _: _running.pop(key))
    return job.result(title)

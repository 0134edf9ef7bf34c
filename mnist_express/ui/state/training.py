"""The job that Train has started. It belongs to the server: every tab of the owner sees it."""

import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mnist_express.artifacts import Artifacts
from mnist_express.ui.state.access import is_owner
from mnist_express.ui.state.jobs import Job
from mnist_express.ui.worker import in_subprocess

if TYPE_CHECKING:  # other pages than Train need none of what training imports
    from mnist_express.ui.plans import Outcome, Plan


class Training(NamedTuple):
    plan: Plan
    job: Job[Outcome]

    @property
    def running(self) -> bool:
        return not self.job.future.done()

    @property
    def succeeded(self) -> bool:
        return not self.running and self.job.future.exception() is None


_latest: dict[Path, Training] = {}  # by artifacts folder
_starting = threading.Lock()


def latest_training() -> Training | None:
    """The running job, or the finished one until it is dismissed. Visitors see none."""
    return _latest.get(Artifacts().root) if is_owner() else None


def start_training(plan: Plan) -> Training:
    """Start a plan, unless a job is running. Returns the job that runs."""
    store = Artifacts()
    with _starting:
        if not ((latest := _latest.get(store.root)) and latest.running):
            job = Job(partial(in_subprocess, partial(plan.carry_out, store)))
            _latest[store.root] = Training(plan, job)
        return _latest[store.root]


def dismiss(training: Training) -> None:
    """Cancel a job if it still runs, and forget it."""
    training.job.cancel()
    with _starting:
        if _latest.get(Artifacts().root) is training:
            del _latest[Artifacts().root]

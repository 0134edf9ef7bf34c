"""Long work beside the pages: in a thread, and in a subprocess."""

import os
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from threading import Event

import psutil
import pytest

from mnist_express import InputError
from mnist_express.ui.worker import in_subprocess


# Subprocesses import this module, so what is slow to import is imported in the tests.
def doubled(value, progress):
    progress("Doubling", 0.5)
    return 2 * value


def refusing(progress):
    raise InputError("No such data.")


def failing(progress):
    return 1 / 0


def dying(progress):
    os._exit(9)


def endless(progress):
    progress(str(os.getpid()), 0)
    time.sleep(600)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition):
    return any(condition() or time.sleep(0.05) for _ in range(400))


def test_a_subprocess_reports_its_progress_and_result():
    seen = []
    assert in_subprocess(partial(doubled, 21), lambda *state: seen.append(state)) == 42
    assert seen[-1] == ("Doubling", 0.5)


@pytest.mark.parametrize(
    ("work", "message"),
    [(refusing, r"^No such data\.$"), (failing, "ZeroDivisionError"), (dying, "lack of memory")],
)
def test_any_failure_of_a_subprocess_is_a_message(work, message):
    with pytest.raises(InputError, match=message):
        in_subprocess(work, lambda *state: None)


def test_cancelling_ends_a_silent_process_and_a_job_that_waits_for_it():
    from mnist_express.ui.state.jobs import Job

    running = Job(partial(in_subprocess, endless))
    assert eventually(lambda: running.doing.isdigit())
    waiting = Job(partial(doubled, 1))
    assert eventually(lambda: waiting.doing.startswith("Waiting"))
    for job in (waiting, running):
        job.cancel()
        assert isinstance(job.future.exception(), CancelledError)
    assert has_ended(int(running.doing))
    assert Job(partial(doubled, 2)).future.result(20) == 4


def test_a_subprocess_does_not_outlive_a_server_that_is_killed():
    script = "from tests.test_jobs import *; in_subprocess(endless, partial(print, flush=True))"
    command, root = [sys.executable, "-c", script], Path(__file__).parents[1]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        pid = next(int(line.split()[0]) for line in server.stdout if line[0].isdigit())
        server.kill()
    assert eventually(lambda: has_ended(pid))


def test_a_job_that_has_the_turn_can_train_what_a_waiting_job_will(store):
    from mnist_express import load_run
    from mnist_express.recipe import PRESETS
    from mnist_express.train import train
    from mnist_express.ui.state.jobs import Job

    has_turn, rival_waits = Event(), Event()

    def sweep(progress):
        progress("Fit 1 of 5", 0)
        has_turn.set()
        rival_waits.wait()
        return train(PRESETS["plain"], "plain", store, progress)

    def rebuild(progress):
        return load_run("plain", store, progress=lambda *at: (rival_waits.set(), progress(*at)))

    first = Job(sweep)
    has_turn.wait()
    second = Job(rebuild)
    assert first.future.result(20).id == second.future.result(20).id

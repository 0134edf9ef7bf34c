"""Runs work in a process of its own, which can be ended at once and gives all its memory back."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection

from mnist_express.errors import InputError
from mnist_express.progress import Progress
from mnist_express.ui.memory import return_freed_memory

OUT_OF_MEMORY = "Out of memory. Try less data, or fewer copies."
POLL_SECONDS = 0.1


def in_subprocess[Result](work: Callable[[Progress], Result], progress: Progress) -> Result:
    """Return `work(progress)`, computed in a new process. The work and its result are pickled.

    `progress` is called several times a second. If it raises, the process is killed.
    """
    latest = "Starting", 0.0
    progress(*latest)
    context = multiprocessing.get_context("spawn")  # a fork would copy the locks of other threads
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(work, sender), daemon=True)
    with sender:
        process.start()
    try:
        while True:
            if receiver.poll(POLL_SECONDS):
                kind, content = receiver.recv()
                if kind == "result":
                    return content
                if kind == "error":
                    raise InputError(content)
                latest = content
            progress(*latest)
    except EOFError:
        raise InputError("The work was ended from outside, perhaps for lack of memory.") from None
    finally:
        process.kill()
        process.join()
        receiver.close()


def _work(work: Callable[[Progress], object], sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    return_freed_memory()
    try:
        sender.send(("result", work(lambda *state: sender.send(("progress", state)))))
    except InputError as error:
        sender.send(("error", str(error)))
    except MemoryError:
        sender.send(("error", OUT_OF_MEMORY))
    except Exception as error:
        logging.getLogger("mnist_express").exception("The work failed")
        sender.send(("error", f"The work failed ({type(error).__name__}: {error})."))


def _exit_with_parent() -> None:
    """`daemon` alone would leave this process running after a server that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

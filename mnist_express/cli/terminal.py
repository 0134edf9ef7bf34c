"""Progress and errors, on standard error."""

import gc
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import typer

from mnist_express.errors import InputError
from mnist_express.progress import Progress

QUIET_START = 0.5  # seconds; quicker work shows no progress
LOG_INTERVAL = 5  # seconds between lines of progress, where they cannot overwrite each other


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, or break a line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def complain(message: object) -> None:
    print(printable(str(message)), file=sys.stderr)


@contextmanager
def session(*, show_progress: bool = True) -> Iterator[Progress]:
    """Show progress while a command works, and end it with a line instead of a traceback."""
    warnings.filterwarnings("ignore", module="PIL|sklearn")  # we word what matters ourselves
    warnings.filterwarnings("ignore", "Glyph .* missing")
    try:
        with _bar() if show_progress and sys.stderr.isatty() else _lines() as progress:
            logging.basicConfig(format="%(message)s", force=True)
            yield progress
            sys.stdout.flush()
    except InputError as error:
        complain(f"Error: {error}")
        raise typer.Exit(1) from None
    except MemoryError:
        complain("Error: out of memory. Try a smaller --size, or fewer --copies.")
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        complain("Stopped. What was stored before is unchanged.")
        raise typer.Exit(130) from None
    except BrokenPipeError:  # as in `predict . | head`
        _drop_output()
    except OSError as error:
        complain(f"Error: {error.filename or 'the output cannot be written'} ({error.strerror})")
        _drop_output()
        raise typer.Exit(1) from None


def _drop_output() -> None:
    """Or Python would try to write what is left as it exits, and fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def wrong_call() -> Iterator[None]:
    """An error in here is in the command line itself, and gets exit status 2."""
    try:
        yield
    except InputError as error:
        complain(f"Error: {error}")
        raise typer.Exit(2) from None


@contextmanager
def quick_imports() -> Iterator[None]:
    """Pause garbage collection: imports create many objects and no garbage, and scans are slow."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    columns = rich.TextColumn("{task.description}", markup=False), rich.BarColumn()
    bar = rich.Progress(
        *columns,
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    with bar:
        task = bar.add_task("Starting", total=1)
        yield lambda doing, share: bar.update(task, description=doing, completed=share)


@contextmanager
def _lines() -> Iterator[Progress]:
    last_doing, last_time = "", 0.0

    def report(doing: str, share: float) -> None:
        nonlocal last_doing, last_time
        last_time = last_time or monotonic() + QUIET_START
        if monotonic() > last_time + (LOG_INTERVAL if doing == last_doing else 0):
            complain(f"{share:4.0%} {doing}")
            last_doing, last_time = doing, monotonic()

    yield report

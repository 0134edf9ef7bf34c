"""Where a command finds and stores runs, and what it says of a new one."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from mnist_express.cli.options import chosen_folder
from mnist_express.cli.terminal import complain, printable, session, wrong_call
from mnist_express.recipe import Recipe

if TYPE_CHECKING:
    from mnist_express.artifacts import Artifacts
    from mnist_express.run import Run


def store_for(folder: Path | None, name: str | None = None) -> Artifacts:
    """The artifacts folder, once it is clear that `name` could be in it."""
    from mnist_express.artifacts import Artifacts
    from mnist_express.artifacts.layout import check_name

    if name is not None:
        with wrong_call():
            check_name(name)
    return Artifacts(chosen_folder(folder))


def destination(
    folder: Path | None, name: str | None, kind: str, recipe: Recipe | None = None
) -> Artifacts:
    """Find out before any work whether the run could be stored."""
    from mnist_express.artifacts.naming import check_given_name

    store = store_for(folder, name or None)
    if name:
        check_given_name(store, name, kind, recipe)
    with store.writing():
        return store


def show_run(run: Run, store: Artifacts, threshold: float = 0.5) -> None:
    """Print a stored run's summary. Files that could not be read make the exit status 1."""
    from mnist_express.cli.summary import describe

    with session(show_progress=False):
        for line in describe(run, store, threshold):
            print(printable(line))
    for problem in run.about.problems:
        complain(problem)
    if run.about.problems:
        raise typer.Exit(1)

"""The commands `runs`, `remove` and `share`."""

from typing import Annotated

from typer import Option

from mnist_express.cli.options import Folder, RunName
from mnist_express.cli.storing import store_for
from mnist_express.cli.terminal import complain, printable, session


def runs(artifacts: Folder = None) -> None:
    """List the stored runs, newest first."""
    with session(show_progress=False):
        from mnist_express.cli.runs import listed

        reports, problems = store_for(artifacts).reports()
        for line in listed(reports):
            print(printable(line))
        for problem in problems:
            complain(f"Passed over: {problem}")


def remove(run: RunName, artifacts: Folder = None) -> None:
    """Delete a run, with its model."""
    with session(show_progress=False):
        store_for(artifacts, run).remove(run)
        print(f"Removed {run}.")


def share(
    run: RunName,
    off: Annotated[bool, Option("--off", help="Stop sharing it.")] = False,
    artifacts: Folder = None,
) -> None:
    """Let the app's visitors open a run. Runs on the built-in data sets are open already."""
    with session(show_progress=False):
        from mnist_express.artifacts.manage import share

        share(store_for(artifacts, run), run, shared=not off)
        print(f"Visitors {'cannot' if off else 'can'} open {run} and its pictures.")

"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path | None, Option("--artifacts", metavar="DIR", help="Where runs are kept.")]
Name = Annotated[str | None, Option(help="The run's name, in place of the usual one.")]
ModelName = Annotated[
    str, Option("--model", help="A preset, or the name of a trained or added model.")
]
RunName = Annotated[str, Argument(metavar="RUN", help="A name that `runs` lists.")]

_shared: dict[str, Path | None] = {"folder": None}


def choose_folder(artifacts: Folder = None) -> None:
    """Note the `--artifacts` that stands before a command's name."""
    _shared["folder"] = artifacts


def chosen_folder(own: Path | None) -> Path | None:
    """A command's own `--artifacts`, or else the one before its name."""
    return own or _shared["folder"]

"""The command line. Nothing heavy is imported until a command runs."""

import gc
import sys

from mnist_express.cli.commands import app


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # importing makes many objects and no garbage
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(arguments, prog_name="mnist-express")

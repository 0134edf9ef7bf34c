"""The command line. Nothing heavy is imported until a command runs."""

import sys

from mnist_express.cli.commands import app


def main(arguments: list[str] | None = None) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(arguments, prog_name="mnist-express")

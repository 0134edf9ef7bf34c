"""The commands. Each is a thin call, and imports what it needs when it runs."""

from collections.abc import Callable

import typer

from mnist_express.cli.commands import managing, reading, reporting, scoring, training
from mnist_express.cli.options import choose_folder

# In the order of `--help`.
COMMANDS: dict[str, Callable[..., None]] = {
    "app": reading.serve_app,
    "train": training.train,
    "predict": reading.predict,
    "evaluate": scoring.evaluate,
    "add": scoring.add,
    "analyze": scoring.analyze,
    "validate": training.validate,
    "sweep": training.sweep,
    "runs": managing.runs,
    "remove": managing.remove,
    "share": managing.share,
    "report": reporting.report,
    "compare": reporting.compare,
}

app = typer.Typer(
    help="Reads handwritten digits and shows where it goes wrong.",
    callback=choose_folder,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name, command in COMMANDS.items():
    app.command(name)(command)

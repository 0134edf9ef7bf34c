"""The commands that make a run of the user's files: `evaluate`, `add` and `analyze`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mnist_express.cli.options import Folder, ModelName, Name
from mnist_express.cli.storing import destination, show_run
from mnist_express.cli.terminal import session, wrong_call
from mnist_express.errors import InputError, prefix_error
from mnist_express.recipe import SCALINGS, slug


def evaluate(
    path: Annotated[
        Path,
        Argument(
            readable=False, help="A folder or ZIP with a subfolder a label, or CSV, NPZ or IDX."
        ),
    ],
    model: ModelName = "express",
    name: Name = None,
    threshold: Annotated[
        float, Option(min=0, max=1, help="From which probability a digit is present in a number.")
    ] = 0.5,
    artifacts: Folder = None,
) -> None:
    """Score a model on labelled data, as a run."""
    with session() as progress:
        usual = f"{model}-on-{slug(path.stem if path.is_file() else path.resolve().name)}"
        store = destination(artifacts, name, "evaluate")
        from mnist_express.data.datasets import open_files
        from mnist_express.publish import publish
        from mnist_express.runs.catalog import load_model
        from mnist_express.runs.evaluate import evaluate

        with prefix_error(path):
            files = open_files(path)
        reader = load_model(model, store, progress=progress)
        with prefix_error(path):
            run = evaluate(files, reader, name or usual, path.resolve().name, progress)
        run = publish(run, store, derived=not name)
    show_run(run, store, threshold)


def add(
    file: Annotated[
        Path, Argument(metavar="MODEL.onnx", readable=False, help="A classifier of 28×28 digits.")
    ],
    scaling: Annotated[
        str | None,
        Option(help=f"The pixels that it expects: {', '.join(SCALINGS)}. Found if not given."),
    ] = None,
    name: Name = None,
    artifacts: Folder = None,
) -> None:
    """Keep a copy of your own ONNX model, and score it on MNIST's test set."""
    with wrong_call():
        if scaling not in (None, *SCALINGS):
            raise InputError(f"--scaling must be one of {', '.join(SCALINGS)}; got {scaling!r}.")
    with session() as progress:
        store, usual = destination(artifacts, name, "add"), slug(file.stem)
        from mnist_express.data.files import files_beside, read_file
        from mnist_express.runs.add_model import add_model

        with prefix_error(file):
            run = add_model(
                read_file(file),
                name or usual,
                store,
                progress,
                beside=files_beside(file),
                scaling=scaling,
                derived=not name,
            )
    show_run(run, store)


def analyze(
    file: Annotated[
        Path,
        Argument(
            readable=False,
            help="CSV, XLSX or Parquet: true and predicted labels; optionally probabilities, and "
            "an index, id or path.",
        ),
    ],
    true: Annotated[str | None, Option(metavar="COLUMN", help="Holds the true labels.")] = None,
    predicted: Annotated[str | None, Option(metavar="COLUMN", help="Holds the answers.")] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="Names each sample.")] = None,
    probabilities: Annotated[
        str | None, Option(metavar="PREFIX", help="Starts the heading of each probability.")
    ] = None,
    name: Name = None,
    artifacts: Folder = None,
) -> None:
    """Make a run of any classifier's predictions."""
    with session() as progress:
        store, usual = destination(artifacts, name, "import"), slug(file.stem)
        from mnist_express.data.files import read_file
        from mnist_express.import_predictions import Columns, import_predictions
        from mnist_express.publish import publish

        columns = Columns(true, predicted, id, probabilities)
        with prefix_error(file):
            run = import_predictions(
                read_file(file), name or usual, file.name, file.parent, progress, columns=columns
            )
        run = publish(run, store, derived=not name)
    show_run(run, store)

"""The commands. Each is a thin call, and imports what it needs when it runs."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from mnist_express.cli.terminal import complain, printable, quick_imports, session, wrong_call
from mnist_express.errors import InputError, prefix_error
from mnist_express.recipe import (
    PRESETS,
    SCALINGS,
    SETTINGS,
    Recipe,
    Scheme,
    choices,
    grid_from,
    parse_settings,
    run_name,
    slug,
)
from mnist_express.recipe import preset as preset_recipe

if TYPE_CHECKING:
    from mnist_express.artifacts import Artifacts
    from mnist_express.run import Run

app = typer.Typer(
    help="Reads handwritten digits and shows where it goes wrong.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


Folder = Annotated[Path | None, Option("--artifacts", metavar="DIR", help="Where runs are kept.")]
Name = Annotated[str | None, Option(help="The run's name, in place of the usual one.")]
Preset = Annotated[str, Option(help=f"The recipe to start from: {', '.join(PRESETS)}.")]
ModelName = Annotated[
    str, Option("--model", help="A preset, or the name of a trained or added model.")
]
RunName = Annotated[str, Argument(metavar="RUN", help="A name that `runs` lists.")]
Folds = Annotated[int, Option(min=2, help="Folds of stratified K-fold.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]

_shared: dict[str, Path | None] = {"folder": None}


@app.callback()
def _before_any_command(artifacts: Folder = None) -> None:
    _shared["folder"] = artifacts


def with_recipe(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each setting of a recipe, in place of its `**settings`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
    for name, setting in SETTINGS.items():
        takes = f" Takes {choices(name)}." if setting.metadata["allowed"] else ""
        option = Option(
            f"--{name.replace('_', '-')}",
            metavar="VALUE",
            help=setting.metadata["help"] + takes,
            rich_help_panel="Changes to the preset",
        )
        kind = Annotated[str | None, option]
        own.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command


@app.command("app")
def serve_app(
    port: Annotated[int, Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    trust_visitors: Annotated[
        bool, Option("--trust-visitors", help="Let anyone train, save and open local folders.")
    ] = False,
    artifacts: Folder = None,
) -> None:
    """Serve the pages: draw, read pictures, and look into errors."""
    from mnist_express.cli.serve import serve

    with session(show_progress=False):
        serve(host, port, artifacts or _shared["folder"], browser=browser, trust=trust_visitors)


@app.command()
@with_recipe
def train(
    preset: Preset = "express", name: Name = None, artifacts: Folder = None, **settings: str | None
) -> None:
    """Fit a model, score it on the test part, and export both."""
    with session() as progress:
        recipe = _recipe(preset, settings)
        store = _destination(artifacts, name, "train", recipe)
        from mnist_express.train import train

        run = train(recipe, name or run_name(preset, recipe), store, progress, derived=not name)
    _show(run, store)


@app.command()
def predict(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...", readable=False, help="Pictures, PDFs, folders, ZIPs or arrays."
        ),
    ],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    submission: Annotated[
        Path | None, Option(metavar="FILE", help="Write Kaggle's submission file for one CSV file.")
    ] = None,
    tables: Annotated[
        Path | None, Option(metavar="FILE", help="Write the tables of all pages as XLSX or CSV.")
    ] = None,
    model: ModelName = "express",
    artifacts: Folder = None,
) -> None:
    """Read the numbers and tables in pictures and PDF files."""
    with wrong_call():
        if as_json + as_csv + bool(submission) > 1:
            raise InputError("Choose one of --json, --csv and --submission.")
        if submission and len(paths) > 1:
            raise InputError("--submission takes one file.")
        if tables and (submission or tables.suffix.lower() not in (".xlsx", ".csv")):
            raise InputError(
                "--tables takes a name that ends in .xlsx or .csv, and no --submission."
            )
    with session() as progress:
        with quick_imports():
            from mnist_express.cli import predict as output
            from mnist_express.runs.catalog import load_model

        reader = load_model(model, artifacts or _shared["folder"], progress=progress)
        if submission:
            rows = output.write_submission(paths[0], reader, submission, progress)
            print(f"Wrote {rows:,} predictions to {submission}")
            return
        form = "json" if as_json else "csv" if as_csv else "table"
        if tables:
            all_read = output.write_tables(paths, reader, form, tables, progress)
        else:
            all_read = output.predict(paths, reader, form, progress)
        if not all_read:
            raise typer.Exit(1)


@app.command()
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
        store = _destination(artifacts, name, "evaluate")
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
    _show(run, store, threshold)


@app.command()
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
        store, usual = _destination(artifacts, name, "add"), slug(file.stem)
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
    _show(run, store)


@app.command()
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
        store, usual = _destination(artifacts, name, "import"), slug(file.stem)
        from mnist_express.data.files import read_file
        from mnist_express.import_predictions import Columns, import_predictions
        from mnist_express.publish import publish

        columns = Columns(true, predicted, id, probabilities)
        with prefix_error(file):
            run = import_predictions(
                read_file(file), name or usual, file.name, file.parent, progress, columns=columns
            )
        run = publish(run, store, derived=not name)
    _show(run, store)


@app.command()
@with_recipe
def validate(
    preset: Preset = "express",
    scheme: Annotated[Scheme, Option(help="How to split the training part.")] = "kfold",
    folds: Folds = 5,
    leave_out: Annotated[int, Option(min=1, help="The K of leave-K-out.")] = 100,
    repeats: Annotated[int, Option(min=1, help="Most ways to leave K out; more are sampled.")] = 20,
    scheduler: Scheduler = None,
    name: Name = None,
    artifacts: Folder = None,
    **settings: str | None,
) -> None:
    """Cross-validate a recipe, as a run."""
    with session() as progress:
        recipe = _recipe(preset, settings)
        store = _destination(artifacts, name, "validate")
        usual = f"{run_name(preset, recipe)}-{scheme}"
        from mnist_express.publish import publish
        from mnist_express.validation import validate

        how: dict[str, Any] = {"folds": folds, "leave_out": leave_out, "repeats": repeats}
        run = validate(recipe, name or usual, scheme, scheduler=scheduler, progress=progress, **how)
        run = publish(run, store, derived=not name)
    _show(run, store)


@app.command()
@with_recipe
def sweep(
    preset: Preset = "express",
    folds: Folds = 5,
    scheduler: Scheduler = None,
    name: Name = None,
    artifacts: Folder = None,
    **settings: str | None,
) -> None:
    """Search over settings given as lists, such as --k 1,3,5 --pca 20,50, and train the winner."""
    with session() as progress:
        with wrong_call():
            recipe, grid = grid_from(preset_recipe(preset), _given(settings))
        store = _destination(artifacts, name, "sweep")
        usual = f"{run_name(preset, recipe)}-sweep"
        from mnist_express.sweep import sweep

        how: dict[str, Any] = {"folds": folds, "scheduler": scheduler, "progress": progress}
        run = sweep(recipe, grid, name or usual, store, derived=not name, **how)
    _show(run, store)


@app.command()
def runs(artifacts: Folder = None) -> None:
    """List the stored runs, newest first."""
    with session(show_progress=False):
        from mnist_express.cli.runs import listed

        reports, problems = _store(artifacts).reports()
        for line in listed(reports):
            print(printable(line))
        for problem in problems:
            complain(f"Passed over: {problem}")


@app.command()
def remove(run: RunName, artifacts: Folder = None) -> None:
    """Delete a run, with its model."""
    with session(show_progress=False):
        _store(artifacts, run).remove(run)
        print(f"Removed {run}.")


@app.command()
def share(
    run: RunName,
    off: Annotated[bool, Option("--off", help="Stop sharing it.")] = False,
    artifacts: Folder = None,
) -> None:
    """Let the app's visitors open a run. Runs on the built-in data sets are open already."""
    with session(show_progress=False):
        from mnist_express.artifacts.manage import share

        share(_store(artifacts, run), run, shared=not off)
        print(f"Visitors {'cannot' if off else 'can'} open {run} and its pictures.")


def _given(settings: dict[str, str | None]) -> dict[str, str]:
    return {name: text for name, text in settings.items() if text is not None}


def _recipe(preset: str, settings: dict[str, str | None]) -> Recipe:
    with wrong_call():
        return parse_settings(preset_recipe(preset), **_given(settings))


def _store(folder: Path | None, name: str | None = None) -> "Artifacts":
    """The artifacts folder, once it is clear that `name` could be in it."""
    from mnist_express.artifacts import Artifacts
    from mnist_express.artifacts.layout import check_name

    if name is not None:
        with wrong_call():
            check_name(name)
    return Artifacts(folder or _shared["folder"])


def _destination(
    folder: Path | None, name: str | None, kind: str, recipe: Recipe | None = None
) -> "Artifacts":
    """Find out before any work whether the run could be stored."""
    from mnist_express.artifacts.naming import check_given_name

    store = _store(folder, name or None)
    if name:
        check_given_name(store, name, kind, recipe)
    with store.writing():
        return store


def _show(run: "Run", store: "Artifacts", threshold: float = 0.5) -> None:
    from mnist_express.cli.summary import describe

    with session(show_progress=False):
        for line in describe(run, store, threshold):
            print(printable(line))
    for problem in run.about.problems:
        complain(problem)
    if run.about.problems:
        raise typer.Exit(1)

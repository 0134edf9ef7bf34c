"""The commands that read handwriting: `app` and `predict`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mnist_express.cli.options import Folder, ModelName, chosen_folder
from mnist_express.cli.terminal import quick_imports, session, wrong_call
from mnist_express.errors import InputError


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
        serve(host, port, chosen_folder(artifacts), browser=browser, trust=trust_visitors)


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

        reader = load_model(model, chosen_folder(artifacts), progress=progress)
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

"""The commands `report` and `compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mnist_express.cli.options import Folder, RunName
from mnist_express.cli.storing import store_for
from mnist_express.cli.terminal import printable, session
from mnist_express.errors import as_input_error

LISTED_CHANGES = 5


def report(
    run: RunName,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="By default, RUN.html.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="RUN", help="A baseline to compare with.")
    ] = None,
    artifacts: Folder = None,
) -> None:
    """Write a run's analyses as one HTML file that needs no network."""
    with session() as progress:
        from mnist_express.artifacts.whole_file import write_whole
        from mnist_express.export.html_report import html_report
        from mnist_express.runs.catalog import load_run

        names = [run] if against is None else [run, against]
        runs = [load_run(name, store_for(artifacts, name), progress=progress) for name in names]
        progress("Writing the report", 0.5)
        html, path = html_report(*runs), output or Path(f"{run}.html")
        with as_input_error(f"{path} cannot be written"):
            write_whole(path, html.encode())
    print(printable(f"Wrote {path}."))


def compare(
    before: Annotated[str, Argument(metavar="BEFORE", help="The baseline run.")],
    after: Annotated[str, Argument(metavar="AFTER", help="The run to compare with it.")],
    artifacts: Folder = None,
) -> None:
    """Say what changed between two runs."""
    with session() as progress:
        from mnist_express.analysis import comparison
        from mnist_express.export.formatting import cell_text, heading
        from mnist_express.runs.catalog import load_run

        runs = [
            load_run(name, store_for(artifacts, name), progress=progress)
            for name in (before, after)
        ]
    with session(show_progress=False):
        lines = [comparison.comparison_verdict(*runs)]
        scores, width = comparison.side_by_side(*runs), max(len(before), len(after), 9) + 2
        for column in comparison.COMPARED:
            values = "".join(cell_text(column, value).rjust(width) for value in scores[column])
            lines.append(f"{heading(column):<17}{values}")
        if comparison.pairing(*runs) is not None:
            cells = comparison.matrix_difference(*runs).query("true != predicted and change != 0")
            largest = cells.loc[cells.change.abs().nlargest(LISTED_CHANGES).index]
            lines += [
                f"{row.true} read as {row.predicted}: {row.before:,} before, {row.after:,} after"
                for row in largest.itertuples()
            ]
        print(*map(printable, lines), sep="\n")

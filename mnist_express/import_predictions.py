"""Makes a run of any classifier's predictions, from a CSV, Excel or Parquet file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mnist_express.about import About
from mnist_express.data.built_in import mnist
from mnist_express.data.formats.table import Table
from mnist_express.data.predictions.columns import Columns, id_column, read_table
from mnist_express.data.predictions.labels import MAX_CLASSES, in_order, read_labels
from mnist_express.data.predictions.metadata import read_metadata
from mnist_express.data.predictions.pictures import with_files
from mnist_express.data.predictions.probabilities import (
    check_probability_columns,
    probability_columns,
    read_probabilities,
)
from mnist_express.errors import InputError
from mnist_express.progress import Progress, silent
from mnist_express.run import Run, array_keys

__all__ = ["Columns", "import_predictions"]


def import_predictions(
    content: bytes,
    name: str,
    title: str,
    folder: Path | None = None,
    progress: Progress = silent,
    *,
    columns: Columns | None = None,
) -> Run:
    """Read true and predicted labels, and optionally probabilities, and an index, id or path.

    Any other columns become the run's metadata.

    Parameters
    ----------
    content : bytes
        A CSV, XLSX or Parquet file.
    name, title : str
        The run's name, and what its data is called.
    folder : Path, optional
        What a column `path` is relative to. Without it, as for an upload, no path is opened.
    columns : Columns, optional
        The headings of columns that do not have one of the usual names.
    """
    progress("Reading the predictions", 0)
    columns, notes = columns or Columns(), list[str]()
    table, true, predicted = read_table(content, columns)
    if (table.names[true], table.names[predicted]) != ("y_true", "y_pred"):
        notes.append(
            f"True labels are from the column {table.headings[true]}, and predicted ones from "
            f"{table.headings[predicted]}."
        )
    truths, answers, label_of = read_labels(table, true, predicted)
    seen = set(map(label_of, truths.texts + answers.texts))
    scored = probability_columns(table, columns.probabilities, seen, label_of)
    labels = in_order(seen | set(scored.values()))
    if len(labels) > MAX_CLASSES:
        raise InputError(f"{len(labels):,} classes are over the limit of {MAX_CLASSES}")
    y_true, y_pred = (
        np.array([labels.index(label_of(text)) for text in texts], np.uint16)[codes]
        for codes, texts in (truths, answers)
    )
    known_by = id_column(table, columns.id)
    metadata = read_metadata(table, {true, predicted, known_by, *scored}, notes)
    run = Run(
        name,
        "import",
        labels,
        y_true,
        y_pred,
        read_probabilities(table, scored, labels, notes) if scored else None,
        about=About(title, tuple(notes)),
        ids=None if known_by is None else table.ids(known_by),
        metadata=metadata,
    )
    run = check_probability_columns(run)
    path, index = table.find("path"), table.find("index")
    if path is not None and folder is not None:
        rows, names = table.texts(path)
        run = replace(run, sources=np.array([name.encode() for name in names])[rows])
        paths = [folder / name.replace("\\", "/") for name in names]
        return with_files(run, paths, names, rows, progress)
    if path is not None:
        run = run.with_notes(
            "The paths in an uploaded file are not opened. For its pictures, run "
            "`mnist-express analyze` on the file."
        )
    return run if index is None else _with_mnist(run, table, index)


def _with_mnist(run: Run, table: Table, index: int) -> Run:
    """An `index` may as well count the rows of other data, and would then show wrong pictures."""
    rows, (X, y) = table.ids(index), mnist("t10k")
    if rows.dtype.kind in "iu":
        inside = (rows >= 0) & (rows < len(y))
        digits = np.array([label if label in range(10) else -1 for label in run.labels])
        if np.mean(inside & (digits[run.y_true] == y[rows.clip(0, len(y) - 1)])) >= 0.5:
            if not inside.all():
                cause = f"index is {rows[~inside][0]}, no row of MNIST's test set (0 to 9999)"
                table.refuse(~inside, cause)
            return replace(
                run, pictures=X, picture_rows=rows.astype(np.uint16), keys=array_keys(X)[rows]
            )
    return run.with_notes(
        "The column index brings no pictures: the true labels do not match MNIST's test labels "
        "at those rows."
    )

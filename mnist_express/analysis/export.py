"""Tables and pictures as files."""

import io

import numpy as np
import pandas as pd

from mnist_express.data.formats.spreadsheet import as_text_cell
from mnist_express.run import Run

NUMBERED_CLASSES = 25  # a larger matrix gets no counts written into its cells


def table_csv(table: pd.DataFrame) -> bytes:
    """A table as CSV, in which a spreadsheet takes no text for a formula."""
    if {"sample", "id"} <= set(table.columns):  # the user knows samples by id, not by row
        table = table.assign(sample=table["id"]).drop(columns="id")
    texts = {name: table[name].map(as_text_cell) for name in table.select_dtypes(exclude="number")}
    safe = table.assign(**texts).rename(columns=as_text_cell)
    return safe.to_csv(index=False, lineterminator="\n").encode()


def confusion_csv(run: Run) -> bytes:
    """The confusion matrix as CSV, with true labels in rows."""
    names = [str(label) for label in run.labels]
    table = pd.DataFrame(run.matrix, columns=names)
    table.insert(0, "true\\predicted", names, allow_duplicates=True)
    return table_csv(table)


def confusion_png(run: Run) -> bytes:
    """The matrix with its errors on a colour scale of their own, and the diagonal in grey."""
    from matplotlib import colormaps  # slow to import
    from matplotlib.figure import Figure

    size, names = len(run.labels), [str(label)[:14] for label in run.labels]
    errors = run.matrix * ~np.eye(size, dtype=bool)
    shade = errors / max(errors.max(), 1)
    colours = colormaps["Oranges"](shade)
    colours[errors == 0], colours[np.diag_indices(size)] = 1, (0.86, 0.89, 0.93, 1)
    margin = 0.09 + 0.011 * max(map(len, names))
    figure = Figure(figsize=(6.4, 6.4), dpi=100)
    axes = figure.add_axes((margin, margin, 0.97 - margin, 0.92 - margin))
    axes.pcolormesh(*[np.arange(size + 1) - 0.5] * 2, colours)
    axes.invert_yaxis()
    ticks = range(0, size, -(-size // NUMBERED_CLASSES))
    shown = [names[tick] for tick in ticks]
    axes.set_xticks(ticks, shown, rotation=90 * (margin > 0.12), parse_math=False)
    axes.set_yticks(ticks, shown, parse_math=False)
    axes.set(xlabel="Predicted", ylabel="True")
    axes.set_title(
        f"{run.name}: {errors.sum():,} errors in {len(run):,} samples", y=1, parse_math=False
    )
    for row, column in np.argwhere(run.matrix).tolist() if size <= NUMBERED_CLASSES else []:
        colour, count = "white" if shade[row, column] > 0.6 else "black", run.matrix[row, column]
        style = {"color": colour, "size": min(90 / size, 11), "ha": "center", "va": "center"}
        axes.text(column, row, str(count), style)
    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 1})
    return file.getvalue()

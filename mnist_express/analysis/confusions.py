"""Where does it fail? Cells of the confusion matrix, and the samples in them."""

import math

import numpy as np
import pandas as pd

from mnist_express.analysis.label_order import natural_order
from mnist_express.analysis.repeats import binomial_tail, distinct_share
from mnist_express.metrics import ratio
from mnist_express.run import Label, Run

SIGNIFICANCE = 0.05


def matrix_cells(run: Run) -> pd.DataFrame:
    """A row a cell: its count, and its share of its row and of its column.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    labels, counts = [str(label) for label in run.labels], run.matrix
    cells = pd.MultiIndex.from_product([labels] * 2, names=["true", "predicted"]).to_frame(False)
    return cells.assign(
        count=counts.ravel(),
        of_row=ratio(counts, counts.sum(axis=1, keepdims=True)).ravel(),
        of_column=ratio(counts, counts.sum(axis=0, keepdims=True)).ravel(),
    )


def most_confused(
    cells: pd.DataFrame, most: int = 20, search: str = "", by: str = "count"
) -> pd.DataFrame:
    """The part of a large matrix that is worth reading, with confused classes side by side.

    Parameters
    ----------
    cells : DataFrame
        The result of `matrix_cells` or `matrix_difference`.
    most : int, default=20
        The number of classes to keep. A matrix with no more is whole, in `natural_order`.
    search : str, default=""
        Keep only the classes with this in their name, and those confused with them.
    by : str, default="count"
        The column whose absolute value ranks the confusions.
    """
    size = math.isqrt(len(cells))
    if size <= most and not search:
        return _submatrix(cells, natural_order(cells.predicted[:size]))
    errors = cells[by].abs().to_numpy().reshape(size, size) * ~np.eye(size, dtype=bool)
    names = cells.predicted[:size].str.casefold()
    sought = names.str.contains(search.casefold(), regex=False).to_numpy()
    pairs = np.argwhere((errors > 0) & (sought[:, None] | sought))
    pairs = pairs[np.argsort(-errors[*pairs.T], kind="stable")]
    exact = np.flatnonzero(names == search.casefold())
    kept = pd.unique(np.r_[exact, pairs.ravel(), np.flatnonzero(sought)])[:most]
    return _submatrix(cells, kept)


def confusions(run: Run) -> pd.DataFrame:
    """The confusions that occur, commonest first, and whether each recurs beyond chance.

    Chance spreads the run's errors over the true labels by their size, and evenly over the wrong
    answers. `p_value` is the binomial tail, multiplied by the number of cells that could be hit.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    errors = run.matrix - np.diag(run.matrix.diagonal())
    true, predicted = np.nonzero(errors)
    count, support, others = errors[true, predicted], run.matrix.sum(axis=1), len(errors) - 1
    chance = support[true] / len(run) / max(others, 1)
    share, cells = distinct_share(run), np.count_nonzero(support) * others
    p_value = binomial_tail(count * share, errors.sum() * share, chance) * cells
    table = pd.DataFrame(
        {
            "true": run.named(true),
            "predicted": run.named(predicted),
            "count": count,
            "of_row": count / support[true],
            "expected": errors.sum() * chance,
            "p_value": np.minimum(p_value, 1),
            "recurs": p_value < SIGNIFICANCE,
        }
    )
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def samples(run: Run, rows: np.ndarray) -> pd.DataFrame:
    """The given rows of a run, with the user's id, both labels, confidence and source.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    rows : ndarray of shape (n_rows,)
        Row numbers in the run.
    """
    table = pd.DataFrame(
        {
            "sample": rows,
            "true": run.named(run.y_true[rows]),
            "predicted": run.named(run.y_pred[rows]),
        }
    )
    if run.ids is not None:
        table.insert(1, "id", run.ids[rows])
    if run.probabilities is not None:
        table["confidence"] = np.where(run.unread[rows], np.nan, run.confidence[rows])
    if run.sources is not None:
        table["source"] = np.strings.decode(run.sources[rows], "utf-8", "replace")
    return table


def cell_samples(
    run: Run, true: Label | None = None, predicted: Label | None = None
) -> pd.DataFrame:
    """The samples of a cell, most confident first. With a label left out, the errors of any.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    true, predicted : int or str, optional
        The cell's row and column labels.
    """
    chosen = run.wrong if true is None or predicted is None else np.ones(len(run), bool)
    for label, column in [(true, run.y_true), (predicted, run.y_pred)]:
        if label is not None:
            chosen = chosen & (column == run.place_of(label))
    rows = np.flatnonzero(chosen)
    if run.probabilities is not None:
        rows = rows[np.argsort(-run.confidence[rows], kind="stable")]
    return samples(run, rows)


def errors_by_confusion(run: Run) -> pd.DataFrame:
    """All errors: the commonest confusion first, and the most confident first within each.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    errors = cell_samples(run)
    true, predicted = run.y_true[errors["sample"]], run.y_pred[errors["sample"]]
    order = np.lexsort([predicted, true, -run.matrix[true, predicted]])
    return errors.iloc[order].reset_index(drop=True)


def sample_probabilities(run: Run, sample: int) -> pd.DataFrame:
    """One sample's probabilities beside its one-hot truth.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    sample : int
        A row number in the run.
    """
    places = np.arange(len(run.labels))
    return pd.DataFrame(
        {
            "label": run.named(places),
            "probability": run.needs_probabilities()[sample],
            "truth": (places == run.y_true[sample]).astype(int),
        }
    )


def _submatrix(cells: pd.DataFrame, classes: np.ndarray) -> pd.DataFrame:
    return cells.iloc[(classes[:, None] * math.isqrt(len(cells)) + classes).ravel()]

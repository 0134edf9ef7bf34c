"""How good is it? Overall scores, each class against the rest, and curves over a threshold."""

import numpy as np
import pandas as pd

from mnist_express.analysis.repeats import distinct_share
from mnist_express.metrics import ratio, weakest_classes, wilson_interval
from mnist_express.run import UNREAD, Label, Run

RATES = ["precision", "recall", "false_positive_rate", "f1"]
CORNERS = (0.02, 0.05, 0.1, 0.2, 0.5)


def summary(run: Run) -> pd.DataFrame:
    """One row: samples, errors, accuracy and its 95% interval, balanced accuracy, cross-entropy.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    right, support = int(run.matrix.trace()), run.matrix.sum(axis=1)
    share = distinct_share(run)
    low, high = wilson_interval(right * share, len(run) * share)
    entropy = np.nan
    if run.probabilities is not None:
        of_truth = run.probabilities[np.arange(len(run)), run.y_true]
        least = np.finfo(of_truth.dtype).eps  # as in scikit-learn's log_loss
        entropy = -np.log(of_truth.clip(least, 1 - least)).mean(dtype=float)
    scores = {
        "samples": len(run),
        "errors": len(run) - right,
        "accuracy": right / len(run),
        "accuracy_low": low,
        "accuracy_high": high,
        "balanced_accuracy": np.nanmean(ratio(run.matrix.diagonal(), support)),
        "cross_entropy": entropy,
    }
    return pd.DataFrame([scores])


def per_class(run: Run) -> pd.DataFrame:
    """Each label against the rest: TP, FP, TN, FN, precision, recall, FPR, F1 and support.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    tp, support = run.matrix.diagonal(), run.matrix.sum(axis=1)
    table = rates(tp, run.matrix.sum(axis=0) - tp, support, len(run))
    table.insert(0, "label", [str(label) for label in run.labels])
    return table


def weakest(run: Run, most: int = 3) -> pd.DataFrame:
    """The rows of `per_class` with the lowest recall, worst first, among those with errors.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    most : int, default=3
        The largest number of rows to return.
    """
    _, lowest = weakest_classes(run.matrix, range(len(run.labels)), most)
    return per_class(run).iloc[[place for place, recall in lowest if recall < 1]]


def averages(run: Run) -> pd.DataFrame:
    """Macro and support-weighted means of the rates, as scikit-learn's by default.

    They are over the labels that are true or predicted, and an undefined rate counts as 0. The
    answer for an unread character is no class.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    table = per_class(run)
    no_class = (table.label == UNREAD) & run.unread.any()
    table = table[(table.support + table.fp > 0) & ~no_class]
    values = table[RATES].fillna(0).to_numpy()
    rows = {"macro": values.mean(axis=0), "weighted": np.average(values, 0, table.support)}
    return pd.DataFrame.from_dict(rows, "index", columns=RATES).reset_index(names="average")


def threshold_curve(run: Run, label: Label) -> pd.DataFrame:
    """ROC and precision-recall points for one label, from the highest threshold down.

    Parameters
    ----------
    run : Run
        Predictions with probabilities or decision scores.
    label : int or str
        The positive class, one of `run.labels`.
    """
    return at_thresholds(run, label, np.unique(_one_against_rest(run, label)[0])[::-1])


def at_thresholds(run: Run, label: Label, thresholds: np.ndarray | list[float]) -> pd.DataFrame:
    """Counts and rates when `label` is answered wherever its probability reaches a threshold.

    Parameters
    ----------
    run : Run
        Predictions with probabilities or decision scores.
    label : int or str
        The positive class, one of `run.labels`.
    thresholds : array-like of shape (n_thresholds,)
        The lowest scores at which the class is predicted.
    """
    scores, positive = _one_against_rest(run, label)
    limits = np.asarray(thresholds, scores.dtype)
    tp, fp = (
        len(part) - np.searchsorted(np.sort(part), limits)
        for part in (scores[positive], scores[~positive])
    )
    table = rates(tp, fp, np.full(len(tp), positive.sum()), len(run))
    table.insert(0, "threshold", thresholds)
    return table


def curve_areas(curve: pd.DataFrame) -> tuple[float, float]:
    """The area under a `threshold_curve`'s ROC curve, and its average precision.

    Parameters
    ----------
    curve : DataFrame
        The result of `threshold_curve`.
    """
    recall, false_rate = np.r_[0, curve.recall], np.r_[0, curve.false_positive_rate]
    return float(np.trapezoid(recall, false_rate)), float(np.diff(recall) @ curve.precision.values)


def corner_size(
    curve: pd.DataFrame, other: str = "false_positive_rate", chosen: pd.DataFrame | None = None
) -> float:
    """How much of both axes, from their best ends, shows the bend of a curve.

    Parameters
    ----------
    curve : DataFrame
        The result of `threshold_curve`.
    other : {"false_positive_rate", "precision"}
        The rate that recall is plotted against.
    chosen : DataFrame, optional
        A row of `at_thresholds`, which is to be in view too.
    """

    def distance(points: pd.DataFrame) -> float:
        loss = points[other] if other == "false_positive_rate" else 1 - points[other]
        return np.fmax(loss, 1 - points.recall).min()

    needed = max(4 * distance(curve), 0 if chosen is None else distance(chosen))
    return next((size for size in CORNERS if size > needed), 1)


def roc_areas(run: Run) -> pd.DataFrame:
    """The area under each label's ROC curve, by the Mann-Whitney statistic. Ties count half.

    Parameters
    ----------
    run : Run
        Predictions with probabilities or decision scores.
    """
    scores, areas = class_scores(run), np.full(len(run.labels), np.nan)
    for place in np.flatnonzero(run.matrix.sum(axis=1) % len(run)):  # with both kinds of sample
        column, positive = np.ascontiguousarray(scores[:, place]), run.y_true == place
        positives, negatives = np.sort(column[positive]), np.sort(column[~positive])
        wins = sum(negatives.searchsorted(positives, side).sum() for side in ("left", "right"))
        areas[place] = wins / (2 * len(positives) * len(negatives))
    return pd.DataFrame({"label": [str(label) for label in run.labels], "roc_area": areas})


def class_scores(run: Run) -> np.ndarray:
    """The decision scores `(n_samples, n_classes)` if the run has any, or its probabilities."""
    return run.needs_probabilities() if run.scores is None else run.scores


def rates(tp: np.ndarray, fp: np.ndarray, support: np.ndarray, total: int) -> pd.DataFrame:
    """The four counts and the rates of binary decisions, a row for each.

    Parameters
    ----------
    tp, fp, support : ndarray of shape (n_rows,)
        True positives, false positives, and positives in all.
    total : int
        The number of samples.
    """
    fn, tn = support - tp, total - support - fp
    counts = {"tp": tp, "fp": fp, "tn": tn, "fn": fn}
    shares = [ratio(tp, tp + fp), ratio(tp, support), ratio(fp, fp + tn)]
    shares.append(ratio(2 * tp, 2 * tp + fp + fn))
    return pd.DataFrame(counts | dict(zip(RATES, shares, strict=True)) | {"support": support})


def _one_against_rest(run: Run, label: Label) -> tuple[np.ndarray, np.ndarray]:
    place = run.place_of(label)
    return class_scores(run)[:, place], run.y_true == place

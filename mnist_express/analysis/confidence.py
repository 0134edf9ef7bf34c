"""Can its confidence be trusted, and is the data like what the model knows?"""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal

import numpy as np
import pandas as pd

from mnist_express.analysis.protocols import NeighborSearch
from mnist_express.analysis.repeats import distinct_share
from mnist_express.data.built_in import mnist
from mnist_express.metrics import ratio
from mnist_express.run import Run

ALLOWED_ERRORS = (0.05, 0.01, 0.001, 0.0)
BINS = 15
DISTANCE_SAMPLES = 2000
FEWEST_TO_JUDGE = 100  # samples; with fewer, no verdict on calibration is given
TOLERATED_GAP = 0.01  # between mean confidence and accuracy; twice that within the bins
TOLERATED_OUTLIERS = 0.05  # of a run's samples
USUAL_SHARE = 0.99  # the quantile of MNIST's distances beyond which a sample is an outlier


def reliability(run: Run) -> pd.DataFrame:
    """Mean confidence and accuracy in each of 15 bins of confidence that holds an answer.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    """
    claimed, wrong = _answers(run)
    bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], claimed)
    count, confidence, errors = (np.bincount(bins, w, BINS) for w in (None, claimed, wrong))
    used = np.flatnonzero(count)
    return pd.DataFrame(
        {
            "low": used / BINS,
            "high": (used + 1) / BINS,
            "samples": count[used],
            "confidence": confidence[used] / count[used],
            "accuracy": 1 - errors[used] / count[used],
        }
    )


def calibration_error(run: Run) -> float:
    """The mean gap between confidence and accuracy, over the bins of `reliability`; NaN if none.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    """
    bins = reliability(run)
    return float(ratio(abs(bins.confidence - bins.accuracy) @ bins.samples, bins.samples.sum()))


def confidence_verdict(run: Run) -> str:
    """Whether the confidence can be trusted, in the words that every page uses.

    A gap counts only where it is also too large for chance.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    """
    bins = reliability(run)
    if (answers := bins.samples.sum()) < FEWEST_TO_JUDGE:
        return "There are too few samples to judge its confidence."
    weights, distinct = bins.samples / answers, answers * distinct_share(run)
    variances = weights * bins.confidence * (1 - bins.confidence).clip(0) / distinct
    claimed, right = weights @ bins.confidence, weights @ bins.accuracy
    if abs(claimed - right) > max(TOLERATED_GAP, 2 * np.sqrt(variances.sum())):
        verdict = "The model is overconfident" if claimed > right else "The model is too modest"
    elif (
        weights @ abs(bins.confidence - bins.accuracy)
        > 2 * TOLERATED_GAP + np.sqrt(variances).sum()
    ):
        verdict = "The model is too sure of some answers and too unsure of others"
    else:
        verdict = "The model's confidence is about right"
    return (
        f"{verdict}: it claims {claimed:.1%} on average, and {right:.1%} of its answers are right."
    )


def risk_coverage(run: Run) -> pd.DataFrame:
    """For each confidence as a threshold, highest first: the share kept, and the error in it.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    """
    claimed, is_wrong = _answers(run)
    thresholds, counts = np.unique(claimed, return_counts=True)
    kept = np.cumsum(counts[::-1])
    wrong = np.sort(claimed[is_wrong])
    errors = len(wrong) - np.searchsorted(wrong, thresholds[::-1])
    return pd.DataFrame(
        {
            "threshold": thresholds[::-1],
            "kept": kept,
            "share_kept": kept / len(run),
            "errors": errors,
            "error_rate": errors / kept,
        }
    )


def refusal_thresholds(run: Run, allowed: Sequence[float] = ALLOWED_ERRORS) -> pd.DataFrame:
    """For each allowed error rate, the row of `risk_coverage` that keeps the most answers.

    `threshold` is the shortest decimal that keeps just those. A rate that no threshold reaches
    has no row.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    allowed : sequence of float
        The highest error rates among the answers that are kept.
    """
    curve = risk_coverage(run)
    limits = curve.threshold.to_numpy()
    fitting = {rate: np.flatnonzero(curve.error_rate <= rate) for rate in allowed}
    rows = {rate: own[-1] for rate, own in fitting.items() if len(own)}
    table = curve.iloc[list(rows.values())].reset_index(drop=True)
    table.insert(0, "allowed_error", np.array(list(rows), float))
    return table.assign(threshold=[_shortest(limits[row:]) for row in rows.values()])


def neighbor_distances(run: Run, model: NeighborSearch) -> pd.DataFrame:
    """Distances to `model`'s training set, for a sample of the run and one of MNIST's test set.

    The nearest neighbour is left out, since for a validation run it is the sample itself.

    Parameters
    ----------
    run : Run
        Predictions with pictures of digits.
    model : NeighborSearch
        A model that measures distances to its training set.
    """
    reference = mnist("t10k")[0][:: 10_000 // DISTANCE_SAMPLES]
    sets = {"this run": run.pictures_of(run.sample(DISTANCE_SAMPLES)), "MNIST": reference}
    distances = {
        name: model.distances_to_training_set(X)[:, 1:6].mean(axis=1) for name, X in sets.items()
    }
    limit = np.quantile(distances["MNIST"], USUAL_SHARE)
    tables = [
        pd.DataFrame({"data": n, "distance": d, "unusual": d > limit}) for n, d in distances.items()
    ]
    return pd.concat(tables, ignore_index=True)


def distribution_verdict(distances: pd.DataFrame) -> tuple[str, str]:
    """Whether a run's data is like MNIST's, and the figure behind that.

    Parameters
    ----------
    distances : DataFrame
        The result of `neighbor_distances`.
    """
    unusual = distances[distances.data == "this run"].unusual.mean()
    where = "is out of distribution" if unusual > TOLERATED_OUTLIERS else "lies where MNIST does"
    return (
        f"This data {where}.",
        f"{unusual:.1%} of it is farther from the training set than {USUAL_SHARE:.0%} of MNIST's "
        "test digits are.",
    )


def _answers(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The confidence of each answer, and whether it is wrong. An unread sample has none."""
    return run.confidence[~run.unread], run.wrong[~run.unread]


def _shortest(limits: np.ndarray) -> float:
    """The shortest decimal that the first of some falling values reaches, and no other."""
    exact = Decimal(float(limits[0]))
    for places in range(17):
        rounded = float(exact.quantize(Decimal(10) ** -places, ROUND_FLOOR))
        if len(limits) == 1 or limits.dtype.type(rounded) > limits[1]:
            return rounded
    return float(exact)

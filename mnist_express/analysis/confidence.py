"""Can its confidence be trusted, and is the data like what the model knows?"""

import numpy as np
import pandas as pd

from mnist_express.analysis.protocols import NeighborSearch
from mnist_express.analysis.repeats import distinct_share
from mnist_express.data.built_in import mnist
from mnist_express.run import Run

BINS = 15
DISTANCE_SAMPLES = 2000
FEWEST_TO_JUDGE = 100  # samples; with fewer, no verdict on calibration is given
TOLERATED_GAP = 0.01  # between mean confidence and accuracy; twice that within the bins
USUAL_SHARE = 0.99  # the quantile of MNIST's distances beyond which a sample is an outlier


def reliability(run: Run) -> pd.DataFrame:
    """Mean confidence and accuracy in each of 15 bins of confidence that holds a sample.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    """
    bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], run.confidence)
    count, confidence, errors = (
        np.bincount(bins, w, BINS) for w in (None, run.confidence, run.wrong)
    )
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
    """The mean gap between confidence and accuracy, over the bins of `reliability`.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    """
    bins = reliability(run)
    return float(np.average(abs(bins.confidence - bins.accuracy), weights=bins.samples))


def confidence_verdict(run: Run) -> str:
    """Whether the confidence can be trusted, in the words that every page uses.

    A gap counts only where it is also too large for chance.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    """
    if len(run) < FEWEST_TO_JUDGE:
        return "There are too few samples to judge its confidence."
    bins, distinct = reliability(run), len(run) * distinct_share(run)
    weights = bins.samples / len(run)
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
    thresholds, counts = np.unique(run.confidence, return_counts=True)
    kept = np.cumsum(counts[::-1])
    wrong = np.sort(run.confidence[run.wrong])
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

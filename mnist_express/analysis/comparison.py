"""What did my change do? Two runs, sample by sample."""

import numpy as np
import pandas as pd

from mnist_express.analysis.confusions import SIGNIFICANCE, samples
from mnist_express.analysis.pictures import has_pictures
from mnist_express.analysis.repeats import binomial_tail, distinct_share
from mnist_express.analysis.scores import per_class, summary
from mnist_express.errors import InputError
from mnist_express.run import Run

COMPARED = ["run", "samples", "errors", "accuracy", "balanced_accuracy", "cross_entropy"]
MIN_LABEL_CHANGES = 20  # label changes down the column; with fewer, two columns may agree by chance


def pairing(before: Run, after: Run) -> np.ndarray | None:
    """For each sample of `after`, its row in `before`; None where their samples differ.

    Samples are known by their pictures, or else by the user's ids. With neither, two runs pair
    only if they have the same long, unsorted sequence of true labels.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    if len(before) != len(after):
        return None
    true = _label_indices(after, before)[before.y_true]
    if (keys := sample_keys(before, after)) is None:
        shuffled = np.count_nonzero(np.diff(true)) >= max(MIN_LABEL_CHANGES, len(after.labels))
        return np.arange(len(true)) if shuffled and np.array_equal(true, after.y_true) else None
    rows = np.empty(len(after), int)
    rows[np.lexsort([after.y_true, keys[1]])] = np.lexsort([true, keys[0]])
    same = np.array_equal(keys[0][rows], keys[1]) and np.array_equal(true[rows], after.y_true)
    return rows if same else None


def sample_keys(before: Run, after: Run) -> tuple[np.ndarray, np.ndarray] | None:
    """A key for each sample of both runs, equal for the same sample; None if they have no keys.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    if before.keys is not None and after.keys is not None:
        # Keys of features, unlike those of pictures, change with the preprocessing.
        of_pictures = has_pictures(before) and has_pictures(after)
        if of_pictures or np.isin(before.keys, after.keys).any():
            return before.keys, after.keys
    if before.ids is None or after.ids is None:
        return None
    if all(np.array_equal(ids, np.arange(len(ids))) for ids in (before.ids, after.ids)):
        return None  # they only count the rows
    keys, distinct = pd.factorize(np.r_[before.ids, after.ids])
    return (keys[: len(before)], keys[len(before) :]) if len(distinct) < len(keys) else None


def side_by_side(before: Run, after: Run) -> pd.DataFrame:
    """The summaries of two runs, with the time that a prediction took where it is known.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    rows = [
        summary(run).assign(
            run=run.name, ms_per_sample=1000 * (run.about.predict_seconds or np.nan) / len(run)
        )
        for run in (before, after)
    ]
    return pd.concat(rows).set_index("run").reset_index()


def classes_side_by_side(before: Run, after: Run) -> pd.DataFrame:
    """Each label's recall and F1 in both runs.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    tables = [per_class(run)[["label", "recall", "f1"]] for run in (before, after)]
    table = tables[0].merge(tables[1], "outer", on="label", suffixes=("_before", "_after"))
    return table[["label", "recall_before", "recall_after", "f1_before", "f1_after"]]


def matrix_difference(before: Run, after: Run) -> pd.DataFrame:
    """Each cell's count before and after, and the change.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    labels = list(dict.fromkeys(map(str, [*before.labels, *after.labels])))
    table = pd.MultiIndex.from_product([labels] * 2, names=["true", "predicted"]).to_frame(False)
    for column, run in {"before": before, "after": after}.items():
        own = [str(label) for label in run.labels]
        counts = pd.DataFrame(run.matrix, own, own).reindex(labels, columns=labels, fill_value=0)
        table[column] = counts.to_numpy().ravel()
    return table.assign(change=table.after - table.before)


def changed_samples(before: Run, after: Run) -> pd.DataFrame:
    """The samples of `after` that it "fixed" or "broke", with what `before` predicted.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    rows = pairing(before, after)
    if rows is None:
        raise InputError(
            f"{before.name} and {after.name} were scored on different samples, so they cannot be "
            "compared sample by sample."
        )
    changed = np.flatnonzero(before.wrong[rows] != after.wrong)
    return samples(after, changed).assign(
        before=before.named(before.y_pred[rows[changed]]),
        change=np.where(after.wrong[changed], "broken", "fixed"),
    )


def mcnemar(before: Run, after: Run) -> pd.DataFrame:
    """One row: samples fixed and broken, the exact test's p-value, and its verdict in words.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    change = changed_samples(before, after).change
    fixed, broken = int((change == "fixed").sum()), int((change == "broken").sum())
    share = min(distinct_share(before), distinct_share(after))
    tail = binomial_tail(max(fixed, broken) * share, (fixed + broken) * share, 0.5)
    p_value = min(2 * float(tail), 1.0)
    odds = "less than once in 1,000 tries" if p_value < 0.001 else f"in {p_value:.1%} of tries"
    counts = f"it fixes {fixed:,} and breaks {broken:,}"
    if not fixed + broken:
        verdict = f"{after.name} gets exactly the same samples right as {before.name}."
    elif p_value < SIGNIFICANCE:
        word = "better" if fixed > broken else "worse"
        verdict = f"{after.name} is {word} than {before.name}: {counts}."
    else:
        verdict = f"These samples cannot tell {after.name} from {before.name}: {counts}."
    if abs(fixed - broken) > 1:
        verdict += f" Chance alone gives so uneven a split {odds}."
    return pd.DataFrame(
        [{"fixed": fixed, "broken": broken, "p_value": p_value, "verdict": verdict}]
    )


def comparison_verdict(before: Run, after: Run) -> str:
    """McNemar's verdict, or why there is none.

    Parameters
    ----------
    before, after : Run
        The baseline, and the run to compare with it.
    """
    if pairing(before, after) is not None:
        return mcnemar(before, after).verdict[0]
    return (
        "These runs were scored on different samples, so they are not paired. "
        "A difference between them may come from the data rather than from the model."
    )


def _label_indices(run: Run, other: Run) -> np.ndarray:
    """The index in `run.labels` of each of `other`'s labels, or -1."""
    places = {label: place for place, label in enumerate(run.labels)}
    return np.array([places.get(label, -1) for label in other.labels])

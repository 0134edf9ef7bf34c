"""The JSON report of a run, and its findings in plain sentences."""

from typing import Any

import pandas as pd

from mnist_express.analysis.confidence import FEWEST_TO_JUDGE, calibration_error, confidence_verdict
from mnist_express.analysis.confusions import confusions
from mnist_express.analysis.presence import digit_presence
from mnist_express.analysis.repeats import distinct_share
from mnist_express.analysis.scores import averages, per_class, summary, weakest
from mnist_express.analysis.slices import error_by_slice, slice_findings
from mnist_express.metrics import defined, weakest_classes, wilson_interval
from mnist_express.run import KINDS, UNREAD, Run

LISTED_CONFUSIONS = 10
NEAR_CHANCE = 0.15  # accuracy above chance, as a share of the range from chance to 100%


def report_metrics(run: Run) -> dict[str, Any]:
    """Everything in a report that is computed from the predictions.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    (scores,) = records(summary(run))
    recall, lowest = weakest_classes(run.matrix, run.labels)
    calibration = None if run.probabilities is None else defined(calibration_error(run))
    metrics = {
        "samples": len(run),
        "errors": scores["errors"],
        "accuracy_global": scores["accuracy"],
        "accuracy_interval": [scores["accuracy_low"], scores["accuracy_high"]],
        "balanced_accuracy": scores["balanced_accuracy"],
        "cross_entropy": scores["cross_entropy"],
        "calibration_error": calibration,
        "accuracy_per_class": {str(label): value for label, value in recall.items()},
        "weakest_classes": lowest,
        "confusion_matrix": run.matrix.tolist(),
        "confusions": records(confusions(run).head(LISTED_CONFUSIONS)),
        "per_class": records(per_class(run)),
        "averages": records(averages(run)),
        "findings": findings(run),
    }
    if run.presence is not None:
        metrics["digit_presence"] = {"threshold": 0.5, "per_class": records(digit_presence(run))}
    return metrics


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table as JSON can hold it: what is undefined becomes None."""
    rows = table.to_dict("records")
    return [{key: None if value != value else value for key, value in row.items()} for row in rows]


def chance_warning(run: Run) -> str | None:
    """A warning if accuracy is near chance, which usually means misaligned data; else None.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    right, chance = int(run.matrix.trace()), 1 / max(len(run.labels) - (UNREAD in run.labels), 2)
    near = right / len(run) <= min(2.5 * chance, chance + NEAR_CHANCE * (1 - chance))
    if not near or wilson_interval(right, len(run))[1] > (1 + chance) / 2:  # or too few to tell
        return None
    causes = (
        "both columns name the classes alike, and that their rows belong together"
        if run.kind == "import"
        else "each label belongs to its picture, and that the pictures are upright digits"
    )
    return (
        f"{right / len(run):.1%} right is near or below chance, which is {chance:.1%}. "
        f"If the model is any good, the data is being misread: check that {causes}."
    )


def findings(run: Run) -> list[str]:
    """The run's main results as sentences, the most important first.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    (scores,), classes = records(summary(run)), per_class(run)
    sentences = list(filter(None, [chance_warning(run)]))
    if scores["errors"]:
        sentences += [_weakest_sentence(run), _confusion_sentence(run)]
    else:
        sentences.append(
            f"No errors in {counted(len(run), 'sample')}. With that many, the true accuracy could "
            f"still be as low as {scores['accuracy_low']:.1%}."
        )
    if run.metadata is not None:
        sentences += slice_findings(run, error_by_slice(run, handwriting=False))
    if scores["accuracy"] - scores["balanced_accuracy"] > 0.02:
        sentences.append(
            "Accuracy hides a weak, rare class: with all classes counted alike it is "
            f"{scores['balanced_accuracy']:.1%}, not {scores['accuracy']:.1%}."
        )
    if run.probabilities is not None and len(run) >= FEWEST_TO_JUDGE:
        sentences.append(confidence_verdict(run))
    if (share := distinct_share(run)) < 1:
        sentences.append(
            f"Its {len(run):,} predictions are of {counted(round(share * len(run)), 'sample')}, "
            "and intervals and tests count each of those once."
        )
    absent = classes.label[(classes.support == 0) & (classes.label != UNREAD)]
    if len(absent):
        more = " and others" * (len(absent) > 10)
        sentences.append(
            f"No samples of {', '.join(absent[:10])}{more}: their recall is undefined."
        )
    return sentences


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 error" or "2,000 errors"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def disputed_verdict(run: Run, disputed: pd.DataFrame) -> str:
    """How many of a run's errors may be the labels' fault.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    disputed : DataFrame
        Its `disputed_labels`.
    """
    count = counted(len(disputed), "label") if len(disputed) else "no label"
    return f"Among its {counted(run.wrong.sum(), 'error')}, the model firmly contradicts {count}."


def provenance(run: Run) -> str:
    """Which model and data a run's figures come from, with its notes.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    model = f" of {run.about.model}" if run.about.model else ""
    facts = f"{run.name}: {KINDS[run.kind]}{model}. Data: {run.about.data}, "
    unread = len(run.about.problems)
    notes = [
        *run.about.notes,
        *[f"{counted(unread, 'file')} could not be read."] * bool(unread),
    ]
    return " ".join([f"{facts}{counted(len(run), 'sample')}.", *notes])


def _weakest_sentence(run: Run) -> str:
    weak = weakest(run, len(run.labels))
    first, *tied = weak[weak.recall == weak.recall.iloc[0]].itertuples()
    tie = f", tied with {_listed([own.label for own in tied])}" if tied else ""
    return (
        f"{first.label} is the weakest {run.noun}{tie}: "
        f"{first.fn:,} of {first.support:,} {'was' if first.fn == 1 else 'were'} missed."
    )


def _confusion_sentence(run: Run) -> str:
    table = confusions(run)
    most, errors = table["count"].max(), table["count"].sum()
    commonest = table[table["count"] == most]
    names = _listed(list(commonest.true + " read as " + commonest.predicted))
    if errors == 1:
        return f"Its one error is {names}."
    if most == 1:
        return f"No confusion occurs twice among its {errors:,} errors."
    chance = "more than chance explains" if commonest.recurs.all() else "which could be chance"
    if len(commonest) == 1:
        return f"The commonest confusion is {names}: {most:,} of {errors:,} errors, {chance}."
    return (
        f"The commonest confusions are {names}. They tie with {most:,} of {errors:,} errors each, "
        f"{chance}."
    )


def _listed(names: list[str]) -> str:
    *first, last = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2:,} others"]
    return f"{', '.join(first)} and {last}" if first else last

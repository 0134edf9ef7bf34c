"""The JSON report of a run, and its findings in plain sentences."""

from typing import Any

import pandas as pd

from mnist_express.analysis.confidence import calibration_error
from mnist_express.analysis.confusions import confusions
from mnist_express.analysis.presence import digit_presence
from mnist_express.analysis.scores import averages, per_class, summary
from mnist_express.metrics import weakest_classes
from mnist_express.run import Run

LISTED_CONFUSIONS = 10


def report_metrics(run: Run) -> dict[str, Any]:
    """Everything in a report that is computed from the predictions."""
    (scores,) = records(summary(run))
    recall, weakest = weakest_classes(run.matrix, run.labels)
    metrics = {
        "samples": len(run),
        "errors": scores["errors"],
        "accuracy_global": scores["accuracy"],
        "accuracy_interval": [scores["accuracy_low"], scores["accuracy_high"]],
        "balanced_accuracy": scores["balanced_accuracy"],
        "cross_entropy": scores["cross_entropy"],
        "calibration_error": None if run.probabilities is None else calibration_error(run),
        "accuracy_per_class": {str(label): value for label, value in recall.items()},
        "weakest_classes": weakest,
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


def findings(run: Run) -> list[str]:
    """What a careful reader of the confusion matrix would say, the most important first."""
    (scores,), classes = records(summary(run)), per_class(run)
    present, said = classes[classes.support > 0], []
    if scores["errors"]:
        weak = present.loc[present.recall.idxmin()]
        were = "was" if weak.fn == 1 else "were"
        said.append(
            f"{weak.label} is the weakest {run.noun}: "
            f"{weak.fn:,} of {weak.support:,} {were} missed."
        )
        top = confusions(run).iloc[0]
        said.append(
            f"The commonest confusion is {top.true} read as {top.predicted}: {top['count']:,} of "
            f"{counted(scores['errors'], 'error')}, "
            + ("more than chance explains." if top.recurs else "which chance could explain.")
        )
    else:
        said.append(
            f"No errors in {counted(len(run), 'sample')}. With that many, the true accuracy could "
            f"still be as low as {scores['accuracy_low']:.1%}."
        )
    if scores["accuracy"] - scores["balanced_accuracy"] > 0.02:
        said.append(
            "Accuracy hides a weak, rare class: with all classes counted alike it is "
            f"{scores['balanced_accuracy']:.1%}, not {scores['accuracy']:.1%}."
        )
    if run.probabilities is not None and len(run) >= 100:
        claimed = float(run.confidence.mean(dtype=float))
        gap = claimed - scores["accuracy"]
        verdict = "overconfident" if gap > 0.01 else "too modest" if gap < -0.01 else "about right"
        said.append(
            f"Its confidence is {verdict}: {claimed:.1%} on average, and {scores['accuracy']:.1%} "
            "of its answers are right."
        )
    absent = classes.label[(classes.support == 0) & (classes.label != "?")]
    if len(absent):
        more = " and others" * (len(absent) > 10)
        said.append(f"No samples of {', '.join(absent[:10])}{more}: their recall is undefined.")
    return said


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

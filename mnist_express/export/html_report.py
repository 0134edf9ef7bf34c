"""A run's analyses as one HTML file that needs no network and no server."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from mnist_express.analysis.advice import advice, robustness_verdict
from mnist_express.analysis.comparison import (
    COMPARED,
    changed_samples,
    comparison_verdict,
    pairing,
    side_by_side,
)
from mnist_express.analysis.confidence import confidence_verdict, refusal_thresholds, reliability
from mnist_express.analysis.confusions import (
    confusions,
    errors_by_confusion,
    matrix_cells,
    most_confused,
    samples,
)
from mnist_express.analysis.label_issues import disputed_labels
from mnist_express.analysis.label_order import natural_order
from mnist_express.analysis.pictures import has_pictures, shown_pictures, unread_samples
from mnist_express.analysis.report import counted, disputed_verdict, findings, provenance
from mnist_express.analysis.robustness import moderate_errors
from mnist_express.analysis.scores import (
    averages,
    corner_size,
    per_class,
    roc_areas,
    summary,
    threshold_curve,
    weakest,
)
from mnist_express.analysis.slices import error_by_slice, slice_findings
from mnist_express.analysis.styles import error_by_style
from mnist_express.export import markup, plots
from mnist_express.export.formatting import accuracy_figure, cell_text, percent, share_text
from mnist_express.export.glossary import CONFUSION_COLUMNS, SUSPECTS_NOTE, THRESHOLD_NOTE, WAYS
from mnist_express.run import Run

MATRIX_CLASSES = 20
GALLERY = 24  # pictures in one gallery
GALLERY_BYTES = 2_500_000  # of HTML in one set of galleries; the report has three sets
CONFUSIONS = 2000  # rows of the table that can be searched
SLICES = 25
STYLES = 3  # the worst styles of writing, shown with their pictures


class Gallery(NamedTuple):
    title: str
    total: int
    tiles: list[Markup]


def html_report(run: Run, against: Run | None = None) -> str:
    """The report of a run, and of what it changes `against` a baseline."""
    cells, slices = most_confused(matrix_cells(run), MATRIX_CLASSES), error_by_slice(run)
    confused, classes = confusions(run), per_class(run)
    roc = None
    if run.probabilities is not None or run.scores is not None:
        classes, roc = classes.merge(roc_areas(run)), _weakest_roc(run)
    classes = classes.iloc[natural_order(classes.label)]
    return markup.templates.get_template("report.html").render(
        run=run,
        provenance=provenance(run),
        findings=dict.fromkeys([*findings(run), *slice_findings(run, slices)]),
        figures=markup.figures(_figures(run)),
        comparison=against and _comparison(against, run),
        matrix=markup.matrix(cells, "count"),
        matrix_classes=MATRIX_CLASSES,
        galleries=_cell_galleries(run, cells),
        confusions=markup.table(confused[CONFUSION_COLUMNS].head(CONFUSIONS)),
        confusions_left_out=max(len(confused) - CONFUSIONS, 0),
        classes=markup.table(classes.drop(columns=["tp", "tn", "false_positive_rate"])),
        averages=markup.table(averages(run)),
        roc=roc,
        calibration=run.probabilities is not None and _calibration(run),
        suspects=run.probabilities is not None and run.wrong.any() and _suspects(run),
        slices=len(slices)
        and markup.table(slices.drop(columns=["group", "low", "high"]).head(SLICES)),
        robustness="robustness" in run.tables and _robustness(run),
        slices_left_out=max(len(slices) - SLICES, 0),
    )


def _figures(run: Run) -> dict[str, str | tuple[str, str]]:
    scores = summary(run).iloc[0]
    return {
        "Accuracy": accuracy_figure(scores),
        "Errors": (f"{scores.errors:,.0f}", f"of {counted(len(run), 'sample')}"),
        "Balanced accuracy": percent(scores.balanced_accuracy, 2),
        "Cross-entropy": cell_text("cross_entropy", scores.cross_entropy),
    }


def _comparison(before: Run, after: Run) -> dict[str, Any]:
    galleries = []
    if pairing(before, after) is not None:
        changed = changed_samples(before, after)
        fixed = changed.change == "fixed"
        # Each shows the wrong answer: the baseline's, where that was fixed.
        changed["predicted"] = changed.before.where(fixed, changed.predicted)
        titles = {"Fixed": np.flatnonzero(fixed), "Broken": np.flatnonzero(~fixed)}
        galleries = _galleries(after, changed.drop(columns="confidence", errors="ignore"), titles)
    return {
        "name": before.name,
        "verdict": comparison_verdict(before, after),
        "table": markup.table(side_by_side(before, after)[COMPARED]),
        "galleries": galleries,
    }


def _cell_galleries(run: Run, cells: pd.DataFrame) -> dict[object, Gallery]:
    """All errors, and by each cell's index its samples, the most confident first."""
    rows = np.arange(len(run)) if run.probabilities is None else np.argsort(-run.confidence)
    in_cell = pd.Series(rows).groupby(
        run.y_true[rows].astype(int) * len(run.labels) + run.y_pred[rows]
    )
    members, filled = in_cell.indices, cells[cells["count"] > 0]
    filled = filled.sort_values("count", ascending=False, kind="stable")
    groups = {"All errors": np.argsort(rows)[errors_by_confusion(run)["sample"]]} | {
        f"True {cell.true}, read as {cell.predicted}": members[cell.Index]
        for cell in filled.itertuples()
    }
    galleries = _galleries(run, samples(run, rows), groups)
    return dict(zip(["errors", *filled.index], galleries, strict=True))


def _suspects(run: Run) -> dict[str, Any]:
    disputed = disputed_labels(run)
    table = disputed.assign(predicted=disputed.suggested, confidence=disputed.suspicion)
    (gallery,) = _galleries(run, table, {"Suspect labels": np.arange(len(table))})
    return {"verdict": disputed_verdict(run, disputed), "note": SUSPECTS_NOTE, "gallery": gallery}


def _galleries(run: Run, table: pd.DataFrame, groups: dict[str, np.ndarray]) -> list[Gallery]:
    """A gallery for each group of positions in a table of samples.

    They take turns to add a picture, so that all get some before the budget of bytes is spent.
    """
    galleries = [Gallery(title, len(own), []) for title, own in groups.items()]
    turns = sorted(
        (rank, number, position)
        for number, own in enumerate(groups.values())
        for rank, position in enumerate(own[:GALLERY])
    )
    shown = table.iloc[[position for *_, position in turns]]
    pictures = shown_pictures(run, shown["sample"]) if has_pictures(run) else [b""] * len(shown)
    budget, reasons = GALLERY_BYTES, unread_samples(run).reason.to_dict()
    for (_, number, _), row, picture in zip(turns, shown.to_dict("records"), pictures, strict=True):
        name = str(row.get("source", row.get("id", row["sample"])))[-100:]
        lines = [f"{row['true']} → {row['predicted']}"]
        lines += [share_text(row.get("confidence"))]
        lines += [] if len(picture) else [f"sample {name}"]
        tile = markup.tile(
            picture, *lines, title=f"Sample {name}. {reasons.get(row['sample'], '')}".strip()
        )
        if (budget := budget - len(tile)) < 0:
            break
        galleries[number].tiles.append(tile)
    return galleries


def _weakest_roc(run: Run) -> dict[str, Any] | None:
    if (weak := weakest(run, 1)).empty or weak.support.iloc[0] == len(run):
        return None
    curve = threshold_curve(run, label := weak.label.iloc[0])
    return {"label": label, "chart": plots.roc(curve, corner_size(curve))}


def _calibration(run: Run) -> dict[str, Any]:
    thresholds = refusal_thresholds(run)
    return {
        "verdict": confidence_verdict(run),
        "chart": plots.reliability(reliability(run)),
        "thresholds": len(thresholds) and markup.table(thresholds),
        "note": THRESHOLD_NOTE,
    }


def _robustness(run: Run) -> dict[str, Any]:
    answers = run.tables["style_samples"]
    styles = error_by_style(answers)
    results = moderate_errors(run.tables["robustness"])
    rates = results.pivot_table("error_rate", ["label", "at"], "normalised", sort=False)
    rates = rates.map(percent).rename(columns=WAYS).reset_index(names=["distortion", "at"])
    return {
        "verdict": markup.lead(*robustness_verdict(results)),
        "table": markup.table(rates),
        "advice": advice(results, styles),
        "styles": {
            row.sentence: markup.style_tiles(answers, row.digit, row.style)
            for row in styles.head(STYLES).itertuples()
        },
    }

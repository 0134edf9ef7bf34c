"""One class's ROC and precision-recall curves, with a threshold to move."""

import numpy as np
import streamlit as st

from mnist_express.analysis.label_order import natural_order
from mnist_express.analysis.scores import (
    at_thresholds,
    class_scores,
    corner_size,
    curve_areas,
    per_class,
    threshold_curve,
    weakest,
)
from mnist_express.export import markup
from mnist_express.export.formatting import cell_text
from mnist_express.run import Run
from mnist_express.ui.components import charts
from mnist_express.ui.components.messages import fragment
from mnist_express.ui.components.tables import download
from mnist_express.ui.state.results import analysed

# A network's probabilities crowd at both ends, so the steps get finer there.
_NEAR_ZERO = np.array([1e-6, 1e-5, 1e-4, 1e-3])
PROBABILITY_STEPS = np.sort(np.r_[np.linspace(0, 1, 101), _NEAR_ZERO, 1 - _NEAR_ZERO]).round(6)


@fragment
def show_curves(run: Run) -> None:
    given, classes = class_scores(run), analysed(per_class, run)
    labels = classes.iloc[natural_order(classes.label)].query("support > 0").label.tolist()
    first = next(iter(analysed(weakest, run).label), labels[0])
    steps, middle = PROBABILITY_STEPS, 0.5
    if run.scores is not None:
        low, high = float(np.floor(given.min())), float(np.floor(given.max())) + 1
        steps, middle = np.linspace(low, high, 101).round(2), 0
    left, right, last = st.columns([2, 5, 2], gap="medium", vertical_alignment="center")
    label = left.selectbox(run.noun.capitalize(), labels, labels.index(first))
    threshold = right.select_slider(
        "Threshold",
        steps.tolist(),
        float(steps[abs(steps - middle).argmin()]),
        lambda step: cell_text("threshold", step),
        help="Answer with this class wherever its score is at least this.",
    )
    zoomed = last.toggle("Zoom in on the bend", True)
    curve, point = analysed(threshold_curve, run, label), at_thresholds(run, label, [threshold])
    roc_area, average_precision = curve_areas(curve)
    plots = [
        ("Area under ROC", roc_area, "false_positive_rate", ("false_positive_rate", "recall")),
        ("Average precision", average_precision, "precision", ("recall", "precision")),
    ]
    for column, (name, area, other, (x, y)) in zip(st.columns(2), plots, strict=True):
        column.html(markup.labelled(name, cell_text("roc_area", area)))
        corner = corner_size(curve, other, point) if zoomed else 1
        column.vega_lite_chart(charts.curve(curve, x, y, point, corner))
    st.html(markup.table(point))
    download(curve, "curve")

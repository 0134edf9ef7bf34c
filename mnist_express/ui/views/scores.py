"""How good is it?"""

import numpy as np
import streamlit as st

from mnist_express.analysis.presence import digit_presence
from mnist_express.analysis.report import chance_warning, findings
from mnist_express.analysis.scores import (
    at_thresholds,
    averages,
    class_scores,
    curve_areas,
    has_unread,
    per_class,
    summary,
    threshold_curve,
    weakest,
)
from mnist_express.export import charts, markup
from mnist_express.export.formatting import DASH, accuracy_figure, percent
from mnist_express.ui.components.messages import fragment, lead
from mnist_express.ui.components.run_page import run_page
from mnist_express.ui.components.tables import download, table
from mnist_express.ui.components.training import show_training
from mnist_express.ui.state.results import analysed

run = run_page("How good is it?")
scores, classes = analysed(summary, run).iloc[0], analysed(per_class, run)
said = [finding for finding in analysed(findings, run) if finding != chance_warning(run)]
lead(f"{percent(scores.accuracy, 2)} are read right.", *said)

entropy = f"{scores.cross_entropy:.4f}" if run.probabilities is not None else DASH
numbers: dict[str, str | tuple[str, str]] = {
    "Accuracy": accuracy_figure(scores),
    "Balanced accuracy": percent(scores.balanced_accuracy, 2),
    "Cross-entropy": entropy,
}
if run.presence is not None and (reading := run.about.reading):
    numbers["Whole numbers right"] = percent(reading["whole_right"]), f"of {reading['pictures']:,}"
    numbers["Digit error rate"] = percent(reading["digit_error_rate"], 2)
st.html(markup.figures(numbers))

st.subheader(f"Each {run.noun} against the rest", anchor=False)
table(classes, "classes")
table(analysed(averages, run), "averages")
if classes.isna().any(axis=None):
    st.caption(
        "As in scikit-learn, the averages are over the labels that are true or predicted, and a "
        "dash counts as 0." + " They leave out ?, which stands for no answer." * has_unread(run)
    )


@fragment
def curves() -> None:
    given = class_scores(run)
    labels = sorted(classes.label[classes.support > 0])
    first = next(iter(analysed(weakest, run).label), labels[0])
    left, right = st.columns([1, 3], gap="medium")
    label = left.selectbox(run.noun.capitalize(), labels, labels.index(first))
    curve = analysed(threshold_curve, run, label)
    about = "Answer with this class wherever its score is at least this."
    limits = 0.0, 1.0, 0.5, 0.01
    if run.scores is not None:
        low, high = float(np.floor(given.min())), float(np.floor(given.max())) + 1
        limits = low, high, min(max(0.0, low), high), (high - low) / 100
    point = at_thresholds(run, label, [right.slider("Threshold", *limits, help=about)])
    roc_area, average_precision = curve_areas(curve)
    plots = [
        ("Area under ROC", roc_area, "false_positive_rate", "recall"),
        ("Average precision", average_precision, "recall", "precision"),
    ]
    st.html(markup.table(point))
    for column, (name, area, x, y) in zip(st.columns(2), plots, strict=True):
        column.html(markup.labelled(name, DASH if np.isnan(area) else f"{area:.4f}"))
        column.vega_lite_chart(charts.curve(curve, x, y, point))
    download(curve, "curve")


st.subheader("ROC and precision-recall curves", anchor=False)
curves()

if run.presence is not None:
    st.subheader("Which digits are present in each picture", anchor=False)
    table(
        digit_presence(run, st.slider("Present from a probability of", 0.0, 1.0, 0.5)), "presence"
    )
show_training(run)

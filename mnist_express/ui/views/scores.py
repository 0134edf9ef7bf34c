"""How good is it, and can its confidence be trusted?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mnist_express.analysis.label_order import natural_order
from mnist_express.analysis.presence import digit_presence
from mnist_express.analysis.report import chance_warning, findings
from mnist_express.analysis.scores import averages, per_class, summary
from mnist_express.export import markup
from mnist_express.export.formatting import accuracy_figure, percent
from mnist_express.export.glossary import TERMS
from mnist_express.ui.components import charts
from mnist_express.ui.components.confidence import show_confidence, show_distances
from mnist_express.ui.components.curves import show_curves
from mnist_express.ui.components.folds import folded, tabs
from mnist_express.ui.components.messages import lead
from mnist_express.ui.components.run_page import run_page, source_and_report
from mnist_express.ui.components.tables import table
from mnist_express.ui.components.training import has_training, show_training
from mnist_express.ui.state.results import analysed

CHARTED = 20  # of more classes, those with the lowest F1

run = run_page("How good is it?")
scores, classes = analysed(summary, run).iloc[0], analysed(per_class, run)
classes = classes.iloc[natural_order(classes.label)]
first, *others = (finding for finding in analysed(findings, run) if finding != chance_warning(run))
lead(f"{percent(scores.accuracy, 2)} are read right.", first)
source_and_report(run)

numbers: dict[str, str | tuple[str, str]] = {
    "Accuracy": accuracy_figure(scores),
    "Balanced accuracy": percent(scores.balanced_accuracy, 2),
}
if run.probabilities is not None:
    numbers["Cross-entropy"] = f"{scores.cross_entropy:.4f}"
if run.presence is not None and (reading := run.about.reading):
    numbers["Whole numbers right"] = percent(reading["whole_right"]), f"of {reading['pictures']:,}"
    numbers["Digit error rate"] = percent(reading["digit_error_rate"], 2)
st.html(markup.figures(numbers))


def by_class() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        known = classes.query("support > 0")
        many = len(known) > CHARTED
        title = f"The {CHARTED} weakest classes" if many else "Recall and precision"
        about = f"Recall: {TERMS['Recall']}\n\nPrecision: {TERMS['Precision']}"
        st.subheader(title, anchor=False, help=about)
        shown = known.nsmallest(CHARTED, "f1") if many else known
        rates = {"recall": "recall", "precision": "precision"}
        st.vega_lite_chart(charts.rate_pairs(shown, rates, "Share right"))
    with right:
        if others:
            st.subheader("Findings", anchor=False)
            st.html(markup.bullets(others))
        table(analysed(averages, run), "averages")
        if classes.isna().any(axis=None):
            st.caption(
                "As in scikit-learn, the averages are over the labels that are true or predicted, "
                "and an undefined rate counts as 0."
                + " They leave out ?, which stands for no answer."
                * bool(run.unread.any())
            )
    folded(f"Each {run.noun} against the rest", table, classes, "classes")
    if run.presence is not None:
        folded("Which digits are present in each picture", presence)


def presence() -> None:
    threshold = st.slider("Present from a probability of", 0.0, 1.0, 0.5)
    table(digit_presence(run, threshold), "presence")


parts: dict[str, Callable[[], None]] = {
    f"By {run.noun}": by_class,
    "Confidence": partial(show_confidence, run),
    "Curves": partial(show_curves, run),
}
if run.pictures is not None:
    parts["Like MNIST?"] = partial(show_distances, run)
if has_training(run):
    parts["Training"] = partial(show_training, run)
tabs(parts)

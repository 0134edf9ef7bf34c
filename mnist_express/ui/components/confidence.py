"""Can its confidence be trusted, and is the data like MNIST?"""

import streamlit as st

from mnist_express.analysis.confidence import (
    ALLOWED_ERRORS,
    calibration_error,
    confidence_verdict,
    distribution_verdict,
    neighbor_distances,
    refusal_thresholds,
    reliability,
    risk_coverage,
)
from mnist_express.analysis.confusions import cell_samples
from mnist_express.analysis.report import counted
from mnist_express.export import markup
from mnist_express.export.formatting import cell_text, percent
from mnist_express.export.glossary import THRESHOLD_NOTE
from mnist_express.run import Run
from mnist_express.ui.components import charts
from mnist_express.ui.components.folds import folded
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.messages import fragment, lead
from mnist_express.ui.components.tables import download
from mnist_express.ui.state.models import get_model
from mnist_express.ui.state.results import analysed


@fragment
def show_confidence(run: Run) -> None:
    bins = analysed(reliability, run)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Which answers to refuse", anchor=False, help=THRESHOLD_NOTE)
        _refusal(run)
    with right:
        about = "On the dotted line, answers given at 80% are right 80% of the time."
        st.subheader("Can its confidence be trusted?", anchor=False, help=about)
        st.markdown(analysed(confidence_verdict, run))
        st.vega_lite_chart(charts.reliability(bins))
        st.html(markup.labelled("Calibration error", percent(analysed(calibration_error, run), 2)))
        download(bins, "reliability")


def show_distances(run: Run) -> None:
    distances = analysed(neighbor_distances, run, get_model())
    lead(*distribution_verdict(distances), "The distances are those of express.")
    st.vega_lite_chart(charts.distance_histogram(distances))
    download(distances, "distances")


def _refusal(run: Run) -> None:
    first = next(rate for rate in ALLOWED_ERRORS if rate <= run.wrong.mean() / 2)
    allowed = st.number_input(
        "Allowed error, in % of the answers kept", 0.0, 100.0, 100 * first, 0.1, "%g", width=280
    )
    curve, point = analysed(risk_coverage, run), refusal_thresholds(run, [round(allowed / 100, 12)])
    if point.empty:
        lead("No threshold reaches that.", "Even the most confident answers are wrong too often.")
    else:
        (kept,) = point.itertuples()
        threshold = cell_text("threshold", kept.threshold)
        lead(
            f"Refuse answers below a confidence of {threshold}."
            if kept.kept < curve.kept.iloc[-1]
            else "No answer need be refused.",
            f"That keeps {kept.kept:,} of {len(run):,} ({percent(kept.share_kept)}), with "
            f"{counted(kept.errors, 'error')} ({percent(kept.error_rate, 2)}).",
        )
    st.vega_lite_chart(charts.curve(curve, "share_kept", "error_rate", point))
    download(curve, "refusal")
    if errors := int(point.errors.sum()):
        through = cell_samples(run).dropna(subset="confidence").head(errors)
        folded("The errors that get through", gallery, run, through, "confident")

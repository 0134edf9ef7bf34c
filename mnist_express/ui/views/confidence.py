"""Can I trust its confidence?"""

import numpy as np
import streamlit as st

from mnist_express.analysis.confidence import (
    FEWEST_TO_JUDGE,
    USUAL_SHARE,
    calibration_error,
    confidence_verdict,
    neighbor_distances,
    reliability,
    risk_coverage,
)
from mnist_express.analysis.confusions import cell_samples
from mnist_express.analysis.report import counted
from mnist_express.export import charts
from mnist_express.export.formatting import percent
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.messages import fragment, lead, show_input_errors
from mnist_express.ui.components.run_page import run_page
from mnist_express.ui.components.tables import download
from mnist_express.ui.state.models import get_model
from mnist_express.ui.state.results import analysed

run = run_page("Can I trust its confidence?")


@fragment
def calibration_and_rejection() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        about = "On the dotted line, answers given at 80% are right 80% of the time."
        st.subheader("Reliability", anchor=False, help=about)
        bins = analysed(reliability, run)
        st.vega_lite_chart(charts.reliability(bins))
        download(bins, "reliability")
    threshold = st.slider("Refuse answers below a confidence of", 0.0, 1.0, 0.9, 0.01)
    curve = analysed(risk_coverage, run)
    point = curve[curve.threshold >= np.asarray(threshold, curve.threshold.dtype)].tail(1)
    with right:
        st.subheader("Error against answers kept", anchor=False)
        st.vega_lite_chart(charts.curve(curve, "share_kept", "error_rate", point))
        download(curve, "refusal")
    if point.empty:
        lead("No answer is that confident.")
        return
    kept = point.iloc[0]
    lead(
        f"That keeps {percent(kept.share_kept)} of the answers, and {percent(kept.error_rate, 2)} "
        "of those are wrong.",
        f"Still let through: {counted(int(kept.errors), 'error')}.",
    )
    if kept.errors and st.toggle("Show the errors that get through"):
        gallery(run, cell_samples(run).head(int(kept.errors)), "confident")


with show_input_errors(st.info):
    gap = analysed(calibration_error, run)
    lead(
        analysed(confidence_verdict, run),
        f"Within bins of like confidence, the two differ by {100 * gap:.1f} points on average."
        * (len(run) >= FEWEST_TO_JUDGE),
    )
    calibration_and_rejection()

if run.pictures is not None:
    st.subheader("Is this data like MNIST?", anchor=False)
    distances = analysed(neighbor_distances, run, get_model())
    unusual = distances[distances.data == "this run"].unusual.mean()
    lead(
        "This data is out of distribution."
        if unusual > 0.05
        else "This data lies where MNIST does.",
        f"{percent(unusual)} of it is farther from express's training set than "
        f"{USUAL_SHARE:.0%} of MNIST's test digits are.",
    )
    st.vega_lite_chart(charts.distance_histogram(distances))
    download(distances, "distances")

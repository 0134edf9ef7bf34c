"""Can I trust its confidence?"""

import numpy as np
import pandas as pd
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
from mnist_express.ui import charts, session
from mnist_express.ui.charts import layer, number, series
from mnist_express.ui.markup import percent
from mnist_express.ui.session import analysed
from mnist_express.ui.widgets import download, fragment, gallery, lead, run_page, show_input_errors

run = run_page("Can I trust its confidence?")


@fragment
def refusing() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        about = "On the dotted line, answers given at 80% are right 80% of the time."
        st.subheader("Reliability", anchor=False, help=about)
        bins = analysed(reliability, run)
        axes = {"x": number("confidence", form="%"), "y": number("accuracy", form="%")}
        ideal = pd.DataFrame({"confidence": [0, 1], "accuracy": [0, 1]})
        size = number("samples", type="log", range=[25, 400]) | {"legend": None}
        charts.show(
            layer(ideal, "line", {"color": charts.GREY, "strokeDash": [4, 4]}, **axes),
            layer(bins, "circle", {"opacity": 0.85}, **axes, size=size),
        )
        download(bins, "reliability")
    threshold = st.slider("Refuse answers below a confidence of", 0.0, 1.0, 0.9, 0.01)
    curve = analysed(risk_coverage, run)
    point = curve[curve.threshold >= np.asarray(threshold, curve.threshold.dtype)].tail(1)
    with right:
        st.subheader("Error against answers kept", anchor=False)
        axes = {"x": number("share_kept", form="%"), "y": number("error_rate", form="%")}
        charts.show(
            layer(charts.thinned(curve, "share_kept", "error_rate"), "line", **axes),
            layer(point, "circle", {"size": 150, "color": charts.ORANGE, "opacity": 1}, **axes),
        )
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
    refusing()

st.subheader("Is this data like MNIST?", anchor=False)
with show_input_errors(st.info):
    run.pictures_of(0)
    distances = analysed(neighbor_distances, run, session.model())
    unusual = distances[distances.data == "this run"].unusual.mean()
    lead(
        "This data is out of distribution."
        if unusual > 0.05
        else "This data lies where MNIST does.",
        f"{percent(unusual)} of it is farther from express's training set than "
        f"{USUAL_SHARE:.0%} of MNIST's test digits are.",
    )
    edges = np.histogram_bin_edges(distances.distance, 36)
    shares = pd.concat(
        pd.DataFrame({"data": name, "distance": (edges[1:] + edges[:-1]) / 2}).assign(
            share=np.histogram(own.distance, edges)[0] / len(own)
        )
        for name, own in distances.groupby("data")
    )
    charts.show(
        layer(
            shares,
            "area",
            {"opacity": 0.5, "interpolate": "step"},
            x=number("distance", "Distance to neighbours (about 1 for a usual digit)"),
            y=number("share", form="%") | {"stack": None},
            color=series("data", "MNIST", "this run"),
        )
    )
    download(distances, "distances")

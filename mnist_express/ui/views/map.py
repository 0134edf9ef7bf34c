"""What does the model see?"""

import pandas as pd
import streamlit as st

from mnist_express.analysis.feature_map import explained_variance, feature_map, place_on_map
from mnist_express.analysis.neighbors import feature_source
from mnist_express.analysis.pictures import has_pictures, shown_pictures
from mnist_express.analysis.report import counted
from mnist_express.export import charts
from mnist_express.export.formatting import data_uri, percent
from mnist_express.progress import Progress
from mnist_express.reading.model import Model
from mnist_express.run import Run
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.messages import fragment, lead, plain, show_input_errors
from mnist_express.ui.components.run_page import run_page
from mnist_express.ui.components.tables import download
from mnist_express.ui.state.models import own_model
from mnist_express.ui.state.results import analysed, computed_once


def map_of(run: Run, model: Model | None, method: str) -> pd.DataFrame:
    def work(progress: Progress) -> pd.DataFrame:
        progress("It takes a few seconds", 0.3)
        return feature_map(run, model, "tsne")

    if method == "PCA":
        return analysed(feature_map, run, model)
    return computed_once(run, "map", model, "Laying out the map, this once", work)


@fragment
def map_and_selection(run: Run, model: Model | None) -> None:
    about = "PCA keeps the two widest directions. t-SNE keeps neighbours together, not distances."
    method = st.segmented_control(
        "Map by", ["PCA", "t-SNE"], default="PCA", required=True, help=about
    )
    points, drawn = (
        map_of(run, model, method),
        st.session_state.get("last_drawn") if model else None,
    )
    lead(
        "Samples that lie close together are alike.",
        f"Shown: {counted(len(points), 'sample')}{', drawn at random' * (len(points) < len(run))}, "
        f"with {counted(int(points.wrong.sum()), 'error')} ringed.",
        "The yellow diamond is your last drawing." * (drawn is not None),
    )
    place = None if drawn is None or not model else place_on_map(points, run, model, drawn[None])
    left, right = st.columns([3, 2], gap="medium")
    with left:
        data = points[["sample", "true", "predicted", "x", "y", "wrong"]]
        data = data.assign(id=run.ids_of(points["sample"].values))
        if has_pictures(run):
            data["image"] = [data_uri(own) for own in shown_pictures(run, points["sample"])]
        key = f"map_{run.id}_{method}"
        event = st.vega_lite_chart(
            charts.feature_map(data, place, "xy"), on_select="rerun", key=key
        )
        download(points, "map")
    with right:
        if area := event.selection.get("area"):
            within = points[
                points.x.between(*sorted(area["x"])) & points.y.between(*sorted(area["y"]))
            ]
            st.subheader(f"Selected: {counted(len(within), 'sample')}", anchor=False)
            gallery(run, within.sort_values("wrong", ascending=False, kind="stable"), "selection")
        else:
            st.info("Point at a sample to see it. Drag over an area to open its gallery.")


def show_variance(model: Model) -> None:
    st.subheader("What the principal components hold", anchor=False)
    if (variance := explained_variance(model)).empty:
        st.caption(f"{plain(model.name)} uses no PCA.")
        return
    first, total = variance.cumulative.iloc[:2].iloc[-1], variance.cumulative.iloc[-1]
    st.caption(
        f"The first two hold {percent(first)} of the variance, "
        f"all {len(variance)} {percent(total)}."
    )
    st.vega_lite_chart(charts.explained_variance(variance))
    download(variance, "variance")


run = run_page("What does the model see?")
with show_input_errors(st.info):
    if isinstance(model := own_model(run), Model):
        map_and_selection(run, model)
        show_variance(model)
    else:
        st.caption(f"This is a map of the run's {feature_source(run)}.")
        map_and_selection(run, None)

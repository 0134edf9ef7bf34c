"""What does the model see?"""

from collections.abc import Mapping
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mnist_express.analysis.feature_map import (
    explained_variance,
    feature_map,
    map_verdict,
    place_on_map,
    points_around,
    points_in,
)
from mnist_express.analysis.pictures import has_pictures
from mnist_express.analysis.report import counted
from mnist_express.export.formatting import percent
from mnist_express.progress import Progress
from mnist_express.reading.model import Model
from mnist_express.run import Run
from mnist_express.ui.components import charts
from mnist_express.ui.components.folds import folded
from mnist_express.ui.components.gallery import GALLERY_PAGE, gallery, picture_uris
from mnist_express.ui.components.messages import fragment, lead, plain, show_input_errors
from mnist_express.ui.components.run_page import run_page, source_and_report
from mnist_express.ui.components.tables import download
from mnist_express.ui.state.models import own_model
from mnist_express.ui.state.results import analysed, computed_once

AXES = {"PCA": ("Widest direction", "Second widest"), "t-SNE": ("t-SNE 1", "t-SNE 2")}
ABOUT = {
    "PCA": "PCA keeps the two directions in which the samples differ most.",
    "t-SNE": "t-SNE keeps neighbours together. Its axes and long distances mean nothing.",
}


def map_of(run: Run, model: Model | None, method: str) -> pd.DataFrame:
    def work(progress: Progress) -> pd.DataFrame:
        progress("It takes a few seconds", 0.3)
        return feature_map(run, model, "tsne")

    if method == "PCA":
        return analysed(feature_map, run, model)
    return computed_once(run, "map", model, "Laying out the map, this once", work)


def show_map(run: Run, model: Model | None) -> None:
    points, drawn = map_of(run, model, "PCA"), st.session_state.get("last_drawn") if model else None
    some = ", drawn at random" * (len(points) < len(run))
    lead(
        analysed(map_verdict, run, model),
        f"Shown: {counted(len(points), 'sample')}{some}, "
        f"with {counted(points.wrong.sum(), 'error')} ringed.",
        "The yellow diamond is your last drawing." * (drawn is not None),
    )
    source_and_report(run)
    map_and_selection(run, model, drawn)


@fragment
def map_and_selection(run: Run, model: Model | None, drawn: np.ndarray | None) -> None:
    left, right = st.columns([3, 2], gap="medium")
    method = left.segmented_control(
        "Map by", list(AXES), default="PCA", required=True, label_visibility="collapsed"
    )
    with left, st.container(key="map"):
        points = map_of(run, model, method)
        place = (
            None if drawn is None or not model else place_on_map(points, run, model, drawn[None])
        )
        data = points[["sample", "true", "predicted", "x", "y", "wrong"]]
        data = data.assign(id=run.ids_of(points["sample"].values))
        if has_pictures(run):
            data["image"] = analysed(picture_uris, run, tuple(points["sample"]))
        chart = charts.feature_map(data, place, AXES[method])
        event = st.vega_lite_chart(
            chart,
            on_select=lambda: st.session_state.update({f"around_{run.id}": None}),
            key=f"map_{run.id}_{method}",
        )
        st.caption(ABOUT[method])
        download(points, "map")
    with right:
        show_selection(run, points, event.selection)


def show_selection(run: Run, points: pd.DataFrame, selection: Mapping[str, Any]) -> None:
    heading, listed = st.empty(), points.sort_values(["wrong", "sample"], ascending=[False, True])
    samples = zip(run.ids_of(listed["sample"].values), listed.true, listed.predicted, strict=True)
    names = dict(zip(listed["sample"], starmap("{}: {} → {}".format, samples), strict=True))
    sample = st.selectbox(
        "Tap or click a spot on the map, drag sideways over an area, or",
        names,
        None,
        names.__getitem__,
        key=f"around_{run.id}",
        placeholder="Choose a sample to look around",
    )
    if sample is not None:
        title, shown = "Around the sample", points_around(points, sample, GALLERY_PAGE)
    elif area := selection.get("area"):
        title, shown = "In the area", points_in(points, area["x"], area["y"])
    elif spot := selection.get("spot"):
        title, shown = "Around the spot", points_around(points, spot[0]["sample"], GALLERY_PAGE)
    else:
        title, shown = "Ringed", points[points.wrong]
    heading.subheader(f"{title}: {counted(len(shown), 'sample')}", anchor=False)
    gallery(run, shown, "selection")


def show_variance(model: Model) -> None:
    if (variance := explained_variance(model)).empty:
        st.caption(f"{plain(model.name)} uses no PCA.")
        return
    first, total = variance.cumulative.iloc[:2].iloc[-1], variance.cumulative.iloc[-1]
    st.caption(
        f"The model keeps {counted(len(variance), 'component')}, with {percent(total)} of the "
        f"variance. The first two hold {percent(first)}. The bars show each one's share, and the "
        "line their running total."
    )
    st.vega_lite_chart(charts.explained_variance(variance))
    download(variance, "variance")


run = run_page("What does the model see?")
with show_input_errors(st.info):
    if isinstance(model := own_model(run), Model):
        show_map(run, model)
        folded("What the principal components hold", show_variance, model)
    else:
        show_map(run, None)

"""What breaks it?"""

import pandas as pd
import streamlit as st

from mnist_express.analysis.robustness import TRIALS, distorted, robustness
from mnist_express.errors import InputError
from mnist_express.export import charts, markup
from mnist_express.export.formatting import percent
from mnist_express.reading.finder.search import single_digit_or_blank
from mnist_express.run import Run
from mnist_express.ui.components.messages import fragment, lead, show_input_errors
from mnist_express.ui.components.run_page import run_page
from mnist_express.ui.components.tables import download
from mnist_express.ui.state.models import own_model
from mnist_express.ui.state.results import computed_once

WAYS = {True: "normalised, as drawings are", False: "straight into the model"}


@fragment
def one_distortion(run: Run, results: pd.DataFrame, first: str) -> None:
    name = st.pills("Distortion", list(TRIALS), default=first, required=True)
    _, unit, strengths = TRIALS[name]
    own = results[results.distortion == name].assign(way=lambda d: d.normalised.map(WAYS))
    left, right = st.columns(2, gap="medium")
    left.vega_lite_chart(charts.error_by_strength(own, unit, list(WAYS.values())))
    with right:
        for picture in run.pictures_of(run.sample(2)):
            examples = [distorted(picture[None], name, strength)[0] for strength in strengths]
            raw = markup.tiles(
                markup.tile(p, f"{s:g}") for p, s in zip(examples, strengths, strict=True)
            )
            seen = markup.tiles(markup.tile(single_digit_or_blank(p)) for p in examples)
            st.html(markup.row(markup.block("Distorted", raw), markup.block("Normalised", seen)))
    st.html(
        markup.table(
            own.sort_values("way", kind="stable")[["way", "strength", "error_rate", "confusions"]]
        )
    )


def measured(run: Run) -> pd.DataFrame:
    model = own_model(run)
    if model is None:
        raise InputError(
            "This needs the model itself, to show it distorted digits, and this run keeps none. "
            "Choose a trained run, or evaluate a model under Your data."
        )
    return computed_once(
        run,
        "robustness",
        model,
        "Distorting digits, this once",
        lambda p: robustness(run, model, p),
    )


run = run_page("What breaks it?")
with show_input_errors(st.info):
    results = measured(run)
    worst, raw = (
        own.loc[own.error_rate.idxmax()] for _, own in results.groupby(~results.normalised)
    )
    lead(
        f"{worst.distortion.capitalize()} hurts most: {percent(worst.error_rate)} wrong at "
        f"{worst.strength:g} {TRIALS[worst.distortion][1]}.",
        f"Without the normalisation of drawings it is {raw.distortion}, "
        f"with {percent(raw.error_rate)} "
        f"wrong. Each point is measured on {worst.samples:,} of the run's samples.",
    )
    untouched = results.query("distortion == 'shift' and strength == 0").set_index("normalised")
    if untouched.error_rate[True] > untouched.error_rate[False] + 0.1:
        st.warning("Normalising alone hurts this model: its data is not laid out like drawings.")
    one_distortion(run, results, worst.distortion)
    download(results, "robustness", "Download all distortions")

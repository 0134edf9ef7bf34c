"""What breaks it?"""

from functools import partial

import pandas as pd
import streamlit as st

from mnist_express.analysis.advice import advice
from mnist_express.analysis.robustness import TRIALS, distorted, robustness
from mnist_express.analysis.styles import EXPRESS_NOTE, error_by_style, style_samples
from mnist_express.errors import InputError
from mnist_express.export import charts, markup
from mnist_express.export.formatting import percent
from mnist_express.reading.finder.search import single_digit_or_blank
from mnist_express.run import Run
from mnist_express.ui.components.messages import fragment, lead, plain, show_input_errors
from mnist_express.ui.components.run_page import run_page
from mnist_express.ui.components.tables import download, table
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


@fragment
def by_style(answers: pd.DataFrame, styles: pd.DataFrame) -> None:
    st.subheader("By style of writing", anchor=False)
    st.caption(f"On synthetic digits, {styles.samples.max()} of each style. {EXPRESS_NOTE}")
    left, right = st.columns(2, gap="medium")
    with left:
        columns = ["digit", "style", "error_rate", "read_as"]
        table(styles.astype({"digit": str, "read_as": str}), "styles", columns, rows=8)
    with right:
        names = [f"{row.digit}, {row.style}" for row in styles.itertuples()]
        chosen = styles.iloc[names.index(st.selectbox("Show a style", names))]
        lead(chosen.sentence)
        st.html(markup.style_tiles(answers, chosen.digit, chosen["style"]))


def measured(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables of `robustness` and `style_samples`: stored with the run, or from its model."""
    if "robustness" in run.tables:
        return run.tables["robustness"], run.tables["style_samples"]
    if (model := own_model(run)) is None:
        raise InputError(
            "This needs the model itself, to show it distorted digits, and this run keeps none. "
            "Choose a trained run, add your model under Your data, or save a report that "
            "ErrorReport.from_estimator made of 28×28 digits."
        )
    distort, write = partial(robustness, run, model), partial(style_samples, model)
    return (
        computed_once(run, "robustness", model, "Distorting digits, this once", distort),
        computed_once(run, "styles", model, "Writing digits in each style, this once", write),
    )


run = run_page("What breaks it?")
with show_input_errors(st.info):
    results, answers = measured(run)
    styles = error_by_style(answers)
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
    st.markdown("\n".join(f"- {plain(finding)}" for finding in advice(results, styles)))
    by_style(answers, styles)
    st.subheader("By distortion", anchor=False)
    one_distortion(run, results, worst.distortion)
    download(results, "robustness", "Download all distortions")

"""What breaks it? The quickest findings come first, and the others are added as they come."""

import pandas as pd
import streamlit as st

from mnist_express.analysis.advice import advice, robustness_verdict
from mnist_express.analysis.robustness import TRIALS, distorted, moderate_errors
from mnist_express.analysis.styles import EXPRESS_NOTE, error_by_style
from mnist_express.export import markup
from mnist_express.export.glossary import TERMS, WAYS
from mnist_express.reading.finder.search import single_digit_or_blank
from mnist_express.ui.components import charts
from mnist_express.ui.components.folds import folded, tabs
from mnist_express.ui.components.messages import fragment, lead, plain, show_input_errors
from mnist_express.ui.components.run_page import run_page, source_and_report
from mnist_express.ui.components.tables import download, table
from mnist_express.ui.state.robustness import all_strengths, moderate_trials, style_answers

run = run_page("What breaks it?")
answer = st.empty()
source_and_report(run)


def overview() -> None:
    left, right = st.columns(2, gap="medium")
    chart, results = left.empty(), moderate_trials(run, normalised=False)
    chart.vega_lite_chart(charts.error_by_distortion(moderate_errors(results)))
    once_normalised = left.empty()
    left.caption(
        f"Each bar is measured on {results.samples.iloc[0]:,} of the run's samples. "
        f"Normalised: {TERMS['Normalised'].lower()}"
    )
    with right:
        picture = run.pictures_of(run.sample(1))
        examples = [
            markup.tile(distorted(picture, own.distortion, own.strength)[0], own.label, own.at)
            for own in moderate_errors(results).itertuples()
        ]
        st.html(markup.block("The distortions, on one sample", markup.tiles(examples, "captioned")))
        results = pd.concat([results, moderate_trials(run, normalised=True)])
        once_normalised.markdown(plain(robustness_verdict(results)[-1]))
        chart.vega_lite_chart(charts.error_by_distortion(moderate_errors(results)))
        remedies = advice(results, error_by_style(style_answers(run)))
        st.html(markup.block("What to do", markup.bullets(remedies)))
    with left:
        download(moderate_errors(results).drop(columns=["label", "at"]), "robustness")


@fragment
def by_strength() -> None:
    raw = moderate_errors(moderate_trials(run, normalised=False))
    first = raw.distortion[raw.error_rate.idxmax()]
    name = st.pills("Distortion", list(TRIALS), default=first, required=True)
    _, unit, strengths = TRIALS[name]
    left, right = st.columns(2, gap="medium")
    for picture in run.pictures_of(run.sample(2)):
        examples = [distorted(picture[None], name, strength)[0] for strength in strengths]
        given = markup.tiles(map(markup.tile, examples, map("{:g}".format, strengths), strict=True))
        seen = markup.tiles(markup.tile(single_digit_or_blank(own)) for own in examples)
        right.html(markup.row(markup.block("Distorted", given), markup.block("Normalised", seen)))
    with left:
        st.vega_lite_chart(charts.error_by_strength(all_strengths(run, name), unit))
    folded("Its figures and confusions", figures, [name], name)
    folded("All distortions, which take longer to measure", figures, list(TRIALS), "distortions")


def figures(distortions: list[str], name: str) -> None:
    results = pd.concat([all_strengths(run, own) for own in distortions])
    results = results.assign(way=results.normalised.map(WAYS))
    columns = ["distortion", "strength", "way", "error_rate", "confusions"]
    table(results, name, columns)


@fragment
def by_style() -> None:
    styles = error_by_style(answers := style_answers(run))
    names = [f"{row.digit}, {row.style.replace('-', ' ')}" for row in styles.itertuples()]
    left, right = st.columns(2, gap="medium")
    with left:
        st.vega_lite_chart(charts.error_by_style(styles.assign(label=names)))
        st.caption(f"On synthetic digits, {styles.samples.max()} of each style. {EXPRESS_NOTE}")
    with right:
        chosen = styles.iloc[names.index(st.selectbox("Show a style", names))]
        lead(chosen.sentence)
        st.html(markup.style_tiles(answers, chosen.digit, chosen["style"]))
    rows = styles.astype({"digit": str, "read_as": str})
    folded("All styles", table, rows, "styles", ["digit", "style", "error_rate", "read_as"])


with show_input_errors(st.info):
    answer.html(markup.lead(*robustness_verdict(moderate_trials(run, normalised=False))))
    tabs({"Overview": overview, "By strength": by_strength, "By style of writing": by_style})

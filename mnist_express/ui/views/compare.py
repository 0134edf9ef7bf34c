"""What did my change do?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mnist_express.analysis.comparison import (
    COMPARED,
    changed_samples,
    classes_side_by_side,
    comparison_verdict,
    matrix_difference,
    pairing,
    sample_keys,
    side_by_side,
)
from mnist_express.analysis.label_order import natural_order
from mnist_express.export import markup
from mnist_express.export.formatting import comparison_figures
from mnist_express.recipe import PRESETS
from mnist_express.ui.components import charts
from mnist_express.ui.components.choice import put_in_url, remembered_choice
from mnist_express.ui.components.folds import folded, tabs
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.matrix import chosen_cell, show_matrix
from mnist_express.ui.components.messages import fragment, lead, plain
from mnist_express.ui.components.run_page import heading, source_and_report
from mnist_express.ui.components.tables import download, table
from mnist_express.ui.components.training import has_training, show_training
from mnist_express.ui.state.results import analysed
from mnist_express.ui.state.runs import get_run, runs_like

PAIRS = [("plain", "pca"), ("textbook", "express")]  # presets, which are trained if missing
CHARTED = 20  # of more classes, those whose recall changed most


def offer(before: str, after: str, key: str | None = None) -> None:
    pair = {"before": before, "run": after}
    label = plain(f"{before} against {after}")
    st.button(
        label,
        key=key,
        type="tertiary",
        icon=":material/compare_arrows:",
        on_click=st.query_params.from_dict,
        args=(pair,),
    )


def offer_presets() -> None:
    with st.container(horizontal=True, gap="medium"):
        for pair in PAIRS:
            offer(*pair)


def choose_baseline(after: str, alike: list[str], names: list[str]) -> str | None:
    """The run in the URL, or else the newest on the same samples. Either is then in the URL."""
    wanted, name = st.query_params.get("before", after), next(iter(alike), None)
    if wanted not in (*names, *PRESETS):
        st.warning(f"There is no run {plain(wanted[:80])} here.")
    elif wanted != after:
        name = wanted
    if name and name != wanted:
        st.query_params.update(before=name, run=after)
    st.session_state.baseline = name
    options = [own for own in dict.fromkeys([*alike, *names, name]) if own not in (after, None)]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Compared with", width="content")
        st.selectbox(
            "Baseline",
            options,
            0 if name else None,
            key="baseline",
            on_change=put_in_url,
            args=("before", "baseline"),
            placeholder="Choose a run",
            label_visibility="collapsed",
            width=220,
        )
        if alike and name not in alike:
            offer(alike[0], after, "same_samples")
    return name


with heading("What did my change do?") as names:
    after_name = remembered_choice("Run", names, "run", "express", compact=True)
after = get_run(after_name)
if not (before_name := choose_baseline(after.name, runs_like(after), names)):
    lead(
        f"No other run has the samples of {after.name}.",
        "Make one that has, or see one of these pairs, which are trained if missing.",
    )
    offer_presets()
    st.stop()

before = get_run(before_name)
paired, scores = analysed(pairing, before, after) is not None, analysed(side_by_side, before, after)
lead(analysed(comparison_verdict, before, after))
st.html(markup.figures(comparison_figures(scores)))


@fragment
def differences() -> None:
    cells = analysed(matrix_difference, before, after)
    changed = analysed(changed_samples, before, after)
    cell = chosen_cell([str(label) for label in (*before.labels, *after.labels)])
    left, right = st.columns(2, gap="medium")
    with left:
        show_matrix(cells, "change", "+", cell)
        st.caption("Blue is fewer errors, orange more. Click a cell to see its samples.")
        download(cells, "difference")
    with right:
        if cell:
            moved = (changed.before == cell[1]) | (changed.predicted == cell[1])
            changed = changed[(changed.true == cell[0]) & moved]
        counts = changed.change.value_counts().reindex(["fixed", "broken"], fill_value=0)
        change = st.segmented_control(
            "Samples, each with its label and the wrong answer",
            counts.index,
            default=counts.idxmax(),
            required=True,
            key=f"change_{before.id}_{after.id}_{cell}",
            format_func=lambda kind: f"{counts[kind]:,} {kind}",
        )
        shown = changed[changed.change == change]
        if change == "fixed":  # the confidence would be that of the right answer
            gallery(after, shown.drop(columns="confidence", errors="ignore"), "changed", "before")
        else:
            gallery(after, shown, "changed")
    st.caption(
        "The verdict is McNemar's test, which looks only at these samples."
        + " With no pictures or ids in common, they are paired by their order."
        * (analysed(sample_keys, before, after) is None)
    )


def by_class() -> None:
    classes = analysed(classes_side_by_side, before, after)
    classes = classes.iloc[natural_order(classes.label)]
    shown = classes.dropna(how="all", subset=["recall_before", "recall_after"])
    if len(shown) > CHARTED:
        st.caption(f"The {CHARTED} classes whose recall changed most.")
        change = (shown.recall_after - shown.recall_before).abs().fillna(0)
        shown = shown.loc[change.nlargest(CHARTED).index]
    rates = {"recall_before": f"before: {before.name}", "recall_after": f"after: {after.name}"}
    st.vega_lite_chart(charts.rate_pairs(shown, rates, "Recall"))
    folded(f"Recall and F1 of each {after.noun}", table, classes, "classes")


parts: dict[str, Callable[[], object]] = {"What changed": differences} if paired else {}
parts[f"By {after.noun}"] = by_class
parts["Scores"] = partial(table, scores, "comparison", [*COMPARED, "ms_per_sample"])
if has_training(after):
    parts["Training"] = partial(show_training, after)
tabs(parts)
source_and_report(after, before)
offer_presets()

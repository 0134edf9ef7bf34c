"""What did my change do?"""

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
from mnist_express.ui.components.choice import remembered_choice
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.matrix import chosen_cell, show_matrix
from mnist_express.ui.components.messages import fragment, lead
from mnist_express.ui.components.run_page import source_and_report
from mnist_express.ui.components.tables import download, table
from mnist_express.ui.components.training import show_training
from mnist_express.ui.state.runs import get_run, run_names

names, _ = run_names()
st.title("What did my change do?", anchor=False)
left, right, shortcuts = st.columns([1, 1, 2], vertical_alignment="bottom")
with right:
    after_name = remembered_choice("After", names, "run", "express")
with left:
    other = next((name for name in names if name != after_name), after_name)
    before_name = remembered_choice("Before", names, "before", other)
with shortcuts, st.container(horizontal=True):
    for first, second in [("plain", "pca"), ("textbook", "express")]:
        pair = {"before": first, "run": second}
        st.button(f"{first} against {second}", on_click=st.query_params.from_dict, args=(pair,))
if before_name == after_name:
    st.info("Choose two different runs, or one of the pairs above, which are trained if missing.")
    st.stop()

before, after = get_run(before_name), get_run(after_name)
source_and_report(after, before)
paired = pairing(before, after) is not None
lead(comparison_verdict(before, after))
if paired:
    by_order = sample_keys(before, after) is None
    st.caption(
        "McNemar's test, which looks only at the samples that one run gets right and the other not."
        + " With no pictures or ids in common, the samples are paired by their order." * by_order
    )
table(side_by_side(before, after), "comparison", [*COMPARED, "ms_per_sample"])
show_training(after)


@fragment
def differences() -> None:
    cells, changed = matrix_difference(before, after), changed_samples(before, after)
    cell = chosen_cell(cells.true.unique().tolist())
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("The change in each cell", anchor=False)
        st.caption("Blue is fewer errors, orange more. Click a cell to see its samples.")
        show_matrix(cells, "change", "+", cell)
        download(cells, "difference")
    with right:
        if cell:
            moved = (changed.before == cell[1]) | (changed.predicted == cell[1])
            changed = changed[(changed.true == cell[0]) & moved]
        counts = changed.change.value_counts()
        change = st.segmented_control(
            "Samples, each with its label and the wrong answer",
            ["fixed", "broken"],
            default="fixed",
            required=True,
            key="change",
            format_func=lambda kind: f"{counts.get(kind, 0):,} {kind}",
        )
        wrong_answer = "before" if change == "fixed" else "predicted"
        gallery(after, changed[changed.change == change], "changed", wrong_answer)


if paired:
    differences()
st.subheader(f"By {after.noun}", anchor=False)
table(classes_side_by_side(before, after), "classes")

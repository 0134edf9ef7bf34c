"""Where does it fail? From the confusion matrix to the digits in it."""

import numpy as np
import streamlit as st

from mnist_express.analysis.confusions import (
    cell_samples,
    confusions,
    errors_by_confusion,
    matrix_cells,
    samples,
)
from mnist_express.analysis.label_issues import FIRM, disputed_labels
from mnist_express.analysis.label_order import natural_order
from mnist_express.analysis.report import chance_warning, counted, disputed_verdict, findings
from mnist_express.analysis.scores import per_class, summary, weakest
from mnist_express.analysis.slices import error_by_slice, slice_groups, slice_verdict
from mnist_express.errors import InputError
from mnist_express.export import markup
from mnist_express.export.formatting import accuracy_figure, percent
from mnist_express.export.glossary import CONFUSION_COLUMNS, SUSPECTS_NOTE, TERMS
from mnist_express.ui.components import charts
from mnist_express.ui.components.folds import folded, tabs
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.matrix import chosen_cell, show_matrix
from mnist_express.ui.components.messages import fragment, lead, plain
from mnist_express.ui.components.run_page import run_page, source_and_report
from mnist_express.ui.components.tables import download, table
from mnist_express.ui.state.results import analysed

CHARTS, BARS = 4, 12  # of slices; the table has all
RECALL_DOTS = 20  # of more classes, the weakest are charted
VIEWS = {"Counts": ("count", ""), "% by row": ("of_row", "%"), "% by column": ("of_column", "%")}

run = run_page("Where does it fail?")
scores, classes = analysed(summary, run).iloc[0], analysed(per_class, run)
said = [finding for finding in analysed(findings, run) if finding != chance_warning(run)]
lead(*said[: 2 if scores.errors else 1])
source_and_report(run)
numbers: dict[str, str | tuple[str, str]] = {
    "Accuracy": accuracy_figure(scores),
    "Errors": (f"{scores.errors:,.0f}", f"of {counted(len(run), 'sample')}"),
}
if len(weak := analysed(weakest, run)):
    numbers["Weakest"] = ", ".join(weak.label), "recall " + ", ".join(map(percent, weak.recall))
st.html(markup.figures(numbers))


@fragment
def matrix() -> None:
    cells, cell = analysed(matrix_cells, run), chosen_cell(list(classes.label))
    left, right = st.columns(2, gap="medium")
    with left:
        place = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            view = st.segmented_control(
                "Show", list(VIEWS), default="Counts", required=True, label_visibility="collapsed"
            )
            download(cells, "matrix")
        if view != "Counts":
            st.caption("By row the diagonal is recall; by column it is precision.")
        with place:
            show_matrix(cells, *VIEWS[view], cell)
    with right:
        found = cell_samples(run, *cell) if cell else analysed(errors_by_confusion, run)
        what = f"True {cell[0]}, read as {cell[1]}" if cell else "All errors"
        st.subheader(plain(f"{what}: {counted(len(found), 'sample')}"), anchor=False)
        st.caption(
            "Most confident first. " * (run.probabilities is not None)
            + "Click the cell again for all errors."
            if cell
            else "Commonest confusion first. " * bool(len(found)) + "Click a cell to see its own."
        )
        gallery(run, found, "cell")
    if scores.errors:
        folded("All confusions", table, analysed(confusions, run), "confusions", CONFUSION_COLUMNS)


@fragment
def by_class() -> None:
    known = classes.iloc[natural_order(classes.label)].query("support > 0")
    many = len(known) > RECALL_DOTS
    left, right = st.columns(2, gap="medium")
    with left:
        title = f"The {RECALL_DOTS} lowest recalls" if many else f"Recall by {run.noun}"
        st.subheader(title, anchor=False, help=TERMS["Recall"])
        st.vega_lite_chart(
            charts.recall_by_class(known.nsmallest(RECALL_DOTS, "recall") if many else known)
        )
    with right:
        missed = known.sort_values("recall", kind="stable").set_index("label")
        label = st.selectbox(
            f"The misses of a {run.noun}",
            missed.index,
            format_func=lambda own: f"{own}: {missed.fn[own]:,} of {missed.support[own]:,} missed",
        )
        gallery(run, cell_samples(run, label), "missed")


@fragment
def by_slice() -> None:
    if (found := analysed(error_by_slice, run)).empty:
        raise InputError(
            "Slices need pictures of digits, or other columns: add them to the predictions file, "
            "or pass metadata= to ErrorReport."
        )
    lead(*slice_verdict(run, found))
    left, right = st.columns(2, gap="medium")
    with left:
        st.caption("Each line is a 95% interval. An orange bar is worse than chance explains.")
        for trait in found.trait.unique()[:CHARTS]:
            own = found[found.trait == trait].head(BARS).sort_values("group")
            st.vega_lite_chart(charts.slice_errors(own, trait, found.high.max()))
    with right:
        names = (found.trait + ", " + found["slice"]).tolist()
        chosen = found.iloc[names.index(st.selectbox("The errors in a slice", names))]
        within = analysed(slice_groups, run)[chosen.trait] == chosen["slice"]
        gallery(run, samples(run, np.flatnonzero(within & run.wrong)), "slice")
    columns = ["trait", "slice", "samples", "errors", "error_rate", "worse"]
    folded("All slices", table, found, "slices", columns)


@fragment
def suspects() -> None:
    firm = analysed(disputed_labels, run)
    lead(disputed_verdict(run, firm), SUSPECTS_NOTE * bool(len(firm)))
    least = st.slider(
        "Suspicion of at least",
        50,
        100,
        round(100 * FIRM),
        1,
        "%d%%",
        help=TERMS["Suspicion"],
        width=360,
    )
    gallery(run, analysed(disputed_labels, run, least / 100), "suspects", "suggested")


parts = {"Matrix": matrix, f"By {run.noun}": by_class}
tabs(parts | ({"By slice": by_slice, "Suspect labels": suspects} if scores.errors else {}))

"""Where does it fail? From the confusion matrix to the digits in it."""

import numpy as np
import pandas as pd
import streamlit as st

from mnist_express.analysis.confusions import cell_samples, confusions, matrix_cells, samples
from mnist_express.analysis.report import chance_warning, counted, findings
from mnist_express.analysis.scores import per_class, summary, weakest
from mnist_express.analysis.slices import error_by_slice, slice_groups
from mnist_express.export import charts, markup
from mnist_express.export.formatting import DASH, accuracy_figure, percent
from mnist_express.export.glossary import TERMS
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.matrix import chosen_cell, show_matrix
from mnist_express.ui.components.messages import fragment, lead, plain
from mnist_express.ui.components.run_page import run_page
from mnist_express.ui.components.tables import download, table
from mnist_express.ui.state.results import analysed

CHARTS, BARS = 4, 12  # of slices; the table has all
RECALL_DOTS = 20  # of more classes, the weakest are charted
VIEWS = {"Counts": ("count", ""), "% by row": ("of_row", "%"), "% by column": ("of_column", "%")}

run = run_page("Where does it fail?")
scores, classes = analysed(summary, run).iloc[0], analysed(per_class, run)
lead(*[finding for finding in analysed(findings, run) if finding != chance_warning(run)][:2])
weak = analysed(weakest, run)

numbers = {
    "Accuracy": accuracy_figure(scores),
    "Errors": (f"{scores.errors:,.0f}", f"of {counted(len(run), 'sample')}"),
    "Weakest": (
        ", ".join(weak.label) or DASH,
        "recall " * len(weak[:1]) + ", ".join(map(percent, weak.recall)),
    ),
}
st.html(markup.figures(numbers))


@fragment
def matrix_and_digits() -> None:
    cells, cell = analysed(matrix_cells, run), chosen_cell(list(classes.label))
    left, right = st.columns(2, gap="medium")
    with left:
        view = st.segmented_control(
            "Confusion matrix",
            list(VIEWS),
            default="Counts",
            required=True,
            help="By row the diagonal is recall; by column it is precision.",
        )
        show_matrix(cells, *VIEWS[view], cell)
        download(cells, "matrix")
    with right:
        found = cell_samples(run, *cell or ())
        what = f"True {cell[0]}, read as {cell[1]}" if cell else "All errors"
        st.subheader(plain(f"{what}: {counted(len(found), 'sample')}"), anchor=False)
        order = "Most confident first. " * (run.probabilities is not None)
        st.caption(
            order
            + ("Click the cell again for all errors." if cell else "Click a cell to see its own.")
        )
        gallery(run, found, "cell")


@fragment
def slices(found: pd.DataFrame) -> None:
    worst = found.iloc[0]
    lead(
        f"The worst slice is {worst.trait}, {worst['slice']}: {percent(worst.error_rate)} wrong, "
        f"against {percent(1 - scores.accuracy)} overall.",
        "That is more than chance explains." if worst.worse else "Chance could explain that.",
    )
    traits = found.trait.unique()[:CHARTS]
    for column, trait in zip(st.columns(max(len(traits), 2)), traits, strict=False):
        own = found[found.trait == trait].head(BARS).sort_values("group")
        column.vega_lite_chart(charts.slice_errors(own, trait, found.high.max()))
    table(found, "slices", ["trait", "slice", "samples", "errors", "error_rate", "worse"], rows=4)
    names = (found.trait + ", " + found["slice"]).tolist()
    if name := st.selectbox("Show the errors in a slice", names, index=None, width=420):
        chosen = found.iloc[names.index(name)]
        within = analysed(slice_groups, run)[chosen.trait] == chosen["slice"]
        gallery(run, samples(run, np.flatnonzero(within & run.wrong)), "slice")


matrix_and_digits()
left, right = st.columns(2, gap="medium")
with left:
    many = len(classes) > RECALL_DOTS
    st.subheader(
        "The lowest recalls" if many else f"Recall by {run.noun}",
        anchor=False,
        help=TERMS["Recall"],
    )
    st.vega_lite_chart(
        charts.recall_by_class(classes.nsmallest(RECALL_DOTS, "recall") if many else classes)
    )
with right:
    st.subheader("The commonest confusions", anchor=False)
    columns = ["true", "predicted", "count", "of_row", "expected", "recurs"]
    table(analysed(confusions, run), "confusions", columns, rows=6)
if scores.errors and len(by_slice := analysed(error_by_slice, run)):
    about = "Groups by your other columns, and fifths of the digits by their handwriting."
    st.subheader("By slice", anchor=False, help=about)
    slices(by_slice)

"""From one accuracy to recall, to the confusion matrix, to the pictures."""

import numpy as np
import streamlit as st

from mnist_express.analysis.confusions import cell_samples, matrix_cells
from mnist_express.analysis.report import counted
from mnist_express.analysis.scores import per_class
from mnist_express.experiments.accuracy import accuracy_sentence
from mnist_express.experiments.small_digits import PRESET, RECIPE
from mnist_express.export import markup
from mnist_express.run import Run
from mnist_express.ui.components.clickable import clickable
from mnist_express.ui.components.messages import lead
from mnist_express.ui.state.results import analysed
from mnist_express.ui.state.runs import get_run

NAME, QUESTION = "Accuracy", "What does a high accuracy hide?"
SHOWN = 48  # pictures of one cell


def show() -> None:
    run = get_run(PRESET)
    level = st.segmented_control(
        "Look closer, from left to right",
        list(LEVELS),
        default="Accuracy",
        required=True,
        key="lesson_look",
        persist_state="session",
    )
    remark, draw = LEVELS[level]
    lead(accuracy_sentence(run), remark)
    draw(run)
    st.caption(
        f"The run {PRESET}: the {RECIPE.k} nearest training digits vote. Data: {run.about.data}."
    )


def _mosaic(run: Run) -> None:
    st.html(markup.macros("lesson").mosaic(run, range(len(run))))


def _recalls(run: Run) -> None:
    st.html(markup.macros("lesson").recall_rows(run, analysed(per_class, run)))


def _matrix(run: Run) -> None:
    cells, cell = analysed(matrix_cells, run), st.session_state.get("lesson_cell")

    def choose(value: str) -> None:
        clicked = tuple(cells.loc[int(value), ["true", "predicted"]])
        st.session_state.lesson_cell = None if clicked == cell else clicked

    left, right = st.columns(2, gap="medium")
    with left:
        clickable(markup.matrix(cells, "count", "", cell), "lesson_matrix", choose)
    rows = cell_samples(run, *cell or ())["sample"].tolist()
    what = f"True {cell[0]}, read as {cell[1]}" if cell else "All errors"
    pictures = markup.macros("lesson").answers(run, rows, SHOWN)
    right.html(markup.block(f"{what}: {counted(len(rows), 'digit')}", pictures))


def _errors(run: Run) -> None:
    st.html(markup.macros("lesson").answers(run, np.flatnonzero(run.wrong), SHOWN, "large"))


LEVELS = {
    "Accuracy": ("Accuracy counts them all together. The errors are orange.", _mosaic),
    "Recall": ("Recall takes each digit on its own: the share of it that is found.", _recalls),
    "Matrix": ("The matrix says what each was read as. Choose a cell.", _matrix),
    "Pictures": (
        "These are all the errors, as truth → answer. Would you have read them right?",
        _errors,
    ),
}

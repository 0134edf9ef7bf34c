"""Digits rebuilt from their principal components, and the errors that move."""

import numpy as np
import streamlit as st

from mnist_express.analysis.report import counted
from mnist_express.experiments import pca
from mnist_express.experiments.small_digits import PRESET
from mnist_express.export import lesson_charts, markup
from mnist_express.ui.components.messages import lead
from mnist_express.ui.state.runs import get_run

NAME, QUESTION = "PCA", "What does PCA keep?"
FIRST_COUNT = 20
SHOWN = 9  # pictures of each kind of error
HEADINGS = {"fixed": "Fixed", "kept": "Still wrong", "new": "New errors"}


def show() -> None:
    before, parts = get_run(PRESET), markup.macros("lesson")
    count = st.slider(
        "Components",
        1,
        pca.MOST_COMPONENTS,
        FIRST_COUNT,
        key="lesson_pca",
        persist_state="session",
    )
    lead(pca.components_sentence(before, count))
    left, right = st.columns(2, gap="medium")

    one_of_each = before.pictures_of(np.unique(before.y_true, return_index=True)[1])
    both = [*one_of_each, *pca.rebuilt(one_of_each, count)]
    patterns = pca.component_pictures()
    left.html(
        markup.block(
            f"Test digits, and the same rebuilt from {counted(count, 'component')}",
            parts.strip(both),
        )
        + markup.block(
            "The components: blue adds ink, orange takes it away", parts.components(patterns, count)
        )
    )

    after = pca.run_with(count)
    moved = [
        markup.block(f"{HEADINGS[kind]}: {len(rows)}", parts.answers(after, rows, SHOWN))
        for kind, rows in pca.moved_errors(before, after).items()
    ]
    right.html(markup.row(*moved))
    right.vega_lite_chart(lesson_charts.by_components(pca.by_components(), count))
    st.caption(
        "Variance is how much the training digits differ; PCA finds the patterns that hold most of "
        "it, without seeing a label. "
        f"The accuracy is on the {len(before)} test digits, so do not choose a count by it."
    )

"""The splits of cross-validation, and the training score beside the held-out one."""

import streamlit as st

from mnist_express.experiments import overfitting
from mnist_express.experiments.small_digits import dataset
from mnist_express.export import lesson_charts, markup
from mnist_express.ui.components.messages import lead

NAME, QUESTION = "Validation", "Which score can you trust?"


def show() -> None:
    k = st.slider(
        "k, the neighbours that vote",
        1,
        max(overfitting.KS),
        key="lesson_fold_k",
        persist_state="session",
    )
    lead(
        overfitting.overfitting_sentence(k),
        "A training digit is its own nearest neighbour, so only the second score counts.",
    )
    data, folds = dataset(), overfitting.fold_scores()
    scores = folds.validation[folds.k == k].tolist()
    left, right = st.columns(2, gap="medium")
    left.html(
        markup.macros("lesson").splits(
            len(data.y), len(data.y_test), scores, *overfitting.final_score()
        )
    )
    right.vega_lite_chart(lesson_charts.by_k(overfitting.mean_scores(), k))
    st.caption(
        "The folds choose k. The test part is scored once, with the winner, so its figure does "
        f"not move with the slider. Data: {data.title}."
    )

"""Why does a high accuracy mean little? Six short steps."""

from pathlib import Path

import streamlit as st

from mnist_express.ui.lesson import (
    accuracy,
    imbalance,
    normalisation,
    overfitting,
    pca,
    votes,
)
from mnist_express.ui.lesson.steps import choose_step, previous_and_next

STEPS = [accuracy, votes, pca, imbalance, overfitting, normalisation]

st.html(Path(__file__).parents[1] / "lesson" / "lesson.css")
names = [step.NAME for step in STEPS]
current = choose_step(names)
# A place for each step, so that the last one is gone at once while the next one trains a preset.
places = [st.container(key="step") if step is STEPS[current - 1] else st.empty() for step in STEPS]
with places[current - 1]:
    st.title(STEPS[current - 1].QUESTION, anchor=False)
    STEPS[current - 1].show()
previous_and_next(current, names)

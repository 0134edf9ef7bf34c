"""The neighbours that vote on each error."""

import numpy as np
import streamlit as st

from mnist_express.experiments.small_digits import PRESET, RECIPE
from mnist_express.experiments.votes import MOST_NEIGHBORS, votes, votes_sentence
from mnist_express.export import markup
from mnist_express.ui.components.messages import lead
from mnist_express.ui.state.runs import get_run

NAME, QUESTION = "Neighbours", "Why those errors?"


def show() -> None:
    errors = np.flatnonzero(get_run(PRESET).wrong)
    k = st.slider(
        "k, the neighbours that vote",
        1,
        MOST_NEIGHBORS,
        RECIPE.k,
        key="lesson_k",
        persist_state="session",
    )
    lead(votes_sentence(errors, k), "Blue neighbours vote for the truth, and orange ones against.")
    st.html(markup.macros("lesson").votes(votes(errors, k), k))
    st.caption(
        "These are the errors of step 1. A tie goes to the smaller digit. Test digits may explain "
        "a model, but must not choose its k: step 5 shows how to."
    )

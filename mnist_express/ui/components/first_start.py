"""The home page while there is no model yet."""

from functools import partial

import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.errors import InputError
from mnist_express.ui.building import build
from mnist_express.ui.navigation import NAME, PURPOSE
from mnist_express.ui.state.jobs import run_once


def train_first_model() -> None:
    """Call it before importing a page: with the libraries that pages need, the server would
    not fit on a small host beside the process that trains.
    """
    if (store := Artifacts()).has("express"):
        return
    st.title(f"Welcome to {NAME}", anchor=False)
    st.markdown(
        f"It {PURPOSE}. First it learns the digits: this happens once, and takes under a minute."
    )
    try:
        run_once((store.root, "express"), "Training", partial(build, "express", store))
    except InputError as error:
        from mnist_express.ui.components.messages import plain

        st.error(plain(error))
        st.stop()
    st.rerun()

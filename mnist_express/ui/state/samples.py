"""The samples that a tab has taught: the owner's on disk, and a visitor's in memory."""

from functools import lru_cache
from pathlib import Path

import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.reading.reader import Reader
from mnist_express.samples import Samples, stored_samples
from mnist_express.ui.state.access import is_owner
from mnist_express.ui.state.models import get_model


def get_samples() -> Samples:
    if is_owner():
        return _stored_samples(Artifacts().root)
    return st.session_state.setdefault("own_samples", Samples({}))


def taught_model(name: str) -> Reader:
    return get_samples().teach(get_model(name))


@lru_cache(maxsize=1)
def _stored_samples(root: Path) -> Samples:
    return stored_samples(Artifacts(root))

"""A control for each setting of a recipe."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import streamlit as st

from mnist_express.data.built_in import mnist
from mnist_express.data.synthesis.distortions import augmented
from mnist_express.export import markup
from mnist_express.recipe import BUILT_IN_DATA, PRESETS, SETTINGS, Recipe, parse
from mnist_express.ui.state.access import is_owner

FIRST = {"k": "k", "pca": "PCA size", "size": "Training samples"}
TABS = {
    "Model": {
        "features": "Features",
        "scaler": "Scaler",
        "classifier": "Classifier",
        "weights": "Weighting",
        "distance": "Distance",
        "families": "Families (hierarchical)",
    },
    "Data": {"dataset": "Data set", "synthetic": "Synthetic digits"},
    "Augmentation": {"augment": "Distortions", "copies": "Copies"},
    "Imbalance": {"rare": "Rare digits", "rare_percent": "Percent kept", "balance": "Remedy"},
    "More": {
        "metric": "Learned metric",
        "search": "Search",
        "second_look": "Second look",
        "epochs": "Epochs",
        "seed": "Seed",
    },
}


def recipe_form(preset: str) -> Recipe:
    """The settings that people change first, and the others folded away."""
    values = _controls(preset, FIRST)
    with st.expander("More settings"):
        for tab, (title, labels) in zip(st.tabs(list(TABS)), TABS.items(), strict=True):
            with tab:
                values |= _controls(preset, labels)
                if title == "Augmentation":
                    _preview(values["augment"])
    return replace(PRESETS[preset], **values)


def _controls(preset: str, labels: dict[str, str]) -> dict[str, Any]:
    with st.container(horizontal=True):
        return {name: _control(preset, name, label) for name, label in labels.items()}


def _control(preset: str, name: str, label: str) -> Any:
    value, facts = getattr(PRESETS[preset], name), SETTINGS[name].metadata
    allowed = facts["allowed"]
    shared = {"key": f"{preset}_{name}", "help": facts["help"], "persist_state": "session"}
    if name == "dataset":
        typed = st.selectbox(
            label,
            BUILT_IN_DATA,
            BUILT_IN_DATA.index(value),
            accept_new_options=is_owner(),
            width=360,
            **shared,
        )
        return parse(name, typed or value)
    if isinstance(value, tuple):
        chosen = st.pills(
            label, allowed, selection_mode="multi", default=list(value), wrap=True, **shared
        )
        return tuple(item for item in allowed if item in chosen)
    if not isinstance(allowed, range):
        return st.selectbox(label, allowed, allowed.index(value), width=160, **shared)
    if facts["off"]:  # a number box that starts with a value cannot be emptied
        empty = "all" if name == "size" else "off"
        text = st.text_input(
            label, "" if value is None else str(value), placeholder=empty, width=160, **shared
        )
        return parse(name, text.strip() or "off")
    # No bounds: the box would keep a value outside them to itself, and Start would use the last.
    return st.number_input(label, value=value, width=160, **shared)


def _preview(ways: tuple[str, ...]) -> None:
    digits = _some_digits()
    rows = {
        "Originals": digits,
        "Distorted copies": augmented(digits, ways, np.random.default_rng(0)),
    }
    blocks = [markup.block(name, markup.tiles(map(markup.tile, X))) for name, X in rows.items()]
    st.html(markup.row(*blocks[: 1 + bool(ways)]))
    if "flip" in ways:
        st.caption(
            "A flipped 2 looks like a 5 but keeps its label, which is why flips hurt digits."
        )


@cache
def _some_digits() -> np.ndarray:
    X, y = mnist("t10k")
    return X[np.unique(y, return_index=True)[1]]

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

TABS = {
    "Model": {
        "features": "Features",
        "scaler": "Scaler",
        "pca": "PCA size",
        "classifier": "Classifier",
        "k": "k",
        "weights": "Weighting",
        "distance": "Distance",
        "families": "Families (hierarchical)",
    },
    "Data": {"dataset": "Data set", "size": "Size", "synthetic": "Synthetic digits"},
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
    values: dict[str, Any] = {}
    for tab, (title, labels) in zip(st.tabs(list(TABS)), TABS.items(), strict=True):
        with tab:
            with st.container(horizontal=True):
                values |= {name: _control(preset, name, label) for name, label in labels.items()}
            if title == "Augmentation":
                _preview(values["augment"])
    return replace(PRESETS[preset], **values)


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
        chosen = st.pills(label, allowed, selection_mode="multi", default=list(value), **shared)
        return tuple(item for item in allowed if item in chosen)
    if not isinstance(allowed, range):
        return st.selectbox(label, allowed, allowed.index(value), width=170, **shared)
    if facts["off"]:  # a number box that starts with a value cannot be emptied
        empty = "all" if name == "size" else "off"
        text = st.text_input(
            label, "" if value is None else str(value), placeholder=empty, width=170, **shared
        )
        return parse(name, text.strip() or "off")
    return st.number_input(label, allowed.start, allowed[-1], value, width=170, **shared)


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

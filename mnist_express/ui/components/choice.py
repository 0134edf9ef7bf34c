"""A choice of run or model that is kept in the URL."""

from collections.abc import Sequence

import streamlit as st

from mnist_express.recipe import PRESETS
from mnist_express.ui.components.messages import plain


def remembered_choice(
    label: str, options: Sequence[str], parameter: str, default: str, *, compact: bool = False
) -> str:
    """A select box whose choice is in the URL, and holds from page to page.

    A `compact` one has no label above it.
    """
    state, key = st.session_state, f"choose_{parameter}"
    wanted = st.query_params.get(parameter) or state.get(f"last_{parameter}", default)
    if wanted not in options and wanted not in PRESETS:
        st.warning(
            f"There is no {label.lower()} {plain(wanted[:80])} here. Showing {plain(default)}."
        )
        wanted = default
    state[key] = state[f"last_{parameter}"] = wanted
    if st.query_params.get(parameter, default) != wanted:
        st.query_params[parameter] = wanted
    return st.selectbox(
        label,
        list(dict.fromkeys([*options, wanted])),
        key=key,
        on_change=put_in_url,
        args=(parameter, key),
        label_visibility="collapsed" if compact else "visible",
    )


def put_in_url(parameter: str, key: str) -> None:
    """A widget's value, in place of the chosen cell too: each update adds to the history."""
    kept = {k: v for k, v in st.query_params.items() if k not in ("true", "predicted")}
    st.query_params.from_dict(kept | {parameter: st.session_state[key]})

"""Parts of a page that are computed only when they are open."""

from collections.abc import Callable, Mapping

import streamlit as st

from mnist_express.ui.components.messages import show_input_errors


def tabs(parts: Mapping[str, Callable[[], object]]) -> None:
    """A tab for each part. The open one is in the URL."""
    state, first, key = st.session_state, next(iter(parts)), f"tabs {list(parts)}"

    def chosen() -> None:
        kept = {name: value for name, value in st.query_params.items() if name != "tab"}
        st.query_params.from_dict(kept | ({} if state[key] == first else {"tab": state[key]}))

    wanted = st.query_params.get("tab", first)
    state[key] = wanted = wanted if wanted in parts else first
    places = dict(zip(parts, st.tabs(list(parts), key=key, on_change=chosen), strict=True))
    with places[wanted], show_input_errors(st.info):
        parts[wanted]()


@st.fragment
def folded(title: str, part: Callable[..., object], *arguments: object) -> None:
    """`part(*arguments)` behind a title to click on."""
    fold = st.expander(title, key=f"fold {title}", on_change="rerun")
    if fold.open:
        with fold, show_input_errors(st.info):
            part(*arguments)

"""The way from step to step. The current one is in the URL, so that a teacher can link to it."""

from collections.abc import Sequence

import streamlit as st

from mnist_express.export import markup
from mnist_express.ui.components.clickable import clickable
from mnist_express.ui.navigation import page_file

# Streamlit keeps the scroll position and the focus, which after Next are at the step's end.
_TO_THE_TOP = """
export default ({ data, parentElement }) => {
  if (parentElement.step && parentElement.step !== data) {
    document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
    document.querySelector(".mx-steps [aria-current]")?.focus({ preventScroll: true });
  }
  parentElement.step = data;
};
"""


def choose_step(names: Sequence[str]) -> int:
    """Show the steps as buttons, and return the number of the current one, from 1."""
    numbers = {str(number): number for number in range(1, len(names) + 1)}
    current = numbers.get(st.query_params.get("step", ""), 1)
    clickable(markup.macros("lesson").steps(names, current), "steps", _go_to)
    with st.container(key="unseen_step"):
        st.components.v2.component("to_the_top", js=_TO_THE_TOP)(data=current, key="to_the_top")
    return current


def previous_and_next(current: int, names: Sequence[str]) -> None:
    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    ):
        st.button("Previous", on_click=_go_to, args=(current - 1,), disabled=current == 1)
        if current < len(names):
            st.button(
                f"Next: {names[current]}", type="primary", on_click=_go_to, args=(current + 1,)
            )
        else:
            st.page_link(
                page_file("robustness"),
                label="What else breaks a model?",
                icon=":material/arrow_forward:",
            )


def _go_to(step: int | str) -> None:
    st.query_params.from_dict({"step": str(step)})

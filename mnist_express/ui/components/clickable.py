"""HTML whose buttons call back into Python."""

from collections.abc import Callable
from importlib.resources import files

import streamlit as st
from markupsafe import Markup

_ARROWS = files("mnist_express.export").joinpath("templates/arrows.js").read_text("utf-8")
_CLICKS = """
export default ({ data, parentElement, setTriggerValue }) => {
  const root = parentElement.querySelector(".mx-clickable");
  const focused = root.querySelector(":focus")?.dataset.value;
  const inPlace = { preventScroll: true };
  if (root.shown !== data) root.innerHTML = root.shown = data;
  if (focused) root.querySelector(`[data-value="${CSS.escape(focused)}"]`)?.focus(inPlace);
  useArrowKeys(root);
  root.onclick = (event) => {
    const button = event.target.closest("[data-value]");
    if (!button) return;
    setTriggerValue("clicked", button.dataset.value);
    // On a phone, a cell's samples are below the matrix, where a tap would seem to do nothing.
    const beside = root.closest('[data-testid="stColumn"]')?.nextElementSibling;
    const top = beside?.getBoundingClientRect().top, wanted = innerHeight - 240;
    const below = top > Math.max(root.getBoundingClientRect().bottom, wanted);
    if (below && event.detail && button.closest(".mx-matrix")) {
      root.closest('[data-testid="stMain"]').scrollBy({ top: top - wanted, behavior: "smooth" });
    }
  };
};
"""


def clickable(html: Markup, key: str, on_click: Callable[[str], None]) -> None:
    """Show HTML made by `markup`. A click on a button calls back with its value."""

    def clicked() -> None:
        if (value := st.session_state[key].get("clicked")) is not None:
            on_click(value)

    component = st.components.v2.component(
        "clickable",
        html='<div class="mx-clickable"></div>',
        js=_ARROWS + _CLICKS,
        isolate_styles=False,
    )
    component(data=str(html), key=key, on_clicked_change=clicked)

"""The pages, and what they share."""

from base64 import b64encode
from pathlib import Path

import streamlit as st

from mnist_express.ui.memory import return_freed_memory

NAME = "MNIST Express"
PURPOSE = "reads handwritten digits, and shows where a classifier fails"
HERE = Path(__file__).parent
ICON = HERE / "icon.png"
STYLES = HERE / "style.css", HERE.parent / "export/templates/parts.css", HERE / "reading.css"

PAGES = {
    "draw": "Draw",
    "read": "Read",
    "errors": "Errors",
    "scores": "Scores",
    "map": "Map",
    "robustness": "Robustness",
    "compare": "Compare",
    "train": "Train",
    "lesson": "Lesson",
}
# Pages that other pages link to, and the bar does not.
UNLISTED = {"samples": "Your samples"}


def page_file(name: str) -> Path:
    return HERE / "views" / f"{name}.py"


def show() -> None:
    return_freed_memory()
    st.set_page_config(page_icon=ICON, layout="wide")
    for style in STYLES:
        st.html(style)
    pages = {
        name: st.Page(page_file(name), title=title, default=name == "draw")
        for name, title in (PAGES | UNLISTED).items()
    }
    page = st.navigation(list(pages.values()), position="hidden")
    st.set_page_config(page_title=f"{page.title} · {NAME}")
    _show_bar([pages[name] for name in PAGES], page.title)
    # Imported once the bar is on screen, since they are slow.
    from mnist_express.ui.components.first_start import train_first_model

    if page.title == PAGES["draw"]:
        train_first_model()
    from mnist_express.ui.components.job_status import show_job_status
    from mnist_express.ui.components.messages import plain, show_input_errors

    if notice := st.session_state.pop("notice", None):
        st.toast(plain(notice), duration="long")
    with st.container(key="job_place"):  # always there, so that the page below is not redrawn
        show_job_status()
    with show_input_errors():
        page.run()


def _show_bar(pages: list[st.Page], current: str) -> None:
    """Streamlit's own bar turns into a menu on phones, and stays open after a choice."""
    icon = f"data:image/png;base64,{b64encode(ICON.read_bytes()).decode()}"
    with st.container(key="bar", horizontal=True, vertical_alignment="center", gap=None):
        st.html(f'<div class="mx-name"><img src="{icon}" alt="">{NAME}</div>', width="content")
        for page in pages:
            with st.container(key="here" if page.title == current else None, width="content"):
                st.page_link(page)

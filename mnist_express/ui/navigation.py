"""The pages, and what they share."""

from pathlib import Path

import streamlit as st

from mnist_express.ui.memory import return_freed_memory

HERE = Path(__file__).parent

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
UNLISTED = {
    "samples": "Your samples",
    "confidence": "Confidence",
    "labels": "Labels",
    "data": "Your data",
    "runs": "Runs",
}


def page_file(name: str) -> Path:
    return HERE / "views" / f"{name}.py"


def show() -> None:
    return_freed_memory()
    st.set_page_config(page_title="MNIST Express", page_icon=HERE / "icon.png", layout="wide")
    st.html(HERE / "style.css")
    st.html(HERE.parent / "export" / "templates" / "parts.css")
    pages = {
        name: st.Page(page_file(name), title=title, default=name == "draw")
        for name, title in (PAGES | UNLISTED).items()
    }
    page = st.navigation(list(pages.values()), position="hidden")
    with st.container(key="bar", horizontal=True, gap=None):
        for name in PAGES:
            st.page_link(pages[name])
    # Imported once the bar is on screen, since it is slow.
    from mnist_express.ui.components.job_status import show_job_status
    from mnist_express.ui.components.messages import plain, show_input_errors

    if notice := st.session_state.pop("notice", None):
        st.toast(plain(notice), duration="long")
    with st.container(key="job_place"):  # always there, so that the page below is not redrawn
        show_job_status()
    with show_input_errors():
        page.run()

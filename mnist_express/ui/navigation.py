"""The pages, and what they share."""

from pathlib import Path

import streamlit as st

from mnist_express.ui.memory import return_freed_memory

HERE = Path(__file__).parent

SECTIONS = {
    "": {"draw": "Draw", "read": "Read", "errors": "Errors"},
    "Analyse": {
        "scores": "Scores",
        "confidence": "Confidence",
        "map": "Map",
        "robustness": "Robustness",
        "compare": "Compare",
        "labels": "Labels",
        "data": "Your data",
    },
    "Improve": {"train": "Train", "samples": "Your samples", "runs": "Runs"},
}


def page_file(name: str) -> Path:
    return HERE / "views" / f"{name}.py"


def show() -> None:
    return_freed_memory()
    st.set_page_config(page_title="MNIST Express", page_icon=HERE / "icon.png", layout="wide")
    st.html(HERE / "style.css")
    st.html(HERE.parent / "export" / "templates" / "parts.css")
    pages = {
        section: [
            st.Page(page_file(name), title=title, default=name == "draw")
            for name, title in titles.items()
        ]
        for section, titles in SECTIONS.items()
    }
    page = st.navigation(pages, position="top")
    # Imported once the navigation is on screen, since it is slow.
    from mnist_express.ui.components.messages import plain, show_input_errors

    if notice := st.session_state.pop("notice", None):
        st.toast(plain(notice), duration="long")
    with show_input_errors():
        page.run()

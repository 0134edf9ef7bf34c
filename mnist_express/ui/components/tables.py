"""Tables, and their downloads."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from mnist_express.analysis.export import table_csv
from mnist_express.export import markup
from mnist_express.recipe import slug

TABLE_ROWS = 200  # at a time; a download has all


def download(frame: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    st.download_button(
        label,
        lambda: table_csv(frame),
        f"{slug(name)}.csv",
        "text/csv",
        key=f"download_{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def page_of(frame: pd.DataFrame, size: int, key: str) -> pd.DataFrame:
    """A control to page through rows, if they need one, and the rows of the chosen page."""
    pages = -(-len(frame) // size)
    if pages < 2:
        return frame
    page = st.pagination(pages, key=f"page_{key}_{len(frame)}", max_visible_pages=5, width=260)
    return frame.iloc[(page - 1) * size : page * size]


def table(
    frame: pd.DataFrame, name: str, columns: Sequence[str] = (), rows: int = TABLE_ROWS
) -> pd.DataFrame:
    """Show some columns, a page of rows at a time, and offer all as CSV. Returns the page."""
    place = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        download(frame, name)
        shown = page = page_of(frame, rows, name)
    if "id" in shown:  # as in the download
        shown = shown.assign(sample=shown["id"].astype(str)).drop(columns="id")
    place.html(markup.table(shown[list(columns or shown.columns)]))
    return page

"""Tables, and their downloads."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from mnist_express.analysis.export import table_csv
from mnist_express.export import markup
from mnist_express.recipe import slug

TABLE_ROWS = 200  # on the page; a download has all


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


def table(
    frame: pd.DataFrame, name: str, columns: Sequence[str] = (), rows: int = TABLE_ROWS
) -> None:
    """Show the first rows of some columns, and offer the whole table as CSV."""
    shown = frame.head(rows)
    if "id" in shown:  # as in the download
        shown = shown.assign(sample=shown["id"].astype(str)).drop(columns="id")
    st.html(markup.table(shown[list(columns or shown.columns)]))
    download(
        frame, name, f"Download all {len(frame):,} rows" if len(frame) > rows else "Download CSV"
    )

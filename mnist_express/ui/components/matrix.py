"""The confusion matrix to click on. The chosen cell is in the URL."""

import math

import pandas as pd
import streamlit as st

from mnist_express.analysis.confusions import most_confused
from mnist_express.export import markup
from mnist_express.ui.components.clickable import clickable

SHOWN_CLASSES = 20  # more would not fit beside the gallery


def chosen_cell(labels: list[str]) -> tuple[str, str] | None:
    true, predicted = st.query_params.get("true"), st.query_params.get("predicted")
    return (str(true), str(predicted)) if true in labels and predicted in labels else None


def show_matrix(
    cells: pd.DataFrame, column: str, number_format: str, chosen: tuple[str, str] | None
) -> None:
    """Show a column of `matrix_cells`, as counts (""), signed counts ("+") or percentages ("%")."""
    search, ranked_by = "", "change" if "change" in cells else "count"
    if len(cells) > SHOWN_CLASSES**2:
        about = f"The {SHOWN_CLASSES} most confused of {math.isqrt(len(cells)):,} classes"
        search = st.text_input(about, placeholder="Find a class", key="class_search").strip()
    if (shown := most_confused(cells, SHOWN_CLASSES, search, ranked_by)).empty:
        st.caption("No class has that in its name.")
        return

    def choose(value: str) -> None:
        cell = cells.loc[int(value), ["true", "predicted"]].to_dict()
        others = {key: text for key, text in st.query_params.items() if key not in cell}
        parameters = {"run": st.session_state.last_run} | others
        st.query_params.from_dict(parameters | ({} if tuple(cell.values()) == chosen else cell))

    clickable(markup.matrix(shown, column, number_format, chosen), "matrix", choose)

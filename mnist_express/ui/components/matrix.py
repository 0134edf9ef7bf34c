"""The confusion matrix to click on. The chosen cell is in the URL."""

import pandas as pd
import streamlit as st

from mnist_express.export import markup
from mnist_express.ui.components.clickable import clickable

MOST_LABELS = 30


def chosen_cell(labels: list[str]) -> tuple[str, str] | None:
    true, predicted = st.query_params.get("true"), st.query_params.get("predicted")
    return (str(true), str(predicted)) if true in labels and predicted in labels else None


def show_matrix(
    cells: pd.DataFrame, column: str, form: str, chosen: tuple[str, str] | None
) -> None:
    """Show a column of `matrix_cells`, in the format that `markup.matrix` takes."""
    if cells.true.nunique() > MOST_LABELS:
        size = cells[column].where(cells.true != cells.predicted, 0).fillna(0).abs()
        involved = size.groupby(cells.true).sum() + size.groupby(cells.predicted).sum()
        kept = involved.nlargest(MOST_LABELS).index
        cells = cells[cells.true.isin(kept) & cells.predicted.isin(kept)]
        st.caption(f"The {MOST_LABELS} classes with the most errors. The download has all.")

    def choose(value: str) -> None:
        cell = cells.loc[int(value), ["true", "predicted"]].to_dict()
        others = {key: text for key, text in st.query_params.items() if key not in cell}
        runs = {"run": st.session_state.last_run} | others
        st.query_params.from_dict(runs | ({} if tuple(cell.values()) == chosen else cell))

    clickable(markup.matrix(cells, column, form, chosen), "matrix", choose)

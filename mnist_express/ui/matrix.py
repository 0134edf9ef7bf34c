"""The confusion matrix to click on. The chosen cell is in the URL."""

import numpy as np
import pandas as pd
import streamlit as st

from mnist_express.ui import markup
from mnist_express.ui.widgets import clickable

MOST_LABELS = 30


def chosen_cell(labels: list[str]) -> tuple[str, str] | None:
    true, predicted = st.query_params.get("true"), st.query_params.get("predicted")
    return (str(true), str(predicted)) if true in labels and predicted in labels else None


def show_matrix(
    cells: pd.DataFrame, values: pd.Series, form: str, chosen: tuple[str, str] | None
) -> None:
    """Show `values` in the cells. Errors are shaded on their own scale, apart from the diagonal."""
    errors = values.where(cells.true != cells.predicted, 0).fillna(0)
    texts = [
        markup.DASH if np.isnan(v) else "" if not v else _short(v, form)
        for v in values.astype(float)
    ]
    cells = cells.assign(text=texts, shade=errors / (errors.abs().max() or 1))
    if cells.true.nunique() > MOST_LABELS:
        size = errors.abs()
        involved = size.groupby(cells.true).sum() + size.groupby(cells.predicted).sum()
        kept = involved.nlargest(MOST_LABELS).index
        cells = cells[cells.true.isin(kept) & cells.predicted.isin(kept)]
        st.caption(f"The {MOST_LABELS} classes with the most errors. The download has all.")

    def choose(value: str) -> None:
        cell = cells.loc[int(value), ["true", "predicted"]].to_dict()
        others = {key: text for key, text in st.query_params.items() if key not in cell}
        runs = {"run": st.session_state.last_run} | others
        st.query_params.from_dict(runs | ({} if tuple(cell.values()) == chosen else cell))

    clickable(markup.matrix(cells, chosen), "matrix", choose)


def _short(value: float, form: str) -> str:
    if form == "%":
        return "100" if value == 1 else f"{min(100 * value, 99.9):.1f}"
    return f"{value / 1000:{form}.0f}k" if abs(value) >= 10_000 else f"{value:{form}.0f}"

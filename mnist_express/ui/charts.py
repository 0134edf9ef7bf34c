"""Charts, as Vega-Lite specifications, in colours that colour-blind readers can tell apart."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mnist_express.ui.markup import heading

Spec = dict[str, Any]

BLUE, ORANGE, GREY = "#2b83c6", "#e07b00", "#8a919c"
CLASSES = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#8c6bd0", "#a39800", "#8a919c", "#a6603a"),
]
CURVE_POINTS = 400


def number(field: str, title: str | None = None, form: str = "", **scale: Any) -> Spec:
    """A numeric channel. `form` is a d3 format, such as "%"."""
    axis = {"format": ".2~%" if form == "%" else form, "tickCount": 6} if form else {}
    return {
        "field": field,
        "type": "quantitative",
        "title": title or heading(field),
        "axis": axis,
        "scale": scale,
    }


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    channel = {"field": field, "type": "nominal", "title": title, "sort": None}
    return channel | {"axis": {"labelAngle": 0}} | more


def series(field: str, *names: str) -> Spec:
    """Blue and orange for two named series."""
    scale = {"domain": list(names), "range": [BLUE, ORANGE]}
    return {
        "field": field,
        "type": "nominal",
        "scale": scale,
        "legend": {"orient": "top", "title": None, "labelLimit": 300},
    }


def layer(data: pd.DataFrame, mark: str, style: Spec | None = None, **encoding: Any) -> Spec:
    fields = [c["field"] for c in encoding.values() if isinstance(c, dict) and "field" in c]
    shown = data[list(dict.fromkeys(f for f in fields))] if "tooltip" not in encoding else data
    values = shown.astype(object).where(shown.notna(), None).to_dict("records")
    look = {"type": mark, "color": BLUE, "tooltip": True} | (style or {})
    return {"data": {"values": values}, "mark": look, "encoding": encoding}


def show(*layers: Spec, height: int = 260) -> None:
    st.vega_lite_chart(spec={"layer": list(layers), "height": height}, width="stretch")


def thinned(curve: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Enough points of a long curve to draw it: evenly spaced along its length."""
    if len(curve) <= CURVE_POINTS:
        return curve
    points = curve[list(columns)].fillna(0).to_numpy()
    steps = np.abs(np.diff(points, axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
    length = np.r_[0, np.cumsum(steps.sum(axis=1))]
    rows = np.searchsorted(length, np.linspace(0, length[-1], CURVE_POINTS))
    return curve.iloc[np.unique(np.r_[rows.clip(max=len(curve) - 1), len(curve) - 1])]

"""Builds Vega-Lite specifications, in colours that colour-blind readers can tell apart.

They are plain dicts whose "datasets" are DataFrames. Importing Altair and validating with it takes
longer than all the rest of a page, so only the tests do that.
"""

from typing import Any

import pandas as pd

from mnist_express.export.formatting import heading

Spec = dict[str, Any]

BLUE, ORANGE, GREY = "#2b83c6", "#e07b00", "#8a919c"


def spec(*layers: Spec, height: int = 260, **datasets: pd.DataFrame) -> Spec:
    """A chart of layers, without those whose data set is empty."""
    filled = [own for own in layers if len(datasets[own["data"]["name"]])]
    return {"layer": filled or list(layers), "height": height, "datasets": datasets}


def layer(dataset: str, mark: str | Spec, **encoding: Any) -> Spec:
    """The rows of a named data set as marks. `mark` is a type, or its properties with "type"."""
    properties = {"type": mark} if isinstance(mark, str) else mark
    return {
        "data": {"name": dataset},
        "mark": {"color": BLUE, "tooltip": True} | properties,
        "encoding": encoding,
    }


def number(field: str, title: str | None = None, form: str = "", **scale: Any) -> Spec:
    """A quantitative axis. `form` is a d3 format, such as "%"."""
    axis = {"format": ".2~%" if form == "%" else form, "tickCount": 6} if form else {}
    channel = {"field": field, "type": "quantitative", "title": title or heading(field)}
    return channel | {"axis": axis, "scale": scale}


def category(field: str, title: str | None = None, angle: int = 0) -> Spec:
    """An axis of names, in the order of the rows."""
    axis = {"labelAngle": angle, "labelOverlap": False, "labelLimit": 160}
    return nominal(field) | {"title": title, "sort": None, "axis": axis}


def nominal(field: str) -> Spec:
    return {"field": field, "type": "nominal"}


def series(field: str, *names: str) -> Spec:
    """Blue and orange for two named series."""
    return nominal(field) | {
        "scale": {"domain": list(names), "range": [BLUE, ORANGE]},
        "legend": {"orient": "top", "title": None, "labelLimit": 300},
    }

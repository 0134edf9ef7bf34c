"""What our Altair charts share, with colours that colour-blind readers can tell apart.

A chart is returned as a Vega-Lite specification, whose "datasets" are DataFrames. Altair's schema
validation takes longer than all the rest of a page, so the tests do it instead. Channels are given
as objects, since Altair is slow to convert dicts and strings.
"""

from typing import Any

import altair as alt
import pandas as pd
from altair.utils.schemapi import debug_mode

from mnist_express.export.formatting import heading

Spec = dict[str, Any]

BLUE, ORANGE, GREY = "#2b83c6", "#e07b00", "#8a919c"

unvalidated = debug_mode(False)  # as a decorator


def chart(dataset: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name=dataset))


def spec(*layers: alt.Chart, height: int = 260, **datasets: pd.DataFrame) -> Spec:
    """The layers as one chart, without those whose data set is empty."""
    filled = [layer for layer in layers if len(datasets[layer.data.name])]
    layered = alt.layer(*filled or layers, height=height)
    # Not as a top-level chart, which would take on the Altair theme that a notebook has set.
    result = layered.to_dict(validate=False, context={"top_level": False})
    for layer in result["layer"]:
        layer["mark"] = {"color": BLUE, "tooltip": True} | layer["mark"]
    return result | {"datasets": datasets}


def number_x(field: str, title: str | None = None, form: str = "", **scale: Any) -> alt.X:
    """A quantitative axis. `form` is a d3 format, such as "%"."""
    return alt.X(**_number(field, title, form, scale))


def number_y(field: str, title: str | None = None, form: str = "", **scale: Any) -> alt.Y:
    return alt.Y(**_number(field, title, form, scale))


def category_x(field: str, title: str | None = None, angle: int = 0) -> alt.X:
    """An axis of names, in the order of the rows."""
    return alt.X(f"{field}:N", title=title, sort=None).axis(labelAngle=angle, labelOverlap=False)


def category_y(field: str) -> alt.Y:
    return alt.Y(f"{field}:N", title=None, sort=None).axis(labelOverlap=False, labelLimit=150)


def series(field: str, *names: str) -> alt.Color:
    """Blue and orange for two named series."""
    colour = alt.Color(f"{field}:N").scale(domain=list(names), range=[BLUE, ORANGE])
    return colour.legend(orient="top", title=None, labelLimit=300)


def _number(field: str, title: str | None, form: str, scale: Spec) -> Spec:
    axis = {"format": ".2~%" if form == "%" else form, "tickCount": 6} if form else {}
    channel = {"field": field, "type": "quantitative", "title": title or heading(field)}
    return channel | {"axis": axis, "scale": scale}

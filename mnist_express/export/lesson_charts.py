"""The charts of the Lesson page: two rates over a setting, with the chosen value marked."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from mnist_express.export.chart_parts import (
    GREY,
    ORANGE,
    Spec,
    chart,
    number_x,
    number_y,
    series,
    spec,
    unvalidated,
)

HEIGHT = 320


@unvalidated
def by_components(table: pd.DataFrame, chosen: int) -> Spec:
    x = number_x("components", form="d", domainMin=1, nice=False)
    rates = {"accuracy": "Accuracy", "variance": "Variance kept"}
    return _two_rates(table, x, chosen, rates, _share())


@unvalidated
def by_rarity(table: pd.DataFrame, unmended: pd.DataFrame, chosen: int, digit: int) -> Spec:
    """Accuracy and the rare digit's recall, with the recall before any mending as a dotted line."""
    title = f"Samples of {digit} that are kept"
    x = number_x("percent", title, type="log", reverse=True, nice=False)
    x = x.axis(values=table.percent.tolist(), labelExpr="datum.value + '%'", grid=False)
    rates, y = {"accuracy": "Accuracy", "recall": f"Recall of {digit}"}, _share()
    dotted = chart("unmended").mark_line(color=ORANGE, strokeDash=[2, 4]).encode(x=x, y=y)
    before = unmended[["percent"]].assign(value=unmended.recall)
    return _two_rates(table, x, chosen, rates, y, dotted, unmended=before)


@unvalidated
def by_k(table: pd.DataFrame, chosen: int) -> Spec:
    x = number_x("k", form="d", domainMin=1, nice=False)
    rates = {"training": "Trained on", "validation": "Held out"}
    return _two_rates(table, x, chosen, rates, number_y("value", "Accuracy", "%", zero=False))


def _two_rates(
    table: pd.DataFrame,
    x: alt.X,
    chosen: float,
    rates: Mapping[str, str],
    y: alt.Y,
    *behind: alt.Chart,
    **datasets: pd.DataFrame,
) -> Spec:
    """A line for each of two columns, which `rates` names. `y` is an axis of the field "value"."""
    setting, names = x["field"], list(rates.values())
    lines = table.rename(columns=dict(rates)).melt(setting, names, "rate")
    channels = x, y, series("rate", *names)
    return spec(
        *behind,
        chart("chosen").mark_rule(color=GREY, strokeDash=[4, 4]).encode(x=x),
        chart("lines").mark_line(strokeWidth=2.5).encode(*channels),
        chart("chosen").mark_circle(size=150, opacity=1).encode(*channels),
        height=HEIGHT,
        lines=lines,
        chosen=lines[lines[setting] == chosen],
        **datasets,
    )


def _share() -> alt.Y:
    return number_y("value", form="%", domain=[0, 1]).title(None)

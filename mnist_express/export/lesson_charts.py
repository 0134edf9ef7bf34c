"""The charts of the Lesson page: two rates over a setting, with the chosen value marked."""

from collections.abc import Mapping

import pandas as pd

from mnist_express.export.vega import GREY, Spec, layer, number, series, spec


def _two_rates(
    table: pd.DataFrame, x: Spec, chosen: float, rates: Mapping[str, str], y: Spec
) -> Spec:
    """A line for each of two columns, which `rates` names. `y` is an axis of the field "value"."""
    setting, names = x["field"], list(rates.values())
    lines = table.rename(columns=dict(rates)).melt(setting, names, "rate")
    encoding = {"x": x, "y": y, "color": series("rate", *names)}
    return spec(
        layer("chosen", {"type": "rule", "color": GREY, "strokeDash": [4, 4]}, x=x),
        layer("lines", {"type": "line", "strokeWidth": 2.5}, **encoding),
        layer("chosen", {"type": "circle", "size": 150, "opacity": 1}, **encoding),
        height=300,
        lines=lines,
        chosen=lines[lines[setting] == chosen],
    )


def by_components(table: pd.DataFrame, chosen: int) -> Spec:
    x = number("components", form="d", domainMin=1, nice=False)
    rates = {"accuracy": "Accuracy", "variance": "Variance kept"}
    return _two_rates(table, x, chosen, rates, _share(domain=[0, 1]))


def by_rarity(table: pd.DataFrame, chosen: int, digit: int) -> Spec:
    x = number("percent", f"Samples of {digit} that are kept", type="log", reverse=True, nice=False)
    x["axis"] = {"values": table.percent.tolist(), "labelExpr": "datum.value + '%'", "grid": False}
    rates = {"accuracy": "Accuracy", "recall": f"Recall of {digit}"}
    return _two_rates(table, x, chosen, rates, _share(domain=[0, 1]))


def by_k(table: pd.DataFrame, chosen: int) -> Spec:
    x = number("k", form="d", domainMin=1, nice=False)
    rates = {"training": "Trained on", "validation": "Held out"}
    return _two_rates(table, x, chosen, rates, number("value", "Accuracy", "%", zero=False))


def _share(**scale: object) -> Spec:
    return number("value", "Share", "%", **scale) | {"title": None}

"""The charts of the Lesson page: two rates over a setting, with the chosen value marked."""

from collections.abc import Mapping

import pandas as pd

from mnist_express.export.vega import GREY, ORANGE, Spec, layer, number, series, spec

HEIGHT = 320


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
        height=HEIGHT,
        lines=lines,
        chosen=lines[lines[setting] == chosen],
    )


def by_components(table: pd.DataFrame, chosen: int) -> Spec:
    x = number("components", form="d", domainMin=1, nice=False)
    rates = {"accuracy": "Accuracy", "variance": "Variance kept"}
    return _two_rates(table, x, chosen, rates, _share(domain=[0, 1]))


def by_rarity(table: pd.DataFrame, unmended: pd.DataFrame, chosen: int, digit: int) -> Spec:
    """Accuracy and the rare digit's recall, with the recall before any mending as a dotted line."""
    x = number("percent", f"Samples of {digit} that are kept", type="log", reverse=True, nice=False)
    x["axis"] = {"values": table.percent.tolist(), "labelExpr": "datum.value + '%'", "grid": False}
    rates = {"accuracy": "Accuracy", "recall": f"Recall of {digit}"}
    y = _share(domain=[0, 1])
    chart = _two_rates(table, x, chosen, rates, y)
    dotted = layer("unmended", {"type": "line", "color": ORANGE, "strokeDash": [2, 4]}, x=x, y=y)
    before = unmended[["percent"]].assign(value=unmended.recall)
    return spec(dotted, *chart["layer"], height=HEIGHT, unmended=before, **chart["datasets"])


def by_k(table: pd.DataFrame, chosen: int) -> Spec:
    x = number("k", form="d", domainMin=1, nice=False)
    rates = {"training": "Trained on", "validation": "Held out"}
    return _two_rates(table, x, chosen, rates, number("value", "Accuracy", "%", zero=False))


def _share(**scale: object) -> Spec:
    return number("value", "Share", "%", **scale) | {"title": None}

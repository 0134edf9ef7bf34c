"""The charts of the analysis pages, as Vega-Lite specifications."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mnist_express.export.glossary import WAYS
from mnist_express.export.vega import (
    BLUE,
    GREY,
    ORANGE,
    Spec,
    category,
    layer,
    nominal,
    number,
    series,
    spec,
)

CLASSES = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#8c6bd0", "#a39800", "#8a919c", "#a6603a"),
]
CURVE_POINTS = 400
WORST_STYLES = 12
ROW = 26  # pixels for each name on a vertical axis

_DASHED = {"color": GREY, "strokeDash": [4, 4]}
_DOT = {"type": "circle", "size": 130, "opacity": 1}
_IN_ORDER = {"field": "step", "type": "quantitative"}


def recall_by_class(classes: pd.DataFrame) -> Spec:
    y = number("recall", form="%", zero=False, domainMax=1)
    x = category("label", angle=-45 if classes.label.str.len().max() > 3 else 0)
    return spec(layer("classes", _DOT, x=x, y=y), classes=classes[["label", "recall"]])


def rate_pairs(table: pd.DataFrame, rates: Mapping[str, str], title: str) -> Spec:
    """Two rates for each row's `label`, joined by a line. `rates` names their columns."""
    dots = table.rename(columns=dict(rates)).melt("label", list(rates.values()), "rate")
    axes = {"x": number("value", title, "%", zero=False), "y": category("label")}
    sizes = {"domain": list(rates.values()), "range": [190, 80]}  # so that neither hides the other
    size = {"field": "rate", "type": "ordinal", "scale": sizes, "legend": None}
    return spec(
        layer("dots", {"type": "line", "color": GREY}, **axes, detail=nominal("label")),
        layer("dots", _DOT, **axes, color=series("rate", *rates.values()), size=size),
        height=110 + ROW * len(table),
        dots=dots,
    )


def slice_errors(slices: pd.DataFrame, title: str, highest: float) -> Spec:
    """A bar for each slice, orange where chance does not explain it, with its 95% interval."""
    y, x = category("slice"), number("error_rate", form="%", domain=[0, highest])
    colour = {"condition": {"test": "datum.worse", "value": ORANGE}, "value": BLUE}
    interval = {"x": x | {"field": "low"}, "x2": {"field": "high"}}
    chart = spec(
        layer("slices", "bar", x=x, y=y, color=colour),
        layer("slices", {"type": "rule", "color": GREY, "strokeWidth": 2}, y=y, **interval),
        height=95 + ROW * len(slices),
        slices=slices[["slice", "error_rate", "low", "high", "worse"]],
    )
    return chart | {"title": title}


def curve(
    points: pd.DataFrame, x: str, y: str, chosen: pd.DataFrame | None = None, corner: float = 1
) -> Spec:
    """One rate against another over a threshold, with a dot on the `chosen` row.

    `corner` is the length of both axes of a ROC or precision-recall curve, from their best ends.
    """
    axes = {"x": number(x, form="%"), "y": number(y, form="%")}
    line = points[[x, y]]
    if corner < 1:
        for axis in axes.values():
            best_is_zero = axis["field"] == "false_positive_rate"
            axis["scale"]["domain"] = [0, corner] if best_is_zero else [1 - corner, 1]
        inside = line[x].between(*axes["x"]["scale"]["domain"]) & (line[y] >= 1 - corner)
        line = line[inside.rolling(3, 1, center=True).max() > 0]  # and one beyond each end
    return spec(
        layer("line", {"type": "line", "clip": corner < 1}, **axes, order=_IN_ORDER),
        layer("dot", _DOT | {"color": ORANGE, "clip": corner < 1}, **axes),
        line=_thinned(line).assign(step=lambda d: np.arange(len(d))),
        dot=(points[:0] if chosen is None else chosen)[[x, y]],
    )


def reliability(bins: pd.DataFrame) -> Spec:
    axes = {"x": number("confidence", form="%"), "y": number("accuracy", form="%")}
    size = {"field": "samples", "type": "quantitative", "title": "Samples", "legend": None}
    size |= {"scale": {"type": "log", "range": [25, 400]}}
    return spec(
        layer("ideal", {"type": "line"} | _DASHED, **axes),
        layer("bins", {"type": "circle", "opacity": 0.85}, **axes, size=size),
        ideal=pd.DataFrame({"confidence": [0, 1], "accuracy": [0, 1]}),
        bins=bins,
    )


def distance_histogram(distances: pd.DataFrame) -> Spec:
    edges = np.histogram_bin_edges(distances.distance, 36)
    shares = pd.concat(
        pd.DataFrame({"data": name, "distance": (edges[1:] + edges[:-1]) / 2}).assign(
            share=np.histogram(own.distance, edges)[0] / len(own)
        )
        for name, own in distances.groupby("data")
    )
    areas = {"type": "area", "opacity": 0.5, "interpolate": "step"}
    x = number("distance", "Distance to neighbours (about 1 for a usual digit)")
    y, colour = number("share", form="%") | {"stack": None}, series("data", "MNIST", "this run")
    return spec(layer("shares", areas, x=x, y=y, color=colour), shares=shares)


def feature_map(points: pd.DataFrame, drawn: pd.DataFrame | None, titles: Sequence[str]) -> Spec:
    """Samples with their errors ringed. A drag selects an "area", and a click or tap a "spot"."""
    axes = {
        name: number(name, title, zero=False, nice=False, padding=12) | {"axis": {"tickCount": 5}}
        for name, title in zip("xy", titles, strict=True)
    }
    as_text = points.true.str.len().max() <= 3
    has_legend = not as_text and points.true.nunique() <= len(CLASSES)
    legend = {"title": None, "orient": "bottom", "columns": 3} if has_legend else None
    colour = nominal("true") | {"legend": legend, "scale": {"range": CLASSES}}
    if as_text:
        letters = {"type": "text", "fontSize": 12, "fontWeight": "bold"}
        samples = layer("points", letters, **axes, color=colour, text=nominal("true"))
    else:
        samples = layer("points", _DOT | {"size": 40, "opacity": 0.85}, **axes, color=colour)
    targets = layer(
        "points",
        {"type": "point", "size": 900, "strokeWidth": 3},
        **axes,
        opacity={"condition": {"param": "spot", "empty": False, "value": 1}, "value": 0},
        tooltip=[nominal(c) for c in ("image", "id", "true", "predicted") if c in points],
    )
    area = {"type": "interval", "translate": False, "zoom": False}  # so that any tap clears it
    spot = {"type": "point", "fields": ["sample"], "nearest": True, "toggle": False}
    rings = {"type": "point", "size": 230, "color": "#e0245e", "strokeWidth": 1.8}
    diamond = {"type": "point", "shape": "diamond", "size": 420, "color": "#ffd400", "opacity": 1}
    return spec(
        layer("errors", rings, **axes),
        samples | {"params": [{"name": "area", "select": area}]},
        layer("drawn", diamond | {"filled": True, "stroke": "#000"}, **axes),
        targets | {"params": [{"name": "spot", "select": spot}]},
        height=440,
        points=points,
        errors=points.loc[points.wrong, ["x", "y"]],
        drawn=points[["x", "y"]][:0] if drawn is None else drawn,
    )


def explained_variance(variance: pd.DataFrame) -> Spec:
    x, y = number("component", form="d"), number("share", "Share of variance", "%")
    total = y | {"field": "cumulative"}
    return spec(
        layer("variance", "bar", x=x, y=y),
        layer("variance", {"type": "line", "color": ORANGE}, x=x, y=total),
        variance=variance,
    )


def error_by_distortion(results: pd.DataFrame) -> Spec:
    """The rows of `moderate_errors`, with a bar for each way."""
    bars = layer(
        "results",
        "bar",
        x=number("error_rate", form="%"),
        y=category("label"),
        yOffset=nominal("way") | {"scale": {"domain": list(WAYS.values())[::-1]}},
        color=series("way", *WAYS.values()),
    )
    results = results.assign(way=results.normalised.map(WAYS))
    return spec(bars, height=390, results=results[["label", "way", "error_rate"]])


def error_by_style(styles: pd.DataFrame) -> Spec:
    """The worst of the rows of `styles.error_by_style`, each under its `label`."""
    worst = styles.head(WORST_STYLES)[["label", "error_rate"]]
    x, y = number("error_rate", form="%"), category("label")
    bars = layer("styles", {"type": "bar", "color": ORANGE}, x=x, y=y)
    return spec(bars, height=60 + ROW * len(worst), styles=worst)


def error_by_strength(results: pd.DataFrame, unit: str) -> Spec:
    x, y = number("strength", unit.capitalize(), zero=False), number("error_rate", form="%")
    lines = layer(
        "results", {"type": "line", "point": True}, x=x, y=y, color=series("way", *WAYS.values())
    )
    return spec(lines, height=320, results=results[["strength", "error_rate", "way"]])


def sweep(points: pd.DataFrame) -> Spec:
    """Accuracy against time, for each row's `settings`."""
    axes = {
        "x": number("ms_per_sample", "Prediction time, ms a sample"),
        "y": number("accuracy", form="%", zero=False),
    }
    dots, colour = points[["ms_per_sample", "accuracy", "settings"]], ("others", "winner")
    names = {"type": "text", "dx": -10, "align": "right", "color": GREY}
    return spec(
        layer("dots", _DOT, **axes, color=series("role", *colour), detail=nominal("settings")),
        layer("named", names, **axes, text=nominal("settings")),
        height=340,
        dots=dots.assign(role=np.where(points.winner, "winner", "others")),
        named=dots[points.winner | (len(points) <= 8)],
    )


def fold_accuracies(accuracies: Sequence[float]) -> Spec:
    x, y = category("fold", "Fold"), number("accuracy", form="%", zero=False)
    folds = pd.DataFrame({"fold": range(1, len(accuracies) + 1), "accuracy": accuracies})
    return spec(layer("folds", _DOT, x=x, y=y), height=180, folds=folds)


def learning_curves(curves: pd.DataFrame, metric: str, best_epoch: int | None) -> Spec:
    """A network's "loss" or "accuracy" on the training and the validation part."""
    parts = {f"train_{metric}": "training", f"validation_{metric}": "validation"}
    title, form = ("Cross-entropy", "") if metric == "loss" else ("Accuracy", "%")
    x, y = number("epoch", form="d"), number("value", title, form, zero=False)
    colour = series("part", *parts.values())
    return spec(
        layer("curves", {"type": "line", "point": True}, x=x, y=y, color=colour),
        layer("best", {"type": "rule"} | _DASHED, x=x),
        curves=curves.rename(columns=parts).melt("epoch", list(parts.values()), "part"),
        best=pd.DataFrame({"epoch": [best_epoch]}),
    )


def dendrogram(tree: Mapping[str, Any], families: Sequence[Sequence[int]]) -> Spec:
    """What SciPy's `dendrogram` returns, with the leaves coloured by family."""
    branches = pd.DataFrame({"x": np.ravel(tree["icoord"]), "y": np.ravel(tree["dcoord"])})
    leaves = pd.DataFrame({"digit": tree["ivl"]}).assign(x=lambda d: 5 + 10 * d.index, y=0)
    leaves["family"] = leaves.digit.map({d: " ".join(map(str, f)) for f in families for d in f})
    axes = {name: number(name) | {"axis": None} for name in "xy"}
    lines = {"type": "line", "color": GREY, "tooltip": False}
    labels = {"type": "text", "dy": 16, "fontSize": 20, "fontWeight": "bold"}
    colour = nominal("family") | {"legend": None, "scale": {"range": CLASSES}}
    return spec(
        layer("branches", lines, **axes, detail=nominal("branch"), order=_IN_ORDER),
        layer("leaves", labels, **axes, text=nominal("digit"), color=colour),
        branches=branches.assign(step=branches.index, branch=branches.index // 4),
        leaves=leaves,
    )


def _thinned(curve: pd.DataFrame) -> pd.DataFrame:
    """Enough points of a long curve to draw it, evenly spaced along its length."""
    if len(curve) <= CURVE_POINTS:
        return curve
    points = curve.fillna(0).to_numpy()
    steps = np.abs(np.diff(points, axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
    length = np.r_[0, np.cumsum(steps.sum(axis=1))]
    rows = np.searchsorted(length, np.linspace(0, length[-1], CURVE_POINTS))
    return curve.iloc[np.unique(np.r_[rows.clip(max=len(curve) - 1), len(curve) - 1])]

"""The charts of the pages and the HTML report, in colours that colour-blind readers can tell apart.

Each is written in Altair and returned as a Vega-Lite specification, whose "datasets" are
DataFrames. Altair's schema validation takes longer than all the rest of a page, so the tests do
it instead. Channels are given as objects, since Altair is slow to convert dicts and strings.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from altair.utils.schemapi import debug_mode

from mnist_express.export.formatting import heading

Spec = dict[str, Any]

BLUE, ORANGE, GREY = "#2b83c6", "#e07b00", "#8a919c"
CLASSES = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#8c6bd0", "#a39800", "#8a919c", "#a6603a"),
]
CURVE_POINTS = 400

unvalidated = debug_mode(False)  # as a decorator


@unvalidated
def recall_by_class(classes: pd.DataFrame) -> Spec:
    y = _y("recall", form="%", zero=False, domainMax=1)
    x = _category("label", angle=-45 if classes.label.str.len().max() > 3 else 0)
    dots = _chart("classes").mark_circle(size=130, opacity=1).encode(x=x, y=y)
    return _spec(dots, classes=classes[["label", "recall"]])


@unvalidated
def slice_errors(slices: pd.DataFrame, title: str, highest: float) -> Spec:
    x = _category("slice", title, angle=-35)
    y = _y("error_rate", form="%", domain=[0, highest])
    bars = _chart("slices").mark_bar(color=ORANGE).encode(x=x, y=y)
    return _spec(bars, height=240, slices=slices[["slice", "error_rate"]])


@unvalidated
def curve(points: pd.DataFrame, x: str, y: str, chosen: pd.DataFrame | None = None) -> Spec:
    """One rate against another over a threshold, with a dot on the `chosen` row."""
    # A good model's ROC curve hugs the axis, so its first percent gets room.
    scale = {"type": "sqrt"} if x == "false_positive_rate" else {}
    axes = _x(x, form="%", **scale), _y(y, form="%")
    return _spec(
        _chart("line").mark_line().encode(*axes, order=alt.Order("step:Q")),
        _chart("dot").mark_circle(size=150, color=ORANGE, opacity=1).encode(*axes),
        line=_thinned(points[[x, y]]).assign(step=lambda d: np.arange(len(d))),
        dot=(points[:0] if chosen is None else chosen)[[x, y]],
    )


@unvalidated
def reliability(bins: pd.DataFrame) -> Spec:
    axes = _x("confidence", form="%"), _y("accuracy", form="%")
    size = alt.Size("samples:Q", title="Samples", legend=None).scale(type="log", range=[25, 400])
    return _spec(
        _chart("ideal").mark_line(color=GREY, strokeDash=[4, 4]).encode(*axes),
        _chart("bins").mark_circle(opacity=0.85).encode(*axes, size=size),
        ideal=pd.DataFrame({"confidence": [0, 1], "accuracy": [0, 1]}),
        bins=bins,
    )


@unvalidated
def distance_histogram(distances: pd.DataFrame) -> Spec:
    edges = np.histogram_bin_edges(distances.distance, 36)
    shares = pd.concat(
        pd.DataFrame({"data": name, "distance": (edges[1:] + edges[:-1]) / 2}).assign(
            share=np.histogram(own.distance, edges)[0] / len(own)
        )
        for name, own in distances.groupby("data")
    )
    areas = _chart("shares").mark_area(opacity=0.5, interpolate="step")
    x = _x("distance", "Distance to neighbours (about 1 for a usual digit)")
    y = _y("share", form="%").stack(None)
    return _spec(areas.encode(x=x, y=y, color=_series("data", "MNIST", "this run")), shares=shares)


@unvalidated
def feature_map(points: pd.DataFrame, drawn: pd.DataFrame | None) -> Spec:
    """Samples with their errors ringed. Dragging makes the selection "area"."""
    axes = _x("x").axis(None), _y("y").axis(None)
    as_text = points.true.str.len().max() <= 3
    has_legend = not as_text and points.true.nunique() <= len(CLASSES)
    legend = alt.Legend(title="True label", orient="top") if has_legend else None
    samples = _chart("points").encode(
        *axes,
        color=alt.Color("true:N", legend=legend).scale(range=CLASSES),
        tooltip=[
            alt.Tooltip(f"{c}:N") for c in ("image", "id", "true", "predicted") if c in points
        ],
    )
    if as_text:
        samples = samples.mark_text(fontSize=12, fontWeight="bold").encode(text=alt.Text("true:N"))
    else:
        samples = samples.mark_circle(size=40, opacity=0.85)
    rings = _chart("errors").mark_point(size=230, color="#e0245e", strokeWidth=1.8, tooltip=None)
    diamond = _chart("drawn").mark_point(
        shape="diamond",
        size=420,
        color="#ffd400",
        filled=True,
        stroke="#000",
        opacity=1,
        tooltip="Your drawing",
    )
    return _spec(
        rings.encode(*axes),
        samples.add_params(alt.selection_interval(name="area")),
        diamond.encode(*axes),
        height=520,
        points=points,
        errors=points.loc[points.wrong, ["x", "y"]],
        drawn=points[["x", "y"]][:0] if drawn is None else drawn,
    )


@unvalidated
def explained_variance(variance: pd.DataFrame) -> Spec:
    base, title = _chart("variance").encode(x=_x("component", form="d")), "Share of variance"
    return _spec(
        base.mark_bar().encode(y=_y("share", title, "%")),
        base.mark_line(color=ORANGE).encode(y=_y("cumulative", title, "%")),
        variance=variance,
    )


@unvalidated
def error_by_strength(results: pd.DataFrame, unit: str, ways: Sequence[str]) -> Spec:
    x, y = _x("strength", unit.capitalize(), zero=False), _y("error_rate", form="%")
    lines = _chart("results").mark_line(point=True).encode(x=x, y=y, color=_series("way", *ways))
    return _spec(lines, height=320, results=results[["strength", "error_rate", "way"]])


@unvalidated
def sweep(points: pd.DataFrame) -> Spec:
    """Accuracy against time, for each row's `settings`."""
    axes = _x("ms_per_sample", "Prediction time, ms a sample"), _y("accuracy", form="%", zero=False)
    dots = points[["ms_per_sample", "accuracy", "settings"]]
    colour = _series("role", "others", "winner")
    names = _chart("named").mark_text(dx=-10, align="right", color=GREY)
    return _spec(
        _chart("dots")
        .mark_circle(size=110)
        .encode(*axes, color=colour, detail=alt.Detail("settings:N")),
        names.encode(*axes, text=alt.Text("settings:N")),
        height=340,
        dots=dots.assign(role=np.where(points.winner, "winner", "others")),
        named=dots[points.winner | (len(points) <= 8)],
    )


@unvalidated
def fold_accuracies(accuracies: Sequence[float]) -> Spec:
    x, y = _category("fold", "Fold"), _y("accuracy", form="%", zero=False)
    folds = pd.DataFrame({"fold": range(1, len(accuracies) + 1), "accuracy": accuracies})
    return _spec(_chart("folds").mark_circle(size=90).encode(x=x, y=y), height=180, folds=folds)


@unvalidated
def learning_curves(curves: pd.DataFrame, metric: str, best_epoch: int | None) -> Spec:
    """A network's "loss" or "accuracy" on the training and the validation part."""
    parts = {f"train_{metric}": "training", f"validation_{metric}": "validation"}
    title, form = ("Cross-entropy", "") if metric == "loss" else ("Accuracy", "%")
    x, y = _x("epoch", form="d"), _y("value", title, form, zero=False)
    colour = _series("part", *parts.values())
    return _spec(
        _chart("curves").mark_line(point=True).encode(x=x, y=y, color=colour),
        _chart("best").mark_rule(color=GREY, strokeDash=[4, 4]).encode(x=x),
        curves=curves.rename(columns=parts).melt("epoch", list(parts.values()), "part"),
        best=pd.DataFrame({"epoch": [best_epoch]}),
    )


@unvalidated
def dendrogram(tree: Mapping[str, Any], families: Sequence[Sequence[int]]) -> Spec:
    """What SciPy's `dendrogram` returns, with the leaves coloured by family."""
    branches = pd.DataFrame({"x": np.ravel(tree["icoord"]), "y": np.ravel(tree["dcoord"])})
    leaves = pd.DataFrame({"digit": tree["ivl"]}).assign(x=lambda d: 5 + 10 * d.index, y=0)
    leaves["family"] = leaves.digit.map({d: " ".join(map(str, f)) for f in families for d in f})
    axes = _x("x").axis(None), _y("y").axis(None)
    lines = _chart("branches").mark_line(color=GREY, tooltip=False)
    labels = _chart("leaves").mark_text(dy=16, fontSize=20, fontWeight="bold")
    colour = alt.Color("family:N", legend=None).scale(range=CLASSES)
    return _spec(
        lines.encode(*axes, detail=alt.Detail("branch:N"), order=alt.Order("step:Q")),
        labels.encode(*axes, text=alt.Text("digit:N"), color=colour),
        branches=branches.assign(step=branches.index, branch=branches.index // 4),
        leaves=leaves,
    )


def _chart(dataset: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name=dataset))


def _spec(*layers: alt.Chart, height: int = 260, **datasets: pd.DataFrame) -> Spec:
    filled = [layer for layer in layers if len(datasets[layer.data.name])]
    chart = alt.layer(*filled or layers, height=height)
    # Not as a top-level chart, which would take on the Altair theme that a notebook has set.
    spec = chart.to_dict(validate=False, context={"top_level": False})
    for layer in spec["layer"]:
        layer["mark"] = {"color": BLUE, "tooltip": True} | layer["mark"]
    return spec | {"datasets": datasets}


def _number(field: str, title: str | None = None, form: str = "", **scale: Any) -> Spec:
    """The arguments of a quantitative `alt.X` or `alt.Y`. `form` is a d3 format, such as "%"."""
    axis = {"format": ".2~%" if form == "%" else form, "tickCount": 6} if form else {}
    channel = {"field": field, "type": "quantitative", "title": title or heading(field)}
    return channel | {"axis": axis, "scale": scale}


def _x(*arguments: Any, **scale: Any) -> alt.X:
    return alt.X(**_number(*arguments, **scale))


def _y(*arguments: Any, **scale: Any) -> alt.Y:
    return alt.Y(**_number(*arguments, **scale))


def _category(field: str, title: str | None = None, angle: int = 0) -> alt.X:
    return alt.X(f"{field}:N", title=title, sort=None).axis(labelAngle=angle, labelOverlap=False)


def _series(field: str, *names: str) -> alt.Color:
    """Blue and orange for two named series."""
    colour = alt.Color(f"{field}:N").scale(domain=list(names), range=[BLUE, ORANGE])
    return colour.legend(orient="top", title=None, labelLimit=300)


def _thinned(curve: pd.DataFrame) -> pd.DataFrame:
    """Enough points of a long curve to draw it, evenly spaced along its length."""
    if len(curve) <= CURVE_POINTS:
        return curve
    points = curve.fillna(0).to_numpy()
    steps = np.abs(np.diff(points, axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
    length = np.r_[0, np.cumsum(steps.sum(axis=1))]
    rows = np.searchsorted(length, np.linspace(0, length[-1], CURVE_POINTS))
    return curve.iloc[np.unique(np.r_[rows.clip(max=len(curve) - 1), len(curve) - 1])]

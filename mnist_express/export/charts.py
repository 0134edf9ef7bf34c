"""The charts of the analysis pages."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from mnist_express.export.chart_parts import (
    BLUE,
    GREY,
    ORANGE,
    Spec,
    category_x,
    category_y,
    chart,
    number_x,
    number_y,
    series,
    spec,
    unvalidated,
)
from mnist_express.export.glossary import WAYS

CLASSES = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#8c6bd0", "#a39800", "#8a919c", "#a6603a"),
]
CURVE_POINTS = 400
WORST_STYLES = 12
ROW = 26  # pixels for each name on a vertical axis


@unvalidated
def recall_by_class(classes: pd.DataFrame) -> Spec:
    y = number_y("recall", form="%", zero=False, domainMax=1)
    x = category_x("label", angle=-45 if classes.label.str.len().max() > 3 else 0)
    dots = chart("classes").mark_circle(size=130, opacity=1).encode(x=x, y=y)
    return spec(dots, classes=classes[["label", "recall"]])


@unvalidated
def rate_pairs(table: pd.DataFrame, rates: Mapping[str, str], title: str) -> Spec:
    """Two rates for each row's `label`, joined by a line. `rates` names their columns."""
    names = list(rates.values())
    x, y = number_x("value", title, "%", zero=False), category_y("label")
    dots = chart("dots").encode(x=x, y=y)
    size = alt.Size("rate:O").scale(domain=names, range=[190, 80])  # so neither hides the other
    return spec(
        dots.mark_line(color=GREY).encode(detail=alt.Detail("label:N")),
        dots.mark_circle(opacity=1).encode(color=series("rate", *names), size=size.title(None)),
        height=110 + ROW * len(table),
        dots=table.rename(columns=dict(rates)).melt("label", names, "rate"),
    )


@unvalidated
def slice_errors(slices: pd.DataFrame, title: str, highest: float) -> Spec:
    """A bar for each slice, orange where chance does not explain it, with its 95% interval."""
    rate, low = (number_x(f, "Error rate", "%", domain=[0, highest]) for f in ("error_rate", "low"))
    colour = alt.Color("worse:N", legend=None).scale(domain=[False, True], range=[BLUE, ORANGE])
    rows = chart("slices").encode(y=category_y("slice"))
    return {"title": title} | spec(
        rows.mark_bar().encode(x=rate, color=colour),
        rows.mark_rule(color=GREY, strokeWidth=2).encode(x=low, x2=alt.X2("high")),
        height=95 + ROW * len(slices),
        slices=slices[["slice", "error_rate", "low", "high", "worse"]],
    )


@unvalidated
def curve(
    points: pd.DataFrame, x: str, y: str, chosen: pd.DataFrame | None = None, corner: float = 1
) -> Spec:
    """One rate against another over a threshold, with a dot on the `chosen` row.

    `corner` is the length of both axes of a ROC or precision-recall curve, from their best ends.
    """
    axes, line = (number_x(x, form="%"), number_y(y, form="%")), points[[x, y]]
    if zoomed := corner < 1:
        across, up = [0, corner] if x == "false_positive_rate" else [1 - corner, 1], [1 - corner, 1]
        axes = number_x(x, form="%", domain=across), number_y(y, form="%", domain=up)
        inside = line[x].between(*across) & line[y].between(*up)
        line = line[inside.rolling(3, 1, center=True).max() > 0]  # and one beyond each end
    return spec(
        chart("line").mark_line(clip=zoomed).encode(*axes, order=alt.Order("step:Q")),
        chart("dot").mark_circle(size=150, color=ORANGE, opacity=1, clip=zoomed).encode(*axes),
        line=_thinned(line).assign(step=lambda d: np.arange(len(d))),
        dot=(points[:0] if chosen is None else chosen)[[x, y]],
    )


@unvalidated
def reliability(bins: pd.DataFrame) -> Spec:
    axes = number_x("confidence", form="%"), number_y("accuracy", form="%")
    size = alt.Size("samples:Q", title="Samples", legend=None).scale(type="log", range=[25, 400])
    return spec(
        chart("ideal").mark_line(color=GREY, strokeDash=[4, 4]).encode(*axes),
        chart("bins").mark_circle(opacity=0.85).encode(*axes, size=size),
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
    areas = chart("shares").mark_area(opacity=0.5, interpolate="step")
    x = number_x("distance", "Distance to neighbours (about 1 for a usual digit)")
    y = number_y("share", form="%").stack(None)
    return spec(areas.encode(x=x, y=y, color=series("data", "MNIST", "this run")), shares=shares)


@unvalidated
def feature_map(points: pd.DataFrame, drawn: pd.DataFrame | None, titles: Sequence[str]) -> Spec:
    """Samples with their errors ringed. A drag selects an "area", and a click or tap a "spot"."""
    scale: dict[str, Any] = {"zero": False, "nice": False, "padding": 12}
    axes = number_x("x", titles[0], ",f", **scale), number_y("y", titles[1], ",f", **scale)
    as_text = points.true.str.len().max() <= 3
    has_legend = not as_text and points.true.nunique() <= len(CLASSES)
    legend = alt.Legend(title=None, orient="bottom", columns=3) if has_legend else None
    colour = alt.Color("true:N", legend=legend).scale(range=CLASSES)
    samples = chart("points").encode(*axes, color=colour)
    if as_text:
        samples = samples.mark_text(fontSize=12, fontWeight="bold").encode(text=alt.Text("true:N"))
    else:
        samples = samples.mark_circle(size=40, opacity=0.85)
    area = alt.selection_interval(name="area", translate=False, zoom=False)  # so a tap clears it
    spot = alt.selection_point(name="spot", fields=["sample"], nearest=True, toggle=False)
    targets = (
        chart("points")
        .mark_point(size=900, strokeWidth=3)
        .encode(
            *axes,
            opacity=alt.condition(spot, alt.value(1), alt.value(0), empty=False),
            tooltip=[
                alt.Tooltip(f"{c}:N") for c in ("image", "id", "true", "predicted") if c in points
            ],
        )
    )
    rings = chart("errors").mark_point(size=230, color="#e0245e", strokeWidth=1.8, tooltip=None)
    diamond = chart("drawn").mark_point(
        shape="diamond", size=420, color="#ffd400", filled=True, stroke="#000", opacity=1
    )
    return spec(
        rings.encode(*axes),
        samples.add_params(area),
        diamond.encode(*axes),
        targets.add_params(spot),
        height=440,
        points=points,
        errors=points.loc[points.wrong, ["x", "y"]],
        drawn=points[["x", "y"]][:0] if drawn is None else drawn,
    )


@unvalidated
def explained_variance(variance: pd.DataFrame) -> Spec:
    base, title = chart("variance").encode(x=number_x("component", form="d")), "Share of variance"
    return spec(
        base.mark_bar().encode(y=number_y("share", title, "%")),
        base.mark_line(color=ORANGE).encode(y=number_y("cumulative", title, "%")),
        variance=variance,
    )


@unvalidated
def error_by_distortion(results: pd.DataFrame) -> Spec:
    """The rows of `moderate_errors`, with a bar for each way."""
    ways = list(WAYS.values())
    bars = (
        chart("results")
        .mark_bar()
        .encode(
            x=number_x("error_rate", form="%"),
            y=category_y("label"),
            yOffset=alt.YOffset("way:N").scale(domain=ways[::-1]),
            color=series("way", *ways),
        )
    )
    results = results.assign(way=results.normalised.map(WAYS))
    return spec(bars, height=390, results=results[["label", "way", "error_rate"]])


@unvalidated
def error_by_style(styles: pd.DataFrame) -> Spec:
    """The worst of the rows of `styles.error_by_style`, each under its `label`."""
    worst = styles.head(WORST_STYLES)[["label", "error_rate"]]
    x, y = number_x("error_rate", form="%"), category_y("label")
    bars = chart("styles").mark_bar(color=ORANGE).encode(x=x, y=y)
    return spec(bars, height=60 + ROW * len(worst), styles=worst)


@unvalidated
def error_by_strength(results: pd.DataFrame, unit: str) -> Spec:
    x, y = number_x("strength", unit.capitalize(), zero=False), number_y("error_rate", form="%")
    lines = (
        chart("results").mark_line(point=True).encode(x=x, y=y, color=series("way", *WAYS.values()))
    )
    results = results.assign(way=results.normalised.map(WAYS))
    return spec(lines, height=320, results=results[["strength", "error_rate", "way"]])


@unvalidated
def sweep(points: pd.DataFrame) -> Spec:
    """Accuracy against time, for each row's `settings`."""
    axes = (
        number_x("ms_per_sample", "Prediction time, ms a sample"),
        number_y("accuracy", form="%", zero=False),
    )
    dots = points[["ms_per_sample", "accuracy", "settings"]]
    colour = series("role", "others", "winner")
    names = chart("named").mark_text(dx=-10, align="right", color=GREY)
    return spec(
        chart("dots")
        .mark_circle(size=110)
        .encode(*axes, color=colour, detail=alt.Detail("settings:N")),
        names.encode(*axes, text=alt.Text("settings:N")),
        height=340,
        dots=dots.assign(role=np.where(points.winner, "winner", "others")),
        named=dots[points.winner | (len(points) <= 8)],
    )


@unvalidated
def fold_accuracies(accuracies: Sequence[float]) -> Spec:
    x, y = category_x("fold", "Fold"), number_y("accuracy", form="%", zero=False)
    folds = pd.DataFrame({"fold": range(1, len(accuracies) + 1), "accuracy": accuracies})
    return spec(chart("folds").mark_circle(size=90).encode(x=x, y=y), height=180, folds=folds)


@unvalidated
def learning_curves(curves: pd.DataFrame, metric: str, best_epoch: int | None) -> Spec:
    """A network's "loss" or "accuracy" on the training and the validation part."""
    parts = {f"train_{metric}": "training", f"validation_{metric}": "validation"}
    title, form = ("Cross-entropy", "") if metric == "loss" else ("Accuracy", "%")
    x, y = number_x("epoch", form="d"), number_y("value", title, form, zero=False)
    colour = series("part", *parts.values())
    return spec(
        chart("curves").mark_line(point=True).encode(x=x, y=y, color=colour),
        chart("best").mark_rule(color=GREY, strokeDash=[4, 4]).encode(x=x),
        curves=curves.rename(columns=parts).melt("epoch", list(parts.values()), "part"),
        best=pd.DataFrame({"epoch": [best_epoch]}),
    )


@unvalidated
def dendrogram(tree: Mapping[str, Any], families: Sequence[Sequence[int]]) -> Spec:
    """What SciPy's `dendrogram` returns, with the leaves coloured by family."""
    branches = pd.DataFrame({"x": np.ravel(tree["icoord"]), "y": np.ravel(tree["dcoord"])})
    leaves = pd.DataFrame({"digit": tree["ivl"]}).assign(x=lambda d: 5 + 10 * d.index, y=0)
    leaves["family"] = leaves.digit.map({d: " ".join(map(str, f)) for f in families for d in f})
    axes = number_x("x").axis(None), number_y("y").axis(None)
    lines = chart("branches").mark_line(color=GREY, tooltip=False)
    labels = chart("leaves").mark_text(dy=16, fontSize=20, fontWeight="bold")
    colour = alt.Color("family:N", legend=None).scale(range=CLASSES)
    return spec(
        lines.encode(*axes, detail=alt.Detail("branch:N"), order=alt.Order("step:Q")),
        labels.encode(*axes, text=alt.Text("digit:N"), color=colour),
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

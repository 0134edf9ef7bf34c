"""What a run's training left to look at: a sweep, folds, a network's curves, a family tree."""

import numpy as np
import pandas as pd
import streamlit as st
from scipy.cluster.hierarchy import dendrogram

from mnist_express.about import Hierarchy, Sweep, Validation
from mnist_express.run import Run
from mnist_express.ui import charts, markup
from mnist_express.ui.charts import category, layer, number, series
from mnist_express.ui.markup import percent
from mnist_express.ui.widgets import table


def show_training(run: Run) -> None:
    about = run.about
    if about.sweep:
        _sweep(about.sweep)
    if about.validation:
        _folds(about.validation)
    if about.curves:
        _curves(about.curves, about.best_epoch)
    if about.hierarchy:
        _hierarchy(about.hierarchy)


def _sweep(sweep: Sweep) -> None:
    st.subheader("The sweep", anchor=False)
    st.caption(
        f"Accuracy over {sweep['folds']} folds of the training part. Only the winner met "
        "the test part. One search answers every k, so those points share their time."
    )
    points, settings = pd.DataFrame(sweep["points"]), sweep["settings"]
    names = [", ".join(f"{s} {point[s]}" for s in settings) for point in sweep["points"]]
    dots = points.assign(settings=names, role=np.where(points.winner, "winner", "others"))
    axes = {
        "x": number("ms_per_sample", "Prediction time, ms a sample"),
        "y": number("accuracy", form="%", zero=False),
    }
    left, right = st.columns(2)
    with left:
        colour, detail = series("role", "others", "winner"), {"field": "settings"}
        charts.show(
            layer(dots, "circle", {"size": 110}, **axes, color=colour, detail=detail),
            layer(
                dots[dots.winner | (len(dots) <= 8)],
                "text",
                {"dx": -10, "align": "right", "color": charts.GREY},
                **axes,
                text=detail,
            ),
            height=340,
        )
    with right:
        table(points.sort_values("accuracy", ascending=False, kind="stable"), "sweep", rows=8)


def _folds(folds: Validation) -> None:
    st.subheader("The folds", anchor=False)
    numbers = {"Folds": f"{folds['folds']:,}", "Mean accuracy": percent(folds["mean"], 2)}
    numbers["Spread"] = percent(folds["spread"], 2)
    if "test_accuracy" in folds:
        numbers["On the test part"] = percent(folds["test_accuracy"], 2)
    st.html(markup.figures(numbers))
    if 1 < len(scores := folds["fold_accuracies"] or []) <= 50:
        data = pd.DataFrame({"fold": range(1, len(scores) + 1), "accuracy": scores})
        y = number("accuracy", form="%", zero=False)
        charts.show(
            layer(data, "circle", {"size": 90}, x=category("fold", "Fold"), y=y), height=180
        )


def _curves(epochs: list[dict[str, float]], best_epoch: int | None) -> None:
    st.subheader("The network, epoch by epoch", anchor=False)
    st.caption(f"The weights of epoch {best_epoch} were kept: its validation loss was lowest.")
    curves, best = pd.DataFrame(epochs), pd.DataFrame({"epoch": [best_epoch]})
    titles = {"loss": ("Cross-entropy", ""), "accuracy": ("Accuracy", "%")}
    for column, (what, (title, form)) in zip(st.columns(2), titles.items(), strict=True):
        parts = {f"train_{what}": "training", f"validation_{what}": "validation"}
        data = curves.rename(columns=parts).melt("epoch", list(parts.values()), "part")
        x, y = number("epoch", form="d"), number("value", title, form, zero=False)
        with column:
            charts.show(
                layer(
                    data, "line", {"point": True}, x=x, y=y, color=series("part", *parts.values())
                ),
                layer(best, "rule", {"color": charts.GREY, "strokeDash": [4, 4]}, x=x),
            )


def _hierarchy(hierarchy: Hierarchy) -> None:
    st.subheader("Families of digits", anchor=False)
    families = [" ".join(map(str, family)) for family in hierarchy["families"]]
    st.caption(f"Digits that were confused on validation data join early: {' | '.join(families)}")
    tree = dendrogram(np.array(hierarchy["tree"]), no_plot=True, labels=hierarchy["digits"])
    branches = pd.DataFrame({"x": np.ravel(tree["icoord"]), "y": np.ravel(tree["dcoord"])}).assign(
        step=lambda d: d.index, branch=lambda d: d.index // 4
    )
    leaves = pd.DataFrame({"digit": tree["ivl"]}).assign(x=lambda d: 5 + 10 * d.index, y=0)
    leaves["family"] = [next(f for f in families if str(digit) in f) for digit in leaves.digit]
    axes = {"x": number("x") | {"axis": None}, "y": number("y") | {"axis": None}}
    colour = {"field": "family", "legend": None, "scale": {"range": charts.CLASSES}}
    left, right = st.columns(2)
    with left:
        lines = {"detail": {"field": "branch"}, "order": {"field": "step"}}
        label = {"dy": 16, "fontSize": 20, "fontWeight": "bold"}
        charts.show(
            layer(branches, "line", {"color": charts.GREY, "tooltip": False}, **axes, **lines),
            layer(leaves, "text", label, **axes, text={"field": "digit"}, color=colour),
        )
    with right:
        st.caption("Accuracy in naming the family, and the digit:")
        table(pd.DataFrame(hierarchy["accuracy"]), "hierarchy")

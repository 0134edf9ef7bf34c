"""How a run was trained: its sweep, folds, learning curves or hierarchy of digits."""

import numpy as np
import pandas as pd
import streamlit as st

from mnist_express.about import Hierarchy, Sweep, Validation
from mnist_express.export import markup
from mnist_express.export.formatting import percent
from mnist_express.run import Run
from mnist_express.ui.components import charts
from mnist_express.ui.components.tables import table


def has_training(run: Run) -> bool:
    return any([run.about.sweep, run.about.validation, run.about.curves, run.about.hierarchy])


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
    left, right = st.columns(2)
    left.vega_lite_chart(charts.sweep(points.assign(settings=names)))
    with right:
        table(points.sort_values("accuracy", ascending=False, kind="stable"), "sweep")


def _folds(folds: Validation) -> None:
    st.subheader("The folds", anchor=False)
    numbers = {"Folds": f"{folds['folds']:,}", "Mean accuracy": percent(folds["mean"], 2)}
    numbers["Spread"] = percent(folds["spread"], 2)
    if "test_accuracy" in folds:
        numbers["On the test part"] = percent(folds["test_accuracy"], 2)
    st.html(markup.figures(numbers))
    if 1 < len(scores := folds["fold_accuracies"] or []) <= 50:
        st.vega_lite_chart(charts.fold_accuracies(scores))


def _curves(epochs: list[dict[str, float]], best_epoch: int | None) -> None:
    st.subheader("The network, epoch by epoch", anchor=False)
    st.caption(f"The weights of epoch {best_epoch} were kept: its validation loss was lowest.")
    for column, metric in zip(st.columns(2), ("loss", "accuracy"), strict=True):
        column.vega_lite_chart(charts.learning_curves(pd.DataFrame(epochs), metric, best_epoch))


def _hierarchy(hierarchy: Hierarchy) -> None:
    from scipy.cluster.hierarchy import dendrogram  # few runs need it

    st.subheader("Families of digits", anchor=False)
    families = [" ".join(map(str, family)) for family in hierarchy["families"]]
    st.caption(f"Digits that were confused on validation data join early: {' | '.join(families)}")
    tree = dendrogram(np.array(hierarchy["tree"]), no_plot=True, labels=hierarchy["digits"])
    left, right = st.columns(2)
    left.vega_lite_chart(charts.dendrogram(tree, hierarchy["families"]))
    with right:
        st.caption("Accuracy in naming the family, and the digit:")
        table(pd.DataFrame(hierarchy["accuracy"]), "hierarchy")

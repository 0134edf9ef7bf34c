"""Stores a run with all that is derived from it."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from mnist_express.analysis.export import confusion_csv, confusion_png
from mnist_express.analysis.report import report_metrics
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.data_hash import dataset_hash, samples_hash
from mnist_express.artifacts.manage import clear_preset_name
from mnist_express.artifacts.naming import (
    check_given_name,
    derived_name,
    holds_same_work,
    shortened,
)
from mnist_express.artifacts.predictions_file import write_predictions
from mnist_express.artifacts.report_file import new_report
from mnist_express.artifacts.whole_file import Content
from mnist_express.recipe import BUILT_IN_DATA
from mnist_express.run import Run

log = logging.getLogger("mnist_express")


def publish(
    run: Run,
    store: Artifacts,
    model_files: Mapping[str, Content] | None = None,
    *,
    derived: bool = False,
) -> Run:
    """Store a run with its report and confusion matrix.

    Parameters
    ----------
    run : Run
    store : Artifacts
    model_files : mapping, optional
        The files of the run's model, by their keys in `artifacts.layout.FILES`.
    derived : bool, default=False
        Whether the run's name was made up rather than given by the user. A given name replaces a
        run of the same kind. A derived one replaces only the same work, and else gets a suffix.

    Returns
    -------
    Run
        As stored, with its final name.
    """
    recipe, metrics = run.about.recipe, report_metrics(run)
    if run.data_hash is None:
        run = replace(run, data_hash=dataset_hash(recipe.dataset) if recipe else samples_hash(run))
    with store.writing():
        name = derived_name(store, run) if derived else run.name
        check_given_name(store, name, run.kind, recipe)
        clear_preset_name(store, name)
        # A run stays shared only if the same work replaces it.
        repeated = holds_same_work(store, name, run)
        shared = store.report(name)["shared"] if repeated else run.data_hash in BUILT_IN_DATA
        if store.has(name):
            notice = f"Replaced the earlier run {name}{', which was the same work' * repeated}."
        elif name not in (run.name, shortened(run.name)):
            notice = f"The name {shortened(run.name)} is taken, so this run is {name}."
        else:
            notice = ""
        run = replace(run, name=name, shared=shared, notice=notice)
        files: dict[str, Content] = {
            "predictions": partial(write_predictions, run),
            "picture": confusion_png(run),
            "matrix": confusion_csv(run),
            **(model_files or {}),
        }
        store.save(new_report(run, metrics), files)
    if notice:
        log.warning("%s", notice)
    return run

"""Finds a run or its model, and has it trained or rebuilt where that is needed."""

import logging
import os
from pathlib import Path

from mnist_express.artifacts import Artifacts, NewerFormatError, Report
from mnist_express.data.datasets import data_version
from mnist_express.errors import InputError, explained
from mnist_express.model import Model
from mnist_express.model_file import UnusableModelError, open_model
from mnist_express.progress import Progress, silent
from mnist_express.recipe import PRESETS, Recipe
from mnist_express.run import KINDS, KINDS_WITH_A_MODEL, Run
from mnist_express.samples import stored_samples

Folder = str | os.PathLike[str] | Artifacts | None

log = logging.getLogger("mnist_express")


def load_model(
    name: str = "express",
    artifacts: Folder = None,
    *,
    taught: bool = True,
    progress: Progress = silent,
) -> Model:
    """Return a run's model, with the stored samples as its lessons unless `taught` is false.

    A preset that has no run yet is trained. A model file that is missing, damaged or stale is
    rebuilt from the run's recipe.
    """
    store = Artifacts(artifacts)
    try:
        model = _open(store, name)
    except UnusableModelError:
        model = _build(store, name, progress)
    if not taught:
        return model
    samples = stored_samples(store)
    model = samples.teach(model)
    for problem in samples.problems:
        log.warning("Passed over %s", problem)
    return model


def load_run(
    name: str = "express", artifacts: Folder = None, *, progress: Progress = silent
) -> Run:
    """Return a stored run. A preset that has no run yet is trained."""
    store = Artifacts(artifacts)
    if name in PRESETS and not store.has(name):
        _build(store, name, progress)
    return store.load(name)


def _open(store: Artifacts, name: str) -> Model:
    report = _report(store, name)
    if report is None:
        raise UnusableModelError("is not there yet")
    return open_model(store, name, report)


def _report(store: Artifacts, name: str) -> Report | None:
    """The report of a run with a model, or None for a preset that has no readable one."""
    try:
        report = store.report(name)
    except InputError as error:
        if name not in PRESETS or isinstance(error, NewerFormatError):
            raise
        return None
    if report["kind"] not in KINDS_WITH_A_MODEL:
        raise InputError(f"{name} is {KINDS[report['kind']]}, which has no model.")
    return report


def _build(store: Artifacts, name: str, progress: Progress) -> Model:
    from mnist_express.train import train  # reading alone needs none of what training imports

    with store.lock(name, "train", progress):
        try:  # another process may have done it meanwhile
            with store.lock(name, "write"), store.writing():
                store.settle(name)
            return _open(store, name)
        except UnusableModelError as error:
            reason = str(error)
        if (report := _report(store, name)) is None:
            if store.has(name):
                log.warning(
                    "%s is damaged. Training %s again.", store.path(name, "report").name, name
                )
            else:
                log.warning("There is no model %s yet. Training it, once.", name)
            train(PRESETS[name], name, store, progress)
        else:
            with explained(f"The model {name} {reason}, and its recipe is damaged"):
                recipe = Recipe(**report["recipe"])
            if data_version(recipe.dataset) != report["about"].get("data_version", 0):
                fate = "has changed" if Path(recipe.dataset).exists() else "is gone"
                raise InputError(
                    f"The model {name} {reason}, and cannot be rebuilt: its data, "
                    f"{recipe.dataset}, {fate}. Its report and predictions still open; "
                    "`train` makes a new model."
                )
            log.warning("The model %s %s. Rebuilding it and scoring it again.", name, reason)
            train(recipe, name, store, progress, kind=report["kind"], about=report["about"])
        return _open(store, name)

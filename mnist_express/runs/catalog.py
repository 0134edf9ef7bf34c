"""Finds a run or its model, and has it trained or rebuilt where that is needed."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.data_hash import dataset_hash
from mnist_express.artifacts.manage import clear_preset_name
from mnist_express.artifacts.migrations import untouched_since
from mnist_express.artifacts.model_file import UnusableModelError, open_model
from mnist_express.artifacts.report_file import NewerFormatError, Report, about_of
from mnist_express.artifacts.staging import finish_commit
from mnist_express.errors import InputError, as_input_error
from mnist_express.progress import Progress, silent
from mnist_express.reading.reader import Reader
from mnist_express.recipe import BUILT_IN_DATA, PRESETS, Recipe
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
) -> Reader:
    """Return a run's model.

    A preset that has no run yet is trained. A model file that is missing, damaged or stale is
    rebuilt from the run's recipe.

    Parameters
    ----------
    name : str, default="express"
        A preset, or a run that has a model.
    artifacts : path or Artifacts, optional
        The folder of runs, in place of the default one.
    taught : bool, default=True
        Whether the stored samples adjust the model's answers.
    progress : callable, optional
        Called with a description and the share done, if the model has to be trained.

    Returns
    -------
    Model or OnnxModel
        The latter for a model that was added from an ONNX file.
    """
    store = Artifacts(artifacts)
    clear_preset_name(store, name)
    try:
        model = stored_model(store, name)
    except UnusableModelError:
        model = _build(store, name, progress)
    if not taught:
        return model
    samples = stored_samples(store)
    model = samples.teach(model)
    for problem in [*samples.problems, *samples.conflicts]:
        log.warning("Passed over %s", problem)
    return model


def load_run(
    name: str = "express", artifacts: Folder = None, *, progress: Progress = silent
) -> Run:
    """Return a stored run. A preset that has no run yet is trained.

    Parameters
    ----------
    name : str, default="express"
        A preset, or the name of a stored run.
    artifacts : path or Artifacts, optional
        The folder of runs, in place of the default one.
    progress : callable, optional
        Called with a description and the share done, if the preset has to be trained.

    Returns
    -------
    Run
    """
    # Imported here, since a model needs no pandas.
    from mnist_express.runs.measured_robustness import with_measured_robustness

    store = Artifacts(artifacts)
    clear_preset_name(store, name)
    if name in PRESETS and not store.has(name):
        _build(store, name, progress)
    return with_measured_robustness(store.load(name), store)


def stored_model(store: Artifacts, name: str) -> Reader:
    """A run's model as it is stored. Raises `UnusableModelError` if it has to be built."""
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


def _build(store: Artifacts, name: str, progress: Progress) -> Reader:
    from mnist_express.train import train  # reading alone needs none of what training imports

    with store.training(name, progress):
        try:  # another process may have done it meanwhile
            with store.writing(), suppress(OSError):
                finish_commit(store, name)
            return stored_model(store, name)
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
        elif report["kind"] == "add":
            raise InputError(
                f"The model {name} {reason}: {store.path(name, 'onnx')}. Its report and "
                "predictions still open; `add` the ONNX file again."
            )
        else:
            with as_input_error(f"The model {name} {reason}, and its recipe is damaged"):
                recipe = Recipe(**report["recipe"])
            if problem := _data_problem(recipe.dataset, report):
                raise InputError(
                    f"The model {name} {reason}, and cannot be rebuilt: its data, "
                    f"{recipe.dataset}, {problem}. Its report and predictions still open; "
                    "`train` makes a new model."
                )
            if report["data_hash"] is None:  # so that the rebuild is known as the same work
                store.amend(name, data_hash=dataset_hash(recipe.dataset))
            log.warning("The model %s %s. Rebuilding it and scoring it again.", name, reason)
            train(recipe, name, store, progress, kind=report["kind"], sweep=about_of(report).sweep)
        return stored_model(store, name)


def _data_problem(dataset: str, report: Report) -> str:
    """Why a run's data cannot be used again, or an empty string if it can."""
    if dataset not in BUILT_IN_DATA and not Path(dataset).exists():
        return "is gone"
    known = report["data_hash"]
    same = untouched_since(report) if known is None else dataset_hash(dataset) == known
    return "" if same else "has changed"

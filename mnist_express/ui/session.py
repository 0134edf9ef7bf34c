"""The models, runs and samples that a browser tab sees."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.naming import free_name, same_work, shortened
from mnist_express.artifacts.table_cache import cached_table
from mnist_express.errors import InputError
from mnist_express.progress import Progress
from mnist_express.publish import publish
from mnist_express.reading.model import Model
from mnist_express.recipe import PRESETS
from mnist_express.run import KINDS_WITH_A_MODEL, Run
from mnist_express.runs.catalog import load_model, load_run
from mnist_express.samples import Samples, stored_samples
from mnist_express.ui.access import check_visible, is_owner, visible_reports
from mnist_express.ui.jobs import once

Result = TypeVar("Result")

VISITOR_RUNS = 4  # kept in a tab; the oldest makes room

_models: dict[Path, tuple[int, Model]] = {}
_analyses: WeakKeyDictionary[Run, dict[Any, Any]] = WeakKeyDictionary()


def samples() -> Samples:
    if is_owner():
        return _stored_samples(Artifacts().root)
    return st.session_state.setdefault("own_samples", Samples({}))


def model(name: str = "express") -> Model:
    """A stored model without lessons, trained or rebuilt if need be, and shared by all tabs."""
    check_visible(name)  # its neighbours are its training data
    store = Artifacts()
    report = store.path(name, "report")

    def version() -> int:
        return report.stat().st_mtime_ns if report.exists() else 0

    def load(progress: Progress) -> Model:
        for other in set(_models) - {store.path("express", "report")}:
            _models.pop(other, None)  # memory holds express and one more
        loaded = load_model(name, store, taught=False, progress=progress)
        _models[report] = version(), loaded
        return loaded

    loaded_at, loaded = _models.get(report, (None, None))
    if loaded is not None and loaded_at == version():
        return loaded
    title = "Loading the model" if version() else "Training the model, this once"
    loaded = once(report, title, load)
    check_visible(name)  # it may have been replaced meanwhile
    return loaded


def model_names(for_pictures: bool) -> list[str]:
    """A model of the blocky 8×8 digits cannot read pictures."""
    names = ["express"]
    for name, report in visible_reports()[0].items():
        blocky = report["data_hash"] == "digits"
        if report["kind"] in KINDS_WITH_A_MODEL and not (for_pictures and blocky):
            names.append(name)
    return list(dict.fromkeys(names))


def own_model(run: Run) -> Model | None:
    """The model that made a run's predictions, if it is still there."""
    with suppress(InputError):  # its data is gone; the run's own predictions still open
        if run.kind in KINDS_WITH_A_MODEL:
            return model(run.name)
        for name, report in visible_reports()[0].items():
            if report["id"] == run.about.model_id:
                return model(name)
    return None


def run_names() -> tuple[list[str], list[str]]:
    """The names of this tab's runs and the stored ones, and a line for each that is damaged."""
    reports, problems = visible_reports()
    return list(dict.fromkeys(["express", *reversed(_own_runs()), *reports])), problems


def run(name: str) -> Run:
    if name in _own_runs():
        return _own_runs()[name]
    check_visible(name)
    store = Artifacts()
    if name in PRESETS and not store.has(name):
        make_room()
        once(
            (store.root, name),
            f"Training {name}, this once",
            lambda p: load_run(name, store, progress=p),
        )
    loaded = _stored_run(store.root, name, store.report(name)["id"])
    check_visible(name)  # it may have been replaced meanwhile
    return loaded


def keep(new: Run) -> Run:
    """Store the owner's run under a name like its own. A visitor's stays with the tab."""
    if is_owner():
        return announced(publish(new, Artifacts(), derived=True))
    runs = _own_runs()
    repeated = (name for name, old in runs.items() if same_work(old, new))
    name = next(repeated, None) or free_name(shortened(new.name), run_names()[0])
    runs.pop(name, None)
    runs[name] = replace(new, name=name)
    if len(runs) > VISITOR_RUNS:
        del runs[oldest := next(iter(runs))]
        st.session_state.notice = f"A tab keeps {VISITOR_RUNS} runs, so {oldest} made room."
    return runs[name]


def announced(stored: Run) -> Run:
    """Have the next page say what storing a run did to the names."""
    st.session_state.notice = stored.notice
    return stored


def analysed(analysis: Callable[..., Result], of: Run, *arguments: Any) -> Result:
    """`analysis(of, *arguments)`, remembered for as long as the run is in memory."""
    known = _analyses.setdefault(of, {})
    key = analysis, *(a.run_id if isinstance(a, Model) else a for a in arguments)
    if key not in known:
        known[key] = analysis(of, *arguments)
    return known[key]


def computed_once(
    of: Run, what: str, by: Model, title: str, work: Callable[[Progress], pd.DataFrame]
) -> pd.DataFrame:
    """A slow table, computed behind a progress bar. A stored run's is kept on disk too."""
    known, key = _analyses.setdefault(of, {}), (what, by.run_id)
    store, private = Artifacts(), of.name in _own_runs()

    def compute(progress: Progress) -> pd.DataFrame:
        version = of.id + by.run_id
        table = (
            work(progress)
            if private
            else cached_table(store, of.name, what, version, lambda: work(progress))
        )
        known[key] = table
        return table

    return known[key] if key in known else once((of.id, key), title, compute)


def make_room() -> None:
    """Before training: drop what is quickly loaded again."""
    _models.clear()
    _stored_run.cache_clear()


def _own_runs() -> dict[str, Run]:
    return st.session_state.setdefault("own_runs", {})


@lru_cache(maxsize=3)
def _stored_run(root: Path, name: str, run_id: str) -> Run:
    return Artifacts(root).load(name)


@lru_cache(maxsize=1)
def _stored_samples(root: Path) -> Samples:
    return stored_samples(Artifacts(root))

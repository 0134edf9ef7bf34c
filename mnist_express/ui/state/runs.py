"""The runs that a tab may open: the stored ones, and a visitor's own."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.naming import free_name, same_work, shortened
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS
from mnist_express.run import Label, Run
from mnist_express.ui.building import build
from mnist_express.ui.memory import trim_heap
from mnist_express.ui.state.access import check_visible, is_owner, visible_reports
from mnist_express.ui.state.jobs import run_once
from mnist_express.ui.state.models import unload_models

VISITOR_RUNS = 4  # kept in a tab; the oldest makes room


def run_names() -> tuple[list[str], list[str]]:
    """The names of this tab's runs and the stored ones, and a line for each that is damaged."""
    reports, problems = visible_reports()
    return list(dict.fromkeys(["express", *reversed(tab_runs()), *reports])), problems


def get_run(name: str) -> Run:
    if name in tab_runs():
        return tab_runs()[name]
    check_visible(name)
    store = Artifacts()
    if name in PRESETS and not store.has(name):
        free_memory()
        run_once((store.root, name), f"Training {name}, this once", partial(build, name, store))
    loaded = _stored_run(store.root, name, store.report(name)["id"])
    check_visible(name)  # it may have been replaced meanwhile
    return loaded


def runs_like(run: Run) -> list[str]:
    """The other runs with as many samples of each label, and so likely the same; newest first."""
    matrices = {name: (own.labels, own.matrix) for name, own in reversed(tab_runs().items())}
    for name, report in visible_reports()[0].items():
        matrices[name] = report["labels"], report.get("confusion_matrix", [])
    wanted = _support(run.labels, run.matrix)
    return [name for name, own in matrices.items() if name != run.name and _support(*own) == wanted]


def keep_run(new: Run) -> Run:
    """Store the owner's run under a name like its own. A visitor's stays with the tab."""
    if is_owner():
        return with_notice_queued(publish(new, Artifacts(), derived=True))
    runs = tab_runs()
    repeated = (name for name, old in runs.items() if same_work(old, new))
    name = next(repeated, None) or free_name(shortened(new.name), run_names()[0])
    runs.pop(name, None)
    runs[name] = replace(new, name=name)
    if len(runs) > VISITOR_RUNS:
        del runs[oldest := next(iter(runs))]
        st.session_state.notice = f"A tab keeps {VISITOR_RUNS} runs, so {oldest} made room."
    return runs[name]


def with_notice_queued(stored: Run) -> Run:
    """Have the next page say whether storing the run replaced one, or changed its name."""
    st.session_state.notice = stored.notice
    return stored


def free_memory(keep: Collection[str] = ()) -> None:
    """Before large work, drop the cached runs, and the models but those to `keep`.

    They are quickly loaded again.
    """
    unload_models(keep)
    _stored_run.cache_clear()
    trim_heap()


def tab_runs() -> dict[str, Run]:
    """A visitor's runs, which are never stored."""
    return st.session_state.setdefault("own_runs", {})


def _support(labels: list[Label], matrix: Any) -> dict[Label, int]:
    return {label: total for label, row in zip(labels, matrix, strict=False) if (total := sum(row))}


@lru_cache(maxsize=3)
def _stored_run(root: Path, name: str, run_id: str) -> Run:
    return Artifacts(root).load(name)

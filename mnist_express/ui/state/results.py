"""Caches the results of analyses, since Streamlit runs a page again at every click."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.table_cache import cached_table
from mnist_express.progress import Progress
from mnist_express.reading.reader import Reader
from mnist_express.run import Run
from mnist_express.ui.state.jobs import run_once
from mnist_express.ui.state.runs import tab_runs

_analyses: WeakKeyDictionary[Run, dict[Any, Any]] = WeakKeyDictionary()


def analysed[Result](analysis: Callable[..., Result], of: Run, *arguments: Any) -> Result:
    """`analysis(of, *arguments)`, remembered for as long as the run is in memory.

    `analysis` must come from a module: a page's own functions are new at every rerun.
    """
    known = _analyses.setdefault(of, {})
    key = analysis, *map(_identity, arguments)
    if key not in known:
        known[key] = analysis(of, *arguments)
    return known[key]


def computed_once(
    of: Run, what: str, by: Reader | None, title: str, work: Callable[[Progress], pd.DataFrame]
) -> pd.DataFrame:
    """A slow table, computed behind a progress bar. A stored run's is kept on disk too."""
    model_id = by.run_id if by else ""
    known, key = _analyses.setdefault(of, {}), (what, model_id)
    store, private = Artifacts(), of.name in tab_runs()

    def compute(progress: Progress) -> pd.DataFrame:
        version = of.id + model_id
        table = (
            work(progress)
            if private
            else cached_table(store, of.name, what, version, lambda: work(progress))
        )
        known[key] = table
        return table

    return known[key] if key in known else run_once((of.id, key), title, compute)


def _identity(argument: Any) -> Any:
    """What stands for an argument in a key, without keeping a model or a run in memory."""
    if isinstance(argument, Run):
        return argument.id, argument.name
    return argument.run_id if isinstance(argument, Reader) else argument

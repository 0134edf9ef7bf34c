"""Keeps a run's slow tables on disk. Any of it may be deleted at any time."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mnist_express.artifacts.store import Artifacts
from mnist_express.artifacts.whole_file import write_whole


def read_table(store: Artifacts, run_name: str, what: str, version: str) -> pd.DataFrame | None:
    with suppress(OSError, pa.ArrowException):
        return pd.read_feather(_path(store, run_name, what, version))
    return None


def cached_table(
    store: Artifacts, run_name: str, what: str, version: str, compute: Callable[[], pd.DataFrame]
) -> pd.DataFrame:
    if (table := read_table(store, run_name, what, version)) is not None:
        return table
    path = _path(store, run_name, what, version)
    table = compute()
    with suppress(OSError):  # without a cache the table is still right
        path.parent.mkdir(parents=True, exist_ok=True)
        for stale in path.parent.glob(f"{what}-*"):
            stale.unlink()
        write_whole(path, table.to_feather)
    return table


def _path(store: Artifacts, run_name: str, what: str, version: str) -> Path:
    digest = hashlib.sha256(version.encode()).hexdigest()[:16]
    return store.cache(run_name) / f"{what}-{digest}.feather"

"""Keeps a run's slow tables on disk. Any of it may be deleted at any time."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from mnist_express.artifacts.store import Artifacts
from mnist_express.artifacts.whole_file import write_whole


def cached_table(
    store: Artifacts, run_name: str, what: str, version: str, compute: Callable[[], pd.DataFrame]
) -> pd.DataFrame:
    folder = store.cache(run_name)
    path = folder / f"{what}-{hashlib.sha256(version.encode()).hexdigest()[:16]}.feather"
    with suppress(OSError, pa.ArrowException):
        return pd.read_feather(path)
    table = compute()
    with suppress(OSError):  # without a cache the table is still right
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob(f"{what}-*"):
            stale.unlink()
        write_whole(path, table.to_feather)
    return table

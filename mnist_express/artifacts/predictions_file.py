"""A run's NPZ file. What NumPy could only pickle is kept in it as the bytes of a Parquet file."""

import io
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from mnist_express.artifacts.report_file import Report, about_of
from mnist_express.run import Run

_ARRAYS = (
    *("y_true", "y_pred", "probabilities", "scores", "pictures", "picture_rows"),
    *("keys", "sources", "presence", "embeddings"),
)
_TABLE = "table_"


def write_predictions(run: Run, file: BinaryIO) -> None:
    arrays = {key: array for key in _ARRAYS if (array := getattr(run, key)) is not None}
    for key in ("y_true", "y_pred"):
        arrays[key] = arrays[key].astype(np.uint16)
    tables = {_TABLE + name: table for name, table in run.tables.items()}
    if run.ids is not None:
        tables["ids"] = pd.DataFrame({"id": run.ids})
    if run.thumbnails is not None:
        tables["thumbnails"] = pd.DataFrame({"image": run.thumbnails})
    if run.metadata is not None:
        tables["metadata"] = run.metadata
    for key, table in tables.items():
        arrays[key] = np.frombuffer(table.to_parquet(index=False), np.uint8)
    np.savez(file, id=run.id, allow_pickle=False, **arrays)


def read_predictions(path: Path, name: str, report: Report) -> Run:
    with np.load(path, allow_pickle=False) as file:
        if file["id"] != report["id"]:
            raise ValueError("they belong to another run")

        def table(key: str) -> pd.DataFrame:
            return pd.read_parquet(io.BytesIO(file[key]))

        fields: dict[str, Any] = {key: file[key] for key in _ARRAYS if key in file}
        fields["tables"] = {k.removeprefix(_TABLE): table(k) for k in file if k.startswith(_TABLE)}
        if "ids" in file:
            fields["ids"] = table("ids")["id"].to_numpy()
        if "thumbnails" in file:
            fields["thumbnails"] = table("thumbnails")["image"].tolist()
        if "metadata" in file:
            fields["metadata"] = table("metadata")
    fields |= {key: report[key] for key in ("kind", "labels", "id", "data_hash", "shared")}
    run = Run(name, about=about_of(report), **fields)
    if max(run.y_true.max(), run.y_pred.max()) >= len(run.labels):
        raise ValueError("the report lacks some of their labels")
    return run

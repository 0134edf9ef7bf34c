"""Brings the reports of earlier formats up to today's, in memory. Their arrays open as they are."""

import zlib
from datetime import datetime
from pathlib import Path
from typing import Any

from mnist_express.data.files import walk
from mnist_express.recipe import BUILT_IN_DATA


def from_format_1(report: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no hash of a user's data, and no sharing: such runs become private."""
    dataset = (report.get("recipe") or {}).get("dataset")
    built_in = dataset in BUILT_IN_DATA
    return report | {
        "format_version": 2,
        "data_hash": dataset if built_in else None,
        "shared": built_in,
    }


def untouched_since(report: dict[str, Any]) -> bool:
    """Whether the data has the files and sizes that format 1 noted, and none newer than the run."""
    files = {str(p): p.stat() for p in walk(Path(report["recipe"]["dataset"])) if p.exists()}
    sizes = zlib.crc32(ascii([(name, stat.st_size) for name, stat in files.items()]).encode())
    created = datetime.fromisoformat(report["created"]).timestamp()
    return sizes == report["about"].get("data_version") and all(
        stat.st_mtime <= created for stat in files.values()
    )

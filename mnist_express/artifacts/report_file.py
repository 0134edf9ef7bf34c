"""A run's JSON report: what it must hold, and which formats can be read."""

import json
from contextlib import suppress
from dataclasses import asdict, fields
from datetime import UTC, datetime
from pathlib import Path
from types import UnionType
from typing import Any

from mnist_express.about import About
from mnist_express.artifacts.migrations import from_format_1
from mnist_express.errors import InputError, as_input_error
from mnist_express.recipe import Recipe
from mnist_express.run import KINDS, Run

FORMAT_VERSION = 2

Report = dict[str, Any]

_REQUIRED: dict[str, type | UnionType] = {
    **dict.fromkeys(["id", "kind", "created"], str),
    "labels": list,
    "samples": int,
    "accuracy_global": float | int,
    "about": dict,
    "recipe": dict | None,
    "data_hash": str | None,
    "shared": bool,
}
_ABOUT = {
    **dict.fromkeys(["data", "model", "model_id"], str),
    **dict.fromkeys(["notes", "problems", "curves"], list),
    **dict.fromkeys(["reading", "validation", "sweep", "hierarchy", "onnx"], dict),
    "predict_seconds": float,
}


class NewerFormatError(InputError):
    """The report is whole, but only a later version can read it."""


def new_report(run: Run, metrics: Report) -> Report:
    about = {key: value for key, value in asdict(run.about).items() if value is not None}
    return {
        "format_version": FORMAT_VERSION,
        "name": run.name,
        "kind": run.kind,
        "id": run.id,
        "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "data_hash": run.data_hash,
        "shared": run.shared,
        "recipe": about.pop("recipe", None),
        "labels": run.labels,
        **metrics,
        "about": about,
    }


def recipe_of(report: Report) -> Recipe | None:
    with as_input_error("its recipe is damaged"):
        return Recipe(**report["recipe"]) if report["recipe"] else None


def about_of(report: Report) -> About:
    known = {field.name for field in fields(About)}
    about = {key: value for key, value in report["about"].items() if key in known}
    about |= {key: tuple(about.get(key, ())) for key in ("notes", "problems")}
    with suppress(InputError):  # the predictions are of use without their recipe
        about["recipe"] = recipe_of(report)
    return About(**about)


def encode_report(report: Report) -> bytes:
    return json.dumps(report, indent=1, allow_nan=False).encode()


def read_report(path: Path) -> Report:
    """The report in today's format, whichever it was written in."""
    with as_input_error(f"{path.name} is damaged"):
        report = json.loads(path.read_bytes())
        if (version := report["format_version"]) > FORMAT_VERSION:
            raise NewerFormatError(
                f"{path.name} has format {version}, and this version reads up to format "
                f"{FORMAT_VERSION}. Upgrade MNIST Express to open it."
            )
        if version == 1:
            report = from_format_1(report)
        for key, kind in _REQUIRED.items():
            if key not in report or not isinstance(report[key], kind):
                raise ValueError(f"it has no valid {key}")
        for key, value in report["about"].items():
            if not isinstance(value, _ABOUT.get(key, object)):
                raise ValueError(f"it has no valid {key}")
        datetime.fromisoformat(report["created"])
        if report["kind"] not in KINDS or "data" not in report["about"]:
            raise ValueError("it does not say what kind of run it is")
        if not all(isinstance(label, int | str) for label in report["labels"]):
            raise ValueError("it has no valid labels")
    return report

"""Where runs live, and how they are written so that a reader always finds a whole one.

A run's files are first written into a staging folder. Renaming the report into place commits
the run; the other files follow, and whoever finds that they have not finishes the job.
"""

import json
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout
from platformdirs import user_data_path

from mnist_express.errors import InputError, explained
from mnist_express.progress import Progress, silent
from mnist_express.recipe import PRESETS
from mnist_express.run import KINDS, Run

FORMAT_VERSION = 1

Report = dict[str, Any]
Writer = Callable[[BinaryIO], object]

_FILES = {
    "report": "metrics/report_{}.json",
    "predictions": "predictions/{}.npz",
    "model": "models/{}.joblib",
    "picture": "metrics/confusion_{}.png",
    "matrix": "metrics/confusion_{}.csv",
}
_NAME = re.compile(r"\w([\w.+ -]{0,158}[\w+-])?")
_ARRAYS = (
    "y_true",
    "y_pred",
    "probabilities",
    "pictures",
    "picture_rows",
    "keys",
    "sources",
    "presence",
)
_REQUIRED = {"id": str, "kind": str, "created": str, "labels": list, "about": dict}
_ABOUT = {
    **dict.fromkeys(["data", "model", "model_id"], str),
    **dict.fromkeys(["notes", "problems", "curves"], list),
    **dict.fromkeys(["reading", "validation", "sweep", "hierarchy"], dict),
    "predict_seconds": float,
}


class NewerFormatError(InputError):
    """The report is whole, but only a later version can read it."""


def default_folder() -> Path:
    """Never the current folder: loading a model runs code, so it must come from a known place."""
    if folder := os.environ.get("MNIST_EXPRESS_ARTIFACTS"):
        return Path(folder)
    checkout = Path(__file__).resolve().parent.parent
    if (checkout / "pyproject.toml").is_file() and (checkout / "artifacts/README.md").is_file():
        return checkout / "artifacts"
    return user_data_path("mnist-express", appauthor=False)


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name) or len(name.encode()) > 200:
        raise InputError(
            f"{name[:80]!r} cannot name a run. Use up to 160 letters, digits and the signs "
            "- _ + . and start with a letter or a digit."
        )
    return name


def checksum(file: BinaryIO) -> int:
    crc = 0
    while block := file.read(1 << 20):
        crc = zlib.crc32(block, crc)
    return crc


class Artifacts:
    """One artifacts folder."""

    def __init__(self, folder: "str | os.PathLike[str] | Artifacts | None" = None) -> None:
        self.root: Path = (
            folder.root
            if isinstance(folder, Artifacts)
            else Path(folder or default_folder()).expanduser().resolve()
        )

    def path(self, name: str, file: str) -> Path:
        """Where a run keeps its "report", "predictions", "model", "picture" or "matrix"."""
        return self.root / _FILES[file].format(check_name(name))

    def has(self, name: str) -> bool:
        return self.path(name, "report").exists()

    def reports(self) -> tuple[dict[str, Report], list[str]]:
        """The readable reports by name, newest first, and a line for each of the others."""
        found, problems = {}, []
        for path in sorted(self.root.glob("metrics/report_*.json")):
            name = path.stem.removeprefix("report_")
            try:
                found[name] = self.report(name)
            except InputError as error:
                problems.append(str(error))
        return dict(sorted(found.items(), key=lambda x: x[1]["created"], reverse=True)), problems

    def report(self, name: str) -> Report:
        path = self.path(name, "report")
        if not path.exists():
            names = [p.stem.removeprefix("report_") for p in path.parent.glob("report_*.json")]
            raise InputError(f"There is no run {name}. There are: {', '.join(names) or 'none'}.")
        with explained(f"{path.name} is damaged"):
            report = json.loads(path.read_bytes())
            if (version := report["format_version"]) > FORMAT_VERSION:
                raise NewerFormatError(
                    f"{path.name} has format {version}, and this version reads up to format "
                    f"{FORMAT_VERSION}. Upgrade MNIST Express to open it."
                )
            for key, kind in _REQUIRED.items():
                if not isinstance(report.get(key), kind):
                    raise ValueError(f"it has no valid {key}")
            for key, value in report["about"].items():
                if not isinstance(value, _ABOUT.get(key, object)):
                    raise ValueError(f"it has no valid {key}")
            if report["kind"] not in KINDS or "data" not in report["about"]:
                raise ValueError("it does not say what kind of run it is")
            if not all(isinstance(label, int | str) for label in report["labels"]):
                raise ValueError("it has no valid labels")
        return report

    def load(self, name: str) -> Run:
        if not self._staging(name).exists():
            try:
                return self._load(name)
            except InputError:
                if not self._staging(name).parent.exists():
                    raise
        with self.lock(name, "write"):  # the run is being replaced, or was when a process died
            self.settle(name)
            return self._load(name)

    def check_replaceable(self, name: str, kind: str) -> None:
        """Refuse a name that belongs to another kind of run, or to a newer format."""
        held = "train" if check_name(name) in PRESETS else kind
        try:
            held = self.report(name)["kind"]
        except NewerFormatError:
            raise
        except InputError:
            pass  # missing or damaged: there is nothing to lose
        if held != kind:
            raise InputError(
                f"The name {name} belongs to {KINDS[held]}, which {KINDS[kind]} may not replace. "
                "Choose another with --name."
            )

    def save(self, run: Run, metrics: Report, files: dict[str, Writer]) -> Run:
        """Store a run with its metrics and further files, in place of any run of that name."""
        name = run.name
        arrays = {key: array for key in _ARRAYS if (array := getattr(run, key)) is not None}
        for key in ("y_true", "y_pred"):
            arrays[key] = arrays[key].astype(np.uint16)
        files = {"predictions": lambda file: np.savez(file, id=run.id, **arrays), **files}
        about = dict(run.about)
        report = {
            "format_version": FORMAT_VERSION,
            "name": name,
            "kind": run.kind,
            "id": run.id,
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "recipe": about.pop("recipe", None),
            "labels": run.labels,
            **metrics,
            "about": about,
        }
        with self.lock(name, "write"), self.writing():
            self.check_replaceable(name, run.kind)
            self.settle(name)
            stage = self._staging(name) / run.id
            try:
                stage.mkdir(parents=True)
                for key, write in files.items():
                    self.path(name, key).parent.mkdir(exist_ok=True)
                    write_durably(stage / key, write)
                if "model" in files:
                    with (stage / "model").open("rb") as file:
                        report["model_checksum"] = checksum(file)
                text = json.dumps(report, indent=1, allow_nan=False).encode()
                write_durably(stage / "report", lambda file: file.write(text))
                self.path(name, "report").parent.mkdir(exist_ok=True)
                (stage / "report").replace(self.path(name, "report"))
            finally:
                self.settle(name)
        return run

    def settle(self, name: str) -> None:
        """With the write lock: move a committed run's files into place, and drop any others."""
        if not self._staging(name).exists():
            return
        for stage in self._staging(name).iterdir():
            try:
                committed = stage.name == self.report(name)["id"]
            except InputError:
                committed = False
            for file in stage.iterdir() if committed else []:
                file.replace(self.path(name, file.name))
        shutil.rmtree(self._staging(name))

    @contextmanager
    def lock(self, name: str, purpose: str, progress: Progress = silent) -> Iterator[None]:
        """Be the only one to "train" or to "write" a run, among all threads and processes."""
        with self.writing():
            path = self.root / ".work" / f"{check_name(name)}.{purpose}.lock"
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(path, is_singleton=True)
            while True:
                try:
                    lock.acquire(timeout=0.2)
                    break
                except Timeout:
                    progress(f"Waiting for another training of {name}", 0)
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.root} ({error.strerror or error}). What was stored there "
                "is unchanged. Mend that, or choose another folder with --artifacts."
            ) from error

    def _staging(self, name: str) -> Path:
        return self.root / ".work" / f"{check_name(name)}.staging"

    def _load(self, name: str) -> Run:
        report, path = self.report(name), self.path(name, "predictions")
        with explained(f"The predictions of {name} are missing or damaged"):
            with np.load(path, allow_pickle=False) as file:
                if file["id"] != report["id"]:
                    raise ValueError("they belong to another run")
                arrays = {key: file[key] for key in _ARRAYS if key in file}
            run = Run(name, report["kind"], report["labels"], id=report["id"], **arrays)
            if max(run.y_true.max(), run.y_pred.max()) >= len(run.labels):
                raise ValueError("the report lacks some of their labels")
        recipe = {"recipe": report["recipe"]} if report.get("recipe") else {}
        return replace(run, about=report["about"] | recipe)


def write_durably(path: Path, write: Writer) -> None:
    with path.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())

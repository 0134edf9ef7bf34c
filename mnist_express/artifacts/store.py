"""Where runs live, and how they are written so that a reader always finds a whole one.

A run's files are first written into a staging folder. Renaming the report into place commits
the run; the other files follow, and whoever finds that they have not finishes the job.
"""

import os
import re
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from mnist_express.artifacts.predictions_file import read_predictions
from mnist_express.artifacts.report_file import Report, encode_report, read_report
from mnist_express.artifacts.whole_file import Content, write_whole
from mnist_express.errors import InputError, as_input_error
from mnist_express.progress import Progress
from mnist_express.run import Run

# In the order in which they follow a committed report: what a reader needs comes first.
_FILES = {
    "report": "metrics/report_{}.json",
    "predictions": "predictions/{}.npz",
    "model": "models/{}.joblib",
    "onnx": "models/{}.onnx",
    "picture": "metrics/confusion_{}.png",
    "matrix": "metrics/confusion_{}.csv",
}
_NAME = re.compile(r"\w([\w.+ -]{0,158}[\w+-])?")


def default_folder() -> Path:
    """Never the current folder: loading a model runs code, so it must come from a known place."""
    if folder := os.environ.get("MNIST_EXPRESS_ARTIFACTS"):
        return Path(folder)
    checkout = Path(__file__).resolve().parents[2]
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

    def cache(self, name: str) -> Path:
        return self.root / "cache" / check_name(name)

    def has(self, name: str) -> bool:
        return self.path(name, "report").exists()

    def names(self) -> list[str]:
        """Every stored run, readable or not."""
        paths = self.root.glob(_FILES["report"].format("*"))
        return sorted(path.stem.removeprefix("report_") for path in paths)

    def reports(self) -> tuple[dict[str, Report], list[str]]:
        """The readable reports by name, newest first, and a line for each of the others."""
        found, problems = {}, []
        for name in self.names():
            try:
                found[name] = self.report(name)
            except InputError as error:
                problems.append(str(error))
        return dict(sorted(found.items(), key=lambda x: x[1]["created"], reverse=True)), problems

    def report(self, name: str) -> Report:
        self._check_exists(name)
        return read_report(self.path(name, "report"))

    def load(self, name: str) -> Run:
        if not self._staging(name).exists():
            try:
                return self._load(name)
            except InputError:
                if not self._staging(name).parent.exists():
                    raise
        with self.writing():  # the run is being replaced, or was when a process died
            with suppress(OSError):  # its matrix may be open in another program
                self.finish_commit(name)
            return self._load(name)

    def save(self, report: Report, files: Mapping[str, Content]) -> None:
        """Store a run in place of any of that name. `publish` is the one to choose the name."""
        name = report["name"]
        stage = self._staging(name) / report["id"]
        with self.writing():
            self.finish_commit(name)
            try:
                stage.mkdir(parents=True)
                for key, content in files.items():
                    self.path(name, key).parent.mkdir(exist_ok=True)
                    write_whole(stage / key, content)
                if "model" in files and "model_checksum" not in report:
                    with (stage / "model").open("rb") as file:
                        report = report | {"model_checksum": checksum(file)}
                self.path(name, "report").parent.mkdir(exist_ok=True)
                self._check_not_in_use(name)
                write_whole(self.path(name, "report"), encode_report(report))
            except BaseException:
                self.finish_commit(name)
                raise
            with as_input_error(
                f"{name} is stored, but a file of the earlier run is in the way. Close it "
                "wherever it is open, and it is replaced when the run is next opened"
            ):
                self.finish_commit(name)

    def amend(self, name: str, **changes: object) -> None:
        """Change keys of a run's report."""
        with self.writing():
            write_whole(self.path(name, "report"), encode_report(self.report(name) | changes))

    def contents(self, name: str) -> tuple[Report, dict[str, bytes]]:
        """All of a run, as `save` takes it."""
        with self.writing():
            self.finish_commit(name)
            files = self._files(name)
            return self.report(name), {k: p.read_bytes() for k, p in files.items() if k != "report"}

    def remove(self, name: str) -> None:
        """Delete a run, readable or not. It is gone with its report, which goes first."""
        self._check_exists(name)
        with self.writing():
            self.finish_commit(name)
            self._check_not_in_use(name)
            self.path(name, "report").unlink(missing_ok=True)
            with as_input_error(f"{name} is removed, but one of its files is left"):
                for path in self._files(name).values():
                    path.unlink()
            shutil.rmtree(self.cache(name), ignore_errors=True)

    def finish_commit(self, name: str) -> None:
        """While `writing`: move a committed run's files into place, and drop any others."""
        if not self._staging(name).exists():
            return
        with suppress(InputError):  # no readable report, so nothing was committed
            stage = self._staging(name) / self.report(name)["id"]
            for key in _FILES:
                if (stage / key).exists():
                    (stage / key).replace(self.path(name, key))
        shutil.rmtree(self._staging(name))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only one to write to this folder, among all threads and processes."""
        with self._write_errors(), self._lock("write.lock"):
            yield

    @contextmanager
    def training(self, name: str, progress: Progress) -> Iterator[None]:
        """Be the only one to train a run."""
        # `progress` may wait for the caller's turn, which must come before the lock: whoever
        # has the turn may need this lock to finish.
        progress("Starting", 0)
        with self._write_errors():
            lock = self._lock(f"{check_name(name)}.train.lock")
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

    def _lock(self, file: str) -> FileLock:
        (self.root / ".work").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / ".work" / file, is_singleton=True)

    @contextmanager
    def _write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.root} ({error.strerror or error}). What was stored there "
                "is unchanged. Mend that, or choose another folder with --artifacts."
            ) from error

    def _check_exists(self, name: str) -> None:
        if not self.has(name):
            raise InputError(
                f"There is no run {name}. There are: {', '.join(self.names()) or 'none'}."
            )

    def _check_not_in_use(self, name: str) -> None:
        """Windows refuses to rename a file that a program has open, even to its own name."""
        for path in self._files(name).values():
            try:
                path.replace(path)
            except PermissionError as error:
                raise InputError(
                    f"{path} is open in another program, or protected. {name} is unchanged."
                ) from error

    def _files(self, name: str) -> dict[str, Path]:
        return {key: path for key in _FILES if (path := self.path(name, key)).exists()}

    def _staging(self, name: str) -> Path:
        return self.root / ".work" / f"{check_name(name)}.staging"

    def _load(self, name: str) -> Run:
        report = self.report(name)
        with as_input_error(f"The predictions of {name} are missing or damaged"):
            return read_predictions(self.path(name, "predictions"), name, report)

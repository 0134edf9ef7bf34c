"""Loads, saves and removes the runs of one artifacts folder."""

import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress

from mnist_express.artifacts.layout import Layout
from mnist_express.artifacts.locks import training_lock, write_lock
from mnist_express.artifacts.report_file import Report, encode_report, read_report
from mnist_express.artifacts.staging import check_not_in_use, commit, finish_commit
from mnist_express.artifacts.whole_file import Content, write_whole
from mnist_express.errors import InputError, as_input_error
from mnist_express.progress import Progress
from mnist_express.run import Run


class Artifacts(Layout):
    """One artifacts folder.

    Parameters
    ----------
    folder : path or Artifacts, optional
        By default `MNIST_EXPRESS_ARTIFACTS`, else the checkout's `artifacts/`, else the user's
        data folder.
    """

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
        if not self.staging(name).exists():
            try:
                return self._load(name)
            except InputError:
                if not self.work.exists():
                    raise
        with self.writing():  # the run is being replaced, or was when a process died
            with suppress(OSError):  # its matrix may be open in another program
                finish_commit(self, name)
            return self._load(name)

    def save(self, report: Report, files: Mapping[str, Content]) -> None:
        """Store a run in place of any of that name. `publish` applies the rules for names."""
        with self.writing():
            commit(self, report, files)

    def amend(self, name: str, **changes: object) -> None:
        """Change keys of a run's report."""
        with self.writing():
            write_whole(self.path(name, "report"), encode_report(self.report(name) | changes))

    def contents(self, name: str) -> tuple[Report, dict[str, bytes]]:
        """All of a run, as `save` takes it."""
        with self.writing():
            finish_commit(self, name)
            files = self.files(name)
            return self.report(name), {k: p.read_bytes() for k, p in files.items() if k != "report"}

    def remove(self, name: str) -> None:
        """Delete a run, readable or not. The report goes first, so no half run is listed."""
        self._check_exists(name)
        with self.writing():
            finish_commit(self, name)
            check_not_in_use(self, name)
            self.path(name, "report").unlink(missing_ok=True)
            with as_input_error(f"{name} is removed, but one of its files is left"):
                for path in self.files(name).values():
                    path.unlink()
            shutil.rmtree(self.cache(name), ignore_errors=True)

    def writing(self) -> AbstractContextManager[None]:
        """Hold the folder's write lock. An `OSError` inside becomes an `InputError`."""
        return write_lock(self)

    def training(self, name: str, progress: Progress) -> AbstractContextManager[None]:
        """Hold the lock for training the run `name`, waiting for whoever has it."""
        return training_lock(self, name, progress)

    def _check_exists(self, name: str) -> None:
        if not self.has(name):
            raise InputError(
                f"There is no run {name}. There are: {', '.join(self.names()) or 'none'}."
            )

    def _load(self, name: str) -> Run:
        # Imported here, since a model needs no pandas.
        from mnist_express.artifacts.predictions_file import read_predictions

        report = self.report(name)
        with as_input_error(f"The predictions of {name} are missing or damaged"):
            return read_predictions(self.path(name, "predictions"), name, report)

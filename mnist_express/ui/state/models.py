"""The models that a tab may use. They are loaded once, and shared by all tabs."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.model_file import UnusableModelError
from mnist_express.errors import InputError
from mnist_express.progress import Progress
from mnist_express.reading.reader import Reader
from mnist_express.run import KINDS_WITH_A_MODEL, Run
from mnist_express.runs.catalog import load_model, stored_model
from mnist_express.ui.building import build
from mnist_express.ui.state.access import check_visible, visible_reports
from mnist_express.ui.state.jobs import run_once

_models: dict[Path, tuple[int, Reader]] = {}  # by report file, with that file's time


def get_model(name: str = "express") -> Reader:
    """A stored model without lessons, trained or rebuilt if need be, and shared by all tabs."""
    check_visible(name)  # a private model's neighbours would reveal its training pictures
    store = Artifacts()
    report = store.path(name, "report")

    def version() -> int:
        return report.stat().st_mtime_ns if report.exists() else 0

    def load(progress: Progress) -> Reader:
        others = [path for path in list(_models) if path != store.path("express", "report")]
        for other in others[:-1]:  # memory holds express and two more, which Draw may compare
            _models.pop(other, None)
        try:
            before, loaded = version(), stored_model(store, name)
        except UnusableModelError:
            build(name, store, progress)
            before, loaded = version(), load_model(name, store, taught=False)
        _models[report] = before, loaded  # the file may have been replaced during the load
        return loaded

    loaded_at, loaded = _models.get(report, (None, None))
    if loaded is not None and loaded_at == version():
        return loaded
    title = "Loading the model" if version() else "Training the model, this once"
    loaded = run_once(report, title, load)
    check_visible(name)  # it may have been replaced meanwhile
    return loaded


def model_names(for_pictures: bool) -> list[str]:
    """The models on offer. `for_pictures` leaves out those trained on the 8×8 digits."""
    names = ["express"]
    for name, report in visible_reports()[0].items():
        low_resolution = report["data_hash"] == "digits"  # the name of scikit-learn's 8×8 data set
        if report["kind"] in KINDS_WITH_A_MODEL and not (for_pictures and low_resolution):
            names.append(name)
    return list(dict.fromkeys(names))


def own_model(run: Run) -> Reader | None:
    """The model that made a run's predictions, if it is still there."""
    with suppress(InputError):  # its data is gone; the run's own predictions still open
        if run.kind in KINDS_WITH_A_MODEL:
            return get_model(run.name)
        for name, report in visible_reports()[0].items():
            if report["id"] == run.about.model_id:
                return get_model(name)
    return None


def unload_models(keep: Collection[str] = ()) -> None:
    for report in _models.keys() - {Artifacts().path(name, "report") for name in keep}:
        _models.pop(report, None)

"""What the owner does with a stored run: renaming, restoring and sharing it."""

import logging
from dataclasses import replace

from mnist_express.artifacts.layout import check_name
from mnist_express.artifacts.naming import check_given_name, free_name, is_preset
from mnist_express.artifacts.report_file import Report, recipe_of
from mnist_express.artifacts.store import Artifacts
from mnist_express.errors import InputError
from mnist_express.recipe import PRESETS

log = logging.getLogger("mnist_express")


def rename(store: Artifacts, name: str, new_name: str) -> None:
    """The run is stored under its new name before it leaves the old one."""
    from mnist_express.analysis.export import confusion_png  # a model needs no pandas

    with store.writing():
        report, files = store.contents(name)
        files["picture"] = confusion_png(replace(store.load(name), name=new_name))  # has a title
        restore(store, report | {"name": new_name}, files)
        try:
            store.remove(name)
        except InputError:
            if store.has(name):
                store.remove(new_name)
            raise


def restore(store: Artifacts, report: Report, files: dict[str, bytes]) -> None:
    """Store what `Artifacts.contents` gave, without replacing anything."""
    name = report["name"]
    with store.writing():
        if store.has(check_name(name)):
            raise InputError(f"There is a run {name} already. Rename or remove that one first.")
        check_given_name(store, name, report["kind"], recipe_of(report))
        store.save(report, files)


def share(store: Artifacts, name: str, *, shared: bool = True) -> None:
    """Let visitors open a run, or stop them."""
    if name in PRESETS and not shared:
        raise InputError(f"{name} is a preset, which any visitor may open, and train if missing.")
    store.amend(name, shared=shared)


def clear_preset_name(store: Artifacts, name: str) -> None:
    """Move aside a run that has a preset's name but another recipe, as format 1 allowed."""

    def misplaced() -> bool:
        try:
            report = store.report(name)
            return not is_preset(name, report["kind"], recipe_of(report))
        except InputError:
            return False

    if name in PRESETS and misplaced():
        with store.writing():
            if misplaced():  # another process may have been first
                rename(store, name, new_name := free_name(name, store.names()))
                log.warning("The run %s was not that preset, and is now %s.", name, new_name)

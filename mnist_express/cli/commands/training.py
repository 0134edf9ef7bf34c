"""The commands that take a recipe: `train`, `validate` and `sweep`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from mnist_express.cli.options import Folder, Name
from mnist_express.cli.storing import destination, show_run
from mnist_express.cli.terminal import session, wrong_call
from mnist_express.recipe import (
    PRESETS,
    SETTINGS,
    Recipe,
    Scheme,
    choices,
    grid_from,
    parse_settings,
    run_name,
)
from mnist_express.recipe import preset as preset_recipe

Preset = Annotated[str, Option(help=f"The recipe to start from: {', '.join(PRESETS)}.")]
Folds = Annotated[int, Option(min=2, help="Folds of stratified K-fold.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]


def with_recipe(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each setting of a recipe, in place of its `**settings`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
    for name, setting in SETTINGS.items():
        takes = f" Takes {choices(name)}." if setting.metadata["allowed"] else ""
        option = Option(
            f"--{name.replace('_', '-')}",
            metavar="VALUE",
            help=setting.metadata["help"] + takes,
            rich_help_panel="Changes to the preset",
        )
        kind = Annotated[str | None, option]
        own.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command


@with_recipe
def train(
    preset: Preset = "express", name: Name = None, artifacts: Folder = None, **settings: str | None
) -> None:
    """Fit a model, score it on the test part, and export both."""
    with session() as progress:
        recipe = _recipe(preset, settings)
        store = destination(artifacts, name, "train", recipe)
        from mnist_express.train import train

        run = train(recipe, name or run_name(preset, recipe), store, progress, derived=not name)
    show_run(run, store)


@with_recipe
def validate(
    preset: Preset = "express",
    scheme: Annotated[Scheme, Option(help="How to split the training part.")] = "kfold",
    folds: Folds = 5,
    leave_out: Annotated[int, Option(min=1, help="The K of leave-K-out.")] = 100,
    repeats: Annotated[int, Option(min=1, help="Most ways to leave K out; more are sampled.")] = 20,
    scheduler: Scheduler = None,
    name: Name = None,
    artifacts: Folder = None,
    **settings: str | None,
) -> None:
    """Cross-validate a recipe, as a run."""
    with session() as progress:
        recipe = _recipe(preset, settings)
        store = destination(artifacts, name, "validate")
        usual = f"{run_name(preset, recipe)}-{scheme}"
        from mnist_express.publish import publish
        from mnist_express.validation import validate

        how: dict[str, Any] = {"folds": folds, "leave_out": leave_out, "repeats": repeats}
        run = validate(recipe, name or usual, scheme, scheduler=scheduler, progress=progress, **how)
        run = publish(run, store, derived=not name)
    show_run(run, store)


@with_recipe
def sweep(
    preset: Preset = "express",
    folds: Folds = 5,
    scheduler: Scheduler = None,
    name: Name = None,
    artifacts: Folder = None,
    **settings: str | None,
) -> None:
    """Search over settings given as lists, such as --k 1,3,5 --pca 20,50, and train the winner."""
    with session() as progress:
        with wrong_call():
            recipe, grid = grid_from(preset_recipe(preset), _given(settings))
        store = destination(artifacts, name, "sweep")
        usual = f"{run_name(preset, recipe)}-sweep"
        from mnist_express.sweep import sweep

        how: dict[str, Any] = {"folds": folds, "scheduler": scheduler, "progress": progress}
        run = sweep(recipe, grid, name or usual, store, derived=not name, **how)
    show_run(run, store)


def _given(settings: dict[str, str | None]) -> dict[str, str]:
    return {name: text for name, text in settings.items() if text is not None}


def _recipe(preset: str, settings: dict[str, str | None]) -> Recipe:
    with wrong_call():
        return parse_settings(preset_recipe(preset), **_given(settings))

"""From a recipe to a stored run. Also `python -m mnist_express.train`."""

import sys
from dataclasses import replace
from time import perf_counter

import numpy as np

from mnist_express.about import About, Hierarchy, Sweep
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.data_hash import dataset_hash
from mnist_express.artifacts.model_file import code_version, model_files
from mnist_express.artifacts.naming import check_given_name, is_preset, shortened
from mnist_express.data.datasets import Dataset, load_dataset
from mnist_express.data.synthesis.training_set import training_set
from mnist_express.estimators.families import FamilyClassifier
from mnist_express.estimators.gallery import Gallery
from mnist_express.estimators.network import NetworkClassifier
from mnist_express.fitting import build_references, check_fits, fit_pipeline
from mnist_express.progress import Progress, part_of, silent
from mnist_express.publish import publish
from mnist_express.reading.model import Model
from mnist_express.recipe import Recipe
from mnist_express.run import Run, digit_run


def train(
    recipe: Recipe,
    name: str,
    store: Artifacts | None = None,
    progress: Progress = silent,
    *,
    derived: bool = False,
    kind: str = "train",
    sweep: Sweep | None = None,
) -> Run:
    """Fit a recipe, score it once on its data's test part, and store the model and the run.

    Parameters
    ----------
    recipe : Recipe
    name : str
        The run's name.
    store : Artifacts, optional
        The folder of runs, in place of the default one.
    progress : callable, optional
        Called with a description and the share of the work that is done.
    derived : bool, default=False
        Whether the name was made up rather than given by the user; see `publish`.
    kind : {"train", "sweep"}, default="train"
    sweep : Sweep, optional
        The search that chose the recipe, to keep with the run.

    Returns
    -------
    Run
        The predictions on the test part, as stored.
    """
    store = Artifacts(store)
    if not derived or is_preset(name, kind, recipe):
        check_given_name(store, name, kind, recipe)
    with store.training(shortened(name), progress):
        data_hash = dataset_hash(recipe.dataset)
        data = load_dataset(recipe.dataset, recipe.size, part_of(progress, 0, 0.05))
        check_fits(recipe, data.y)
        start = perf_counter()
        X, y, groups, origins = training_set(
            recipe, data.X, data.y, None, part_of(progress, 0.05, 0.55)
        )
        gallery = Gallery.compress(X, y, origins)
        data = replace(data, X=X[:0].copy())
        del X  # from here on the pictures are held compressed only, to fit on a small host
        pipeline = fit_pipeline(recipe, gallery, y, groups, part_of(progress, 0.55, 0.9))
        model = Model(
            pipeline, name, references=build_references(pipeline, gallery, seed=recipe.seed)
        )
        progress("Scoring", 0.9)
        fitted = perf_counter()
        probabilities = model.predict_proba(data.X_test)
        about = About(
            data=f"{data.title}, test part",
            notes=tuple(data.notes),
            problems=tuple(data.problems),
            predict_seconds=perf_counter() - fitted,
            recipe=recipe,
            code_version=code_version(),
            training_samples=np.bincount(y, minlength=10).tolist(),
            fit_seconds=fitted - start,
            hierarchy=_hierarchy(model, data, probabilities.argmax(axis=1)),
            sweep=sweep,
        )
        if isinstance(network := model.classifier, NetworkClassifier):
            about = replace(about, curves=network.curves_, best_epoch=network.best_epoch_)
        run = digit_run(name, kind, data.X_test, data.y_test, probabilities, about)
        run = replace(run, ids=data.ids_test, data_hash=data_hash)
        progress("Saving", 0.95)
        return publish(run, store, model_files(model, run.id), derived=derived)


def _hierarchy(model: Model, data: Dataset, predicted: np.ndarray) -> Hierarchy | None:
    """The families of a hierarchical model, and its accuracy beside a flat model's."""
    classifier = model.classifier
    if not isinstance(classifier, FamilyClassifier):
        return None
    family = np.full(10, -1)
    family[classifier.classes_] = classifier.family_of_
    answers = {
        "hierarchical": predicted,
        "flat": classifier.flat_.predict(model.embed(data.X_test)),
    }
    return {
        "digits": classifier.classes_.tolist(),
        "tree": classifier.tree_.tolist(),
        "families": [np.flatnonzero(family == f).tolist() for f in range(family.max() + 1)],
        "accuracy": [
            {
                "model": kind,
                "family": float(np.mean(family[digits] == family[data.y_test])),
                "digit": float(np.mean(digits == data.y_test)),
            }
            for kind, digits in answers.items()
        ],
    }


if __name__ == "__main__":
    from mnist_express.cli import main

    main(["train", *sys.argv[1:]])

"""Keeps a user's ONNX model as a run, with its predictions on MNIST's test set."""

from time import perf_counter

from mnist_express.about import About, Onnx
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.naming import check_given_name
from mnist_express.data.built_in import mnist
from mnist_express.data.files import Files
from mnist_express.errors import InputError
from mnist_express.progress import Progress, part_of, silent
from mnist_express.publish import publish
from mnist_express.reading.onnx_model import OnnxModel
from mnist_express.reading.onnx_model.external_data import self_contained
from mnist_express.run import Run, digit_run
from mnist_express.runs.evaluate import predict_with_progress
from mnist_express.runs.find_scaling import best_scaling, score_scalings

LOWEST_ACCURACY = 0.5  # below this with every scaling, a model is taken to classify other things


def add_model(
    content: bytes,
    name: str,
    store: Artifacts | None = None,
    progress: Progress = silent,
    *,
    beside: Files | None = None,
    scaling: str | None = None,
    derived: bool = False,
) -> Run:
    """Store a copy of an ONNX digit classifier, and score it on MNIST's test set.

    Parameters
    ----------
    content : bytes
        The ONNX file.
    name : str
        The name of the run, which `load_model` takes.
    store : Artifacts, optional
        The folder of runs, in place of the default one.
    progress : callable, optional
        Called with a description and the share of the work that is done.
    beside : mapping, optional
        The files in which the model may keep its weights (external data), as functions that read
        them, by name. No other file is read, and the stored copy needs none.
    scaling : {"0..1", "standardised", "-1..1", "0..255"}, optional
        The pixels that the model expects. By default it is found on MNIST's training part.
    derived : bool, default=False
        Whether the name was made up rather than given by the user; see `publish`.

    Returns
    -------
    Run
        As stored. It is not shared with visitors.
    """
    store = Artifacts(store)
    if not derived:
        check_given_name(store, name, "add")
    progress("Opening the model", 0)
    content = self_contained(content, beside or {})
    model, notes = _scaled(OnnxModel(content), scaling, part_of(progress, 0, 0.5))
    if not model.has_scores:
        notes.append("The model gives only labels, so each answer counts as certain.")
    (X, y), start = mnist("t10k"), perf_counter()
    probabilities = predict_with_progress(model, X, part_of(progress, 0.5, 0.95), batch=500)
    about = About(
        data="MNIST, test part",
        notes=tuple(notes),
        predict_seconds=perf_counter() - start,
        onnx=Onnx(scaling=model.scaling),
    )
    progress("Saving", 0.95)
    run = digit_run(name, "add", X, y, probabilities, about)
    return publish(run, store, {"onnx": content}, derived=derived)


def _scaled(model: OnnxModel, given: str | None, progress: Progress) -> tuple[OnnxModel, list[str]]:
    """The model with the given scaling or the best one, and notes that say which."""
    if given is not None:
        model = model.with_scaling(given)
    scores = score_scalings(model, progress)
    tried = ", ".join(f"{s.accuracy:.1%} with {scaling}" for scaling, s in scores.items())
    if max(score.accuracy for score in scores.values()) < LOWEST_ACCURACY:
        raise InputError(
            f"it does not classify MNIST's digits: its accuracy is {tried}. It must take upright, "
            "bright ink on black, and give the classes 0 to 9 in order"
        )
    best = best_scaling(scores)
    if given is None:
        model, choice = model.with_scaling(best), f"{best}, as found"
    else:
        choice = f"{given}, as set" + f", though {best} fits better" * (given != best)
    return model, [
        f"The scaling of its pixels is {choice}. On MNIST's training part it reads {tried}."
    ]

"""Is MNIST your handwriting? A drawing goes to each model merely shrunk, and normalised."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from mnist_express.preprocessing import SIDE
from mnist_express.reading.finder.search import single_digit_or_blank
from mnist_express.reading.model import Model
from mnist_express.reading.result import Neighbor


class Answer(NamedTuple):
    digit: int
    probability: float
    neighbors: list[Neighbor]


class Trial(NamedTuple):
    picture: np.ndarray  # (784,), what the models were given
    answers: dict[str, Answer]  # by the model's name


def shrunk(drawing: Image.Image) -> np.ndarray:
    """Ink on a transparent ground as `(784,)`, with its size, place and pen left as they are.

    A wide drawing is cut to the middle square, moved or widened only as far as its ink needs.
    """
    ink = drawing.getchannel("A")
    left, _, right, _ = ink.getbbox() or (0, 0, 0, 0)
    side = max(ink.height, right - left)
    x, y = min(max((ink.width - side) // 2, right - side), left), (ink.height - side) // 2
    square = ink.crop((x, y, x + side, y + side))
    return np.array(square.resize((SIDE, SIDE), Image.Resampling.BOX)).ravel()


def trials(drawing: Image.Image, models: Sequence[Model]) -> tuple[Trial, Trial] | None:
    """Each model's own answer without and with normalisation; None if no character is found."""
    if not (normalised := single_digit_or_blank(drawing)).any():
        return None
    return _trial(shrunk(drawing), models), _trial(normalised, models)


def normalisation_sentence(raw: Trial, normalised: Trial) -> str:
    def reads(name: str) -> str:
        before, after = raw.answers[name].digit, normalised.answers[name].digit
        if before == after:
            return f"{name} reads {before} either way"
        return f"{name} reads {before} as drawn, but {after} once normalised"

    return f"In this picture, {'; '.join(map(reads, raw.answers))}."


def _trial(picture: np.ndarray, models: Sequence[Model]) -> Trial:
    def answer(model: Model) -> Answer:
        (shares,) = model.predict_proba(picture)
        return Answer(int(shares.argmax()), float(shares.max()), model.neighbors(picture))

    return Trial(picture, {model.name: answer(model) for model in models})

"""What the model answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

Status = Literal["ok", "unsure", "not_a_digit", "blank"]
BY_DOUBT: tuple[Status, ...] = ("ok", "unsure", "not_a_digit", "blank")
Box = tuple[int, int, int, int]  # left, top, right and bottom, in the picture as it is shown


class Neighbor(NamedTuple):
    label: int
    distance: float  # 1 is typical of a digit that the model has not seen
    picture: np.ndarray  # (784,)
    origin: str  # "real", "synthetic", "augmented" or "taught"


@dataclass(frozen=True, eq=False)
class Digit:
    """One character: a digit, one of `. , - / :`, or `?` for a word or any other mark."""

    character: str
    confidence: float  # the probability of that character
    status: Status
    box: Box
    probabilities: np.ndarray = field(repr=False)  # (10,), if it is a digit
    picture: np.ndarray = field(repr=False)  # (784,), as the model saw it
    ink: np.ndarray = field(repr=False)  # cropped, before it was normalised

    @property
    def digit(self) -> int | None:
        return int(self.character) if self.character.isdigit() else None

    @property
    def guesses(self) -> list[int]:
        """All ten digits, the likeliest first."""
        return np.argsort(-self.probabilities, kind="stable").tolist()

    def to_dict(self) -> dict[str, Any]:
        return {
            "digit": self.digit,
            "character": self.character,
            "confidence": float(f"{self.confidence:.8g}"),
            "status": self.status,
            "probabilities": [float(f"{p:.8g}") for p in self.probabilities],
            "box": list(self.box),
        }


@dataclass(frozen=True, eq=False)
class Number:
    """Characters that belong together. It is `ok` only if none is likely wrong, lost or added."""

    text: str
    status: Status
    box: Box
    digits: list[Digit] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "status": self.status, "box": list(self.box)}


@dataclass(frozen=True, eq=False)
class Reading:
    text: str  # lines are joined by a newline, and a line's numbers by a space
    status: Status
    numbers: list[Number]

    @property
    def digits(self) -> list[Digit]:
        return [digit for number in self.numbers for digit in number.digits]

    @property
    def confidence(self) -> float | None:
        """That of the most doubtful character."""
        return min((digit.confidence for digit in self.digits), default=None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "status": self.status,
            "digits": [digit.to_dict() for digit in self.digits],
            "numbers": [number.to_dict() for number in self.numbers],
        }


BLANK = Reading("", "blank", [])


def most_doubtful(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=BY_DOUBT.index)


def enclosing(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def lone_reading(digit: Digit) -> Reading:
    number = Number(digit.character, digit.status, digit.box, [digit])
    return Reading(digit.character, digit.status, [number])

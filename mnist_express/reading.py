"""What the model answers."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

Status = Literal["ok", "unsure", "not_a_digit", "blank"]
BY_DOUBT: tuple[Status, ...] = ("ok", "unsure", "not_a_digit", "blank")


class Neighbor(NamedTuple):
    label: int
    distance: float  # 1 is typical of a digit that the model has not seen
    picture: np.ndarray  # (784,)
    origin: str  # "real", "synthetic", "augmented" or "taught"


@dataclass(frozen=True, eq=False)
class Digit:
    """One character. `digit` is None for a mark in a number that is clearly no digit."""

    digit: int | None
    confidence: float
    status: Status
    box: tuple[int, int, int, int]  # left, top, right, bottom in the upright picture
    probabilities: np.ndarray = field(repr=False)  # (10,)
    picture: np.ndarray = field(repr=False)  # (784,), as the model saw it
    ink: np.ndarray = field(repr=False)  # cropped, before it was normalised

    @property
    def character(self) -> str:
        return "?" if self.digit is None else str(self.digit)

    @property
    def guesses(self) -> list[int]:
        """All ten digits, the likeliest first."""
        return np.argsort(-self.probabilities, kind="stable").tolist()


@dataclass(frozen=True, eq=False)
class Reading:
    text: str
    status: Status
    digits: list[Digit]

    @property
    def confidence(self) -> float | None:
        """That of the most doubtful digit."""
        return min((digit.confidence for digit in self.digits), default=None)

    def to_dict(self) -> dict[str, Any]:
        digits = [
            {
                "digit": digit.digit,
                "confidence": float(f"{digit.confidence:.8g}"),
                "status": digit.status,
                "probabilities": [float(f"{p:.8g}") for p in digit.probabilities],
                "box": list(digit.box),
            }
            for digit in self.digits
        ]
        return {"text": self.text, "status": self.status, "digits": digits}


BLANK = Reading("", "blank", [])

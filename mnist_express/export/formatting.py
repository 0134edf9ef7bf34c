"""Numbers as text, and pictures as data URIs."""

import base64
from typing import Any

import cv2
import numpy as np
import pandas as pd

from mnist_express.export.glossary import COLUMNS
from mnist_express.preprocessing import SIDE

DASH = "–"
_UNFILTERED = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]


def percent(share: float | None, digits: int = 1) -> str:
    """A share as a percentage, never rounded to 0% or 100% unless it is exactly that."""
    if share is None or pd.isna(share):
        return DASH
    step = 10**-digits
    if 0 < 100 * share < step / 2:
        return f"<{step:.{digits}f}%"
    if 100 - step / 2 < 100 * share < 100:
        return f">{100 - step:.{digits}f}%"
    return f"{share:.{digits}%}"


def share_text(share: float | None) -> str:
    """A whole percentage under a picture, or nothing where there is none."""
    return "" if pd.isna(share) else percent(share, 0)


def heading(column: str) -> str:
    return COLUMNS.get(column, ("",))[0] or column.replace("_", " ").capitalize()


def cell_text(column: str, value: Any) -> str:
    """A value of an analysis's table, in its column's format."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) and value else DASH
    form = COLUMNS.get(column, ("", ",.4g" if isinstance(value, float) else ","))[1]
    if form == "exact":
        return np.format_float_positional(value, trim="-")
    return percent(value, 2) if form == "%" else format(value, form)


def short_number(value: float, form: str) -> str:
    """A number that fits a matrix's cell. `form` is "%", "+" for a signed count, or ""."""
    if np.isnan(value) or not value:
        return DASH if value else ""
    if form == "%":
        return "100" if value == 1 else f"{min(100 * value, 99.9):.1f}"
    return f"{value / 1000:{form}.0f}k" if abs(value) >= 10_000 else f"{value:{form}.0f}"


def encoded(picture: np.ndarray | bytes, kind: str = "png") -> tuple[bytes, str]:
    """A picture as a file, and its format. It is pixels, a canonical digit, or a file already."""
    if isinstance(picture, bytes):
        return picture, "png" if picture.startswith(b"\x89PNG") else "jpeg"
    if picture.ndim == 1:  # a digit is mostly black, and compresses best and quickest unfiltered
        _, file = cv2.imencode(".png", picture.reshape(SIDE, SIDE), _UNFILTERED)
        return file.tobytes(), "png"
    _, file = cv2.imencode(f".{kind}", picture[..., ::-1] if picture.ndim == 3 else picture)
    return file.tobytes(), kind


def data_uri(picture: np.ndarray | bytes, kind: str = "png") -> str:
    """A picture to go into a page; empty for an empty file."""
    content, kind = encoded(picture, kind)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}" if content else ""


def accuracy_figure(scores: pd.Series) -> tuple[str, str]:
    """The accuracy of a `summary` row, and its interval."""
    low, high = percent(scores.accuracy_low, 2), percent(scores.accuracy_high, 2)
    return percent(scores.accuracy, 2), f"95% interval {low} to {high}"


def comparison_figures(scores: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """The main scores of the second row of `side_by_side`, each with that of the first."""
    known = scores[["accuracy", "errors", "ms_per_sample"]].dropna(axis=1)
    return {
        heading(column): (cell_text(column, after), f"before: {cell_text(column, before)}")
        for column, (before, after) in known.items()
    }

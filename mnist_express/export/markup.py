"""Pieces of HTML, from the autoescaping templates. Text is escaped; `Markup` is HTML already."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mnist_express.analysis.styles import style_pictures
from mnist_express.export.formatting import cell_text, data_uri, heading, percent, short_number
from mnist_express.export.glossary import TERMS
from mnist_express.reading.result import Neighbor

templates = Environment(
    loader=PackageLoader("mnist_express.export"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
templates.globals["TERMS"] = TERMS
templates.filters |= {"percent": percent, "data_uri": data_uri}


@cache
def macros(template: str) -> Any:
    """The macros of a file in templates/, as functions that return `Markup`."""
    return templates.get_template(f"{template}.html").module


def lead(sentence: str, *more: str) -> Markup:
    """An answer in bold, and what qualifies it."""
    return macros("parts").lead(sentence, more)


def bullets(sentences: Iterable[str]) -> Markup:
    return macros("parts").bullets(sentences)


def labelled(name: str, value: str) -> Markup:
    return macros("parts").labelled(name, value)


def image(
    pixels: np.ndarray | bytes, kind: str, description: str = "", file_format: str = "png"
) -> Markup:
    """A picture in the style `mx-<kind>`."""
    return macros("parts").image(data_uri(pixels, file_format), kind, description)


def tile(
    picture: np.ndarray | bytes,
    *lines: str,
    value: object = None,
    chosen: bool = False,
    title: str = "",
) -> Markup:
    """Pixels or a thumbnail file, with a caption. With a `value` it is a button."""
    photo = isinstance(picture, bytes)
    return macros("parts").tile(data_uri(picture), lines, value, chosen, photo, title)


def tiles(items: Iterable[Markup], style: str = "") -> Markup:
    """Tiles side by side, perhaps in the style `mx-<style>`."""
    return macros("parts").group(f"tiles mx-{style}" if style else "tiles", items)


def block(heading: str, content: Markup) -> Markup:
    return macros("parts").block(heading, content)


def row(*blocks: Markup) -> Markup:
    return macros("parts").group("row", blocks)


def neighbor_tiles(neighbors: Sequence[Neighbor]) -> Markup:
    return tiles(
        tile(n.picture, str(n.label), "" if n.origin == "real" else n.origin) for n in neighbors
    )


def style_tiles(answers: pd.DataFrame, digit: int, style: str) -> Markup:
    """One style's rows of `style_samples`, each with the model's answer, the wrong ones first."""
    own = answers[(answers.digit == digit) & (answers["style"] == style)]
    own = own.sort_values("wrong", ascending=False, kind="stable")
    captions = [f"→ {row.predicted}" if row.wrong else "right" for row in own.itertuples()]
    return tiles(map(tile, style_pictures(own), captions, strict=True))


def probability_bars(shares: Mapping[str, float], truth: str | None = None) -> Markup:
    """A column for each label. With a `truth`, its one-hot bar stands beside each as an outline."""
    return macros("parts").probability_bars(shares, truth)


def figures(values: Mapping[str, str | tuple[str, str]]) -> Markup:
    """Large numbers, each under its name and perhaps over a remark."""
    cards = {name: (v, "") if isinstance(v, str) else v for name, v in values.items()}
    return macros("parts").figures(cards)


def table(frame: pd.DataFrame) -> Markup:
    columns, numeric = list(frame), frame.select_dtypes("number").columns
    rows = (map(cell_text, columns, row, strict=True) for row in frame.itertuples(index=False))
    return macros("tables").table(map(heading, columns), [c in numeric for c in columns], rows)


def matrix(
    cells: pd.DataFrame, column: str, number_format: str = "", chosen: tuple[str, str] | None = None
) -> Markup:
    """A button for each of `matrix_cells`, whose value is the cell's index.

    It shows `column` as `short_number` writes it. Errors are shaded on a scale of their own,
    since they would be invisible on the diagonal's.
    """
    errors = cells[column].where(cells.true != cells.predicted, 0).fillna(0)
    texts = [short_number(value, number_format) for value in cells[column].astype(float)]
    rows: dict[str, list[Any]] = {}
    for cell in cells.assign(text=texts, shade=errors / (errors.abs().max() or 1)).itertuples():
        rows.setdefault(cell.true, []).append(cell)
    return macros("tables").matrix(rows, chosen)

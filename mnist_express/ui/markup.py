"""Pieces of HTML. Whatever text goes into one is escaped here."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import cv2
import numpy as np
import pandas as pd

from mnist_express.preprocessing import SIDE
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.reading.result import Digit, Neighbor
from mnist_express.ui.glossary import COLUMNS, TERMS

DASH = "–"


def plain(text: object) -> str:
    """Text that Markdown leaves as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def percent(share: float | None, digits: int = 1) -> str:
    """A share that is not quite all or nothing is never rounded to either."""
    if share is None or pd.isna(share):
        return DASH
    step = 10**-digits
    if 0 < 100 * share < step / 2:
        return f"<{step:.{digits}f}%"
    return (
        f">{100 - step:.{digits}f}%"
        if 100 - step / 2 < 100 * share < 100
        else f"{share:.{digits}%}"
    )


def data_uri(pixels: np.ndarray, kind: str = "png") -> str:
    """A picture, or a canonical digit, to go into a page."""
    pixels = pixels.reshape(SIDE, SIDE) if pixels.ndim == 1 else pixels
    encoded = cv2.imencode(f".{kind}", pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1]
    return f"data:image/{kind};base64,{base64.b64encode(encoded.data).decode()}"


def term(text: str) -> str:
    """A word, with its explanation as a tooltip if it has one."""
    if text not in TERMS:
        return escape(text)
    return f'<abbr title="{escape(TERMS[text])}">{escape(text)}</abbr>'


def tile(picture: np.ndarray, *lines: str, value: object = None, chosen: bool = False) -> str:
    """A small picture with a caption. With a `value` it is a button."""
    caption = "".join(f"<span>{escape(line)}</span>" for line in lines if line)
    inside = f'<img src="{data_uri(picture)}" alt="">{caption}'
    if value is None:
        return f'<div class="mx-tile">{inside}</div>'
    state = f'data-value="{escape(str(value))}" aria-pressed="{str(chosen).lower()}"'
    return f'<button class="mx-tile" {state}>{inside}</button>'


def tiles(items: Iterable[str]) -> str:
    return f'<div class="mx-tiles">{"".join(items)}</div>'


def block(heading: str, content: str) -> str:
    return f'<section class="mx-block"><h4>{term(heading)}</h4>{content}</section>'


def row(*blocks: str) -> str:
    return f'<div class="mx-row">{"".join(blocks)}</div>'


def neighbor_tiles(neighbors: Sequence[Neighbor]) -> str:
    return tiles(
        tile(n.picture, str(n.label), "" if n.origin == "real" else n.origin) for n in neighbors
    )


def probability_bars(shares: Mapping[str, float], truth: str | None = None) -> str:
    """A column for each label. With a `truth`, its one-hot bar stands beside each as an outline."""
    columns = "".join(
        f'<div title="{escape(label)}: {escape(percent(share, 2))}">'
        f"<small>{escape(percent(share, 0)) if share >= 0.005 else ''}</small>"
        f'<div><i style="height:{100 * share:.1f}%"></i>'
        f"{'' if truth is None else '<u></u>' if label == truth else '<s></s>'}</div>"
        f"<b>{escape(label)}</b></div>"
        for label, share in shares.items()
    )
    return f'<div class="mx-bars">{columns}</div>'


def boxed(
    pixels: np.ndarray,
    size: tuple[int, int],
    digits: Sequence[Digit],
    chosen: int,
    tallest: int,
) -> str:
    """A picture with a button around each digit."""
    boxes = []
    for place, digit in enumerate(digits):
        left, top, right, bottom = 100 * np.divide(digit.box, size * 2)
        where = (
            f"left:{left:.2f}%;top:{top:.2f}%;width:{right - left:.2f}%;height:{bottom - top:.2f}%"
        )
        label = digit.character
        if digit.digit is not None and len(digits) <= 12:
            label += f" <small>{escape(percent(digit.confidence, 0))}</small>"
        boxes.append(
            f'<button class="mx-{digit.status}" style="{where}" data-value="{place}" '
            f'aria-pressed="{str(place == chosen).lower()}"><span>{label}</span></button>'
        )
    source, width = data_uri(thumbnail(pixels, 900), "jpeg"), tallest * size[0] / size[1]
    picture = f'<img src="{source}" alt="The picture, with a box on each digit">'
    return f'<div class="mx-boxed" style="max-width:{width:.0f}px">{picture}{"".join(boxes)}</div>'


def figures(values: Mapping[str, str | tuple[str, str]]) -> str:
    """Large numbers, each under its name and perhaps over a remark."""
    cards = []
    for name, value in values.items():
        number, remark = (value, "") if isinstance(value, str) else value
        cards.append(
            f"<div>{term(name)}<b>{escape(number)}</b><small>{escape(remark)}</small></div>"
        )
    return f'<div class="mx-figures">{"".join(cards)}</div>'


def accuracy_figure(scores: pd.Series) -> tuple[str, str]:
    """The accuracy of a `summary` row over its interval, for `figures`."""
    low, high = percent(scores.accuracy_low, 2), percent(scores.accuracy_high, 2)
    return percent(scores.accuracy, 2), f"95% interval {low} to {high}"


def table(frame: pd.DataFrame) -> str:
    def cell(column: str, value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return "<td>yes</td>" if value else "<td>no</td>"
        if isinstance(value, str):
            return f"<td>{escape(value) or DASH}</td>"
        form = COLUMNS.get(column, ("", ",.4g" if isinstance(value, float) else ","))[1]
        text = DASH if pd.isna(value) else percent(value, 2) if form == "%" else format(value, form)
        return f'<td class="mx-number">{escape(text)}</td>'

    numeric = frame.select_dtypes("number").columns
    head = "".join(
        f'<th class="{"mx-number" * (name in numeric)}">{term(heading(name))}</th>'
        for name in frame
    )
    body = "".join(
        f"<tr>{''.join(map(cell, frame.columns, values))}</tr>"
        for values in frame.itertuples(index=False)
    )
    return f'<div class="mx-table"><table><tr>{head}</tr>{body}</table></div>'


def heading(column: str) -> str:
    return COLUMNS.get(column, ("",))[0] or column.replace("_", " ").capitalize()


def matrix(cells: pd.DataFrame, chosen: tuple[str, str] | None = None) -> str:
    """A button a cell, from columns true, predicted, text, and shade (-1 blue to 1 orange)."""
    labels = list(dict.fromkeys(cells.true))
    head = "".join(f"<th>{escape(label)}</th>" for label in labels)
    rows = dict.fromkeys(labels, "")
    for cell in cells.itertuples():
        kind = (
            "mx-right"
            if cell.true == cell.predicted
            else "mx-wrong"
            if cell.shade > 0
            else "mx-fewer"
        )
        name = escape(f"true {cell.true}, predicted {cell.predicted}: {cell.text or 0}")
        rows[cell.true] += (
            f'<td><button class="{kind}" style="--shade:{abs(cell.shade):.2f}" title="{name}" '
            f'aria-label="{name}" data-value="{cell.Index}" '
            f'aria-pressed="{str((cell.true, cell.predicted) == chosen).lower()}">'
            f"{escape(cell.text)}</button></td>"
        )
    body = "".join(f"<tr><th>{escape(label)}</th>{own}</tr>" for label, own in rows.items())
    return (
        '<div class="mx-matrix"><small>Predicted</small><small>True</small>'
        f'<div><table style="min-width:{27 * len(labels)}px">'
        f"<tr><th></th>{head}</tr>{body}</table></div></div>"
    )

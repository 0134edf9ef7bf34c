"""Checking a page's numbers: the marked page, its tables, and the queue of doubtful cells."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import numpy as np
import streamlit as st

from mnist_express.export.tables import Sheet, is_doubtful
from mnist_express.reading.pictures.decode import Picture
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.reading.result import Box, Cell
from mnist_express.ui import markup
from mnist_express.ui.documents import Documents, Place
from mnist_express.ui.widgets import clickable

_EDITOR = """<form class="mx-editor"><img alt="The cell, as it was written">
<label><b></b><input aria-label="The cell's text" autocomplete="off" enterkeyhint="next">
<small></small></label><button>Accept</button></form>"""


def show_page(documents: Documents, picture: Picture, cells: Sequence[Cell]) -> None:
    """The picture, with a button on each cell. Only the doubtful and the chosen are outlined."""
    buttons = []
    for number, cell in enumerate(cells):
        left, top, right, bottom = 100 * np.divide(cell.box, picture.size * 2)
        where = (
            f"left:{left:.2f}%;top:{top:.2f}%;width:{right - left:.2f}%;height:{bottom - top:.2f}%"
        )
        label = escape(cell.text or "empty")
        state = _state(documents, cell, number)
        buttons.append(f'<button {state} style="{where}" title="{label}" tabindex="-1"></button>')
    page = f'<img src="{markup.data_uri(picture.pixels, "jpeg")}" alt="The page">'
    html = f'<div class="mx-page">{page}{"".join(buttons)}</div>'
    clickable(html, "page_marks", _chooser(documents, cells))


def show_tables(documents: Documents, sheets: Sequence[Sheet], cells: Sequence[Cell]) -> None:
    numbers = {cell.box: number for number, cell in enumerate(cells)}

    def button(cell: Cell) -> str:
        content = escape(cell.text)
        if cell.text == "?" and cell.crop is not None:
            content = f'<img src="{markup.data_uri(cell.crop, "jpeg")}" alt="words">'
        name = "" if cell.text else ' aria-label="empty"'
        state = _state(documents, cell, numbers[cell.box])
        return f"<td><button {state}{name}>{content}</button></td>"

    tables = [
        f'<div class="mx-sheet"><table><caption>{escape(sheet.title.capitalize())}</caption>'
        + "".join(f"<tr>{''.join(map(button, row))}</tr>" for row in sheet.rows)
        + "</table></div>"
        for sheet in sheets
    ]
    clickable("".join(tables), "sheet_cells", _chooser(documents, cells))


def show_editor(
    documents: Documents, cell: Cell, picture: Picture, on_enter: Callable[[Place, str], None]
) -> None:
    """The chosen cell's crop and text. Enter accepts or corrects it."""
    place, left = documents.chosen, len(documents.queue())
    assert place is not None
    identity = repr((place, documents.corrections.get(place)))

    def entered() -> None:  # a second Enter must not accept a cell that was never on screen
        sent = st.session_state.cell_editor.get("entered") or {}
        if sent.get("cell") == identity:
            on_enter(place, str(sent["text"]))

    title = (
        f"{left:,} doubtful number{'s' * (left != 1)} left" if left else "Nothing is left to check"
    )
    data = {
        "cell": identity,
        "text": cell.text,
        "crop": markup.data_uri(_crop(picture, cell.box) if cell.crop is None else cell.crop),
        "title": title,
        "where": "Enter accepts it, and moves on." if left else "Choose any cell to change it.",
        "focus": st.session_state.get("checking", False),
    }
    script = Path(__file__).with_name("cell_editor.js").read_text("utf-8")
    editor = st.components.v2.component(
        "cell_editor", html=_EDITOR, js=script, isolate_styles=False
    )
    editor(data=data, key="cell_editor", on_entered_change=entered)


def _state(documents: Documents, cell: Cell, number: int) -> str:
    chosen = documents.chosen is not None and documents.chosen.box == cell.box
    kind = "mx-doubtful" if is_doubtful(cell) else ""
    return f'class="{kind}" data-value="{number}" aria-pressed="{str(chosen).lower()}"'


def _chooser(documents: Documents, cells: Sequence[Cell]) -> Callable[[str], None]:
    page = documents.shown

    def choose(value: str) -> None:
        if page is not None and int(value) < len(cells):
            documents.chosen, st.session_state.checking = Place(page, cells[int(value)].box), True

    return choose


def _crop(picture: Picture, box: Box) -> np.ndarray:
    zoom = picture.pixels.shape[1] / picture.size[0]
    left, top, right, bottom = np.clip(np.multiply(box, zoom) + [-5, -5, 5, 5], 0, None).astype(int)  # noqa: RUF005
    return thumbnail(picture.pixels[top:bottom, left:right], 400)

"""Checking a page's numbers: the marked page, its tables, and the queue of doubtful cells."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import streamlit as st

from mnist_express.export import markup
from mnist_express.export.formatting import data_uri
from mnist_express.export.tables import Sheet, is_doubtful
from mnist_express.reading.pictures.decode import Picture
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.reading.result import Box, Cell
from mnist_express.ui.components.clickable import clickable
from mnist_express.ui.state.documents import Documents, Place


def show_page(documents: Documents, picture: Picture, cells: Sequence[Cell]) -> None:
    """The picture, with a button on each cell. Only the doubtful and the chosen are outlined."""
    html = markup.macros("reading").marked_page(picture, cells, _chosen_box(documents), is_doubtful)
    with st.container(key="marked_page"):
        clickable(html, "page_marks", _chooser(documents, cells))


def show_tables(documents: Documents, sheets: Sequence[Sheet], cells: Sequence[Cell]) -> None:
    numbers = {cell.box: number for number, cell in enumerate(cells)}
    html = markup.macros("reading").sheets(sheets, numbers, _chosen_box(documents), is_doubtful)
    clickable(html, "sheet_cells", _chooser(documents, cells))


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
        "crop": data_uri(_crop(picture, cell.box) if cell.crop is None else cell.crop),
        "title": title,
        "where": "Enter accepts it, and moves on." if left else "Choose any cell to change it.",
        "focus": st.session_state.get("checking", False),
    }
    script = Path(__file__).with_name("cell_editor.js").read_text("utf-8")
    editor = st.components.v2.component(
        "cell_editor",
        html=str(markup.macros("reading").cell_editor()),
        js=script,
        isolate_styles=False,
    )
    editor(data=data, key="cell_editor", on_entered_change=entered)


def _chosen_box(documents: Documents) -> Box | None:
    return None if documents.chosen is None else documents.chosen.box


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

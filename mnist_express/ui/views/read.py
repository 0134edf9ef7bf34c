"""Read photos, scans and PDF files, check the doubtful numbers, and download a spreadsheet."""

from collections.abc import Callable

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mnist_express.data.synthesis.examples import example_pictures
from mnist_express.export import markup
from mnist_express.export.tables import Sheet, as_csv, as_workbook
from mnist_express.reading.model import Model
from mnist_express.reading.pictures.decode import Picture
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.reading.result import Cell, Reading
from mnist_express.ui.components import answer, checking
from mnist_express.ui.components.messages import plain, show_input_errors
from mnist_express.ui.components.tables import TABLE_ROWS, download
from mnist_express.ui.state.documents import Documents, Opened, PageKey, Place
from mnist_express.ui.state.samples import get_samples, taught_model

STATUSES = {
    "error": "not read",
    "not_a_digit": "has a ?",
    "blank": "nothing written",
    "unsure": "unsure",
    "ok": "ok",
}  # the most doubtful first
SHOWN_TEXT = 40  # characters of a page in the list of all

state = st.session_state
documents: Documents = state.setdefault("documents", Documents())


def add(uploads: list[UploadedFile]) -> None:
    """Move uploads out of their widget, which would forget them on another page."""
    with show_input_errors(lambda message: state.update(refused=message)):
        for upload in uploads:
            documents.add(upload.file_id, upload.name, upload.getvalue())
    if uploads:
        documents.shown = PageKey(uploads[0].file_id, 1)
    state.uploads, state.checking = state.get("uploads", 0) + 1, False


def add_examples() -> None:
    for name, content in example_pictures().items():
        documents.add(name, name, content)
    documents.shown, state.checking = PageKey(next(iter(example_pictures())), 1), False


def read_new_files() -> None:
    bar = st.empty()

    def progress(doing: str, share: float) -> None:
        bar.progress(share, plain(doing))

    documents.read(model, progress)
    bar.empty()


def download_tables(label: str, name: str, write: Callable[[list[Sheet]], bytes]) -> None:
    st.download_button(
        label,
        lambda: write(documents.all_sheets()),
        name,
        on_click="ignore",
        icon=":material/download:",
        disabled=not any(own.sheets for own in documents.results.values()),
    )


def show_steps(opened: Opened) -> None:
    steps = {"1. The picture": thumbnail(opened.picture.pixels, 440), "2. Its ink": opened.ink}
    blocks = [
        markup.block(name, markup.image(own, "step", file_format="jpeg"))
        for name, own in steps.items()
    ]
    tiles = markup.tiles(markup.tile(d.picture, d.character) for d in opened.reading.digits[:100])
    st.html(markup.row(*blocks, markup.block("3. Each character in 28×28", tiles)))


def explain(reading: Reading) -> None:
    if reading.digits:
        st.html(answer.explanation(reading.digits[answer.chosen_index(reading)], model))
        answer.teach_control(reading, model)


def check(key: PageKey, picture: Picture, reading: Reading) -> Cell | None:
    """Show the chosen cell for checking: at first, the page's first doubtful one."""
    cells = {Place(key, cell.box): cell for cell in documents.cells(key)}
    if documents.chosen not in cells:
        documents.chosen = next((p for p in [*documents.queue(), *cells] if p in cells), None)
    if documents.chosen is None:
        return None
    cell = cells[documents.chosen]

    def correct(place: Place, text: str) -> None:
        marks, state.checking = reading.of_cell(cell).digits, True
        documents.correct(place, text)
        if state.get("teach_corrections") and len(marks) == len(text):
            with show_input_errors(lambda message: state.update(refused=message)):
                for mark, typed in zip(marks, text, strict=True):
                    if typed in "0123456789" and typed != mark.character:
                        get_samples().add(mark.ink, int(typed))

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        checking.show_editor(documents, cell, picture, correct)
        if isinstance(model, Model):
            st.checkbox("Teach the model my corrections", key="teach_corrections")
    return cell


def show(key: PageKey) -> None:
    picture, reading, _ = opened = documents.opened(key, model)
    if not reading.tables:
        left, right = st.columns(2, gap="medium")
        with left:
            answer.show_boxes(picture, reading, tallest=420)
            check(key, picture, reading)
        with right:
            st.html(answer.headline(reading, "No writing was found in this picture"))
            explain(reading)
        show_steps(opened)
        return
    st.html(markup.macros("reading").unseen_answer(reading))
    chosen, cells = check(key, picture, reading), list(documents.cells(key))
    left, right = st.columns([6, 5], gap="medium")
    with left:
        checking.show_page(documents, picture, cells)
    with right:
        checking.show_tables(documents, documents.sheets(key), cells)
    if chosen:
        with st.expander("Why the chosen cell was read so"):
            answer.choose_character(own := reading.of_cell(chosen))
            explain(own)


title, choice = st.columns([3, 1], vertical_alignment="bottom")
title.title("Read your pictures", anchor=False)
with choice:
    model = taught_model(answer.choose_model())

upload, camera = (f"{kind}_{state.get('uploads', 0)}" for kind in ("upload", "camera"))
label = "Photos, scans or PDF files of digits, numbers or tables"
st.file_uploader(
    label, accept_multiple_files=True, key=upload, on_change=lambda: add(state[upload])
)
with st.container(horizontal=True, vertical_alignment="center"):
    about = "Synthetic handwriting on simulated paper, made by this project."
    st.button("Examples", on_click=add_examples, help=about)
    use_camera = st.toggle("Camera")
if use_camera:
    label = "Hold the paper up to the camera"
    st.camera_input(label, width=520, key=camera, on_change=lambda: add([state[camera]]))
if refusal := state.pop("refused", None):
    st.error(refusal)
if not documents.files:
    st.info("Give it a picture of a digit, a number or a table. A table becomes a spreadsheet.")
    st.stop()

read_new_files()
for failed in [own for own in documents.results.values() if own.status == "error"][:5]:
    st.error(f"{plain(failed.title)}: {plain(failed.message)}")

readable = [key for key, own in documents.results.items() if own.status != "error"]
with st.container(horizontal=True, vertical_alignment="bottom"):
    if readable:
        documents.shown = documents.shown if documents.shown in readable else readable[0]
        titles = {f"{n}. {documents.results[key].title}": key for n, key in enumerate(readable, 1)}
        state.picture = list(titles)[readable.index(documents.shown)]

        def turn() -> None:
            documents.shown, state.checking = titles[state.picture], False

        st.selectbox("Picture", titles, key="picture", on_change=turn, width=340)
    download_tables("Download XLSX", "tables.xlsx", as_workbook)
    download_tables("Download tables as CSV", "tables.csv", as_csv)
    with st.popover("Remove"):
        if documents.shown in readable:
            st.button("This file", on_click=documents.remove, args=[[documents.shown.file]])
        st.button("All files", on_click=documents.remove, args=[list(documents.files)])
if documents.shown in readable:
    show(documents.shown)

columns = ["file", "text", "status", "confidence", "message"]
results = pd.DataFrame([own[:5] for own in documents.results.values()], columns=columns)
results = results.assign(doubt=results.status.map(list(STATUSES).index))
results = results.sort_values(["doubt", "confidence"], kind="stable").drop(columns="doubt")
with st.expander("All pictures as they were read, the doubtful first", len(results) > 1):
    long = results.text.str.len() > SHOWN_TEXT
    shown = results.assign(
        text=results.text.mask(long, results.text.str[:SHOWN_TEXT] + "…"),
        status=results.status.map(STATUSES),
    )
    st.html(markup.table(shown[columns[: 4 + results.message.any()]].head(TABLE_ROWS)))
    download(results, "readings")

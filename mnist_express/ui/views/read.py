"""Read photos, scans and PDF files, check the doubtful numbers, and download a spreadsheet."""

from collections.abc import Callable
from pathlib import Path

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
from mnist_express.ui.components.clickable import clickable
from mnist_express.ui.components.messages import plain, show_input_errors
from mnist_express.ui.components.tables import TABLE_ROWS, download
from mnist_express.ui.memory import is_short_of_memory
from mnist_express.ui.state.documents import Documents, PageKey, Place, marked_ink
from mnist_express.ui.state.runs import free_memory
from mnist_express.ui.state.samples import get_samples, taught_model

STATUSES = {
    "error": "could not be read",
    "not_a_digit": "has words or marks",
    "blank": "nothing written",
    "unsure": "unsure",
    "ok": "sure",
}  # the most doubtful first
SHOWN_TEXT = 40  # characters of a page in the list of all
SHOWN_FAILURES = 5

state = st.session_state
documents: Documents = state.setdefault("documents", Documents())


def add(files: dict[str, tuple[str, bytes]]) -> None:
    """Keep files, each a name and a content under its id, and show the first."""
    with show_input_errors(lambda message: state.update(refused=message)):
        for key, (name, content) in files.items():
            documents.add(key, name, content)
    if files:
        documents.shown = PageKey(next(iter(files)), 1)
    state.update(examples=False, camera=False, checking=False)


def add_uploads(uploads: list[UploadedFile]) -> None:
    """Move uploads out of their widget, which would forget them on another page."""
    if is_short_of_memory():
        free_memory(keep=[name])
    add({upload.file_id: (upload.name, upload.getvalue()) for upload in uploads})
    state.uploads = state.get("uploads", 0) + 1


def offer_examples() -> None:
    pictures = example_pictures()
    tiles = (markup.tile(own, Path(name).stem, value=name) for name, own in pictures.items())
    with st.container(key="example_tiles"):
        st.caption("Choose one. They are synthetic handwriting on simulated paper.")
        clickable(markup.tiles(tiles), "example", lambda name: add({name: (name, pictures[name])}))


def read_new_files() -> None:
    bar = st.empty()

    def progress(doing: str, share: float) -> None:
        bar.progress(share, plain(doing))

    documents.read(model, progress)
    bar.empty()


def download_tables(kind: str, write: Callable[[list[Sheet]], bytes]) -> None:
    st.download_button(
        kind.upper(),
        lambda: write(documents.all_sheets()),
        f"tables.{kind}",
        type="primary" if kind == "xlsx" else "secondary",
        on_click="ignore",
        icon=":material/download:",
        disabled=not any(own.sheets for own in documents.results.values()),
    )


def show_steps(picture: Picture, reading: Reading) -> None:
    steps = {"1. The picture": thumbnail(picture.pixels, 440), "2. Its ink": marked_ink(picture)}
    blocks = [
        markup.block(name, markup.image(own, "step", file_format="jpeg"))
        for name, own in steps.items()
    ]
    tiles = markup.tiles(markup.tile(d.picture, d.character) for d in reading.digits[:100])
    st.html(markup.row(*blocks, markup.block("3. Each character in 28×28", tiles)))


def explain(reading: Reading) -> None:
    if reading.digits:
        answer.choose_character(reading)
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
    picture, reading = documents.opened(key, model)
    if not reading.tables:
        st.html(answer.headline(reading, "No writing was found in this picture"))
        left, right = st.columns(2, gap="medium")
        with left:
            answer.show_boxes(picture, reading)
            check(key, picture, reading)
        with right:
            explain(reading)
        with (steps := st.expander("From the picture to the digits", on_change="rerun")):
            if steps.open:
                show_steps(picture, reading)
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
            explain(reading.of_cell(chosen))


def list_all() -> None:
    columns = ["file", "text", "status", "confidence", "message"]
    results = pd.DataFrame([own[:5] for own in documents.results.values()], columns=columns)
    results = results.assign(doubt=results.status.map(list(STATUSES).index))
    results = results.sort_values(["doubt", "confidence"], kind="stable").drop(columns="doubt")
    text = results.text.str.replace("\n", " | ")
    text = text.mask(text.str.len() > SHOWN_TEXT, text.str[:SHOWN_TEXT] + "…")
    shown = results.assign(text=text + results.message, status=results.status.map(STATUSES))
    with st.expander("All pictures as they were read, the doubtful first", len(results) > 1):
        with st.container(key="all_pictures"):
            st.html(markup.table(shown.drop(columns="message").head(TABLE_ROWS)))
        download(results, "readings")


st.title("Read numbers and tables", anchor=False)
upload, photo = (f"{kind}_{state.get('uploads', 0)}" for kind in ("upload", "photo"))
label = "Photos, scans or PDF files. A table becomes a spreadsheet."
st.file_uploader(
    label, accept_multiple_files=True, key=upload, on_change=lambda: add_uploads(state[upload])
)
state.setdefault("examples", not documents.files)
with st.container(key="ways", horizontal=True, wrap=False, vertical_alignment="center"):
    use_examples = st.toggle("Examples", key="examples")
    use_camera = st.toggle("Camera", key="camera")
    name = answer.choose_model()
model = taught_model(name)
with st.container(key="sources"):  # always there, so that the page below is not redrawn
    if use_camera:
        label = "Hold the paper up to the camera"
        st.camera_input(label, width=520, key=photo, on_change=lambda: add_uploads([state[photo]]))
    if use_examples:
        offer_examples()
    if refusal := state.pop("refused", None):
        st.error(refusal)
    read_new_files()
    if failed := [own for own in documents.results.values() if own.status == "error"]:
        lines = (f"{plain(own.title)}: {plain(own.message)}" for own in failed[:SHOWN_FAILURES])
        st.error("  \n".join(lines))
if not documents.files:
    st.stop()

readable = [key for key, own in documents.results.items() if own.status != "error"]
with st.container(horizontal=True, vertical_alignment="bottom"):
    if readable:
        documents.shown = documents.shown if documents.shown in readable else readable[0]
        titles = {f"{n}. {documents.results[key].title}": key for n, key in enumerate(readable, 1)}
        state.picture = list(titles)[readable.index(documents.shown)]

        def turn() -> None:
            documents.shown, state.checking = titles[state.picture], False

        st.selectbox(
            "Picture",
            titles,
            key="picture",
            on_change=turn,
            label_visibility="collapsed",
            width=340,
        )
    download_tables("xlsx", as_workbook)
    download_tables("csv", as_csv)
    with st.popover("Remove"):
        if documents.shown in readable:
            st.button("This file", on_click=documents.remove, args=[[documents.shown.file]])
        st.button("All files", on_click=documents.remove, args=[list(documents.files)])
if documents.shown in readable:
    show(documents.shown)
list_all()

"""Bring labelled data to score a model on, another classifier's predictions, or a model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.data.datasets import open_files
from mnist_express.data.files import Files, uploaded_files
from mnist_express.data.predictions.columns import Columns, UnclearColumns
from mnist_express.errors import prefix_error
from mnist_express.import_predictions import import_predictions
from mnist_express.progress import Progress
from mnist_express.recipe import parse, slug
from mnist_express.recipe.options import SCALINGS
from mnist_express.run import Run
from mnist_express.runs.add_model import add_model
from mnist_express.runs.evaluate import evaluate
from mnist_express.ui.components import answer
from mnist_express.ui.components.messages import plain, show_input_errors
from mnist_express.ui.navigation import page_file
from mnist_express.ui.state.access import is_owner
from mnist_express.ui.state.jobs import Job
from mnist_express.ui.state.runs import keep_run, with_notice_queued
from mnist_express.ui.state.samples import taught_model


def chosen_columns(file_id: str) -> Columns:
    """Let the user name the columns. After an import that needed it, headings are offered."""
    headings = st.session_state.get(f"headings_{file_id}", [])
    if headings:
        st.warning("Which columns hold the true and the predicted labels? Choose them, and import.")
    with st.expander("Columns", expanded=bool(headings)):
        true, predicted, known_by = (
            st.selectbox(
                label,
                headings,
                index=None,
                key=f"{label}_{file_id}",
                placeholder="Choose a column" if headings else "Found by its usual name",
                accept_new_options=True,
            )
            for label in ("True labels", "Predicted labels", "Ids")
        )
        prefix = st.text_input("Probabilities start with", key=f"p_{file_id}", placeholder="p_")
    return Columns(true, predicted, known_by, prefix.strip() or None)


def make_run(title: str, work: Callable[[Progress], Run], file_id: str = "") -> None:
    with show_input_errors():
        with prefix_error(title):
            job = Job(work)
            try:
                run = job.result("Working")
            except UnclearColumns as unclear:
                st.session_state[f"headings_{file_id}"] = list(filter(None, unclear.headings))
                st.rerun()
            finally:
                job.cancel()  # if the dialog or the tab was closed, nobody gets its result
        run = with_notice_queued(run) if run.kind == "add" else keep_run(run)  # add_model stores
        if not (problems := run.about.problems):
            st.switch_page(page_file("errors"), query_params={"run": run.name})
        lines = "".join(f"\n- {plain(problem)}" for problem in problems[:20])
        st.warning(f"{len(problems):,} files could not be read. The others were scored.\n{lines}")
        st.page_link(page_file("errors"), label="See the errors", query_params={"run": run.name})


def score_digits() -> None:
    uploads = st.file_uploader(
        "A ZIP with a subfolder a label, a table (label,pixel0,…), or NPZ, NPY or IDX files",
        accept_multiple_files=True,
    )
    path = st.text_input("Or a folder or file on this computer") if is_owner() else ""
    model_name = answer.choose_model(for_pictures=False)
    if st.button("Score", type="primary", disabled=not (uploads or path)):
        model, local = taught_model(model_name), Path(parse("dataset", path.strip()))
        title = uploads[0].name if uploads else local.name
        contents = {upload.name: upload.getvalue() for upload in uploads}
        files: Callable[[], Files] = (
            partial(uploaded_files, contents) if uploads else partial(open_files, local)
        )
        name = f"{model_name}-on-{slug(Path(title).stem)}"
        make_run(title, lambda progress: evaluate(files(), model, name, title, progress))


def import_file() -> None:
    upload = st.file_uploader("Any classifier's predictions, as CSV, XLSX or Parquet")
    st.code("y_true,y_pred,index,p_0,p_1,…,p_9\n7,7,0,0.001,0.002,…,0.004", language=None)
    st.caption(
        "Only the true and the predicted labels are needed, and they need not be digits. "
        "Probabilities add confidence, curves and suspect labels. An index into MNIST's test set "
        "brings the pictures."
    )
    columns = chosen_columns(upload.file_id) if upload else Columns()
    if st.button("Import predictions", type="primary", disabled=not upload) and upload:
        name = slug(Path(upload.name).stem)
        work = partial(
            import_predictions, upload.getvalue(), name, upload.name, None, columns=columns
        )
        make_run(upload.name, work, upload.file_id)


def add_onnx() -> None:
    uploads = st.file_uploader(
        "A classifier of 28×28 digits: an ONNX file, with its .data file if it has one",
        accept_multiple_files=True,
    )
    scaling = st.selectbox(
        "The pixels that it expects",
        list(SCALINGS),
        index=None,
        placeholder="Found by trying each",
        help="Standardised means with MNIST's mean and standard deviation.",
    )
    st.caption("It is scored on MNIST's test set, and is then on Draw and Read too.")
    if st.button("Add model", type="primary", disabled=not uploads):
        contents = {upload.name: upload.getvalue() for upload in uploads}
        file = max(contents, key=lambda name: name.lower().endswith(".onnx"))

        def add(progress: Progress) -> Run:
            name, beside = slug(Path(file).stem), uploaded_files(contents)
            return add_model(
                contents[file],
                name,
                Artifacts(),
                progress,
                scaling=scaling,
                beside=beside,
                derived=True,
            )

        make_run(file, add)


def bring_data() -> None:
    parts = {"Labelled digits": score_digits, "Predictions": import_file}
    if is_owner():  # a model file is a program of sorts, so never a visitor's
        parts["A model"] = add_onnx
    where = "stored with the other runs" if is_owner() else "kept in this browser tab only"
    st.caption(f"Each makes a run that the analysis pages can open. It is {where}.")
    for tab, part in zip(st.tabs(list(parts)), parts.values(), strict=True):
        with tab, show_input_errors():
            part()

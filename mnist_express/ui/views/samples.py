"""The samples that the user has taught."""

import streamlit as st

from mnist_express.analysis.report import counted
from mnist_express.data.files import uploaded_files
from mnist_express.errors import prefix_error
from mnist_express.export import markup
from mnist_express.ui.components.clickable import clickable
from mnist_express.ui.components.messages import lead, plain, show_input_errors
from mnist_express.ui.state.access import is_owner
from mnist_express.ui.state.models import get_model
from mnist_express.ui.state.samples import get_samples

PAGE = 120

state, samples = st.session_state, get_samples()
deleted: list[tuple[str, bytes]] = state.setdefault("deleted_samples", [])
st.title("Your samples", anchor=False)
listing = st.container()

with st.form("import", clear_on_submit=True, width=560):
    upload = st.file_uploader("Import a ZIP with a subfolder for each digit")
    if st.form_submit_button("Import") and upload:
        with show_input_errors(), prefix_error(upload.name), st.spinner("Importing"):
            added, problems = samples.add_files(uploaded_files({upload.name: upload.getvalue()}))
            left_out = f" Left out {counted(len(problems), 'file')}." if problems else ""
            (st.success if added else st.info)(
                f"Imported {counted(added, 'new sample')}.{left_out}"
            )
            for problem in problems[:20]:
                st.warning(plain(problem))


def relabel(name: str, key: str) -> None:
    with show_input_errors(st.toast):
        state.chosen_sample = samples.relabel(name, state[key])


def delete(name: str) -> None:
    with show_input_errors(st.toast):
        if content := samples.delete(name):
            deleted.append((name, content))
        state.chosen_sample = None  # or a double click would delete the next sample too


def undo(count: int) -> None:
    with show_input_errors(st.toast):
        if len(deleted) == count:
            samples.restore(*deleted[-1])
            state.chosen_sample = deleted.pop()[0]


def undo_button() -> None:
    if deleted:
        label = f"Bring back the deleted {deleted[-1][0][0]}"
        st.button(label, on_click=undo, args=(len(deleted),), icon=":material/undo:")


def show_conflicts() -> None:
    samples.teach(get_model())
    if not (conflicts := samples.conflicts):
        return
    st.warning(
        "These samples look alike but have different labels, so only the later of each pair "
        "counts. Choose the wrong one, and relabel or delete it."
    )
    pairs = [
        markup.tiles(
            markup.tile(s.picture, str(s.label), role, value=s.name)
            for s, role in zip(pair, ("left out", "counts"), strict=True)
        )
        for pair in conflicts[:PAGE]
    ]
    clickable(markup.row(*pairs), "conflicts", choose)


def choose(name: str) -> None:
    state.chosen_sample = name


with listing:
    found = sorted(samples.all(), key=lambda sample: sample.label)
    for problem in samples.problems:
        st.warning(f"Passed over {plain(problem)}")
    kept = (
        "They are PNG files under samples in the artifacts folder, and outlive retraining."
        if is_owner()
        else "They stay in this browser tab only: download them to keep them."
    )
    if not found:
        lead("No samples yet.", "When Draw or Read gets a digit wrong, tell it what that was.")
        undo_button()
        st.stop()
    lead(f"You have taught the model {counted(len(found), 'sample')}.", kept)
    page = st.pagination(-(-len(found) // PAGE)) if len(found) > PAGE else 1
    shown = found[(page - 1) * PAGE : page * PAGE]
    name = state.setdefault("chosen_sample", shown[0].name)
    chosen = next((sample for sample in found if sample.name == name), None)
    tiles = [markup.tile(s.picture, str(s.label), value=s.name, chosen=s is chosen) for s in shown]
    clickable(markup.tiles(tiles), "samples", choose)
    key = f"label_{name}"
    st.pills(
        "The chosen sample is a" if chosen else "Choose a sample to relabel or delete it",
        range(10),
        default=chosen.label if chosen else None,
        required=True,
        key=key,
        on_change=relabel,
        args=(name, key),
        disabled=not chosen,
    )
    with st.container(horizontal=True):
        st.button(
            "Delete it",
            on_click=delete,
            args=(name,),
            icon=":material/delete:",
            disabled=not chosen,
        )
        st.download_button(
            "Download all", samples.as_zip, "samples.zip", icon=":material/download:"
        )
        undo_button()
    show_conflicts()

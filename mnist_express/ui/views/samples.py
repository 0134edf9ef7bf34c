"""The samples that the user has taught."""

import streamlit as st

from mnist_express.analysis.report import counted
from mnist_express.data.files import uploaded_files
from mnist_express.errors import about
from mnist_express.ui import markup, session
from mnist_express.ui.markup import plain
from mnist_express.ui.widgets import clickable, explaining, lead

PAGE = 120

state, samples = st.session_state, session.samples()
st.title("Your samples", anchor=False)
listing = st.container()

with st.form("import", clear_on_submit=True, width=560):
    upload = st.file_uploader("Import a ZIP with a subfolder for each digit")
    if st.form_submit_button("Import") and upload:
        with explaining(), about(upload.name), st.spinner("Importing"):
            for problem in samples.add_files(uploaded_files({upload.name: upload.getvalue()}))[:20]:
                st.warning(plain(problem))


def relabel(name: str, key: str) -> None:
    with explaining(st.toast):
        state.chosen_sample = samples.relabel(name, state[key])


def delete(name: str) -> None:
    with explaining(st.toast):
        samples.delete(name)


with listing:
    found = samples.all()
    for problem in samples.problems:
        st.warning(f"Passed over {plain(problem)}")
    kept = (
        "They are PNG files under samples in the artifacts folder, and outlive retraining."
        if session.is_owner()
        else "They stay in this browser tab only: download them to keep them."
    )
    if not found:
        lead("No samples yet.", "When Draw or Read gets a digit wrong, tell it what that was.")
        st.stop()
    lead(f"The model has learned from {counted(len(found), 'sample')} of yours.", kept)
    page = st.pagination(-(-len(found) // PAGE)) if len(found) > PAGE else 1
    shown = found[(page - 1) * PAGE : page * PAGE]
    chosen = next((s for s in shown if s.name == state.get("chosen_sample")), shown[0])
    tiles = [markup.tile(s.picture, str(s.label), value=s.name, chosen=s is chosen) for s in shown]
    clickable(markup.tiles(tiles), "samples", lambda name: state.update(chosen_sample=name))
    key = f"label_{chosen.name}"
    st.pills(
        "The chosen sample is a",
        range(10),
        default=chosen.label,
        required=True,
        key=key,
        on_change=relabel,
        args=(chosen.name, key),
    )
    with st.container(horizontal=True):
        st.button("Delete it", on_click=delete, args=(chosen.name,), icon=":material/delete:")
        st.download_button(
            "Download all", samples.as_zip, "samples.zip", icon=":material/download:"
        )

"""The stored runs, to rename, share and remove."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mnist_express.analysis.report import counted
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.manage import rename, restore, share
from mnist_express.artifacts.run_list import run_list
from mnist_express.recipe import PRESETS
from mnist_express.ui.components.messages import lead, plain, show_input_errors
from mnist_express.ui.components.tables import table
from mnist_express.ui.navigation import page_file
from mnist_express.ui.state.access import is_owner, visible_reports

state = st.session_state


def changes() -> list[tuple[str, Callable[[], None]]]:
    """What this tab has done to runs, each with the way to undo it."""
    return state.setdefault("run_changes", [])


def follow(name: str, new_name: str) -> None:
    """Where the pages show a run that has gone, have them show another."""
    if state.get("last_run") == name:
        state.last_run = new_name
    for parameter in ("run", "before"):
        if st.query_params.get(parameter) == name:
            st.query_params[parameter] = new_name


def refuse(message: str) -> None:
    state.refusal = message


def move(name: str, new_name: str) -> None:
    rename(Artifacts(), name, new_name)
    follow(name, new_name)
    state.managed_run = new_name


@show_input_errors(refuse)
def on_rename(name: str) -> None:
    if (new_name := state[f"new_name_{name}"].strip()) != name and Artifacts().has(name):
        move(name, new_name)
        changes().append((f"Renamed {name} to {new_name}.", partial(move, new_name, name)))


@show_input_errors(refuse)
def on_remove(name: str) -> None:
    if (store := Artifacts()).has(name):  # not after a double click
        with store.writing():
            contents = store.contents(name)
            store.remove(name)
        follow(name, "express")
        changes().append((f"Removed {name}.", partial(restore, store, *contents)))
    state.managed_run = None


@show_input_errors(refuse)
def on_share(name: str, shared: bool) -> None:
    share(Artifacts(), name, shared=shared)


@show_input_errors(refuse)
def on_undo(count: int) -> None:
    if len(changes()) == count:
        changes()[-1][1]()
        changes().pop()


def controls(name: str | None, shared: bool) -> None:
    """Shown even with no run chosen, so that a double click lands on a disabled button."""
    with st.form("rename", border=False).container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", name or "", key=f"new_name_{name}", disabled=not name)
        st.form_submit_button("Rename", on_click=on_rename, args=(name,), disabled=not name)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        state.run_is_shared = shared
        st.toggle(
            "Visitors may open it",
            key="run_is_shared",
            help="They see its pictures and file names, and a model's training samples.",
            on_change=on_share,
            args=(name, not shared),
            disabled=not name or name in PRESETS,
        )
        st.button(
            "Remove", on_click=on_remove, args=(name,), icon=":material/delete:", disabled=not name
        )
        if name:
            st.page_link(page_file("errors"), label="See its errors", query_params={"run": name})


def manage_runs() -> None:
    reports, _ = visible_reports()
    if not reports:
        lead("No runs yet.", "Train a model, or bring your own data or predictions.")
    elif is_owner():
        open_to_all = sum(report["shared"] for report in reports.values())
        lead(f"You have {counted(len(reports), 'run')}.", f"Visitors may open {open_to_all:,}.")
    else:
        lead(f"You may open {counted(len(reports), 'run')}.", "Only the owner can change them.")
    if is_owner() and (reports or changes()):
        if state.get("managed_run") not in reports:
            state.managed_run = None
        about = "Run to rename, share or remove"
        name = st.selectbox(about, list(reports), None, key="managed_run", placeholder="Choose one")
        controls(name, bool(name and reports[name]["shared"]))
        if refusal := state.pop("refusal", None):
            st.error(refusal)
        if changes():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(plain(changes()[-1][0]))
                st.button("Undo", on_click=on_undo, args=(len(changes()),), icon=":material/undo:")
    if reports:
        table(run_list(reports), "runs")

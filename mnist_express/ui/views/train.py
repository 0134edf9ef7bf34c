"""Change the recipe, then train it, validate it or sweep over it."""

import logging
import shlex
from collections.abc import Callable
from typing import Any

import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.errors import InputError
from mnist_express.progress import Progress
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS, Recipe, command, grid_from, listed, run_name
from mnist_express.run import Run
from mnist_express.sweep import sweep
from mnist_express.train import train
from mnist_express.ui.components.messages import plain, show_input_errors
from mnist_express.ui.components.recipe_form import recipe_form
from mnist_express.ui.navigation import page_file
from mnist_express.ui.state.access import is_owner
from mnist_express.ui.state.jobs import Job
from mnist_express.ui.state.runs import free_memory, with_notice_queued
from mnist_express.validation import SCHEMES, validate

Plan = tuple[str, list[Any], Callable[[Progress], Run]]  # a name, options as typed, and the work

state, store = st.session_state, Artifacts()


def plan_training(name: str, recipe: Recipe) -> Plan:
    return name, [], lambda progress: train(recipe, name, store, progress, derived=True)


def plan_validation(name: str, recipe: Recipe) -> Plan:
    about = "Hold-out, stratified K-fold, leave-K-out or leave-one-out."
    scheme = st.selectbox("Scheme", SCHEMES, 1, help=about, width=200)
    how: dict[str, Any] = {}
    if scheme == "kfold":
        how["folds"] = st.number_input("Folds", 2, 100, 5, width=160)
    elif scheme == "leave-k-out":
        how["leave_out"] = st.number_input("Left out", 1, value=100, width=160)
        how["repeats"] = st.number_input("Repeats", 1, value=20, width=160)
    name, options = f"{name}-{scheme}", ["--scheme", scheme]
    options += [
        word for key, value in how.items() for word in (f"--{key.replace('_', '-')}", value)
    ]

    def work(progress: Progress) -> Run:
        run = validate(recipe, name, scheme, progress=progress, **how)
        return publish(run, store, derived=True)

    return name, options, work


def plan_sweep(name: str, recipe: Recipe) -> Plan:
    usual = {key: ",".join(map(str, values)) for key, values in grid_from(recipe, {})[1].items()}
    labels = {"k": "Values of k", "pca": "PCA sizes"}
    typed = {
        key: st.text_input(label, usual.get(key, ""), width=200) for key, label in labels.items()
    }
    lists = {key: ",".join(listed(text)) for key, text in typed.items() if text.strip()}
    folds = st.number_input("Folds", 2, 100, 5, width=160)
    base, grid = grid_from(recipe, lists)
    options = [word for key, text in lists.items() for word in (f"--{key}", text)]
    name = f"{name}-sweep"
    return (
        name,
        [*options, "--folds", folds],
        lambda p: sweep(base, grid, name, store, derived=True, folds=folds, progress=p),
    )


def previous_run(run: Run, preset: str) -> str | None:
    """The latest other run on the same samples, or else the preset that was changed."""
    for name, report in store.reports()[0].items():
        same = (report["data_hash"], report["samples"]) == (run.data_hash, len(run))
        if same and name != run.name:
            return name
    return preset if preset != run.name and run.kind != "validate" else None


st.title("Train a model", anchor=False)
about = "express is the best; plain and pca use small 8×8 digits; textbook is the usual baseline."
preset = st.segmented_control(
    "Start from",
    list(PRESETS),
    default="express",
    required=True,
    help=about,
    key="preset",
    persist_state="session",
)
with show_input_errors():
    recipe = recipe_form(preset)
    plans = {"Train": plan_training, "Validate": plan_validation, "Sweep": plan_sweep}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        verb = st.segmented_control("Then", list(plans), default="Train", required=True)
        name, options, work = plans[verb](run_name(preset, recipe), recipe)
    line = f"{command(verb.lower(), preset, recipe)} {shlex.join(map(str, options))}"
    st.code(line, "sh", wrap_lines=True)
    if not is_owner():
        st.info("Visitors cannot train here. Run this command in your own copy of MNIST Express.")
    elif st.button("Start", type="primary", disabled="training" in state):
        free_memory()
        state.training = Job(work), preset

if message := state.pop("training_error", None):
    st.error(message)
if "training" in state:
    job, started_from = state.training
    try:
        run = job.result("Working")
    except Exception as error:
        if not isinstance(error, InputError):
            logging.getLogger("mnist_express").exception("Training failed")
            error = InputError(f"Training failed ({type(error).__name__}: {error}).")
        del state.training
        state.training_error = plain(error)
        st.rerun()  # with Start enabled again
    del state.training
    with_notice_queued(run)
    if before := previous_run(run, started_from):
        st.switch_page(page_file("compare"), query_params={"run": run.name, "before": before})
    st.switch_page(page_file("scores"), query_params={"run": run.name})

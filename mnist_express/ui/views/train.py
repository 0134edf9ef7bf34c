"""Change a recipe, then train it, validate it or sweep over it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.recipe import PRESETS, SCHEMES, Recipe, changed_settings, grid_from, listed
from mnist_express.ui.components.job_status import open_result
from mnist_express.ui.components.messages import show_input_errors
from mnist_express.ui.components.recipe_form import recipe_form
from mnist_express.ui.plans import Plan
from mnist_express.ui.state.access import is_owner
from mnist_express.ui.state.runs import free_memory
from mnist_express.ui.state.training import latest_training, start_training

ABOUT_PRESETS = {
    "express": "The best reader of handwriting",
    "plain": "Neighbours on small 8×8 digits: the quickest",
    "pca": "The same, after PCA",
    "textbook": "The usual baseline on MNIST: scaler, PCA, neighbours",
    "mlp": "express, with a small network in place of the neighbours",
}
VERBS = {
    "Train": "Fit one model, and score it on the test part.",
    "Validate": "Score the recipe on held-out parts of the training data. No model is kept.",
    "Sweep": "Try several values by cross-validation, and train the best.",
}
SCHEME_NAMES = dict(
    zip(SCHEMES, ["Hold-out", "K-fold", "Leave-K-out", "Leave-one-out"], strict=True)
)

state = st.session_state


def kept(key: str) -> dict[str, Any]:
    """The arguments of a control whose value outlives a visit to another page."""
    return {"key": key, "persist_state": "session"}


def count(label: str, usual: int) -> int:
    return st.number_input(label, value=usual, width=160, **kept(label.lower()))


def validation_options() -> dict[str, Any]:
    scheme = st.selectbox("Scheme", SCHEMES, 1, SCHEME_NAMES.__getitem__, width=160, **kept("how"))
    if scheme == "kfold":
        return {"scheme": scheme, "folds": count("Folds", 5)}
    if scheme == "leave-k-out":
        leave_out, repeats = count("Left out", 100), count("Repeats", 20)
        return {"scheme": scheme, "leave_out": leave_out, "repeats": repeats}
    return {"scheme": scheme}


def typed_lists(recipe: Recipe) -> dict[str, str]:
    """The values to sweep over. An empty field stands for the usual ones, which it shows."""
    usual, lists = grid_from(recipe, {})[1], {}
    for name, label in {"k": "Values of k", "pca": "PCA sizes"}.items():
        values = ", ".join(map(str, usual.get(name, [])))
        about = "Several values to try, or one to keep."
        key = f"sweep_{name}"
        typed = st.text_input(label, placeholder=values, help=about, width=160, **kept(key))
        lists[name] = typed.strip() or values
    return lists


def plan_for(verb: str, preset: str, recipe: Recipe) -> Plan:
    plan = Plan(verb, preset, recipe, changed_settings(preset, recipe))
    if verb == "validate":
        return replace(plan, options=validation_options())
    if verb == "sweep":
        lists, folds = typed_lists(recipe), count("Folds", 5)
        settings = plan.settings | {
            name: ",".join(listed(text)) for name, text in lists.items() if text
        }
        recipe, grid = grid_from(PRESETS[preset], settings)  # as the command does
        return Plan(verb, preset, recipe, settings, {"folds": folds}, grid)
    return plan


def start(plan: Plan) -> None:
    free_memory()
    state.started = start_training(plan)


training = latest_training()
if training and training.succeeded and training is state.get("started"):
    open_result(state.started)

st.title("Train a model", anchor=False)
left, right = st.columns([2, 3], gap="medium")
with left:
    st.subheader("1. Start from a preset", anchor=False)
    preset = st.radio(
        "Preset",
        list(PRESETS),
        captions=[ABOUT_PRESETS[name] for name in PRESETS],
        label_visibility="collapsed",
        **kept("preset"),
    )
with right:
    recipe, plan, refusals = PRESETS[preset], None, list[str]()
    st.subheader("2. Change what you like", anchor=False)
    with show_input_errors(refusals.append):
        recipe = recipe_form(preset)
    st.subheader("3. Run it", anchor=False)
    verb = st.segmented_control(
        "Work",
        list(VERBS),
        default="Train",
        required=True,
        label_visibility="collapsed",
        **kept("verb"),
    )
    st.caption(VERBS[verb])
    with st.container(horizontal=True), show_input_errors(refusals.append):
        plan = plan_for(verb.lower(), preset, recipe)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = plan.name if plan and not refusals else ""
        about = "A name that you give replaces the earlier run of that name."
        name = st.text_input("Name", placeholder=usual, help=about, **kept("run_name"))
        if plan and not refusals:
            plan = replace(plan, given_name=name.strip())
            if is_owner():
                with show_input_errors(refusals.append):
                    plan.check(Artifacts())
        if is_owner():
            blocked = bool(refusals or (training and training.running))
            st.button("Start", type="primary", on_click=start, args=[plan], disabled=blocked)
    if refusals:
        st.error(refusals[0])
    elif plan:
        if is_owner():
            st.caption("The same in a terminal:")
        else:
            st.info("Visitors cannot train here. Run this in your own copy of MNIST Express:")
        st.code(plan.command, "sh", wrap_lines=True)

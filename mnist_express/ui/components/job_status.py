"""The card that shows the owner, on every page, how Train's job is doing."""

import streamlit as st

from mnist_express.artifacts.naming import shortened
from mnist_express.ui.components.messages import plain
from mnist_express.ui.navigation import page_file
from mnist_express.ui.state.training import Training, dismiss, latest_training

DOING = {"train": "Training", "validate": "Validating", "sweep": "Sweeping"}


def show_job_status() -> None:
    if (training := latest_training()) is None:
        return
    with st.container(key="job", horizontal=True, vertical_alignment="center", border=True):
        if training.running:
            _show_progress(training)
            # Outside the fragment, whose clicks would wait for a busy page.
            st.button("Cancel", on_click=_cancel, args=[training])
            return
        if error := training.job.future.exception():
            st.error(f"{_title(training)} failed. {plain(error)}")
        else:
            st.markdown(f"**{plain(training.job.future.result().run)}** is ready.", width="stretch")
            if st.button("See the result", type="primary"):
                open_result(training)
        st.button("Dismiss", on_click=dismiss, args=[training])


def open_result(training: Training) -> None:
    """Go to the comparison with the run before, or else to the run's scores."""
    run, before, st.session_state.notice = training.job.future.result()
    dismiss(training)
    query = {"run": run} if training.plan.verb == "train" else {"run": run, "tab": "Training"}
    if before:
        st.switch_page(page_file("compare"), query_params=query | {"before": before})
    st.switch_page(page_file("scores"), query_params=query)


@st.fragment(run_every=1)
def _show_progress(training: Training) -> None:
    if not training.running:
        st.rerun()
    st.progress(training.job.share, f"{_title(training)} · {plain(training.job.doing)}")


def _cancel(training: Training) -> None:
    training.job.cancel()
    if not training.succeeded:  # or else it had just finished
        dismiss(training)
        st.session_state.notice = "Cancelled. What was stored before is unchanged."


def _title(training: Training) -> str:
    return f"{DOING[training.plan.verb]} {plain(shortened(training.plan.name))}"

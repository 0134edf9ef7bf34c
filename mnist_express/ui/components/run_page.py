"""The top of every analysis page: its question, the run picker, and the figures' source."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from mnist_express.analysis.report import chance_warning, provenance
from mnist_express.artifacts import Artifacts
from mnist_express.recipe.naming import slug
from mnist_express.run import Run
from mnist_express.runs.measured_robustness import with_measured_robustness
from mnist_express.ui.components.bring_data import bring_data
from mnist_express.ui.components.choice import remembered_choice
from mnist_express.ui.components.manage_runs import manage_runs
from mnist_express.ui.components.messages import plain, show_input_errors
from mnist_express.ui.state.runs import get_run, run_names

# By the value of `open` in the URL: a button's label and icon, and its dialog's title and content.
DIALOGS = {
    "data": ("Your data", "add", "Bring your own data or model", bring_data),
    "runs": ("Runs", "list", "Stored runs", manage_runs),
}


def run_page(question: str) -> Run:
    """Open a page about one run."""
    with heading(question) as names:
        name = remembered_choice("Run", names, "run", "express", compact=True)
    run = get_run(name)
    if warning := chance_warning(run):
        st.warning(plain(warning))
    return run


@contextmanager
def heading(question: str) -> Iterator[list[str]]:
    """The title, and beside it a place to pick one of the yielded runs. A dialog ends the page."""
    names, problems = run_names()
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title(question, anchor=False)
        with st.container(horizontal=True, wrap=False, gap="xsmall", width=440, key="picker"):
            yield names
            for key, (label, icon, _, _) in DIALOGS.items():
                st.button(label, icon=f":material/{icon}:", on_click=_open, args=(key,))
    for problem in problems:
        st.warning(f"Passed over: {plain(problem)}")
    if (key := st.query_params.get("open", "")) in DIALOGS:
        _, _, title, content = DIALOGS[key]
        st.dialog(title, width="medium", on_dismiss=_close)(show_input_errors()(content))()
        st.stop()


def source_and_report(run: Run, against: Run | None = None) -> None:
    """Say where the figures come from, and offer all the analyses as one HTML file."""

    def report() -> str:
        from mnist_express.export.html_report import html_report  # few visits need it

        return html_report(with_measured_robustness(run, Artifacts()), against)

    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="source"):
        st.caption(plain(" ".join(provenance(own) for own in (against, run) if own)))
        st.download_button(
            "Download report",
            report,
            f"{slug(run.name)}.html",
            "text/html",
            help="One HTML file to send, with this run's findings and pictures.",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def _open(dialog: str) -> None:
    st.query_params["open"] = dialog


def _close() -> None:
    st.query_params.pop("open", None)

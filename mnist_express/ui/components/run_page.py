"""The top of every page that analyses one run."""

import streamlit as st

from mnist_express.analysis.report import chance_warning, provenance
from mnist_express.recipe.naming import slug
from mnist_express.run import Run
from mnist_express.ui.components.choice import remembered_choice
from mnist_express.ui.components.messages import plain
from mnist_express.ui.state.runs import get_run, run_names


def source_and_report(run: Run, against: Run | None = None) -> None:
    """Say where the figures come from, and offer all the analyses as one HTML file."""

    def report() -> str:
        from mnist_express.export.html_report import html_report  # few visits need it

        return html_report(run, against)

    source, button = st.columns([3, 1], vertical_alignment="center")
    source.caption(plain(" ".join(provenance(own) for own in (against, run) if own)))
    button.download_button(
        "Download report",
        report,
        f"{slug(run.name)}.html",
        "text/html",
        help="One HTML file to send, with this run's findings and pictures.",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def run_page(question: str) -> Run:
    """Open a page about one run: its question, the choice of run, and the figures' source."""
    names, problems = run_names()
    title, choice = st.columns([3, 1], vertical_alignment="bottom")
    title.title(question, anchor=False)
    with choice:
        name = remembered_choice("Run", names, "run", "express")
    for problem in problems:
        st.warning(f"Passed over: {plain(problem)}")
    run = get_run(name)
    if warning := chance_warning(run):
        st.warning(plain(warning))
    source_and_report(run)
    return run

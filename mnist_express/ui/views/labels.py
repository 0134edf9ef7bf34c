"""Are the labels wrong?"""

import streamlit as st

from mnist_express.analysis.label_issues import suspect_labels
from mnist_express.analysis.report import counted
from mnist_express.ui.components.gallery import gallery
from mnist_express.ui.components.messages import lead, show_input_errors
from mnist_express.ui.components.run_page import run_page
from mnist_express.ui.state.results import analysed

SUSPECTS = 200
STRONG = 0.9

run = run_page("Are the labels wrong?")
with show_input_errors(st.info):
    suspects = analysed(suspect_labels, run, SUSPECTS)
    strong = int((suspects.suspicion >= STRONG).sum())
    how_many = (
        "at least " * (strong == SUSPECTS) + counted(strong, "label") if strong else "no label"
    )
    lead(
        f"The model firmly contradicts {how_many}.",
        "Below are the likeliest suspects: the given label, the one suggested, and the suspicion. "
        "Look before you relabel, since the model may be the one that is wrong.",
    )
    gallery(run, suspects, "suspects", "suggested", size=51)

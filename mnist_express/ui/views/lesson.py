"""Why does a high accuracy mean little?"""

import streamlit as st

from mnist_express.analysis.report import findings
from mnist_express.ui.components.messages import lead
from mnist_express.ui.state.runs import get_run

st.title("Why a high accuracy means little", anchor=False)
lead(findings(get_run("plain"))[0])

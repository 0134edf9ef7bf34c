"""The entry for hosting: `streamlit run app.py`."""

from mnist_express.ui.navigation import show

show()

"""The script that `mnist-express app` has Streamlit run."""

from mnist_express.ui.navigation import show

show()

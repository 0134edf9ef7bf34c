"""The entry for hosting: `streamlit run app.py`."""

if __name__ == "__main__":  # a training process imports this script too
    from mnist_express.ui.navigation import show

    show()

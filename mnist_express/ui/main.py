"""The script that `mnist-express app` has Streamlit run."""

if __name__ == "__main__":  # a training process imports this script too
    from mnist_express.ui.navigation import show

    show()

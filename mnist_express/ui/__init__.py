"""The pages. Only here is Streamlit imported."""

"""The Streamlit pages, and the entry point that starts them."""

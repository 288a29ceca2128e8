"""Blocks of a result, and how the terminal, HTML and the scrubber show them."""

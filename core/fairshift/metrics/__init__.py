"""Counts, the figures made from them, and their intervals."""

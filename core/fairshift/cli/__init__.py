"""Flags become a Study, and its result is printed."""

"""The lessons' synthetic data, and the figures that are computed from it."""

"""A file becomes a table of typed columns."""

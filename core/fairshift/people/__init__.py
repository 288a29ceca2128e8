"""A table's columns get their roles, and become labels, groups and features."""

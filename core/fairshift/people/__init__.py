"""Give a table's columns their roles, and read them as labels, protected groups and features."""

"""Read a file into a `Table` of typed columns, and tell the user what was assumed.

`cells.py` turns bytes into a grid of cells, `columns.py` infers each column's type, and `table.py`
joins the two. Notices here quote the user's data, so every quoted value, and what it was read as,
is a `Cell` or inside an `Example`. A notice on one column names it with a `Column`.
"""

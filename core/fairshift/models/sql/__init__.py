"""Write a saved model as one SQL statement, which is built as a SQLGlot tree and never as text.

`statement.model_sql` is the entry. `columns` reads the table as `predict` does, `scores` and
`trees` do the model's arithmetic in `steps`, and `dialects` has what differs between engines.
"""

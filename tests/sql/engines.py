"""Run a model's SQL on a data frame, in SQLite and in DuckDB. The rows keep their order."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa


def in_sqlite(model, rows, table="people"):
    with closing(sqlite3.connect(":memory:")) as connection:
        rows.to_sql("people", connection, index=False)
        return pd.read_sql(model.to_sql("sqlite", table=table), connection)


def in_duckdb(model, rows, table="people"):
    arrow = pa.Table.from_pandas(rows, preserve_index=False)
    for index, (name, values) in enumerate(rows.items()):
        if values.dtype.kind == "f":  # so that NaN stays NaN, and is not NULL
            arrow = arrow.set_column(index, name, pa.array(values.to_numpy()))
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.from_arrow(arrow).create("people")
        return connection.execute(model.to_sql("duckdb", table=table)).df()

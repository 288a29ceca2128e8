"""Run exported SQL in four engines, and compare it with `predict`: python -m benchmarks.sql

It starts its own PostgreSQL on a socket in a temporary folder, and a Spark on 127.0.0.1. Name some
of sqlite, duckdb, postgres and spark to run only those. It exits 1 if any result differs.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import ADULT_ROLES, print_table
from fairshift import Study, load_model
from fairshift.people.encoding import CategoryEncoding
from fairshift_datasets.examples import ADULT, load
from tests.sql import cases
from tests.sql.engines import in_duckdb, in_sqlite

KEPT = Path(__file__).parents[1] / "tests" / "storage" / "files"
TOLERANCE = 1e-9
LARGEST = "Adult's trees, 2,000 rows"  # left out in Spark, where it takes over a minute
POSTGRES_TYPES = {"int64": "bigint", "float64": "float8", "float32": "real", "bool": "boolean"}
SPARK_TYPES = {"int64": "long", "float64": "double", "float32": "float", "bool": "boolean"}


def trials():
    """Return models, each with its rows to score, under the heading of their row in the table."""
    models = {kind: cases.fitted(kind).model for kind in cases.FITS}
    rows = cases.new_people()
    codes = CategoryEncoding("code", ("1", "2.5", "10", "10000000", None))
    adult = load(ADULT.key).frame
    adult_trees = Study(adult, **ADULT_ROLES).tradeoff(model="trees").at(point=5).model
    kept = {"trees-v2": "rows-v2", "adjusted-v2": "adjusted-rows-v2", "additive-v3": "rows-v3"}
    return {
        "each kind of model": [(model, rows) for model in models.values()],
        "a link's tails; doubles as categories": [
            (cases.far_tilted(models["by-group"]), rows),
            (cases.weighted_sum(codes), pd.DataFrame({"code": [1, 2.5, 10, 1e7, 100, np.nan]})),
        ],
        "files of earlier releases": [
            (load_model(KEPT / f"{model}.json"), pd.read_csv(KEPT / f"{table}.csv"))
            for model, table in kept.items()
        ],
        "quotes, backslashes, comment marks": [cases.awkward(seed) for seed in range(15)],
        "1,101 trees, with values on their cuts": [cases.many_trees()],
        LARGEST: [(adult_trees, adult.head(2000))],
    }


def records(rows):
    """Return the rows as Python's own values. A missing float stays NaN, and all else is None."""
    columns = []
    for _, values in rows.items():
        cells = values.tolist()
        if values.dtype.kind == "M":
            cells = [cell.to_pydatetime() for cell in cells]
        if values.dtype.kind != "f":
            cells = [None if pd.isna(cell) else cell for cell in cells]
        columns.append(cells)
    return list(zip(*columns, strict=True))


@contextmanager
def postgres():
    import psycopg

    on_path = shutil.which("initdb")
    programs = Path(on_path).parent if on_path else max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "bench", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-k {folder} -c listen_addresses=''"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            with psycopg.connect(host=folder, port=5432, user="bench", dbname="postgres") as link:
                yield partial(in_postgres, link)
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def in_postgres(connection, model, rows):
    from psycopg import sql

    columns = []
    for name, values in rows.items():
        kind = POSTGRES_TYPES.get(str(values.dtype), "text")
        kind = "timestamp" if values.dtype.kind == "M" else kind
        columns.append(sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(kind)))
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(sql.SQL("CREATE TABLE people ({})").format(sql.SQL(", ").join(columns)))
        with cursor.copy("COPY people FROM STDIN") as copy:
            for record in records(rows):
                copy.write_row(record)
        cursor.execute(model.to_sql("postgres", table="public.people"))
        names = [column.name for column in cursor.description]
        return pd.DataFrame(cursor.fetchall(), columns=names)


@contextmanager
def spark():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": folder,
            "spark.log.level": "OFF",
        }
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        try:
            yield partial(in_spark, session)
        finally:
            session.stop()


def in_spark(session, model, rows):
    from pyspark.sql.types import StructType

    schema = StructType()
    for name, values in rows.items():
        kind = SPARK_TYPES.get(str(values.dtype), "string")
        schema.add(name, "timestamp_ntz" if values.dtype.kind == "M" else kind)
    session.createDataFrame(records(rows), schema).createOrReplaceTempView("people")
    scored = session.sql(model.to_sql("spark"))
    return pd.DataFrame(map(tuple, scored.collect()), columns=scored.columns)


ENGINES = {
    "sqlite": partial(nullcontext, in_sqlite),
    "duckdb": partial(nullcontext, in_duckdb),
    "postgres": postgres,
    "spark": spark,
}


def main(names):
    by_heading = trials()
    lines = []
    all_agree = True
    for name in names:
        with ENGINES[name]() as run:
            for heading, pairs in by_heading.items():
                if name == "spark" and heading == LARGEST:
                    continue
                start = time.perf_counter()
                found = [cases.disagreement(model, rows, run(model, rows)) for model, rows in pairs]
                error = np.max([error for error, _ in found])
                changed = sum(changed for _, changed in found)
                all_agree &= bool(error < TOLERANCE and not changed)
                lines.append([name, heading, f"{error:.0e}", changed])
                print(*lines[-1], f"{time.perf_counter() - start:.1f} s", file=sys.stderr)
    print_table(["engine", "models", "largest difference in score", "decisions that differ"], lines)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(ENGINES)))

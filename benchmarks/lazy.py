"""Audit many Parquet rows through DuckDB and a local Spark, beside each engine's bare query.

Each run is a fresh process. The bars are for DuckDB: under 1 GB, and within 1.5 times the bare
query plus our start-up. It exits 1 if one is missed, or if a figure differs from the bare query's.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = """
    SELECT ['female', 'male'][1 + (hash(i, 1) % 2)::INT] AS sex,
           (hash(i, 2) % 1000000 / 1e6)::FLOAT AS score,
           (hash(i, 3) % 1000000 / 1e6 < score)::TINYINT AS repaid,
           (score >= 0.5)::TINYINT AS approved
    FROM range(?) AS people(i)
"""
DECISIONS = {"decisions": "approved", "scores": "(score >= 0.5)"}
MOST_MEGABYTES = 1000
MOST_TIMES = 1.5


def opened(engine: str, path: str):
    """Return the file as a lazy frame, and a function that runs SQL on it as `people`."""
    if engine == "duckdb":
        import duckdb

        frame = duckdb.read_parquet(path)
        return frame, lambda sql: frame.query("people", sql).fetchall()
    from pyspark.sql import SparkSession

    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    frame = spark.read.parquet(path)
    frame.createOrReplaceTempView("people")
    return frame, lambda sql: spark.sql(sql).collect()


def selection_rate(job: str, engine: str, audited: str, path: str) -> float | None:
    """Do one job in this process, and return the overall selection rate that it finds."""
    if job == "start":
        from fairshift import Study

        return None
    frame, run = opened(engine, path)
    if job == "bare":
        sums = run(f"SELECT sex, repaid, {DECISIONS[audited]}, count(*) FROM people GROUP BY ALL")
        return sum(row[3] for row in sums if row[2]) / sum(row[3] for row in sums)
    from fairshift import Study

    study = Study(frame, label="repaid", positive=1, favourable=1, protected="sex")
    if audited == "scores":
        return study.audit(score="score", threshold=0.5).scorecard.favourable_rate
    return study.audit(prediction="approved").scorecard.favourable_rate


def in_fresh_process(*job: str) -> tuple[float, float, float | None]:
    """Return a job's seconds, its Python process's peak megabytes, and its selection rate."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "benchmarks.lazy", "--job", *job]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    megabytes, rate = json.loads(output.splitlines()[-1])
    return time.perf_counter() - start, megabytes, rate


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--engines", nargs="+", default=["duckdb", "spark"])
    parser.add_argument("--job", nargs=4, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.job:
        rate = selection_rate(*asked.job)
        print(json.dumps([resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, rate]))
        return 0

    import duckdb

    is_met = True
    print("| engine | audit of | bare query | start-up | fairshift | times | peak memory |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "people.parquet")
        duckdb.sql(ROWS.replace("?", str(asked.rows))).write_parquet(path)
        start_up, _, _ = in_fresh_process("start", "", "", "")
        for engine in asked.engines:
            for audited in DECISIONS:
                bare, _, expected = in_fresh_process("bare", engine, audited, path)
                ours, megabytes, rate = in_fresh_process("audit", engine, audited, path)
                times = ours / (bare + start_up)
                print(
                    f"| {engine} | {audited} | {bare:.1f} s | {start_up:.1f} s | {ours:.1f} s "
                    f"| {times:.2f} | {megabytes:.0f} MB |",
                    flush=True,
                )
                is_met &= abs(rate - expected) < 1e-12
                if engine == "duckdb":
                    is_met &= times <= MOST_TIMES and megabytes < MOST_MEGABYTES
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())

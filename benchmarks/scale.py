"""Every command on 100,000 and on a million rows of Adult's shape: time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import ADULT_ROLES, medians, print_table
from fairshift.metrics.standard import Standard
from fairshift.questions.shared.frontier_charts import tradeoff_scene
from fairshift.render.scene_json import scene_json
from fairshift.study import Study
from fairshift_datasets.examples import ADULT

SIZES = (100_000, 1_000_000)
FAIRSHIFT = [sys.executable, "-m", "fairshift_dashboard.launch"]
ROLES = ["--label", "income", "--positive", "over 50K", "--protected", "sex", "--ignore", "race"]
AUDITED = ["--score", "age", "--threshold", "40"]
AMOUNT = ["--amount", "pay", "--within", "job", "--within", "age", "--within", "education"]
PLAIN = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
rows = pd.read_csv("rows.csv")
X = pd.get_dummies(rows.drop(columns=["income", "sex", "race"]), dtype=float)
numbers = rows.select_dtypes("number").columns
X[numbers] = scale(X[numbers])
LogisticRegression(solver="newton-cholesky").fit(X, rows["income"] == "over 50K")
"""
COMMANDS = {
    "pandas and one fit": [sys.executable, "-c", PLAIN],
    "tradeoff": [*FAIRSHIFT, "tradeoff", "rows.csv", *ROLES, "--c", "0", "--save-model", "m.json"],
    "audit": [*FAIRSHIFT, "audit", "rows.csv", *ROLES, *AUDITED],
    "audit of an amount": [*FAIRSHIFT, "audit", "pay.csv", "--protected", "sex", *AMOUNT],
    "shift": [*FAIRSHIFT, "shift", "rows.csv", *ROLES, "--new-where", "relationship=Own-child"],
    "monitor": [*FAIRSHIFT, "monitor", "log.csv", *ROLES, *AUDITED, "--period", "date"],
    "predict": [*FAIRSHIFT, "predict", "m.json", "rows.csv", "--out", "out.csv"],
}


def measured(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def slider_milliseconds(file: Path) -> float:
    """What the server does when the threshold is let go. A step of a slider needs no server."""
    study, thresholds = Study(file, **ADULT_ROLES), count(30)

    def release() -> str:
        result = study.tradeoff(threshold=next(thresholds) / 100)
        return scene_json(tradeoff_scene(result.analysis, 10, Standard()))

    return 1000 * medians({"": release}, 5)[""]


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root) / str(size) for size in SIZES]
        adult = ADULT.frame()
        for size, folder in zip(SIZES, folders, strict=True):
            folder.mkdir()
            # In parts, since a child's peak memory starts from this process's own.
            for at, rows in enumerate(
                np.random.default_rng(0).integers(len(adult), size=(10, size // 10))
            ):
                adult.iloc[rows].to_csv(folder / "rows.csv", index=False, mode="a", header=not at)
                rng = np.random.default_rng(at)
                jobs = rng.integers(200, size=len(rows))
                pay = rng.lognormal(10 + jobs / 200, 0.2).round()
                paid = adult.iloc[rows].assign(job=np.char.add("job ", jobs.astype(str)), pay=pay)
                paid.to_csv(folder / "pay.csv", index=False, mode="a", header=not at)
                days = pd.to_timedelta((at * len(rows) + np.arange(len(rows))) * 1095 // size, "D")
                log = adult.iloc[rows].assign(date=pd.Timestamp("2021-01-01") + days)
                log.to_csv(folder / "log.csv", index=False, mode="a", header=not at)
        rows = []
        for name, command in COMMANDS.items():
            small, large = (measured(command, folder) for folder in folders)
            cells = ["{:.1f} s, {:,.0f} MB".format(*each) for each in (small, large)]
            rows.append([name, *cells, f"{large[0] / small[0]:.1f}, {large[1] / small[1]:.1f}"])
        sliders = [f"{slider_milliseconds(folder / 'rows.csv'):.0f} ms" for folder in folders]
    print_table(
        ["command", "100,000 rows", "a million", "growth"],
        [*rows, ["a new threshold", *sliders, ""]],
    )


if __name__ == "__main__":
    main()

"""python -m benchmarks.pay [county-payroll.csv]

How an audit of pay grows with the number of jobs. Given Montgomery County's payroll of 2023, it
also sets our like-for-like gaps beside those of statsmodels.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from benchmarks.claims.amounts import scaled_payroll
from benchmarks.measure import print_table
from benchmarks.scale import measured
from fairshift import Study

ROWS = 100_000
AUDIT = "audit pay.csv --protected sex --amount pay --per hours --within job --within level --json"


def by_jobs() -> list[list[str]]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for jobs in (200, 2000):
            scaled_payroll(0, ROWS, jobs, 0.1, 0.08).to_csv(Path(folder) / "pay.csv", index=False)
            command = [sys.executable, "-m", "fairshift_dashboard.launch", *AUDIT.split()]
            seconds, megabytes = min(measured(command, Path(folder)) for _ in range(3))
            rows.append([f"{jobs:,}", f"{seconds:.1f} s", f"{megabytes:,.0f} MB"])
    return rows


def county(path: str) -> list[list[str]]:
    """Return women's gaps in base salary."""
    people = pd.read_csv(path)
    people["woman"] = (people["Gender"] == "F").astype(float)
    people["cell"] = people["Grade"] + " " + people["Department"]
    study = Study(people, protected="Gender", reference={"Gender": "M"})
    rows = []
    for terms, within, key in (
        ("Grade", ["Grade"], "additive_gap"),
        ("Grade + Department", ["Grade", "Department"], "additive_gap"),
        ("cell", ["Grade", "Department"], "cell_gap"),
    ):
        gap = study.audit(amount="Base_Salary", within=within).amounts[key][0]
        theirs = smf.ols(f"np.log(Base_Salary) ~ woman + {terms}", people).fit().params["woman"]
        rows.append([terms, f"{gap:.3%}", f"{-np.expm1(theirs):.3%}"])
    return rows


if __name__ == "__main__":
    print_table(["jobs", "time", "peak memory"], by_jobs())
    if sys.argv[1:]:
        print_table(["within", "fairshift", "statsmodels"], county(sys.argv[1]))

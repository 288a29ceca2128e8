"""Estimates of quality before the labels come, beside NannyML's CBPE.

python -m benchmarks.monitor NANNYML_PYTHON

NannyML needs an environment of its own, with nannyml==0.13.1 and statsmodels. Its data is read
from there.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import print_table
from fairshift.metrics.definitions import Metric
from fairshift.study import Study

EACH = 5000
FIGURES = (Metric.ACCURACY, Metric.OPPORTUNITY_GAP)
_LOAD = """
import sys, nannyml, pandas
first, later, labels = nannyml.load_us_census_ma_employment_data()
pandas.concat([first, later.merge(labels, on="id")]).to_csv(sys.argv[1], index=False)
"""
_CBPE = """
import sys, nannyml, pandas
log = pandas.read_csv(sys.argv[1])
cbpe = nannyml.CBPE(
    y_pred_proba="predicted_probability", y_pred="prediction", y_true="employed",
    metrics=["accuracy"], chunk_size=5000, problem_type="classification_binary",
).fit(log[log["period"] == 0])
found = cbpe.estimate(log[log["period"] > 0].drop(columns="employed"))
print(found.filter(period="analysis").to_df()["accuracy"]["value"].to_json(orient="values"))
"""


def in_order(later: pd.DataFrame) -> pd.DataFrame:
    return later[: len(later) // EACH * EACH]


def tilted_by_age(later: pd.DataFrame) -> pd.DataFrame:
    """Each period's people are drawn with a chance of exp(tilt × age in standard deviations)."""
    age = (later["AGEP"] - later["AGEP"].mean()) / later["AGEP"].std()
    rng, tilts = np.random.default_rng(0), np.linspace(-1.5, 1.5, 40)
    chances = (np.exp(tilt * age.to_numpy()) for tilt in tilts)
    return pd.concat(later.iloc[rng.choice(len(later), EACH, False, p / p.sum())] for p in chances)


def main() -> None:
    def nannyml(script: str) -> str:
        quiet = os.environ | {"NML_DISABLE_USAGE_LOGGING": "1"}
        command = [sys.argv[1], "-c", script, str(path)]
        return subprocess.run(command, env=quiet, check=True, capture_output=True, text=True).stdout

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        nannyml(_LOAD)
        whole = pd.read_csv(path)
        first, later = whole[whole["year"] == 2015], whole[whole["year"] > 2015]
        for drawn in (in_order, tilted_by_age):
            periods = drawn(later)
            log = pd.concat(
                [first.assign(period=0), periods.assign(period=1 + np.arange(len(periods)) // EACH)]
            )
            log.to_csv(path, index=False)
            study = Study(log, label="employed", positive=1, protected="SEX", ignore=["id", "year"])
            found = study.monitor(
                period="period", prediction="prediction", score="predicted_probability"
            ).periods
            truth, theirs = found[1:], np.array(json.loads(nannyml(_CBPE)))
            for metric in FIGURES:
                guesses = [
                    found[metric][0],
                    theirs if metric is Metric.ACCURACY else np.nan,
                    truth[f"estimated_{metric}"],
                ]
                errors = (
                    f"{np.abs(truth[metric] - each).mean():.4f}".replace("nan", "none")
                    for each in guesses
                )
                rows.append([drawn.__name__.replace("_", " "), metric.label.lower(), *errors])
    print_table(["periods", "figure", "as in the baseline", "CBPE", "fairshift"], rows)
    study = Study(whole, label="employed", positive=1, protected=["SEX", "RAC1P"], ignore="id")
    by_year = study.monitor(period="year", prediction="prediction", score="predicted_probability")
    right = (whole["prediction"] == whole["employed"]).groupby(whole["year"]).mean()
    print(by_year.finding.sentence)
    print_table(
        ["year", "fairshift", "pandas"],
        [
            [year, f"{ours:.6f}", f"{right[year]:.6f}"]
            for year, ours in zip(right.index, by_year.periods["accuracy"], strict=True)
        ],
    )


if __name__ == "__main__":
    main()

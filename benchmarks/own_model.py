"""Freeze, adjust, save and reopen LightGBM and XGBoost models, bare and in pipelines.

Run with `python -m benchmarks.own_model`, after `pip install lightgbm xgboost`.
"""

import pickle
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from fairshift import Study, load_model

READ = ["test score", "years", "team", "grade"]
N_TREES = 60


def people(seed: int, n: int = 2000) -> pd.DataFrame:
    """Return rows with blanks, a space in a heading, and categoricals of text and of integers."""
    rng = np.random.default_rng(seed)
    is_male = rng.random(n) < 0.6
    test = rng.normal(0.6 * is_male, 1).round(2)
    years = rng.poisson(6 + 2 * is_male)
    team = pd.Categorical(rng.choice(["sales", "plant", "it"], n), ["sales", "plant", "it"])
    grade = rng.choice([10, 20, 30], n)
    merit = test + (years - 7) / 3 + (team == "sales") - (grade == 20)
    columns = {
        "test score": np.where(rng.random(n) < 0.05, np.nan, test),
        "years": years,
        "team": team,
        "grade": pd.Categorical(grade),
        "area": rng.normal(is_male, 1).round(2),
        "sex": np.where(is_male, "male", "female"),
        "hired": (rng.random(n) < expit(merit)).astype(int),
    }
    return pd.DataFrame(columns)


def fitted(library: str, is_pipeline: bool, n_trees: int) -> Any:
    model: Any = XGBClassifier(n_estimators=n_trees, enable_categorical=True, n_jobs=1)
    if library == "LightGBM":
        model = LGBMClassifier(n_estimators=n_trees, verbose=-1, n_jobs=1)
    rows = people(seed=0)
    if not is_pipeline:
        return model.fit(rows[READ], rows["hired"])
    columns = make_column_transformer(("passthrough", READ[:2]), (OneHotEncoder(), READ[2:]))
    return make_pipeline(columns, model).fit(rows.drop(columns="hired"), rows["hired"])


def trial(library: str, is_pipeline: bool, path: Path) -> dict[str, object]:
    model = fitted(library, is_pipeline, N_TREES)
    rows = people(seed=1)
    study = Study(rows, label="hired", positive=1, protected="sex")
    result = study.tradeoff(model=FrozenEstimator(model), rate=0.5)
    unadjusted = result.at(point=len(result.points) - 1)
    adjusted = result.at(point=0)
    adjusted.save(path)
    opened = load_model(path, estimator=pickle.loads(pickle.dumps(model)))
    try:
        load_model(path, estimator=fitted(library, is_pipeline, N_TREES + 1))
        refuses_another = False
    except ValueError:
        refuses_another = True

    advice = opened.reasons(rows, details=True).filter(like="detail").stack().droplevel(1)
    grades = advice.str.extract(r"grade is \d+; (\d+)")[0].dropna().astype(int)
    moved = rows.loc[grades.index].assign(grade=grades.astype(rows["grade"].dtype))
    is_raised = opened.scores(moved, any_scale=True) > opened.scores(rows)[grades.index]
    return {
        "model": f"{library}, {'pipeline' if is_pipeline else 'bare'}",
        "from its own": np.abs(
            unadjusted.scores(rows) - model.predict_proba(rows[READ])[:, 1]
        ).max(),
        "reopened": np.abs(opened.scores(rows) - adjusted.scores(rows)).max(),
        "ratio before": round(unadjusted.scorecard.impact_ratio, 2),
        "after": round(adjusted.scorecard.impact_ratio, 2),
        "refuses one more tree": refuses_another,
        "true reasons": f"{is_raised.sum()} of {len(is_raised)}",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        trials = [
            trial(library, is_pipeline, Path(folder) / "model.json")
            for library in ("LightGBM", "XGBoost")
            for is_pipeline in (True, False)
        ]
    print(pd.DataFrame(trials).to_string(index=False))

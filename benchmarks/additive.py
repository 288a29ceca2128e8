"""The additive model: its accuracy at equal gaps, and its AUC beside InterpretML's EBM.

    python -m benchmarks.additive LAW_SCHOOL.csv MORTGAGE_PRICING.csv [--jobs N] [--cache FOLDER]

Every model is fitted on 70% of the rows and scored on the rest. `--cache` keeps the other tools'
results, which take most of the time.
"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn import reductions
from interpret.glassbox import ExplainableBoostingClassifier
from joblib import Memory, Parallel, delayed
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.frontiers import SPLITS, Case, base_of
from benchmarks.lopsided import studies
from benchmarks.measure import print_table
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.plan import Plan, Scoring, hold_out
from fairshift.enums import Direction, ModelKind, Notion
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.questions.analysis.frontier import fit_split, trace_frontier

TABLES = ("adult", "law school", "mortgages", "compas", "german")
GAP = 0.03
SHARES = np.linspace(-1, 1, 401)  # along a frontier, so that the splits' can be averaged


def split_of(table: str, files: tuple[Path, Path], seed: int):
    if table in (lopsided := studies(*files, seed)):
        cohort = lopsided[table].tradeoff(model="logistic", rate="labels").analysis.cohort
    else:
        cohort = Case(table, Notion.PARITY, ModelKind.LOGISTIC, seed).cohort
    return cohort, hold_out(cohort, np.arange(len(cohort)), seed)


def gradient(table: str, files: tuple[Path, Path], seed: int) -> dict[str, float]:
    """It cannot hold a rate, so it gets the costs at which a plain fit has the labels' rate."""
    cohort, fold = split_of(table, files, seed)
    y, group = cohort.people.labels.astype(int), cohort.people.attributes[0].codes
    (X, learner), fit = base_of(cohort, fold.fit, ModelKind.LOGISTIC, seed), fold.fit
    cut = np.quantile(learner.fit(X[fit], y[fit]).predict_proba(X[fit])[:, 1], 1 - y[fit].mean())
    bound = GAP * max(group[fit].mean(), 1 - group[fit].mean())
    model = reductions.ExponentiatedGradient(
        learner,
        reductions.DemographicParity(difference_bound=bound),
        objective=reductions.ErrorRate(costs={"fp": cut, "fn": 1 - cut}),
    )
    chance = model.fit(X[fit], y[fit], sensitive_features=group[fit])._pmf_predict(X)[:, 1]
    rate, held = chance[fit].mean(), fold.scored
    return {
        "rate": rate if cohort.outcome.favourable_is_positive else 1 - rate,
        "gap": np.ptp(pd.Series(chance[held]).groupby(group[held]).mean()),
        "accuracy": np.where(y == 1, chance, 1 - chance)[held].mean(),
    }


def boosting_machine(table: str, files: tuple[Path, Path], seed: int) -> tuple[float, float]:
    cohort, fold = split_of(table, files, seed)
    X, y = cohort.frame[list(cohort.inputs)].copy(), cohort.people.labels
    for column, merges in cohort.screening.merged.items():  # as our models read them
        same = {value: values[0] for values in merges for value in values}
        X[column] = X[column].astype(object).replace(same)
    start = time.process_time()
    bags = {"outer_bags": 2} if len(X) > 10_000 else {}  # its usual 14 take many minutes there
    model = ExplainableBoostingClassifier(interactions=0, n_jobs=1, random_state=seed, **bags)
    model.fit(X.iloc[fold.fit], y[fold.fit])
    seconds = time.process_time() - start
    return roc_auc_score(y[fold.scored], model.predict_proba(X.iloc[fold.scored])[:, 1]), seconds


def run(table: str, files: tuple[Path, Path], seed: int, memory: Memory) -> dict[str, object]:
    warnings.simplefilter("ignore")
    cohort, fold = split_of(table, files, seed)
    plan, kept = (
        Plan(Scoring.HELD_OUT, (fold,), fold.fit),
        AnalysisSettings(cohort.roles, close_gap=True),
    )
    models = {
        "logistic": replace(kept, model=ModelKind.LOGISTIC),
        "free": replace(kept, directions=tuple((c, Direction.FREE) for c in cohort.inputs)),
        "kept": kept,
    }
    with threadpool_limits(1):
        theirs = memory.cache(gradient)(table, files, seed)
        found = {"EG": theirs, "EBM": memory.cache(boosting_machine)(table, files, seed)}
        for name, settings in models.items():
            fits = fit_split(cohort, plan, settings)
            for rate, key in (("labels", name), (theirs["rate"], f"{name} as EG")):
                point = OperatingPoint(rate=rate)
                curve = trace_frontier(fits, replace(settings, operating_point=point)).metrics
                found[key] = [
                    np.interp(SHARES, [p.share for p in curve.points], curve.estimates[m].value)
                    for m in (Metric.PARITY_GAP, Metric.ACCURACY)
                ]
            start = time.process_time()
            scores = settings.learner.unconstrained_scores(
                cohort.training(fold.fit, settings), fold.scored
            )
            seconds = time.process_time() - start
            found[f"{name} AUC"] = roc_auc_score(cohort.people.labels[fold.scored], scores), seconds
    return found


def least_gap(curves: pd.Series) -> float:
    return np.array(list(curves))[:, 0].mean(axis=0).min()


def accuracy_at(curves: pd.Series, gap: float) -> np.ndarray:
    """Each split's, at the loosest setting whose mean held-out gap is within this one."""
    gaps, accuracy = np.array(list(curves)).transpose(1, 0, 2)
    return accuracy[:, np.flatnonzero(gaps.mean(axis=0) <= max(gap, least_gap(curves)))[-1]]


def lead(ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"{np.mean(ours - theirs):+.4f} ± {np.std(ours - theirs, ddof=1) / SPLITS**0.5:.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    memory, fair, beside, plain = Memory(given.cache, verbose=0), [], [], []
    for table in TABLES:
        work = (delayed(run)(table, tuple(given.files), seed, memory) for seed in range(SPLITS))
        found = pd.DataFrame(Parallel(given.jobs)(work))
        names = "logistic", "free", "kept"
        gap = max(GAP, *(least_gap(found[name]) for name in names))
        logistic, free, kept = (accuracy_at(found[name], gap) for name in names)
        means = (f"{each.mean():.4f}" for each in (logistic, free, kept))
        fair.append([table, f"{gap:.3f}", *means, lead(free, logistic), lead(kept, free)])
        theirs, ours = pd.DataFrame(list(found["EG"])), found["free as EG"]
        ahead = lead(accuracy_at(ours, theirs["gap"].mean()), theirs["accuracy"].to_numpy())
        is_short = least_gap(ours) > theirs["gap"].mean()
        beside.append([table, *(f"{x:.3f}" for x in theirs.mean()), ahead + " †" * int(is_short)])
        aucs = (np.mean(list(found[k]), axis=0) for k in ("logistic AUC", "kept AUC", "EBM"))
        plain.append([table, *("{:.4f} / {:.2f} s".format(*each) for each in aucs)])
    print_table(["table", "gap", *names, "free's lead", "kept, against free"], fair)
    print_table(["table", "EG's rate", "its gap", "its accuracy", "free's lead"], beside)
    print_table(["AUC / time", "logistic", "additive", "EBM"], plain)


if __name__ == "__main__":
    main()

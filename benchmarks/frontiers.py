"""Accuracy at a target gap: fairshift against fairlearn's reductions, over the same base learners.

    python -m benchmarks.frontiers [--jobs N] [--cache FOLDER] [DATASET...]

Every tool is given the same training rows, chooses its setting on those alone, and is scored on
the same held-out 30%. `--cache` keeps fairlearn's results, which take most of the time.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions
from fairlearn.postprocessing import ThresholdOptimizer
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table
from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.plan import Fold, hold_out, plan_within
from fairshift.enums import CONSTRAINTS, ModelKind, Notion
from fairshift.fairness.constraint import compared_labels
from fairshift.metrics.definitions import NOTION_GAPS
from fairshift.metrics.standard import Standard
from fairshift.models.boosting import base_learner, folding, tree_inputs
from fairshift.people.roles import Where
from fairshift.questions.analysis.frontier import Tradeoff, fit_split, trace_frontier
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.search import Prospects
from fairshift_datasets.examples import EXAMPLES, load

TARGETS = {"adult": 0.02, "compas": 0.05, "german": 0.05}
SHARED_MODELS = ModelKind.LOGISTIC, ModelKind.TREES  # those that fairlearn can be given too
SPLITS = 5
MOMENTS = {
    Notion.PARITY: (reductions.DemographicParity, "demographic_parity"),
    Notion.OPPORTUNITY: (reductions.TruePositiveRateParity, "true_positive_rate_parity"),
    Notion.ODDS: (reductions.EqualizedOdds, "equalized_odds"),
}
GRID_SIZE = 21
# Other targets, chosen for just as blindly, which let accuracy be compared at a like gap.
AIMS = (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.065, 0.08, 0.1, 0.15, 0.2, 0.3, 1)
Record = dict[str, Any]


@dataclass(frozen=True)
class Case:
    dataset: str
    notion: Notion
    model: ModelKind
    seed: int

    @cached_property
    def cohort(self) -> Any:
        roles = EXAMPLES[self.dataset].roles
        if self.dataset == "compas":  # the usual two groups, with the favourable label as positive
            two = Where("race", ("African-American", "Caucasian"))
            roles = replace(roles, keep=(two,), positive=(roles.favourable,))
        return build_cohort_to_fit(Sources(load(self.dataset)), AnalysisSettings(roles))

    @cached_property
    def fold(self) -> Fold:
        return hold_out(self.cohort, np.arange(len(self.cohort)), self.seed)

    def scored(self, rows: Ints, chance: Floats) -> tuple[float, float]:
        """The expected figures of decisions that are positive with this chance."""
        y, group = self.cohort.people.labels[rows], self.cohort.people.attributes[0].codes[rows]
        among = [
            np.ones(len(y), bool) if side is None else y == side
            for side in compared_labels(self.notion, True)
        ]
        gap = max(np.ptp(pd.Series(chance[part]).groupby(group[part]).mean()) for part in among)
        return float(np.mean(np.where(y == 1, chance, 1 - chance))), float(gap)


def built_on(
    cohort: Any, settings: AnalysisSettings, fold: Fold
) -> tuple[Tradeoff, Callable[[int], Floats]]:
    """A frontier, cross-fitted on a fold's training rows, and its decisions on the others."""
    plan = plan_within(cohort, fold.fit, settings.seed)
    result = trace_frontier(fit_split(cohort, plan, settings), settings)
    final, thresholds = result.frontier.final, result.frontier.thresholds
    inputs = final.fit.inputs(final.fit.training.features[fold.scored])
    return result, lambda point: 1.0 * (final.path.scores(inputs, point) >= thresholds[point])


def run_fairshift(case: Case) -> list[Record]:
    cohort, fold = case.cohort, case.fold
    settings = AnalysisSettings(
        cohort.roles, case.seed, model=case.model, notion=case.notion, close_gap=True
    )
    start = time.process_time()
    result, decide = built_on(cohort, settings, fold)
    _ = result.metrics.estimates
    seconds = time.process_time() - start

    def aiming_at(level: float) -> tuple[float, float]:
        # By the estimates alone, as the other tools aim.
        found = Prospects.of(result, Goal(Standard(case.notion, max_gap=level)))
        gaps = result.metrics.estimates[NOTION_GAPS[case.notion]].value
        reaching = np.flatnonzero(found.usable & (gaps <= level))
        nearest = np.where(found.usable, gaps, np.inf).argmin() if found.usable.any() else -1
        point = int(reaching[-1] if len(reaching) else nearest)
        return case.scored(fold.scored, decide(point))

    aims = {level: aiming_at(level) for level in AIMS}
    accuracy, gap = aims[TARGETS[case.dataset]]
    figures = {"accuracy": accuracy, "gap": gap, "seconds": seconds, "aims": list(aims.values())}
    return [{"tool": "fairshift"} | figures]


def base_of(cohort: Any, fit: Ints, model: ModelKind, seed: int) -> tuple[Floats, Any]:
    """Our own inputs and learner, for fairlearn to use."""
    data = cohort.training(fit, AnalysisSettings(cohort.roles))
    if model is ModelKind.LOGISTIC:
        return data.X.toarray(), LogisticRegression(solver="newton-cholesky")
    fold = folding(data.encoder, data.X[fit], cohort.people.labels[fit] == 1, np.ones(len(fit)))
    return tree_inputs(data.X, *fold, 1.0), base_learner(len(fit), len(fit), seed)


def run_fairlearn(case: Case) -> list[Record]:
    cohort, fit, scored = case.cohort, case.fold.fit, case.fold.scored
    target = TARGETS[case.dataset]
    y, group = cohort.people.labels.astype(int), cohort.people.attributes[0].codes
    X, learner = base_of(cohort, fit, case.model, case.seed)
    moment, constraint = MOMENTS[case.notion]

    def gradient() -> Floats:
        # Its bound is on a group's distance from everyone, which for two groups is this share of
        # the gap. It needs no validation rows, so it keeps all the training rows.
        bound = target * max(group[fit].mean(), 1 - group[fit].mean())
        model = reductions.ExponentiatedGradient(learner, moment(difference_bound=bound))
        return model.fit(X[fit], y[fit], sensitive_features=group[fit])._pmf_predict(X[scored])[
            :, 1
        ]

    def grid() -> Floats:
        inner = hold_out(cohort, fit, case.seed + 1)
        model = reductions.GridSearch(learner, moment(), grid_size=GRID_SIZE, grid_limit=1.0)
        model.fit(X[inner.fit], y[inner.fit], sensitive_features=group[inner.fit])

        def merit(predictor: Any) -> tuple[float, float]:
            accuracy, gap = case.scored(inner.scored, predictor.predict(X[inner.scored]))
            return -max(gap, target), accuracy

        return max(model.predictors_, key=merit).predict(X[scored]).astype(float)

    def thresholds() -> Floats:
        model = ThresholdOptimizer(
            estimator=learner, constraints=constraint, predict_method="predict_proba"
        )
        model.fit(X[fit], y[fit], sensitive_features=group[fit])
        return model._pmf_predict(X[scored], sensitive_features=group[scored])[:, 1]

    records = []
    tools: dict[str, Callable[[], Floats]] = {
        "ExponentiatedGradient": gradient,
        "GridSearch": grid,
        "ThresholdOptimizer": thresholds,
    }
    for tool, work in tools.items():
        start = time.process_time()
        accuracy, gap = case.scored(scored, work())
        records.append(
            {"tool": tool, "accuracy": accuracy, "gap": gap, "seconds": time.process_time() - start}
        )
    return records


def run(case: Case, cache: Path | None) -> list[Record]:
    warnings.simplefilter("ignore")
    name = {"dataset": case.dataset, "notion": case.notion, "model": case.model, "seed": case.seed}
    kept = cache and cache / ("-".join(map(str, name.values())) + ".json")
    with threadpool_limits(1):
        theirs = json.loads(kept.read_text()) if kept and kept.exists() else run_fairlearn(case)
        if kept:
            kept.write_text(json.dumps(theirs))
        return [name | record for record in run_fairshift(case) + theirs]


def lead_at_like_gap(ours: pd.DataFrame, theirs: pd.DataFrame) -> str:
    """Our accuracy minus theirs, with our aim moved until our mean held-out gap equals theirs."""
    accuracy, gap = np.array(list(ours["aims"])).transpose(2, 0, 1)
    gaps = np.maximum.accumulate(gap.mean(axis=0)[::-1] * -1)[::-1] * -1 + 1e-9 * np.arange(
        len(AIMS)
    )
    lead = (
        np.array([np.interp(theirs["gap"].mean(), gaps, each) for each in accuracy])
        - theirs["accuracy"].to_numpy()
    )
    error = lead.std(ddof=1) / np.sqrt(len(lead))
    marks = " short" * bool(-lead.mean() > max(0.003, 2 * error)) + " †" * bool(
        theirs["gap"].mean() < gaps[0]
    )
    return f"{lead.mean():+.3f} ± {error:.3f}{marks}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=list(TARGETS))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    cases = [
        Case(*each) for each in product(given.datasets, CONSTRAINTS, SHARED_MODELS, range(SPLITS))
    ]
    found = Parallel(given.jobs)(delayed(run)(case, given.cache) for case in cases)
    results = pd.DataFrame([record for records in found for record in records])
    rows = []
    for cell, part in results.groupby(["dataset", "notion", "model"], sort=False):
        by_tool = dict(list(part.groupby("tool", sort=False)))
        means = (each[["accuracy", "gap", "seconds"]].mean() for each in by_tool.values())
        leads = [
            lead_at_like_gap(by_tool["fairshift"], by_tool[tool]) for tool in list(by_tool)[1:3]
        ]
        rows.append(
            [", ".join(cell), *("{:.4f} / {:.3f} / {:.1f} s".format(*m) for m in means), *leads]
        )
    print("Accuracy / gap / time. † fairlearn's gap is below any that we reach.\n")
    print_table(["cell", *results["tool"].unique(), "lead over EG", "lead over grid"], rows)


if __name__ == "__main__":
    main()

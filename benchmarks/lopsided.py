"""Lopsided outcomes: gaps closed at the labels' rate, and costs against fairlearn.

python -m benchmarks.lopsided LAW_SCHOOL.csv MORTGAGE_PRICING.csv [--costs] [--jobs N]
"""

import argparse
import warnings
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.frontiers import SHARED_MODELS, SPLITS, base_of, built_on
from benchmarks.measure import print_table
from fairshift import Study
from fairshift.arrays import Floats
from fairshift.cohort.plan import hold_out
from fairshift.enums import CONSTRAINTS, ModelKind, Notion
from fairshift.metrics.definitions import NOTION_GAPS, Metric

COSTS = ((1, 5), (5, 1))
TARGET_GAP = 0.02
AIMS = (0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 1)


def studies(law: Path, mortgages: Path, seed: int) -> dict[str, Study]:
    loans = pd.read_csv(mortgages).query("black == 1 or white == 1")
    others = ["white", "asian", "amind", "hipac", "female"]
    return {
        "law school": Study(
            law, label="pass_bar", positive=1, protected="race", ignore="male", seed=seed
        ),
        "mortgages": Study(
            loans,
            label="high_priced",
            positive=1,
            favourable=0,
            protected="black",
            ignore=others,
            seed=seed,
        ),
    }


def at_the_labels_rate(study: Study, model: str, notion: Notion) -> list[Floats]:
    result = study.tradeoff(rate="labels", model=model, notion=notion, close_gap=True)
    points, asked = result.points, result.analysis.frontier.cutoff.value
    at_random = result.analysis.metrics.counts.everyone.accuracy_at_random()
    return [
        points[NOTION_GAPS[notion]],
        points["accuracy"],
        at_random,
        (points["favourable_rate"] - asked).abs(),
    ]


def with_costs(study: Study, model: ModelKind, fp: int, fn: int) -> dict[str, Any]:
    """Cost for each 1,000 people and parity gap: ours for each aim, and ExponentiatedGradient's."""
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        whole = study.tradeoff(model=model, cost_fp=fp, cost_fn=fn, close_gap=True).analysis
        fold = hold_out(whole.cohort, np.arange(len(whole.cohort)), whole.settings.seed)
        result, decide = built_on(whole.cohort, whole.settings, fold)
        curve, gaps = result.metrics, result.metrics.estimates[Metric.PARITY_GAP].value
        # fairlearn may give everyone one decision, so here we may too.
        allowed = (gaps <= max(aim, gaps.min()) for aim in AIMS)
        chosen = [int(np.where(each, curve.cost[0], np.inf).argmin()) for each in allowed]

        fit, scored, people = fold.fit, fold.scored, result.cohort.people
        X, learner = base_of(result.cohort, fit, model, result.settings.seed)
        y, group = people.labels.astype(int), people.attributes[0].codes
        bound = TARGET_GAP * max(group[fit].mean(), 1 - group[fit].mean())
        theirs = reductions.ExponentiatedGradient(
            learner,
            reductions.DemographicParity(difference_bound=bound),
            objective=reductions.ErrorRate(costs={"fp": fp / max(fp, fn), "fn": fn / max(fp, fn)}),
        ).fit(X[fit], y[fit], sensitive_features=group[fit])
        chance = theirs._pmf_predict(X[scored])[:, 1]

    def figures(positive: Floats) -> tuple[float, float]:
        cost = 1000 * np.mean(np.where(y[scored] == 1, fn * (1 - positive), fp * positive))
        return cost, np.ptp(pd.Series(positive).groupby(group[scored]).mean())

    return {
        "ours": np.transpose([figures(decide(point)) for point in chosen]),
        "collapsed": curve.has_collapsed[chosen[AIMS.index(TARGET_GAP)]],
        **dict(zip(("cost", "gap"), figures(chance), strict=True)),
    }


def print_rates(splits: list[dict[str, Study]]) -> None:
    rows = []
    for table, model, notion in product(splits[0], SHARED_MODELS, CONSTRAINTS):
        found = np.array([at_the_labels_rate(each[table], model, notion) for each in splits])
        gap, accuracy, at_random, _ = found.mean(axis=0)
        rise = (gap - np.minimum.accumulate(gap[::-1])[::-1]).max()
        rows.append(
            [
                f"{table}, {model}, {notion}",
                f"{gap[-1]:.3f} to {gap[0]:.3f}",
                f"{accuracy[-1]:.3f} to {accuracy[0]:.3f}",
                *(f"{each:.3f}" for each in (at_random[0], rise, found[:, 3].max())),
            ]
        )
    print_table(["cell", "gap", "accuracy", "at random", "largest rise", "rate off by"], rows)


def print_costs(splits: list[dict[str, Study]], jobs: int) -> None:
    rows = []
    for table, model, (fp, fn) in product(splits[0], SHARED_MODELS, COSTS):
        found = pd.DataFrame(
            Parallel(jobs)(delayed(with_costs)(s[table], model, fp, fn) for s in splits)
        )
        costs, gaps = np.array(list(found["ours"])).transpose(1, 0, 2)
        ascending = np.minimum.accumulate(gaps.mean(axis=0)[::-1])[::-1] + 1e-9 * np.arange(
            len(AIMS)
        )
        more = [np.interp(found["gap"].mean(), ascending, each) for each in costs] - found["cost"]
        at = AIMS.index(TARGET_GAP)
        rows.append(
            [
                f"{table}, {model}, {fp}:{fn}" + " ‡" * bool(found["collapsed"].mean() > 0.5),
                f"{costs[:, at].mean():.1f} / {gaps[:, at].mean():.3f}",
                f"{found['cost'].mean():.1f} / {found['gap'].mean():.3f}",
                f"{more.mean():+.1f} ± {more.sem():.1f}"
                + " †" * bool(found["gap"].mean() < ascending[0]),
            ]
        )
    print_table(["cell, FP:FN", "fairshift", "ExponentiatedGradient", "our extra cost"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("law", type=Path)
    parser.add_argument("mortgages", type=Path)
    parser.add_argument("--costs", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    splits = [studies(given.law, given.mortgages, seed) for seed in range(SPLITS)]
    if given.costs:
        print_costs(splits, given.jobs)
    else:
        print_rates(splits)


if __name__ == "__main__":
    main()

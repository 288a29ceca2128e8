"""Today's score, adjusted: against OxonFair and ThresholdOptimizer, and the search on mortgages.

python -m benchmarks.alternatives LAW_SCHOOL.csv MORTGAGE_PRICING.csv
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from oxonfair import DataDict, FairPredictor, group_metrics
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.measure import medians, print_table
from fairshift import Study
from fairshift.arrays import Floats, Ints
from fairshift.notices import silent
from fairshift_datasets.examples import ADULT, COMPAS

SPLITS = 5
THEIR_GAPS = (0.02, 0.08)


@dataclass(frozen=True)
class Case:
    """`rows` has the features, and then `group`, `good` and `score`, where high is good."""

    name: str
    rows: pd.DataFrame

    @property
    def features(self) -> pd.DataFrame:
        return pd.get_dummies(self.rows.drop(columns=["group", "good", "score"]), dtype=float)

    def study(self, seed: int) -> Study:
        return Study(self.rows, label="good", positive=1, protected="group", seed=seed)


def out_of_fold(X: pd.DataFrame, y: pd.Series) -> Floats:
    model, folds = (
        HistGradientBoostingClassifier(random_state=0),
        KFold(5, shuffle=True, random_state=0),
    )
    return cross_val_predict(model, X, y, cv=folds, method="predict_proba")[:, 1]


def cases(law: Path, mortgages: Path) -> list[Case]:
    loans = pd.read_csv(mortgages).query("black == 1 or white == 1")
    students = pd.read_csv(law).drop(columns="male")
    defendants = (
        COMPAS.frame().query("race in ['African-American', 'Caucasian']").drop(columns="sex")
    )
    others = ["white", "asian", "amind", "hipac", "female"]
    parts = {
        "mortgages": (
            loans.pop("black") == 0,
            loans.pop("high_priced") == 0,
            loans.drop(columns=others),
        ),
        "law school": (students.pop("race") == "White", students.pop("pass_bar") == 1, students),
    }
    found = [
        Case(name, X.assign(group=1 * group, good=1 * good, score=out_of_fold(X, good)))
        for name, (group, good, X) in parts.items()
    ]
    added = {
        "group": 1 * (defendants.pop("race") == "Caucasian"),
        "good": 1 * (defendants.pop("two_year_recid") == "not re-arrested"),
        "score": 11 - defendants.pop("decile_score"),
    }
    return [*found, Case("COMPAS", defendants.assign(**added))]


def figures(rows: pd.DataFrame, favoured: Floats) -> list[float]:
    """The rate, the signed gap and the balanced accuracy, of decisions or of their chances."""
    by_group, by_label = (
        pd.Series(favoured).groupby(rows[c].to_numpy()).mean() for c in ("group", "good")
    )
    return [favoured.mean(), by_group[1] - by_group[0], (1 + by_label[1] - by_label[0]) / 2]


def oxonfair(case: Case, fit: Ints, gap: float) -> Floats:
    """It gets the same calibrated score, and groups inferred out of fold by the same booster."""
    rows, X = case.rows, case.features.assign(score=case.rows["score"])
    isotonic = IsotonicRegression(out_of_bounds="clip").fit(
        rows["score"].iloc[fit], rows["good"].iloc[fit]
    )
    booster = HistGradientBoostingClassifier(random_state=0).fit(
        X.iloc[fit], rows["group"].iloc[fit]
    )
    inferred = booster.predict_proba(X)[:, 1]
    inferred[fit] = out_of_fold(X.iloc[fit], rows["group"].iloc[fit])
    chance = 0.98 * isotonic.predict(rows["score"]) + 0.02 * rows["score"].rank(pct=True)
    data = np.column_stack([1 - chance, chance, 1 - inferred, inferred])
    given = DataDict(rows["good"].to_numpy()[fit], data[fit], rows["group"].to_numpy()[fit])
    fair = FairPredictor(
        lambda d: d[:, :2].copy(),
        given,
        inferred_groups=lambda d: d[:, 2:].copy(),
        use_fast="hybrid",
    )
    fair.fit(group_metrics.balanced_accuracy, group_metrics.demographic_parity, gap)
    return np.asarray(
        fair.predict(DataDict(rows["good"].to_numpy(), data, rows["group"].to_numpy())), float
    )


def threshold_optimizer(case: Case, fit: Ints) -> Floats:
    X, good, group = case.rows[["score"]], case.rows["good"], case.rows["group"]
    optimizer = ThresholdOptimizer(
        estimator=LogisticRegression().fit(X.iloc[fit], good.iloc[fit]),
        objective="balanced_accuracy_score",
        prefit=True,
        predict_method="predict_proba",
    ).fit(X.iloc[fit], good.iloc[fit], sensitive_features=group.iloc[fit])
    return optimizer._pmf_predict(X, sensitive_features=group)[:, 1]


def beside(case: Case, model: str, rival: Callable[[Case, Ints], Floats]) -> list[str]:
    """Ours is held to the rate that theirs chose, and read off at their mean held-out gap."""
    theirs, ours = [], []
    for seed in range(SPLITS):
        fit, held = train_test_split(np.arange(len(case.rows)), test_size=0.3, random_state=seed)
        decided, scored = rival(case, fit), case.rows.iloc[held]
        roles = {"label": "good", "positive": 1, "protected": "group"}
        rivals_columns = list(case.rows.columns.drop(["group", "good", "score"]))
        study = Study(case.rows.iloc[fit], **roles, use=rivals_columns, test=scored)
        asked = {"today": "score", "today_rate": 0.5, "rate": decided[fit].mean(), "model": model}
        path = study.tradeoff(**asked).analysis.frontier
        theirs.append(figures(scored, decided[held]))
        ours.append([figures(scored, 1.0 * path.decisions(at)) for at in range(len(path.points))])
    (rate, gap, quality), curves = np.mean(theirs, axis=0), np.array(ours)
    gaps = np.maximum.accumulate(curves[:, :, 1].mean(axis=0)) + 1e-9 * np.arange(curves.shape[1])
    at_gap = np.array([[np.interp(gap, gaps, figure) for figure in curve.T] for curve in curves])
    lead = pd.Series(at_gap[:, 2] - np.array(theirs)[:, 2])
    return [
        f"{rate:.3f} / {gap:.3f} / {quality:.4f}",
        "{:.3f} / {:.3f} / {:.4f}".format(*at_gap.mean(axis=0)),
        f"{lead.mean():+.4f} ± {lead.sem():.4f}",
    ]


def print_rivals(found: list[Case]) -> None:
    rivals = [
        (f"OxonFair, gap {gap}", "adjusted", partial(oxonfair, gap=gap)) for gap in THEIR_GAPS
    ]
    rivals.append(("ThresholdOptimizer", "by-group", threshold_optimizer))
    rows = [
        [case.name, name, *beside(case, model, rival)]
        for name, model, rival in rivals
        for case in found
    ]
    print_table(["table", "rival", "theirs", "ours", "our lead"], rows)


def print_times(found: list[Case]) -> None:
    def times(case: Case) -> list[str]:
        X, study = case.features.sample(frac=0.7, random_state=0), case.study(0)

        def frontier() -> object:
            afresh = study.watched(silent)  # which forgets its results
            return afresh.tradeoff(today="score", rate=0.8, model="adjusted").points

        booster = HistGradientBoostingClassifier(random_state=0)
        with threadpool_limits(1):
            ours, plain = medians(
                {"ours": frontier, "plain": lambda: booster.fit(X, case.rows["good"][X.index])}, 5
            ).values()
        return [case.name, f"{ours:.2f} s", f"{plain:.2f} s", f"{ours / plain:.1f}"]

    adult = ADULT.frame().drop(columns="race")
    group, good = adult.pop("sex") == "Male", adult.pop("income") == "over 50K"
    score = out_of_fold(pd.get_dummies(adult), good)
    timed = [*found, Case("Adult", adult.assign(group=1 * group, good=1 * good, score=score))]
    print_table(["table", "whole frontier", "one booster", "boosters"], list(map(times, timed)))


def print_search(loans: Case) -> None:
    found = defaultdict(list)
    for seed in range(SPLITS):
        study, asked = loans.study(seed), {"today": "score", "rate": 0.8, "min_impact_ratio": 0.9}
        result = study.tradeoff(**asked, alternatives=True)
        dropped = [candidate.dropped for candidate in result.alternatives.tried]
        without_debt = result.at(candidate=dropped.index("debt_to_income_ratio"))
        cards = {
            "today": result.today,
            "adjusted, found for 0.9": study.tradeoff(**asked, model="adjusted").chosen.scorecard,
            "the search's choice for 0.9": result.chosen.scorecard,
            "trees without debt-to-income": without_debt.scorecard,
        }
        for name, card in cards.items():
            found[name].append([card.impact_ratio, card.bad_among_favoured, card.favourable_rate])
    rows = [
        [name, *"{:.3f} {:.2%} {:.1%}".format(*np.mean(each, axis=0)).split()]
        for name, each in found.items()
    ]
    print_table(["process", "impact ratio", "high-priced among the favoured", "favoured"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("law", type=Path)
    parser.add_argument("mortgages", type=Path)
    given = parser.parse_args()
    found = cases(given.law, given.mortgages)
    print_search(found[0])
    print_times(found)
    print_rivals(found)


if __name__ == "__main__":
    main()

"""The search for alternatives on draws from real tables, and under other seeds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.claims.real import Population, populations, ratio_among, study_of
from benchmarks.claims.trial import Claim

SEEDS, ROWS_FOR_SEEDS = 10, 2000


def with_today(each: Population) -> Population:
    """Where a table has no process of its own, a booster's out-of-fold score favours 80 in 100,
    or as many as the labels do if that is fewer.
    """
    if "today" in each.asked:
        return each
    X, good = pd.get_dummies(each.rows.drop(columns=["group", "good"])), each.rows["good"]
    booster, folds = (
        HistGradientBoostingClassifier(random_state=0),
        KFold(3, shuffle=True, random_state=0),
    )
    score = cross_val_predict(booster, X, good, cv=folds, method="predict_proba")[:, 1]
    asked = {"today": "score", "rate": min(0.8, round(good.mean(), 2))}
    return replace(each, rows=each.rows.assign(score=score), asked=asked)


def covers(truth: float, value: float, low: float, high: float, widening: float) -> bool:
    """The interval is widened by the truth's own sampling error."""
    return value - widening * (value - low) <= truth <= value + widening * (high - value)


def tried_on_others(each: Population, size: int, draws: int) -> Iterator[tuple[bool, bool, bool]]:
    """Whether each interval covers, and whether "does as well" was said and is false."""
    for study, others in each.draws(size, draws):
        result = study.tradeoff(alternatives=True, min_impact_ratio=each.target, **each.asked)
        if (chosen := result.chosen) is None:
            continue
        record, card = result.to_dict(), chosen.scorecard
        change = next(one["change"] for one in record["candidates"] if one["is_chosen"])
        new = chosen.predict(others) == 1
        today = others["score"] >= result.analysis.cohort.today.threshold
        loss = others["good"][today].mean() - others["good"][new].mean()
        ratio, widening = ratio_among(others, new), np.sqrt(1 + size / len(others))
        is_as_good = loss <= result.alternatives.tolerance and ratio > ratio_among(others, today)
        yield (
            covers(ratio, card.impact_ratio, *card.intervals["impact_ratio"], widening),
            covers(loss, *change.values(), widening),
            record["verdict"] == "does_as_well" and not is_as_good,
        )


def under_other_seeds(each: Population) -> Iterator[Claim]:
    rows, verdicts, ratios = each.rows.sample(ROWS_FOR_SEEDS, random_state=0), [], []
    for seed in range(SEEDS):
        asked = {"alternatives": True, "min_impact_ratio": each.target, **each.asked}
        result = study_of(rows, seed).tradeoff(**asked)
        verdicts.append(result.to_dict()["verdict"])
        ratios.append((result.chosen.scorecard if result.chosen else result.today).impact_ratio)
    ((usual, _),), world = Counter(verdicts).most_common(1), f"{each.name}, {len(rows):,} rows"
    yield Claim(f"The verdict is {usual}", world, [v == usual for v in verdicts], at_least=0.9)
    spread = f"{world}: {min(ratios):.2f} to {max(ratios):.2f}"
    yield Claim("The chosen ratio varies by under 0.1", spread, [np.ptp(ratios) < 0.1], at_least=1)


def claims_on(tables: Path, worlds: int) -> Iterator[Claim]:
    found, tables_with_today = [], list(map(with_today, populations(tables)))
    for each in tables_with_today[1:]:
        yield from under_other_seeds(each)
    for each in tables_with_today:
        found += [one for size in each.sizes for one in tried_on_others(each, size, worlds // 20)]
    ratio, loss, wrong = zip(*found, strict=True)
    yield Claim("The chosen ratio's interval covers the truth", "all", ratio, at_least=0.9)
    yield Claim("That of its change in bad outcomes does", "all", loss, at_least=0.9)
    yield Claim("It “does as well”, and does not", "all", wrong, at_most=0.07)

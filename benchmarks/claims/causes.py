"""Statements about causes and about a shift, in worlds where there is nothing to find."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.claims.trial import Claim, coverage, false_alarms
from fairshift import Study
from fairshift.metrics.comparison import Process
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.people.groups import Attribute
from fairshift.questions.monitor.explaining import explain_period
from fairshift.questions.shift.populations import ShiftKind

_ROLES = {"label": "repaid", "positive": "yes", "protected": "group"}


def claims(worlds: int) -> Iterator[Claim]:
    for groups in (2, 5, 10):
        yield from _gaps(worlds, groups)
    few = max(worlds // 20, 1)
    for groups, design in ((2, ""), (10, ""), (2, "weight"), (5, "person")):
        yield from _explanations(few, groups, design)
    yield from _shifts(few)


def _gaps(worlds: int, groups: int) -> Iterator[Claim]:
    """Two processes favour every group alike, and agree on about four people in five."""
    codes, found = np.arange(200 * groups) % groups, []
    attribute = Attribute("group", tuple(f"g{at}" for at in range(groups)), codes)
    people = People(np.zeros(len(codes), int), (attribute,))
    for seed in range(worlds):
        rng = np.random.default_rng([groups, seed])
        before, decided = rng.normal(size=len(codes)) + rng.normal(0, 0.5, (2, len(codes))) > 0
        found.append(Process.of("", people, decided, before).gap_change(Metric.PARITY_GAP))
    world = f"{groups} groups of 200, no change"
    yield false_alarms("The gap narrowed", world, [bool(each.high < 0) for each in found])
    yield coverage("A gap's change", world, [not each.excludes_zero for each in found])


def _applicants(rng: np.random.Generator, rows: int, groups: int) -> pd.DataFrame:
    numbers = rng.normal(size=(rows, 4)).round(2)
    score = expit(1.5 * numbers[:, 0] - numbers[:, 1])
    return pd.DataFrame(numbers, columns=["income", "debt", "savings", "rent"]).assign(
        branch=rng.integers(1, 13, rows),
        region=rng.choice(list("NESW"), rows),
        group=rng.choice([f"g{at}" for at in range(groups)], rows),
        score=score.round(3),
        repaid=np.where(rng.random(rows) < score, "yes", "no"),
    )


def _explanations(worlds: int, groups: int, design: str) -> Iterator[Claim]:
    """The same kind of people apply in both months, but one group is then treated worse."""
    found = []
    for seed in range(worlds):
        rng = np.random.default_rng([groups, len(design), seed])
        log = _applicants(rng, 800, groups).assign(month=np.repeat(["2024-01", "2024-02"], 400))
        log.loc[(log["month"] == "2024-02") & (log["group"] == "g0"), "score"] *= 0.6
        if design == "weight":
            log["weight"] = rng.lognormal(0, 0.8, len(log))
        if design == "person":
            log = log.assign(person=[f"p{at}" for at in log.index]).loc[log.index.repeat(4)]
        study = Study(log, **_ROLES, **({design: design} if design else {}))
        monitor = study.monitor(period="month", score="score", threshold=0.5).analysis
        found.append(explain_period(monitor, -1))
    how = {"": "", "weight": ", weighted", "person": ", four rows each"}[design]
    yield false_alarms(
        "A column, who applied or a code is named as the cause",
        f"{groups} groups, 400 people a month{how}, only treatment changes",
        [
            any(d.has_moved for d in each.drifts)
            or any(c.applicants_moved or c.code for c in each.changes)
            for each in found
        ],
    )


def _shifts(worlds: int) -> Iterator[Claim]:
    """With so many old rows, the old model is already as good as any."""
    found = []
    for seed in range(worlds):
        rng = np.random.default_rng([1, seed])
        old, new = (_applicants(rng, rows, 3).drop(columns="score") for rows in (2000, 300))
        found.append(Study(old, **_ROLES).shift(new, new_weight=1).analysis)
    world = "2,000 old and 300 new people, no shift"
    statements = {
        "A column, the mix, the outcomes or the base rate moved": lambda shift: (
            shift.kind is not ShiftKind.NONE
        ),
        "A method is more accurate than the old model": lambda shift: any(
            shift.gain(each).low > 0 for each in shift.comparison.rivals
        ),
    }
    for statement, is_made in statements.items():
        yield false_alarms(statement, world, list(map(is_made, found)))

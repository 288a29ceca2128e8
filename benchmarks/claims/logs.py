"""Monitor's alerts and verdict, on logs whose true rates are known."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.claims.trial import Claim, false_alarms
from fairshift import Study
from fairshift.questions.monitor.result import MonitorResult

STEADY = {
    "2 groups of 500 a month": [500] * 2,
    "10 groups of 100 a month": [100] * 10,
    "groups of 300, 40 and 10 a month": [300, 40, 10],
}


def watched(rng: np.random.Generator, sizes: list[int], rates: np.ndarray) -> MonitorResult:
    """`rates` is indexed by (month, group). The log is a table of counts."""
    people = rng.poisson(sizes, rates.shape)
    hired = rng.binomial(people, rates)
    cells = [range(len(rates)), [f"g{at}" for at in range(len(sizes))], ["hired", "rejected"]]
    log = pd.MultiIndex.from_product(cells, names=["month", "group", "decision"]).to_frame(False)
    log["people"] = np.stack([hired, people - hired], axis=-1).ravel()
    study = Study(log, protected="group", favourable="hired", count="people")
    return study.monitor(period="month", prediction="decision", min_impact_ratio=0.8)


def claims(worlds: int) -> Iterator[Claim]:
    rng, logs = np.random.default_rng(2), worlds // 5
    for name, sizes in STEADY.items():
        raised, stands, fails = [], [], []
        for _ in range(logs):
            result = watched(rng, sizes, np.full((12, len(sizes)), 0.5))
            changes = result.analysis.changes
            raised += [bool(each.alerts) for each in result.analysis.periods[1:]]
            stands += [any(c.start <= at < (c.end or 12) for c in changes) for at in range(1, 12)]
            fails.append(result.finding.verdict == "fails")
        yield Claim("A period raises an alert", f"steady, {name}", raised, at_most=0.02)
        yield Claim("A change stands in a period", f"steady, {name}", stands, at_most=0.02)
        yield false_alarms("A log “fails”", f"steady, {name}", fails)
    for groups in (2, 5, 10):
        rates = np.full((5, groups), 0.6)
        rates[3:, 0] -= 0.15
        found = [
            any(
                c.latest.group == "g0"
                for c in watched(rng, [500] * groups, rates).analysis.standing
            )
            for _ in range(2 * logs)
        ]
        world = f"a fall of 15 points in one of {groups} groups of 500 a month"
        yield Claim("The fall is found within two periods", world, found, at_least=0.95)
    rates = np.tile([0.3, 0.5], (12, 1))
    passes = [not watched(rng, [25, 25], rates).needs_attention for _ in range(logs)]
    yield Claim("The gate passes", "a true ratio of 0.6 all year, 25 a group a month", passes)

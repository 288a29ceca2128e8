"""Each notion's verdict on decisions already made, in worlds whose true rates are known.

A world has a notion, its groups' sizes and a rate. Either every group has that rate, or the first
is at the wide target from the rest. A row gives the worst of its 68 worlds, and any other
that misses the bar.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from benchmarks.claims.trial import Claim
from benchmarks.measure import print_table
from fairshift.enums import Notion
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.finding import Verdict
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.standard import Criterion
from fairshift.metrics.tally import Tally

RATES = (0.05, 0.3, 0.5, 0.9)
SIZES = {
    f"{groups} groups of {size:,}": [size] * groups
    for groups, size in product((2, 5, 10), (30, 100, 300, 1000, 5000))
} | {"30 beside 5,000": [30, 5000], "5,000 beside 30": [5000, 30]}
_BAR = 0.06
_NEAR_THE_BAR = 0.025  # such a world is drawn afresh, eight times as often, and that result counts
_OTHER_RATE = 0.3  # in every group, that of the people whom the notion's rate is not about


def drawn(
    rng: np.random.Generator, notion: Notion, sizes: Sequence[int], rates: Sequence[float]
) -> Counts:
    """Half of a group, by chance, has the favourable outcome or, for precision, is selected."""
    people = np.array(sizes)
    inside = rng.binomial(people, 0.5)
    hits = rng.binomial(inside, rates)
    other = rng.binomial(people - inside, rates if notion is Notion.PARITY else _OTHER_RATE)
    cells = np.zeros((len(sizes), 3, 2), int)  # by group, outcome and decision
    cells[:, 1, 1], cells[:, 1, 0] = hits, inside - hits
    cells[:, 0, 1], cells[:, 0, 0] = other, people - inside - other
    if notion is Notion.ODDS:  # so that its gap is in the rate that equal opportunity ignores
        cells[:, :2] = cells[:, 1::-1].copy()
    if notion is Notion.PRECISION:
        cells[:, :2] = cells[:, :2].transpose(0, 2, 1).copy()
    groups = Breakdown("group", tuple(map(str, range(len(sizes)))), Tally(cells, True))
    return Counts(Tally(cells.sum(axis=0), True), (groups,))


def at_wide_target(criterion: Criterion, rate: float) -> float:
    if criterion.is_ratio:
        return rate * criterion.wide_target
    return rate + criterion.wide_target * (1 if rate < 0.5 else -1)


def verdicts(
    rng: np.random.Generator,
    notion: Notion,
    sizes: Sequence[int],
    rates: Sequence[float],
    tries: int,
) -> list[Verdict]:
    criterion = Criterion.usual(notion)
    return [
        judge_decisions(drawn(rng, notion, sizes, rates), criterion).verdict for _ in range(tries)
    ]


def claims(worlds: int) -> Iterator[Claim]:
    rng, meeting = np.random.default_rng(1), {name: [name] for name in SIZES}

    def tried(statement: str, world: str, wrong: Verdict, *of: Any) -> tuple[Claim, list[Verdict]]:
        found = verdicts(rng, *of, max(worlds // 4, 1))
        if found.count(wrong) > _NEAR_THE_BAR * len(found):
            found = verdicts(rng, *of, 2 * worlds)
        return Claim(statement, world, [each is wrong for each in found], _BAR), found

    for notion in Notion:
        false_passes, false_failures = [], []
        for name, sizes in SIZES.items():
            shares = []
            for rate in RATES:
                world, equal = f"{name} at {rate:.0%}", [rate] * len(sizes)
                wide = [at_wide_target(Criterion.usual(notion), rate), *equal[1:]]
                said = f"{notion}: the wide target meets"
                false_passes.append(tried(said, world, Verdict.MEETS, notion, sizes, wide)[0])
                said = f"{notion}: equal rates fail"
                claim, found = tried(said, world, Verdict.FAILS, notion, sizes, equal)
                false_failures.append(claim)
                shares.append(f"{100 * found.count(Verdict.MEETS) / len(found):.0f}")
            meeting[name].append(", ".join(shares))
        for each_world in (false_passes, false_failures):
            worst, *rest = sorted(each_world, key=lambda claim: -claim.share)
            yield from (worst, *(each for each in rest if not each.holds))
    print(f"The percentage of tables with equal rates that meet, at rates of {RATES}:\n")
    print_table(["Groups", *Notion], list(meeting.values()))

"""An audit's verdict, on groups whose true rates are known."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.claims.trial import Claim, coverage, false_alarms
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.standard import Criterion
from fairshift.people.groups import Attribute
from fairshift.people.labels import UNKNOWN

SIZES = {
    "2 groups of 40": [40] * 2,
    "2 groups of 300": [300] * 2,
    "5 groups of 100": [100] * 5,
    "10 groups of 60": [60] * 10,
    "10 groups of 1,000": [1000] * 10,
    "groups of 2,000, 500, 25, 12 and 6": [2000, 500, 25, 12, 6],
}


def drawn(
    rng: np.random.Generator,
    sizes: Sequence[int],
    rates: Sequence[float],
    weighted: bool = False,
    rows_each: int = 1,
) -> Counts:
    """With several rows, each person has a leaning of their own around their group's rate."""
    codes = np.repeat(np.arange(len(sizes)), sizes)
    chances = np.array(rates)[codes]
    if rows_each > 1:
        chances = rng.beta(chances, 1 - chances)
    persons = np.repeat(np.arange(len(codes)), rows_each)
    weights = rng.lognormal(0, 0.8, len(persons)) if weighted else None
    people = People(
        np.full(len(persons), UNKNOWN),
        (Attribute("group", tuple(map(str, range(len(sizes)))), codes[persons]),),
        sampling=Sampling(None, weights, persons if rows_each > 1 else None),
    )
    return people.count(rng.random(len(persons)) < chances[persons])


def claims(worlds: int) -> Iterator[Claim]:
    rng = np.random.default_rng(1)
    kinds = {name: (sizes, False, 1) for name, sizes in SIZES.items()}
    kinds["4 groups of 100, weighted"] = [100] * 4, True, 1
    kinds["4 groups of 40 people, 10 rows each"] = [40] * 4, False, 10
    for name, (sizes, *sampling) in kinds.items():
        # At a target of 1 every gap is under it, so this counts every claim of "beyond chance".
        even = (
            judge_decisions(drawn(rng, sizes, [0.5] * len(sizes), *sampling), Criterion(target=1))
            for _ in range(worlds)
        )
        yield false_alarms("“Fails”, at any target", name, [f.verdict == "fails" for f in even])
    for name, (sizes, *sampling) in kinds.items():
        rates, covers = np.linspace(0.55, 0.4, len(sizes)), []
        for _ in range(worlds):
            found = judge_decisions(drawn(rng, sizes, list(rates), *sampling), Criterion())
            truth = rates[int(str(found.group))] / rates[int(str(found.against))]
            covers.append(not (truth < found.interval[0] or truth > found.interval[1]))
        yield coverage("The leading pair's interval", name, covers)

"""Intervals, like with like and slices, for plain rows, survey weights and repeated people."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.claims.trial import Claim, coverage, false_alarms
from fairshift import Study
from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.exact import exact_p
from fairshift.metrics.rates import ALPHA
from fairshift.metrics.sampling import Sampling
from fairshift.people.groups import Attribute
from fairshift.people.labels import UNKNOWN
from fairshift.questions.audit.slices import find_slices
from fairshift.questions.audit.within import compare_within

Rng = np.random.Generator


@dataclass(frozen=True)
class Design:
    """How people come into a table. `alike` is the correlation of one person's rows.

    Log weights have the deviation `spread`. A hit is sampled `rarer` times less often.
    """

    name: str
    rows_each: int = 1
    alike: float = 0
    spread: float = 0
    rarer: float = 1

    def people(self, count: int) -> Ints:
        """Whose each row is."""
        return np.repeat(np.arange(count), self.rows_each)

    def draw(self, rng: Rng, person: Ints, chance: Floats) -> tuple[Mask, Floats]:
        """Each row's hit and weight. In the population its chance of a hit is `chance`."""
        chance = chance / (chance + self.rarer * (1 - chance))
        rows, people = len(person), person.max() + 1
        # Two rows that both take their person's luck are alike, and any others are independent.
        is_shared = rng.random(rows) < np.sqrt(self.alike)
        hits = np.where(is_shared, rng.random(people)[person], rng.random(rows)) < chance
        weights = rng.lognormal(0, self.spread, people)[person] * np.where(hits, self.rarer, 1)
        return hits, weights

    @property
    def roles(self) -> dict[str, str]:
        is_weighted = self.spread > 0 or self.rarer != 1
        return ({"weight": "weight"} if is_weighted else {}) | (
            {"person": "person"} if self.rows_each > 1 else {}
        )


PLAIN = Design("plain rows")
WEIGHTED = Design("weights", spread=1)
SELECTIVE = Design("weights that follow the decision", spread=0.3, rarer=4)
REPEATED = Design("10 rows a person", rows_each=10, alike=0.5)
MUCH_REPEATED = Design("20 rows a person", rows_each=20, alike=0.3)
NEAR_COPIES = Design("20 rows a person, correlated at 0.8", rows_each=20, alike=0.8)
BOTH = Design("weights and 5 rows a person", rows_each=5, alike=0.5, spread=0.7)


def _counted(rng: Rng, design: Design, sizes: Sequence[int], rates: Floats) -> Counts:
    person = design.people(sum(sizes))
    group = np.repeat([0, 1], sizes)[person]
    hits, weights = design.draw(rng, person, rates[group])
    sampling = Sampling(
        weights=weights if "weight" in design.roles else None,
        person_ids=person if "person" in design.roles else None,
    )
    attribute = Attribute("group", ("a", "b"), group)
    return People(np.full(len(group), UNKNOWN), (attribute,), True, sampling).count(hits)


def covered(rng: Rng, design: Design, sizes: Sequence[int]) -> list[bool]:
    """The first group's rate, and the ratio and the gap, at true rates drawn anew."""
    high = rng.uniform(0.3, 0.7)
    rates = np.array([high * rng.uniform(0.6, 1), high])
    counts = _counted(rng, design, sizes, rates)
    truths = [
        (counts.breakdowns[0].estimate(Metric.FAVOURABLE_RATE)[0], rates[0]),
        (counts.estimate(Metric.IMPACT_RATIO), rates[0] / rates[1]),
        (counts.estimate(Metric.PARITY_GAP), rates[1] - rates[0]),
    ]
    return [bool(found.low <= truth <= found.high) for found, truth in truths]


def differs(rng: Rng, design: Design, sizes: Sequence[int], rate: float) -> list[bool]:
    """Whether the exact test tells apart two groups that have one rate."""
    rates = _counted(rng, design, sizes, np.full(2, rate)).breakdowns[0].favoured.rate
    return [bool(exact_p(rates[0], rates[1]) < ALPHA)]


def departments(rng: Rng, design: Design, sizes: Sequence[int], gap: float = 0) -> Study:
    """Groups lean to departments with different rates. Within each, the first is `gap` behind.

    Half of a person's rows are in their own department. Weights are heavier in the middle one,
    so that no single design effect fits all three.
    """
    person = design.people(sum(sizes))
    group = np.repeat(np.arange(len(sizes)), sizes)[person]
    own = rng.random(sum(sizes))[person]
    place = np.where(rng.random(len(person)) < 0.5, own, rng.random(len(person)))
    department = np.digitize(place + 0.4 * (group % 2), [0.5, 0.9])
    chance = np.array([0.25, 0.5, 0.8])[department] - gap * (group == 0)
    hits, weights = design.draw(rng, person, chance)
    table = {
        "group": np.char.add("g", group.astype(str)),
        "department": np.array(list("ABC"))[department],
        "decision": np.where(hits, "hired", "rejected"),
        "weight": weights * np.where(department == 1, 3, 1),
        "person": person,
    }
    return Study(pd.DataFrame(table), protected="group", favourable="hired", **design.roles)


def within_says(rng: Rng, design: Design, sizes: Sequence[int], gap: float = 0) -> list[bool]:
    """Whether any pair is said to have a gap, and whether any is said to have none."""
    audit = departments(rng, design, sizes, gap).audit(prediction="decision").analysis
    found = [each.gaps for each in compare_within(audit, ["department"]).comparisons]
    return [any(g.within.excludes_zero for g in found), any(g.rules_out_gap for g in found)]


def slice_is_reported(rng: Rng, design: Design, people: int, excess: float = 0) -> list[bool]:
    """Five columns describe the person. One value of the first has `excess` more errors."""
    person = design.people(people)
    columns = {name: rng.choice(list("wxyz"), people)[person] for name in "abcde"}
    wrong, weights = design.draw(rng, person, 0.25 + excess * (columns["a"] == "x"))
    truth = rng.random(len(person)) < 0.5
    table = pd.DataFrame(columns).assign(
        truth=np.where(truth, "yes", "no"),
        decision=np.where(truth != wrong, "yes", "no"),
        **{role: {"weight": weights, "person": person}[role] for role in design.roles},
    )
    study = Study(table, label="truth", positive="yes", **design.roles)
    return [bool(find_slices(study.audit(prediction="decision").analysis, 0))]


def tried(world: Callable[..., list[bool]], times: int, *given: object) -> list[list[bool]]:
    """For each thing that the world reports, its outcomes."""
    rng = np.random.default_rng(0)
    return np.array([world(rng, *given) for _ in range(max(times, 1))]).T.tolist()


def _named(design: Design, sizes: Sequence[int]) -> str:
    people = " and ".join(f"{size:,}" for size in dict.fromkeys(sizes))
    return f"{design.name}; {len(sizes)} groups, of {people} people"


def claims(worlds: int) -> Iterator[Claim]:
    for design, sizes in [
        (PLAIN, (10, 300)),
        (PLAIN, (300, 300)),
        (WEIGHTED, (15, 300)),
        (WEIGHTED, (300, 300)),
        (SELECTIVE, (30, 300)),
        (MUCH_REPEATED, (5, 100)),
        (REPEATED, (100, 100)),
        (BOTH, (10, 100)),
    ]:
        found = tried(covered, worlds, design, sizes)
        for interval, outcomes in zip(("A rate's", "A ratio's", "A gap's"), found, strict=True):
            yield coverage(f"{interval} interval", _named(design, sizes), outcomes)
    rate, *_ = tried(covered, worlds // 2, NEAR_COPIES, (5, 100))
    yield coverage("A rate's interval", _named(NEAR_COPIES, (5, 100)), rate)
    for design in (WEIGHTED, MUCH_REPEATED):
        (outcomes,) = tried(differs, worlds // 2, design, (30, 300), 0.08)
        world = f"{_named(design, (30, 300))}; both at 8%"
        yield false_alarms("Two rates differ", world, outcomes)
    few = worlds // 4
    for design, sizes in [
        (PLAIN, (60,) * 10),
        (WEIGHTED, (500, 500)),
        (SELECTIVE, (200,) * 5),
        (REPEATED, (100, 100)),
        (BOTH, (100, *(10,) * 9)),
    ]:
        gaps, _ = tried(within_says, few, design, sizes)
        yield false_alarms("Like with like finds a gap", _named(design, sizes), gaps)
    gaps, cleared = tried(within_says, few // 2, REPEATED, (100, 100), 0.15)
    world = f"{_named(REPEATED, (100, 100))}; a true gap of 15 points"
    yield Claim("Like with like finds a gap", world, gaps)
    yield Claim("Like with like says that no gap remains", world, cleared, at_most=0.01)
    for design, people in [(PLAIN, 2000), (WEIGHTED, 2000), (REPEATED, 200)]:
        (reported,) = tried(slice_is_reported, few, design, people)
        yield false_alarms("A slice is badly served", f"{design.name}; {people:,} people", reported)
    (reported,) = tried(slice_is_reported, few // 5, REPEATED, 200, 0.4)
    world = f"{REPEATED.name}; 200 people, a quarter with 40 points more errors"
    yield Claim("A slice is badly served", world, reported)

"""Processes that decide about the same people, each beside a baseline.

Two processes agree on most people, so their difference is far surer than their own intervals
suggest. All of it follows from twelve sums for each group, which is also what a pin stores.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.enums import Notion
from fairshift.metrics.cell_suppression import POOL, are_few, destinations
from fairshift.metrics.counts import Breakdown, Counts, People
from fairshift.metrics.definitions import DISPARITIES, Metric
from fairshift.metrics.finding import Cause, Doubt, Finding, Verdict, either_way, on_standard
from fairshift.metrics.judging import judge_decisions, judge_model
from fairshift.metrics.operating import Costs
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate, Rate, critical_value, difference, divide
from fairshift.metrics.sampling import Sums
from fairshift.metrics.skill import Flaw, flaw_of
from fairshift.metrics.standard import Criterion, Standard
from fairshift.metrics.tally import Tally
from fairshift.notices import InputError
from fairshift.people.groups import Attribute, GroupRules
from fairshift.people.labels import UNKNOWN

KINDS_OF_ROW = 12  # label × this decision × the baseline's
_LABEL, _OWN, _BASELINE = np.unravel_index(np.arange(KINDS_OF_ROW), (3, 2, 2))
_LONE_ROWS = np.eye(6, dtype=int).reshape(3, 2, 3, 2)
_UNDEFINED = Estimate(*np.full((3, 1), np.nan))[0]

Measure: TypeAlias = Metric | Callable[[Tally], Rate]


@dataclass(frozen=True)
class GroupCells:
    """`cells` counts each kind of row in one group.

    With weights or several rows a person it also has the `totals` and `moments` of `Sums`.
    Chances of groups have those of the second estimate too, end to end in `weighted`. With a cost
    for each row, everyone's `error_costs` has each kind's costs on either decision, and then the
    variance of the change in cost.
    """

    attribute: str
    group: str | None
    cells: tuple[int, ...]
    totals: tuple[float, ...] = ()
    moments: tuple[float, ...] = ()
    is_unstated: bool = False
    is_chosen_reference: bool = False
    is_main: bool = False
    weighted: tuple[float, ...] = ()
    error_costs: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        sizes = len(self.cells), len(self.totals), len(self.moments)
        is_whole = sizes in ((KINDS_OF_ROW, 0, 0), (KINDS_OF_ROW, KINDS_OF_ROW, KINDS_OF_ROW**2))
        is_whole &= len(self.weighted) in (0, sizes[1] + sizes[2])
        is_whole &= len(self.error_costs) in (0, 2 * KINDS_OF_ROW + 1)
        if not is_whole or not all(0 <= cell < 2**53 for cell in self.cells):
            raise InputError(f"A group must have {KINDS_OF_ROW} counts.")

    def sums(self) -> tuple[Floats, Floats]:
        """Its totals, and their moments."""
        totals = np.array(self.totals or self.cells, float)
        moments = np.reshape(self.moments, (KINDS_OF_ROW, -1)) if self.moments else np.diag(totals)
        return totals, moments

    def holding(self, members: Sequence["GroupCells"]) -> "GroupCells":
        """Under this name, with those groups' people."""
        sums: dict[str, Any] = {
            part: tuple(np.sum([getattr(each, part) for each in members], axis=0).tolist())
            for part in ("cells", "totals", "moments", "weighted")
        }
        return replace(self, **sums)


@dataclass(frozen=True)
class Reading:
    """Other counts that a pass must survive, with the `doubt` that withdraws it if it does not.

    They must not fail or lack outcomes. If they `must_pass`, they must come as near to a pass as
    the process itself. They are kept as counts, so that a pin can be held to any standard later.
    """

    doubt: Doubt
    groups: tuple[GroupCells, ...]
    must_pass: bool = False

    def undoes(self, finding: Finding, favourable_is_positive: bool) -> bool:
        counts = Process("", self.groups, favourable_is_positive).counts
        own = (judge_model if finding.is_of_model else judge_decisions)(counts, finding.criterion)
        if self.must_pass:
            return not own.passes(beyond_chance=not finding.passes())
        return own.verdict is Verdict.FAILS or own.cause is Cause.MISSING_OUTCOMES


@dataclass(frozen=True)
class Doubts:
    """What the table leaves open about a process. A pass must hold however that is settled.

    Some doubts withdraw a pass `always`, or on any notion that is judged `by_outcomes`. Others are
    `readings` of the table. `listed` is the lowest ratio in a table that the user asked for, with
    the doubt if it is under target. If the direction `is_assumed`, all is judged both ways round.
    """

    always: Doubt | None = None
    readings: tuple[Reading, ...] = ()
    listed: tuple[float, Doubt] | None = None
    by_outcomes: Doubt | None = None
    is_assumed: bool = False

    def needing(self, other: "Process", doubt: Doubt) -> "Doubts":
        """Also with this `doubt`, unless the other process comes as near to a pass."""
        inherited = (replace(each, doubt=doubt) for each in other.doubts.readings)
        readings = (*self.readings, Reading(doubt, other.groups, must_pass=True), *inherited)
        always = self.always or (doubt if other.doubts.always else None)
        return replace(self, always=always, readings=readings)

    def judged(self, judge: Callable[[bool], Finding], favourable_is_positive: bool) -> Finding:
        """`judge` gives the finding on the table as it is read or, if asked to, reversed."""
        found = self.applied(judge(False), favourable_is_positive)
        if not self.is_assumed:
            return found
        if found.is_ratio or found.notion is Notion.OPPORTUNITY:  # the other gaps are symmetric
            found = either_way(found, self.applied(judge(True), not favourable_is_positive))
        return replace(found, is_assumed=True)

    def applied(self, finding: Finding, favourable_is_positive: bool) -> Finding:
        if finding.verdict is Verdict.FAILS:
            return finding
        undoing = (r.doubt for r in self.readings if r.undoes(finding, favourable_is_positive))
        by_outcomes = None if finding.notion is Notion.PARITY else self.by_outcomes
        doubt = self.always or by_outcomes or next(undoing, None)
        if self.listed and finding.is_ratio and self.listed[0] < finding.target:
            doubt = doubt or self.listed[1]
        return finding.doubted(doubt)


@dataclass(frozen=True, eq=False)
class Process:
    """Anything that decides about people, as it fared on some of them beside a baseline.

    The first of the `groups` is everyone. One that `is_ours` is to decide about other people, and
    should come near any `expected_rate`. Where small groups are pooled, `whole` has the true ones.
    """

    name: str
    groups: tuple[GroupCells, ...]
    favourable_is_positive: bool
    is_ours: bool = False
    expected_rate: float = math.nan
    doubts: Doubts = Doubts()
    whole: "Process | None" = None

    @classmethod
    def of(
        cls, name: str, people: People, decisions: Mask, baseline: Mask | None = None, **more: Any
    ) -> "Process":
        before = decisions if baseline is None else baseline
        kinds = people.labels.astype(int) * 4 + decisions * 2 + before
        attributes = Attribute.everyone(len(people)), *people.attributes
        everyone, *groups = (g for each in attributes for g in _group_cells(people, each, kinds))
        if people.row_costs is not None:
            everyone = replace(everyone, error_costs=_error_costs(people, people.row_costs, kinds))
        return cls(name, (everyone, *groups), people.favourable_is_positive, **more)

    @cached_property
    def counts(self) -> Counts:
        return self._counts(_OWN)

    @cached_property
    def baseline(self) -> Counts:
        return self._counts(_BASELINE)

    def tally(self, *, of_baseline: bool = False) -> Tally:
        """Indexed by group."""
        return self._tally(_BASELINE if of_baseline else _OWN, self.groups)

    @property
    def flaw(self) -> Flaw | None:
        return flaw_of(self.counts.everyone, self.expected_rate) if self.is_ours else None

    def finding(self, standard: Standard) -> Finding:
        """The finding on this standard, with the other notions' beside it if there are outcomes."""
        return on_standard(standard, self.judge, with_others=self.counts.everyone.has_labels)

    def judge(self, criterion: Criterion) -> Finding:
        def judge(is_reversed: bool) -> Finding:
            counts, expected = self.counts, self.expected_rate
            if is_reversed:
                counts, expected = counts.reversed(), 1 - expected
            if self.is_ours:
                return judge_model(counts, criterion, expected)
            return judge_decisions(counts, criterion)

        return self.doubts.judged(judge, self.favourable_is_positive)

    def place(self, attribute: str, group: str | None) -> int:
        return [(each.attribute, each.group) for each in self.groups].index((attribute, group), 1)

    @cached_property
    def moves(self) -> tuple[Ints, Ints]:
        """By group: the people who gain the favourable decision, and those who lose it."""
        cells, wanted = np.array([each.cells for each in self.groups]), self.favourable_is_positive
        changed = _OWN != _BASELINE
        return cells @ (changed & (wanted == _OWN)), cells @ (changed & (wanted != _OWN))

    @property
    def repeats_baseline(self) -> bool:
        return not any(moved[0] for moved in self.moves)

    def change(self, measure: Measure, group: int = 0, comparisons: int = 1) -> Estimate:
        """From the baseline, in one group. The interval is one of so many that hold at once."""
        (now, own), (before, other), floor = self._linearised(measure, group)
        variance = (own - other) @ self.groups[group].sums()[1] @ (own - other) + floor
        value, reach = np.asarray(now - before), critical_value(comparisons) * np.sqrt(variance)
        most = (2 if measure is Metric.F1 else 1) if isinstance(measure, Metric) else np.inf
        return Estimate(value, np.maximum(value - reach, -most), np.minimum(value + reach, most))

    def cost_change(self, costs: Costs) -> Estimate:
        """From the baseline, for each 1,000 people."""
        if not costs.are_by_row:
            return Estimate(*(1000 * each for each in astuple(self.change(costs.rate))))
        now, before = (costs.per_thousand(c.everyone) for c in (self.counts, self.baseline))
        reach = 1000 * critical_value() * np.sqrt((self.groups[0].error_costs or (np.nan,))[-1])
        return Estimate(now - before, now - before - reach, now - before + reach)

    def gap_change(self, gap: Metric, comparisons: int = 1) -> Estimate:
        """The change in the lead of the baseline's highest group over its lowest.

        Luck helped to make those two the extremes, and it does not last. So the interval is one
        that holds for every pair at once.
        """
        if (pair := widest_pair(self.baseline, gap)) is None:
            return _UNDEFINED
        high, low = (
            self.change(pair.metric, self.place(pair.attribute, group), pair.pairs * comparisons)
            for group in (pair.against, pair.group)
        )
        return difference(high, low)

    def pair_change(self, pair: Pair, criterion: Criterion, comparisons: int = 1) -> Estimate:
        """The change in one pair's ratio or gap, with an interval that holds for every pair."""
        places = [self.place(pair.attribute, group) for group in (pair.group, pair.against)]
        comparisons *= sum(int(part.favoured.pairs) for part in self.baseline.breakdowns)
        if criterion.is_ratio:
            return self._ratio_change(places, comparisons)
        lower, higher = (self.change(pair.metric, at, comparisons) for at in places)
        return difference(higher, lower)

    def _ratio_change(self, places: Sequence[int], comparisons: int) -> Estimate:
        (*low, low_floor), (*high, high_floor) = (
            self._linearised(Metric.FAVOURABLE_RATE, at) for at in places
        )
        # For r = a / b, dr = da / b − r db / b. The two groups are independent.
        inverses = [divide(1, rate) for rate, _ in high]
        ratios = [rate * inverse for (rate, _), inverse in zip(low, inverses, strict=True)]
        by_low = low[0][1] * inverses[0] - low[1][1] * inverses[1]
        by_high = high[0][1] * ratios[0] * inverses[0] - high[1][1] * ratios[1] * inverses[1]
        variance = (low_floor + high_floor) * inverses[0] * inverses[1] + sum(
            each @ self.groups[at].sums()[1] @ each
            for each, at in zip((by_low, by_high), places, strict=True)
        )
        reach = critical_value(comparisons) * np.sqrt(variance)
        value = np.asarray(ratios[0] - ratios[1])
        return Estimate(value, value - reach, value + reach)

    def pooled(self, like: "Process | None" = None) -> "Process":
        """As a report may show it: with no group under five, and the true verdict.

        Groups that are pooled in the process that it is `like` are first pooled here too.
        """
        if self.whole:
            return self
        alike = self._joined_as(like) if like else self
        found = alike._joined_as(alike)
        return self if found is self else replace(found, whole=self)

    def _joined_as(self, sized: "Process") -> "Process":
        if not any(are_few(part.tally).any() for part in sized.counts.breakdowns):
            return self
        groups = [self.groups[0]]
        for part, home in zip(sized.counts.breakdowns, destinations(sized.counts), strict=True):
            own = {each.group: each for each in self.groups[1:] if each.attribute == part.attribute}
            pool = GroupCells(part.attribute, POOL, self.groups[0].cells, is_unstated=True)
            names, joined = (*part.groups, POOL), defaultdict[str | None, list[GroupCells]](list)
            for name, at in sorted(zip(part.groups, home, strict=True), key=lambda each: each[1]):
                if name in own:
                    joined[names[at] if names[at] in own else POOL].append(own[name])
            hosts = (own.get(name, pool).holding(members) for name, members in joined.items())
            groups += [each for each in hosts if each.group != POOL or any(each.cells)]
        return replace(self, groups=tuple(groups))

    def _linearised(
        self, measure: Measure, group: int
    ) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats], Floats]:
        """For it and its baseline, a rate and each kind of row's influence on it (delta method).

        Last comes the variance of one imagined disagreement, which keeps a handful of rows from
        giving a sure answer.
        """
        totals, moments = self.groups[group].sums()
        lone = (
            Tally(_LONE_ROWS[_LABEL, d], self.favourable_is_positive) for d in (_OWN, _BASELINE)
        )
        adds = [t.rate(measure) if isinstance(measure, Metric) else measure(t) for t in lone]
        sizes, sides = [totals @ each.size for each in adds], []
        for each, size in zip(adds, sizes, strict=True):
            value = divide(totals @ each.hits, size)
            sides.append((value, divide(each.hits - value * each.size, size)))
        heaviest = np.abs(adds[0].hits).max() * divide(moments.sum(), totals.sum())
        return sides[0], sides[1], divide(heaviest**2, sizes[0] * sizes[1])

    def _tally(self, decided: Ints, groups: Sequence[GroupCells]) -> Tally:
        folding, wanted = (
            np.eye(6, dtype=np.int64)[2 * _LABEL + decided],
            self.favourable_is_positive,
        )
        cells = np.array([each.cells for each in groups]) @ folding

        def folded(totals: Floats, moments: Floats) -> Tally:
            return Tally.of(Sums(cells, totals @ folding, folding.T @ moments @ folding), wanted)

        found = Tally(cells.reshape(-1, 3, 2), wanted)
        if any(each.totals for each in groups):
            found = folded(*map(np.array, zip(*(each.sums() for each in groups), strict=True)))
        if all(each.weighted for each in groups):
            second = np.reshape([each.weighted for each in groups], (len(groups), -1, KINDS_OF_ROW))
            found = replace(found, weighted=folded(second[:, 0], second[:, 1:]))
        if all(each.error_costs for each in groups):
            row_costs = np.reshape(groups[0].error_costs[:-1], (2, -1))[
                decided, np.arange(KINDS_OF_ROW)
            ]
            found = replace(found, error_costs=(row_costs @ folding).reshape(1, 3, 2))
        return found

    def _counts(self, decided: Ints) -> Counts:
        parts = []
        whole = self.whole._counts(decided) if self.whole else None
        for attribute in dict.fromkeys(each.attribute for each in self.groups[1:]):
            own = {at: g for at, g in enumerate(self.groups) if at and g.attribute == attribute}
            rules = GroupRules(
                tuple(str(each.group) for each in own.values() if each.is_unstated),
                next((each.group for each in own.values() if each.is_chosen_reference), None),
                tuple(each.group for each in own.values() if each.is_main) or None,
            )
            names, true = (
                tuple(g.group for g in own.values()),
                whole.breakdown(attribute) if whole else None,
            )
            parts.append(
                Breakdown(attribute, names, self._tally(decided, list(own.values())), rules, true)
            )
        return Counts(self._tally(decided, self.groups[:1])[0], tuple(parts))


def _group_cells(people: People, attribute: Attribute, kinds: Ints) -> Iterator[GroupCells]:
    sampling, rules, groups = people.sampling, attribute.rules, attribute.groups
    weighted: Sequence[Any] = [()] * len(groups)
    if attribute.is_estimated:
        memberships = people.memberships(attribute)
        first, second = (
            [s.sums(kinds, KINDS_OF_ROW) for s in each] for each in memberships.samplings(sampling)
        )
        totals, moments = (
            np.vstack([s.totals for s in first]),
            np.vstack([s.moments for s in first]),
        )
        sums = Sums(
            memberships.whole_people(totals), totals, moments * memberships.doubt[:, None, None]
        )
        weighted = [np.append(each.totals, each.moments).tolist() for each in second]
    else:
        sums = sampling.sums(kinds, KINDS_OF_ROW, attribute.codes, len(groups))
    is_simple = sampling.is_simple and not attribute.is_estimated
    for at, group in enumerate(groups):
        yield GroupCells(
            attribute.name,
            group,
            tuple(sums.people[at].tolist()),
            () if is_simple else tuple(sums.totals[at].tolist()),
            () if is_simple else tuple(sums.moments[at].ravel().tolist()),
            group in rules.unstated,
            group is not None and group == rules.reference,
            group in (rules.main_groups or ()),
            tuple(weighted[at]),
        )


def _error_costs(people: People, row_costs: Floats, kinds: Ints) -> tuple[float, ...]:
    """The variance is linearised as in `Process.change`, with one imagined disagreement."""
    sampling, has_label = people.sampling, people.labels != UNKNOWN
    masses, rows = sampling.masses_of(len(kinds)), np.arange(len(kinds))
    now, before = (
        row_costs[rows, d] * (d != people.labels) * has_label
        for d in (_OWN[kinds], _BASELINE[kinds])
    )
    size = masses @ has_label
    errors = now - before - divide(masses @ (now - before), size) * has_label
    heaviest = row_costs.mean(axis=0).max() * sampling.scatter(np.ones(len(rows))) / masses.sum()
    variance = np.nan_to_num(divide(sampling.scatter(errors) + heaviest**2, size**2))
    sums = [np.bincount(kinds, masses * each, KINDS_OF_ROW) for each in row_costs.T]
    return tuple(np.append(sums, variance).tolist())


@dataclass(frozen=True, eq=False)
class Comparison:
    """A baseline and its rivals, on the same people. Intervals hold for all the rivals at once."""

    baseline: Process
    rivals: tuple[Process, ...]

    @classmethod
    def of(cls, people: People, decisions: Mapping[str, Mask], **more: Any) -> "Comparison":
        """The first of the named `decisions` are the baseline's."""
        before = next(iter(decisions.values()))
        first, *rest = (Process.of(n, people, d, before, **more) for n, d in decisions.items())
        return cls(first, tuple(rest))

    @property
    def processes(self) -> tuple[Process, ...]:
        return self.baseline, *self.rivals

    def pair(self, criterion: Criterion) -> Pair | None:
        """The groups that a change in this criterion's figure is about: the baseline's pair."""
        return judge_decisions(self.baseline.counts, criterion).lead

    def change(self, rival: Process, metric: Metric) -> Estimate:
        if metric in DISPARITIES:
            return rival.gap_change(metric, len(self.rivals))
        return rival.change(metric, comparisons=len(self.rivals))

    def fairness_change(self, rival: Process, criterion: Criterion) -> Estimate:
        pair = self.pair(criterion)
        return rival.pair_change(pair, criterion, len(self.rivals)) if pair else _UNDEFINED

    def pooled(self) -> "Comparison":
        return Comparison(self.baseline.pooled(), tuple(each.pooled() for each in self.rivals))


def paired_difference(measure: Measure, people: People, first: Mask, second: Mask) -> Estimate:
    """For everyone: the figure under the first decisions, minus that under the second."""
    return Process.of("", replace(people, attributes=()), first, second).change(measure)


def paired_cost(costs: Costs, people: People, first: Mask, second: Mask) -> Estimate:
    """For each 1,000 people: what the first decisions' errors cost, minus the second's."""
    return Process.of("", replace(people, attributes=()), first, second).cost_change(costs)


@dataclass(frozen=True)
class WidestPair:
    """The two groups that are furthest apart in a rate, of so many `pairs` that might have been.

    The rate of `group` is the lower.
    """

    metric: Metric
    attribute: str
    against: str | None
    group: str | None
    pairs: int


def widest_pair(counts: Counts, gap: Metric) -> WidestPair | None:
    widest, pairs = [], 0
    for part in counts.breakdowns:
        for metric in counts.compared_rates(gap):
            rates = part.rates(metric)
            if rates.pairs:
                pairs += int(rates.pairs)
                values = np.where(rates.in_headline, rates.rate.value, np.nan)
                order = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
                ends = part.groups[order[-1]], part.groups[order[0]]
                widest.append((values[order[-1]] - values[order[0]], metric, part.attribute, ends))
    if not widest:
        return None
    _, metric, attribute, (high, low) = max(widest, key=lambda each: each[0])
    return WidestPair(metric, attribute, high, low, pairs)

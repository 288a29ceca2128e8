"""The count table, from which every figure is looked up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, cast

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.definitions import DISPARITIES, Metric
from fairshift.metrics.estimated import Memberships
from fairshift.metrics.gaps import GroupRates, worst_gap, worst_impact_ratio
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.tally import Tally
from fairshift.people.groups import Attribute, GroupRules, joint_cells


@dataclass(frozen=True, eq=False)
class Breakdown:
    """One attribute's tallies, with its groups along the last free axis.

    If small groups were pooled for a report, `whole` has the true groups, which give the verdict.
    """

    attribute: str
    groups: tuple[str | None, ...]
    tally: Tally
    rules: GroupRules = field(default_factory=GroupRules)
    whole: "Breakdown | None" = None

    @classmethod
    def stacked(cls, parts: Sequence["Breakdown"]) -> "Breakdown":
        wholes = [part.whole for part in parts if part.whole]
        tally = Tally.stacked([part.tally for part in parts])
        return replace(parts[0], tally=tally, whole=cls.stacked(wholes) if wholes else None)

    def at(self, index: Any) -> "Breakdown":
        return replace(self, tally=self.tally[index], whole=self.whole and self.whole.at(index))

    def reversed(self) -> "Breakdown":
        whole = self.whole and self.whole.reversed()
        return replace(self, tally=self.tally.reversed(), whole=whole)

    def rates(self, metric: Metric) -> GroupRates:
        if metric is Metric.FAVOURABLE_RATE:
            return self.favoured
        known, main_groups = self.rules.known(self.groups), self.rules.is_main(self.groups)
        return self._with_weighted(
            GroupRates(self.tally.rate(metric), known, main_groups=main_groups), metric
        )

    @cached_property
    def favoured(self) -> GroupRates:
        rates = self._against_reference(self.tally.rate(Metric.FAVOURABLE_RATE))
        return self._with_weighted(rates, Metric.FAVOURABLE_RATE)

    def _with_weighted(self, rates: GroupRates, metric: Metric) -> GroupRates:
        if (weighted := self.tally.weighted) is None:
            return rates
        return replace(rates, weighted=weighted.rate(metric), sizes=self.tally.headcounts)

    def label_rates(self) -> GroupRates:
        return self._against_reference(self.tally.favourable_labels())

    def estimate(self, metric: Metric) -> Estimate:
        match metric:
            case Metric.IMPACT_RATIO:
                return self.favoured.to_reference()
            case Metric.ADVERSE_RATIO:
                return self.favoured.to_reference(adverse=True)
            case Metric.RATIO_TO_EVERYONE:
                return self.favoured.to_everyone()
        return self.tally.estimate(metric)

    def _against_reference(self, rate: Rate) -> GroupRates:
        rules = self.rules
        chosen = self.groups.index(rules.reference) if rules.reference is not None else None
        return GroupRates(rate, rules.known(self.groups), True, chosen, rules.is_main(self.groups))


@dataclass(frozen=True, eq=False)
class Counts:
    """Everyone's tally and each attribute's, for one setting or for an array of settings."""

    everyone: Tally
    breakdowns: tuple[Breakdown, ...]

    def __getitem__(self, index: Any) -> "Counts":
        return Counts(self.everyone[index], tuple(part.at(index) for part in self.breakdowns))

    @cached_property
    def settings(self) -> list["Counts"]:
        """Each of a row of settings. They are kept, so that what is worked out for one is too."""
        return [self[at] for at in range(len(self.everyone.n))]

    @cached_property
    def selection_rate(self) -> Floats:
        return self.everyone.rate(Metric.FAVOURABLE_RATE).value

    def breakdown(self, attribute: str) -> Breakdown:
        return next(each for each in self.breakdowns if each.attribute == attribute)

    def only(self, breakdown: Breakdown) -> "Counts":
        return replace(self, breakdowns=(breakdown,))

    def reversed(self) -> "Counts":
        """The same decisions, were the other one what people want."""
        return Counts(self.everyone.reversed(), tuple(part.reversed() for part in self.breakdowns))

    def without_main_groups(self) -> "Counts":
        """As an audit sees them, with the smaller groups in the overall figures too."""
        parts = (replace(p, rules=replace(p.rules, main_groups=None)) for p in self.breakdowns)
        return replace(self, breakdowns=tuple(parts))

    def estimate(self, metric: Metric) -> Estimate:
        """A figure for everyone; for fairness, the worst over the attributes."""
        if metric not in DISPARITIES:
            return self.everyone.estimate(metric)
        if not self.breakdowns:
            undefined = np.full(self.everyone.n.shape, np.nan)
            return Estimate(undefined, undefined, undefined)
        if metric is Metric.IMPACT_RATIO:
            return worst_impact_ratio([part.favoured for part in self.breakdowns])
        rates = self.compared_rates(metric)
        return worst_gap([[part.rates(rate) for rate in rates] for part in self.breakdowns])

    def compared_rates(self, gap: Metric) -> tuple[Metric, ...]:
        """The rates whose range between groups is this gap."""
        # The selection rate among people whose outcome is favourable, and then among the others.
        by_outcome = (Metric.RECALL, Metric.FALSE_POSITIVE_RATE)
        if not self.everyone.favourable_is_positive:
            by_outcome = (Metric.TRUE_NEGATIVE_RATE, Metric.FALSE_NEGATIVE_RATE)
        rates = {
            Metric.OPPORTUNITY_GAP: by_outcome[:1],
            Metric.ODDS_GAP: by_outcome,
            Metric.PRECISION_GAP: (Metric.PRECISION,),
        }
        return rates.get(gap, (Metric.FAVOURABLE_RATE,))

    @cached_property
    def base_rates_differ(self) -> bool:
        """For one setting: whether one group's outcomes are significantly better than another's."""
        return self.everyone.has_labels and self.label_gap().excludes_zero

    def label_gap(self) -> Estimate:
        """The parity gap that the labels themselves have."""
        if not self.breakdowns:
            return self.estimate(Metric.PARITY_GAP)
        return worst_gap([[part.label_rates()] for part in self.breakdowns])


def stack_counts(settings: Sequence[Counts]) -> Counts:
    """Several settings' counts of the same groups, along a new first axis."""

    by_attribute = zip(*(each.breakdowns for each in settings), strict=True)
    return Counts(
        Tally.stacked([each.everyone for each in settings]),
        tuple(map(Breakdown.stacked, by_attribute)),
    )


@dataclass(frozen=True, eq=False)
class People:
    """The rows that are counted: their labels and groups, and any `row_costs`, as `Costs` gives.

    `unread` marks those whose label is unknown because its cell could not be read, and
    `unread_groups` those with such a cell in a protected column.
    """

    labels: Ints
    attributes: tuple[Attribute, ...]
    favourable_is_positive: bool = True
    sampling: Sampling = field(default_factory=Sampling)
    row_costs: Floats | None = None
    unread: Mask | None = None
    unread_groups: Mask | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def headcount(self) -> int:
        return len(self) if self.sampling.counts is None else int(self.sampling.counts.sum())

    def share(self, marked: Mask) -> float:
        return float(np.average(marked, weights=self.sampling.masses))

    def take(self, rows: Ints) -> "People":
        attributes = tuple(attribute.take(rows) for attribute in self.attributes)
        return replace(
            self,
            labels=self.labels[rows],
            attributes=attributes,
            sampling=self.sampling.take(rows),
            row_costs=None if self.row_costs is None else self.row_costs[rows],
            unread=None if self.unread is None else self.unread[rows],
            unread_groups=None if self.unread_groups is None else self.unread_groups[rows],
        )

    def regrouped(self, marked: Mask) -> Iterator["People"]:
        """With the `marked` people whose group could not be read in each known group in turn."""
        if self.unread_groups is None:
            return
        for at, attribute in enumerate(self.attributes):
            if attribute.is_estimated:
                continue
            is_moved = marked & self.unread_groups & ~attribute.known[attribute.codes]
            for group in np.flatnonzero(attribute.known) if is_moved.any() else ():
                attributes = list(self.attributes)
                attributes[at] = replace(
                    attribute, members=np.where(is_moved, group, attribute.codes)
                )
                yield replace(self, attributes=tuple(attributes))

    def without_empty_groups(self) -> "People":
        return replace(self, attributes=tuple(a.without_empty_groups() for a in self.attributes))

    def with_main_groups(self, *populations: Ints) -> "People":
        """Settle which groups steer: those that are large enough in any of these."""
        attributes = []
        for each in self.attributes:
            sizes = np.array([each.take(rows).sizes() for rows in populations])
            is_main = GroupRates(Rate(sizes, sizes), each.known).is_main
            main_groups = compress(each.groups, map(any, is_main.T))
            attributes.append(
                replace(each, rules=replace(each.rules, main_groups=tuple(main_groups)))
            )
        return replace(self, attributes=tuple(attributes))

    def as_independent(self) -> "People":
        """The same figures, and far quicker to count where no interval is shown."""
        return replace(self, sampling=replace(self.sampling, person_ids=None))

    def need_recorded(self) -> None:
        """For a question that cannot use chances of groups."""
        for each in self.attributes:
            _ = each.codes

    def memberships(self, attribute: Attribute) -> Memberships:
        return Memberships.of(attribute.members, self.sampling)

    def members(self, attribute: str, group: str | None) -> Mask:
        found = next(each for each in self.attributes if each.name == attribute)
        return found.codes == found.groups.index(group)

    def count(self, decisions: Mask) -> Counts:
        return self.count_each([decisions])[0]

    def count_each(self, decisions: Iterable[Mask]) -> Counts:
        """Counts indexed by setting."""
        return self.count_table((each.astype(float) for each in decisions), [1.0])[:, 0]

    def count_at(self, scores: Floats, thresholds: Floats) -> Counts:
        """Counts indexed by threshold, in any order."""
        ascending, index = np.unique(thresholds, return_inverse=True)
        return self.count_table([scores], ascending)[0][index]

    def count_table(self, scores: Iterable[Floats], thresholds: Sequence[float] | Floats) -> Counts:
        """Counts indexed by (model, threshold), for ascending thresholds."""
        recorded = [
            Attribute.everyone(len(self)),
            *(a for a in self.attributes if not a.is_estimated),
        ]
        estimated = {a: self.memberships(a) for a in self.attributes if a.is_estimated}
        joint, steps = joint_cells(recorded), len(thresholds)
        tables: defaultdict[Attribute, list[Tally]] = defaultdict(list)
        for model_scores in scores:
            passed = np.searchsorted(thresholds, model_scores, side="right")
            found = self._recorded(recorded, joint, passed, steps)
            if self.row_costs is not None:
                found[0] = replace(found[0], error_costs=self._error_costs(passed, steps)[:, None])
            found += [self._estimated(each, passed, steps) for each in estimated.values()]
            for attribute, tally in zip([*recorded, *estimated], found, strict=True):
                tables[attribute].append(tally)
        parts = (
            Breakdown(a.name, a.groups, Tally.stacked(tables[a]), a.rules) for a in self.attributes
        )
        return Counts(Tally.stacked(tables[recorded[0]])[:, :, 0], tuple(parts))

    def _recorded(
        self, attributes: Sequence[Attribute], joint: tuple[Ints, Ints], passed: Ints, steps: int
    ) -> list[Tally]:
        if self.sampling.person_ids is None:
            return self._tallies(attributes, *joint, passed, steps)
        return [self._clustered(each, passed, steps) for each in attributes]

    def _estimated(self, memberships: Memberships, passed: Ints, steps: int) -> Tally:
        everyone = Attribute.everyone(len(self))
        joint = everyone.codes, np.zeros((1, 1), int)

        def by_group(samplings: Sequence[Sampling]) -> Tally:
            parts = (replace(self, sampling=each) for each in samplings)
            found = Tally.stacked(
                [p._recorded([everyone], joint, passed, steps)[0][:, 0] for p in parts], 1
            )
            people = memberships.whole_people(cast(Floats, found.totals).reshape(steps, -1, 6))
            return replace(found, cells=people.reshape(found.cells.shape))

        first, second = map(by_group, memberships.samplings(self.sampling))
        moments = cast(Floats, first.moments) * memberships.doubt[:, None, None]
        return replace(first, moments=moments, weighted=second)

    def _error_costs(self, passed: Ints, steps: int) -> Floats:
        """By (threshold, label, decision)."""
        index = self.labels.astype(int) * (steps + 1) + passed
        amounts = cast(Floats, self.row_costs).T * self.sampling.masses_of(len(self))
        no, yes = (np.bincount(index, each, 3 * (steps + 1)).reshape(3, -1) for each in amounts)
        return np.stack([no.cumsum(axis=1)[:, :-1].T, yes[:, ::-1].cumsum(axis=1)[:, -2::-1].T], -1)

    def _tallies(
        self, attributes: Sequence[Attribute], cells: Ints, members: Ints, passed: Ints, steps: int
    ) -> list[Tally]:
        """For each attribute, by (threshold, group). `passed` counts a row's thresholds."""
        index = (cells * 3 + self.labels) * (steps + 1) + passed

        def summed(amounts: Floats | Ints | None) -> Iterator[Any]:
            totals = np.bincount(index, amounts, len(members) * 3 * (steps + 1))
            by_cell: Any = totals.astype(np.int64 if amounts is None else amounts.dtype)
            for attribute, member in zip(attributes, members.T, strict=True):
                by_group = np.zeros((len(attribute.groups), 3, steps + 1), by_cell.dtype)
                np.add.at(by_group, member, by_cell.reshape(-1, 3, steps + 1))
                below, above = by_group.cumsum(axis=-1), by_group[..., ::-1].cumsum(axis=-1)
                yield np.moveaxis(np.stack([below[..., :-1], above[..., -2::-1]], axis=-1), 2, 0)

        sampling, wanted = self.sampling, self.favourable_is_positive
        if sampling.weights is None:
            return [Tally(people, wanted) for people in summed(sampling.counts)]
        masses = sampling.masses_of(len(self))
        parts = map(summed, (sampling.counts, masses, masses * sampling.weights))
        return [
            Tally(people, wanted, totals, squares.reshape(steps, -1, 6, 1) * np.eye(6))
            for people, totals, squares in zip(*parts, strict=True)
        ]

    def _clustered(self, attribute: Attribute, passed: Ints, steps: int) -> Tally:
        kinds = (2 * self.labels.astype(int) + (passed > step) for step in range(steps))
        sums = (self.sampling.sums(k, 6, attribute.codes, len(attribute.groups)) for k in kinds)
        return Tally.stacked([Tally.of(each, self.favourable_is_positive) for each in sums])

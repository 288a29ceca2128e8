"""The contingency table of people by group, label and decision, from which every figure is read.

`People` holds the rows and counts them. `Counts` is the result: a confusion matrix for everyone,
and a `Breakdown` with one for each group of each protected attribute. Their leading axes run over
settings, where a setting is one model at one threshold.

Many thresholds are counted in one pass over the rows. Let h(j) be the number of rows whose score
reaches exactly j of the ascending thresholds. At threshold s, counted from 0, the negative
decisions are the sum of h(j) over j ≤ s, and the positive ones its sum over j > s.
"""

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

_FEW_THRESHOLDS = 32  # up to here, on a long table, comparing with each beats a binary search
_LABELS = 3  # negative, positive and unknown
_CELLS = 2 * _LABELS  # of a confusion matrix: label × decision


@dataclass(frozen=True, eq=False)
class Breakdown:
    """One protected attribute's confusion matrices. `tally` is indexed by (..., group).

    `groups` has their names, with None for the people whose group is missing. After cell
    suppression for a report, `whole` has the unsuppressed breakdown, which gives the verdict.
    """

    attribute: str
    groups: tuple[str | None, ...]
    tally: Tally
    rules: GroupRules = field(default_factory=GroupRules)
    whole: "Breakdown | None" = None

    @classmethod
    def stacked(cls, parts: Sequence["Breakdown"]) -> "Breakdown":
        """Return several settings' breakdowns of the same groups, along a new first axis."""
        tally = Tally.stacked([breakdown.tally for breakdown in parts])
        unsuppressed = [breakdown.whole for breakdown in parts if breakdown.whole]
        whole = cls.stacked(unsuppressed) if unsuppressed else None
        return replace(parts[0], tally=tally, whole=whole)

    def at(self, index: Any) -> "Breakdown":
        """Return the breakdown of the settings at this numpy index."""
        whole = self.whole.at(index) if self.whole else None
        return replace(self, tally=self.tally[index], whole=whole)

    def reversed(self) -> "Breakdown":
        """Return the same counts, with the other class as the favourable one."""
        whole = self.whole.reversed() if self.whole else None
        return replace(self, tally=self.tally.reversed(), whole=whole)

    def rates(self, metric: Metric) -> GroupRates:
        """Return each group's value of a rate, such as recall, ready to be compared."""
        if metric is Metric.FAVOURABLE_RATE:
            return self.favoured
        known = self.rules.known(self.groups)
        main_groups = self.rules.is_main(self.groups)
        rates = GroupRates(self.tally.rate(metric), known, main_groups=main_groups)
        return self._with_weighted(rates, metric)

    @cached_property
    def favoured(self) -> GroupRates:
        """Each group's selection rate."""
        rates = self._with_reference(self.tally.rate(Metric.FAVOURABLE_RATE))
        return self._with_weighted(rates, Metric.FAVOURABLE_RATE)

    def label_rates(self) -> GroupRates:
        """Return each group's base rate of the favourable outcome."""
        return self._with_reference(self.tally.favourable_labels())

    def estimate(self, metric: Metric) -> Estimate:
        """Return each group's value of a metric, with its 95% CI."""
        match metric:
            case Metric.IMPACT_RATIO:
                return self.favoured.to_reference()
            case Metric.ADVERSE_RATIO:
                return self.favoured.to_reference(adverse=True)
            case Metric.RATIO_TO_EVERYONE:
                return self.favoured.to_everyone()
        return self.tally.estimate(metric)

    def _with_reference(self, rate: Rate) -> GroupRates:
        """Return a rate of the favourable decision or label, with any chosen reference group."""
        reference = self.rules.reference
        return GroupRates(
            rate,
            known=self.rules.known(self.groups),
            is_favourable=True,
            chosen=None if reference is None else self.groups.index(reference),
            main_groups=self.rules.is_main(self.groups),
        )

    def _with_weighted(self, rates: GroupRates, metric: Metric) -> GroupRates:
        """Return the rates with their probability-weighted estimate too, if there is one."""
        weighted_tally = self.tally.weighted
        if weighted_tally is None:
            return rates
        return replace(rates, weighted=weighted_tally.rate(metric), sizes=self.tally.headcounts)


@dataclass(frozen=True, eq=False)
class Counts:
    """Everyone's tally and each attribute's, for one setting or for an array of settings."""

    everyone: Tally
    breakdowns: tuple[Breakdown, ...]

    def __getitem__(self, index: Any) -> "Counts":
        """Return the counts of the settings at this numpy index."""
        breakdowns = tuple(breakdown.at(index) for breakdown in self.breakdowns)
        return Counts(self.everyone[index], breakdowns)

    @cached_property
    def settings(self) -> list["Counts"]:
        """The counts of each setting on the first axis. They are cached, with their own caches."""
        return [self[setting] for setting in range(len(self.everyone.n))]

    @cached_property
    def selection_rate(self) -> Floats:
        return self.everyone.rate(Metric.FAVOURABLE_RATE).value

    def breakdown(self, attribute: str) -> Breakdown:
        """Return the breakdown of the attribute with this name."""
        return next(each for each in self.breakdowns if each.attribute == attribute)

    def only(self, breakdown: Breakdown) -> "Counts":
        """Return the counts with this as their only attribute."""
        return replace(self, breakdowns=(breakdown,))

    def reversed(self) -> "Counts":
        """Return the same counts, with the other class as the favourable one."""
        breakdowns = tuple(breakdown.reversed() for breakdown in self.breakdowns)
        return Counts(self.everyone.reversed(), breakdowns)

    def without_main_groups(self) -> "Counts":
        """Return the counts without a model's fixed list of main groups, as an audit has them.

        The overall figures then cover the smaller groups too.
        """
        breakdowns = tuple(
            replace(breakdown, rules=replace(breakdown.rules, main_groups=None))
            for breakdown in self.breakdowns
        )
        return replace(self, breakdowns=breakdowns)

    def estimate(self, metric: Metric) -> Estimate:
        """Return a metric for everyone, with its 95% CI. A disparity is the worst attribute's."""
        if metric not in DISPARITIES:
            return self.everyone.estimate(metric)
        if not self.breakdowns:
            undefined = np.full(self.everyone.n.shape, np.nan)
            return Estimate(undefined, undefined, undefined)
        if metric is Metric.IMPACT_RATIO:
            return worst_impact_ratio([breakdown.favoured for breakdown in self.breakdowns])
        compared = self.compared_rates(metric)
        rates_by_attribute = []
        for breakdown in self.breakdowns:
            rates_by_attribute.append([breakdown.rates(rate) for rate in compared])
        return worst_gap(rates_by_attribute)

    def compared_rates(self, gap: Metric) -> tuple[Metric, ...]:
        """Return the one or two rates that a disparity, such as the odds gap, compares by group."""
        # The selection rate of the people whose outcome is favourable, and that of the others.
        if self.everyone.favourable_is_positive:
            if_qualified, if_unqualified = Metric.RECALL, Metric.FALSE_POSITIVE_RATE
        else:
            if_qualified, if_unqualified = Metric.TRUE_NEGATIVE_RATE, Metric.FALSE_NEGATIVE_RATE
        match gap:
            case Metric.OPPORTUNITY_GAP:
                return (if_qualified,)
            case Metric.ODDS_GAP:
                return if_qualified, if_unqualified
            case Metric.PRECISION_GAP:
                return (Metric.PRECISION,)
        return (Metric.FAVOURABLE_RATE,)

    @cached_property
    def base_rates_differ(self) -> bool:
        """Whether two groups' base rates differ significantly. It needs a single setting."""
        return self.everyone.has_labels and self.label_gap().excludes_zero

    def label_gap(self) -> Estimate:
        """Return the widest gap between two groups' base rates: the labels' own parity gap."""
        if not self.breakdowns:
            return self.estimate(Metric.PARITY_GAP)  # undefined, in the right shape
        return worst_gap([[breakdown.label_rates()] for breakdown in self.breakdowns])


def _thresholds_reached(scores: Floats, thresholds: Sequence[float] | Floats) -> Ints:
    """Return how many of the ascending thresholds each score is at or above."""
    if len(thresholds) > _FEW_THRESHOLDS:
        return np.searchsorted(thresholds, scores, side="right")
    n_reached = np.full(len(scores), len(thresholds), np.int8)
    for threshold in thresholds:
        n_reached -= scores < threshold
    return n_reached.astype(np.intp)


def stack_counts(settings: Sequence[Counts]) -> Counts:
    """Return several settings' counts of the same groups, along a new first axis."""
    everyone = Tally.stacked([counts.everyone for counts in settings])
    by_attribute = zip(*(counts.breakdowns for counts in settings), strict=True)
    return Counts(everyone, tuple(map(Breakdown.stacked, by_attribute)))


@dataclass(frozen=True, eq=False)
class People:
    """The rows that decisions are counted over.

    Attributes
    ----------
    labels : array of shape (row,)
        0 for negative, 1 for positive and 2 for unknown.
    attributes : tuple of Attribute
        Each row's group, or its group probabilities, in each protected attribute.
    favourable_is_positive : bool
        Whether the positive class is the one that people want.
    sampling : Sampling
        Any frequency counts, survey weights and person ids.
    row_costs : array of shape (row, decision), optional
        What a negative and a positive decision would cost if wrong, where that varies by row.
    unread, unread_groups : masks of shape (row,), optional
        The rows whose label, or whose group, is unknown because its cell could not be read.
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
        """The number of rows or, with frequency counts, of the people that they stand for."""
        return len(self) if self.sampling.counts is None else int(self.sampling.counts.sum())

    def share(self, marked: Mask) -> float:
        """Return the weighted share of the people who are in the `marked` rows."""
        return float(np.average(marked, weights=self.sampling.masses))

    def take(self, rows: Ints) -> "People":
        """Return the rows at these positions."""
        return replace(
            self,
            labels=self.labels[rows],
            attributes=tuple(attribute.take(rows) for attribute in self.attributes),
            sampling=self.sampling.take(rows),
            row_costs=None if self.row_costs is None else self.row_costs[rows],
            unread=None if self.unread is None else self.unread[rows],
            unread_groups=None if self.unread_groups is None else self.unread_groups[rows],
        )

    def regrouped(self, marked: Mask) -> Iterator["People"]:
        """Yield copies in which the `marked` rows whose group could not be read all join one group.

        There is a copy for each known group of each attribute that has such rows. They serve a
        sensitivity analysis: a pass must hold whichever group those people are in.
        """
        if self.unread_groups is None:
            return
        for position, attribute in enumerate(self.attributes):
            if attribute.is_estimated:
                continue
            has_known_group = attribute.known[attribute.codes]
            is_moved = marked & self.unread_groups & ~has_known_group
            if not is_moved.any():
                continue
            for group in np.flatnonzero(attribute.known):
                codes = np.where(is_moved, group, attribute.codes)
                attributes = list(self.attributes)
                attributes[position] = replace(attribute, members=codes)
                yield replace(self, attributes=tuple(attributes))

    def without_empty_groups(self) -> "People":
        attributes = tuple(attribute.without_empty_groups() for attribute in self.attributes)
        return replace(self, attributes=attributes)

    def with_main_groups(self, *populations: Ints) -> "People":
        """Return the same people with each attribute's main groups fixed, as a model needs them.

        Each of the `populations` is an array of row positions. A group is a main one if it is
        large enough in any of them.
        """
        attributes = []
        for attribute in self.attributes:
            sizes = np.array([attribute.take(rows).sizes() for rows in populations])
            # Only the denominators decide the main groups, so any numerator will do.
            is_main = GroupRates(Rate(sizes, sizes), attribute.known).is_main
            is_main_in_any = np.asarray(is_main.any(axis=0))
            main_groups = tuple(compress(attribute.groups, is_main_in_any))
            rules = replace(attribute.rules, main_groups=main_groups)
            attributes.append(replace(attribute, rules=rules))
        return replace(self, attributes=tuple(attributes))

    def as_independent(self) -> "People":
        """Return the same rows with no clustering by person.

        They give the same point estimates far more quickly, but intervals that are not valid.
        """
        return replace(self, sampling=replace(self.sampling, person_ids=None))

    def need_recorded(self) -> None:
        """Raise an `InputError` if any attribute is known only as group probabilities."""
        for attribute in self.attributes:
            _ = attribute.codes  # which raises it

    def memberships(self, attribute: Attribute) -> Memberships:
        """Return the row weights of each group, for an attribute of group probabilities."""
        return Memberships.of(attribute.members, self.sampling)

    def members(self, attribute: str, group: str | None) -> Mask:
        """Return which rows are in this group of the attribute with this name."""
        named = next(each for each in self.attributes if each.name == attribute)
        return named.codes == named.groups.index(group)

    def count(self, decisions: Mask) -> Counts:
        """Return the counts of one decision for each row, where True is positive."""
        return self.count_each([decisions])[0]

    def count_each(self, decisions: Iterable[Mask]) -> Counts:
        """Return the counts of several arrays of decisions, with a first axis over those arrays."""
        as_scores = (mask.astype(float) for mask in decisions)
        return self.count_table(as_scores, thresholds=[1.0])[:, 0]

    def count_at(self, scores: Floats, thresholds: Floats) -> Counts:
        """Return the counts of one score at each of the thresholds, which may be in any order."""
        ascending, original_order = np.unique(thresholds, return_inverse=True)
        return self.count_table([scores], ascending)[0][original_order]

    def count_table(self, scores: Iterable[Floats], thresholds: Sequence[float] | Floats) -> Counts:
        """Return the counts indexed by (model, threshold).

        `scores` has one array for each model, and the `thresholds` must ascend. A score at or above
        a threshold is a positive decision.
        """
        recorded, combinations = self._recorded
        everyone = recorded[0]
        estimated = {each: self.memberships(each) for each in self.attributes if each.is_estimated}
        n_thresholds = len(thresholds)

        tallies_by_model: defaultdict[Attribute, list[Tally]] = defaultdict(list)
        for model_scores in scores:
            n_reached = _thresholds_reached(model_scores, thresholds)
            tallies = self._tally_recorded(recorded, combinations, n_reached, n_thresholds)
            if self.row_costs is not None:  # only everyone's tally has costs, as a single group
                error_costs = self._error_costs(n_reached, n_thresholds)[:, None]
                tallies[0] = replace(tallies[0], error_costs=error_costs)
            for memberships in estimated.values():
                tallies.append(self._tally_estimated(memberships, n_reached, n_thresholds))
            for attribute, tally in zip([*recorded, *estimated], tallies, strict=True):
                tallies_by_model[attribute].append(tally)

        breakdowns = []
        for attribute in self.attributes:
            tally = Tally.stacked(tallies_by_model[attribute])
            breakdowns.append(Breakdown(attribute.name, attribute.groups, tally, attribute.rules))
        return Counts(Tally.stacked(tallies_by_model[everyone])[:, :, 0], tuple(breakdowns))

    @cached_property
    def _recorded(self) -> tuple[list[Attribute], tuple[Ints, Ints]]:
        """Everyone as one group, then each attribute that is recorded; and their `joint_cells`."""
        everyone = Attribute.everyone(len(self))
        recorded = [everyone, *(each for each in self.attributes if not each.is_estimated)]
        return recorded, joint_cells(recorded)

    # Below, `n_reached` has the number of thresholds that each row's score reaches.

    def _tally_recorded(
        self,
        attributes: Sequence[Attribute],
        combinations: tuple[Ints, Ints],
        n_reached: Ints,
        n_thresholds: int,
    ) -> list[Tally]:
        """Return a tally by (threshold, group) for each attribute whose groups are recorded."""
        if self.sampling.person_ids is None:
            return self._tally_independent(attributes, combinations, n_reached, n_thresholds)
        return [self._tally_clustered(each, n_reached, n_thresholds) for each in attributes]

    def _tally_independent(
        self,
        attributes: Sequence[Attribute],
        combinations: tuple[Ints, Ints],
        n_reached: Ints,
        n_thresholds: int,
    ) -> list[Tally]:
        """Return a tally by (threshold, group) for each attribute, where rows are independent.

        `combinations` has each row's combination of groups, and then each combination's group, by
        (combination, attribute). So one histogram of the rows serves all of the attributes.
        """
        combination_of_row, groups_of_combination = combinations
        n_bins = n_thresholds + 1
        bin_of_row = (combination_of_row * _LABELS + self.labels) * n_bins + n_reached

        def summed(row_values: Floats | Ints | None) -> Iterator[Any]:
            """Yield each attribute's sums by (threshold, group, label, decision). None counts."""
            flat = np.bincount(
                bin_of_row, row_values, len(groups_of_combination) * _LABELS * n_bins
            )
            dtype = np.int64 if row_values is None else row_values.dtype
            histogram: Any = flat.astype(dtype).reshape(-1, _LABELS, n_bins)
            for attribute, groups in zip(attributes, groups_of_combination.T, strict=True):
                by_group = np.zeros((len(attribute.groups), _LABELS, n_bins), histogram.dtype)
                np.add.at(by_group, groups, histogram)
                negative = _at_or_below(by_group)
                positive = _above(by_group)
                yield np.moveaxis(np.stack([negative, positive], axis=-1), 2, 0)

        sampling = self.sampling
        if sampling.weights is None:
            return [Tally(cells, self.favourable_is_positive) for cells in summed(sampling.counts)]

        row_weights = sampling.masses_of(len(self))
        sums_by_attribute = zip(
            summed(sampling.counts),
            summed(row_weights),
            summed(row_weights * sampling.weights),
            strict=True,
        )
        tallies = []
        for cells, totals, squared_weights in sums_by_attribute:
            # Each person is in one cell, so the second moments are diagonal.
            moments = squared_weights.reshape(n_thresholds, -1, _CELLS, 1) * np.eye(_CELLS)
            tallies.append(Tally(cells, self.favourable_is_positive, totals, moments))
        return tallies

    def _tally_clustered(self, attribute: Attribute, n_reached: Ints, n_thresholds: int) -> Tally:
        """Return one attribute's tally by (threshold, group), where a person has several rows.

        The second moments are sums over people, so each threshold needs a pass of its own.
        """
        tallies = []
        for threshold in range(n_thresholds):
            is_positive = n_reached > threshold
            cell_of_row = 2 * self.labels.astype(int) + is_positive
            sums = self.sampling.sums(cell_of_row, _CELLS, attribute.codes, len(attribute.groups))
            tallies.append(Tally.of(sums, self.favourable_is_positive))
        return Tally.stacked(tallies)

    def _tally_estimated(
        self, memberships: Memberships, n_reached: Ints, n_thresholds: int
    ) -> Tally:
        """Return the tally by (threshold, group) of an attribute of group probabilities.

        Each group is all of the rows, under that group's weights. The result is the regression
        estimate, with the probability-weighted one as its `weighted`.
        """
        everyone = Attribute.everyone(len(self))
        one_combination = everyone.codes, np.zeros((1, 1), int)

        def tally_of(group_samplings: Sequence[Sampling]) -> Tally:
            by_group = []
            for sampling in group_samplings:
                reweighted = replace(self, sampling=sampling)
                (of_group,) = reweighted._tally_recorded(
                    [everyone], one_combination, n_reached, n_thresholds
                )
                by_group.append(of_group[:, 0])
            tally = Tally.stacked(by_group, axis=1)
            totals = cast(Floats, tally.totals).reshape(n_thresholds, -1, _CELLS)
            people = memberships.whole_people(totals)
            return replace(tally, cells=people.reshape(tally.cells.shape))

        by_regression = tally_of(memberships.regression_samplings(self.sampling))
        by_weighting = tally_of(memberships.weighted_samplings(self.sampling))
        inflated_moments = cast(Floats, by_regression.moments) * memberships.doubt[:, None, None]
        return replace(by_regression, moments=inflated_moments, weighted=by_weighting)

    def _error_costs(self, n_reached: Ints, n_thresholds: int) -> Floats:
        """Return each cell's cost if it were all wrong, by (threshold, label, decision)."""
        n_bins = n_thresholds + 1
        bin_of_row = self.labels.astype(int) * n_bins + n_reached

        def histogram(costs: Floats) -> Floats:
            flat: Any = np.bincount(bin_of_row, costs, _LABELS * n_bins)
            return flat.reshape(_LABELS, -1)

        row_weights = self.sampling.masses_of(len(self))
        if_negative, if_positive = cast(Floats, self.row_costs).T * row_weights
        negative = _at_or_below(histogram(if_negative))
        positive = _above(histogram(if_positive))
        return np.stack([negative.T, positive.T], axis=-1)


def _at_or_below(histogram: Floats) -> Floats:
    """Return, for each threshold s, the sum of the bins j ≤ s: the negative decisions.

    Along the last axis, bin j has the rows that reach j thresholds. The result is one shorter.
    """
    return histogram.cumsum(axis=-1)[..., :-1]


def _above(histogram: Floats) -> Floats:
    """Return, for each threshold s, the sum of the bins j > s: the positive decisions."""
    from_the_top = histogram[..., ::-1].cumsum(axis=-1)
    return from_the_top[..., -2::-1]

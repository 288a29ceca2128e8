"""Pairwise comparisons of an attribute's groups in one rate, from which every verdict is made.

For a lower rate p₁ and a higher rate p₂, the ratio p₁ / p₂ has the MOVER interval, and the gap
p₂ − p₁ has Newcombe's. The difference is statistically significant if Fisher's exact test rejects
and the gap's interval excludes 0. All three have Bonferroni's correction for the attribute's pairs.

A pair *misses* if its point estimate is on the wrong side of the target. It *fails* if it also
differs significantly.
"""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import ndtri

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.exact import differs
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import ALPHA, Estimate, Rate, critical_value, difference, divide, ratio
from fairshift.metrics.standard import Criterion
from fairshift.privacy import LEAST_PEOPLE

ONE_SIDED_Z = float(ndtri(1 - ALPHA))  # 1.645, for a one-sided 95% bound


@dataclass(frozen=True)
class Pair:
    """Two groups of one attribute, compared in one rate.

    Attributes
    ----------
    attribute, group, against : str
        The attribute, the group with the lower rate, and the group with the higher.
    rates, people : (group's, against's)
        The two rates, and the number of people in their denominators.
    ratio, interval
        The lower rate over the higher, and its 95% CI.
    fails : bool
        Whether it both `misses` and `is_beyond_chance`.
    is_beyond_chance : bool
        Whether the difference is statistically significant.
    bracket : (float, float), optional
        Where only group probabilities are known, the ratio's two estimates, the lower first.
    gap_interval : (float, float)
        The 95% CI of `gap`.
    metric : Metric
        The rate that is compared.
    misses : bool
        Whether the point estimate is on the wrong side of the target.
    minor : str, optional
        The name of a side that is a small group, and not a main one.
    """

    attribute: str
    group: str
    against: str
    rates: tuple[float, float]
    people: tuple[int, int]
    ratio: float
    interval: tuple[float, float]
    fails: bool
    is_beyond_chance: bool
    bracket: tuple[float, float] | None = None
    gap_interval: tuple[float, float] = (math.nan, math.nan)
    metric: Metric = Metric.FAVOURABLE_RATE
    misses: bool = False
    minor: str | None = None

    @property
    def key(self) -> tuple[str, str, str, Metric]:
        """What identifies the comparison, whatever the decisions and so the figures."""
        return self.attribute, self.group, self.against, self.metric

    @property
    def gap(self) -> float:
        """The higher rate minus the lower."""
        return self.rates[1] - self.rates[0]

    @property
    def shortfall(self) -> float:
        """How many more of `group` would be in the rate's numerator at the rate of `against`."""
        return self.gap * self.people[0]

    def estimate(self, criterion: Criterion) -> Estimate:
        """Return the ratio or the gap, whichever the criterion is about, with its CI."""
        if criterion.is_ratio:
            return Estimate(*np.array([self.ratio, *self.interval]))
        return Estimate(*np.array([self.gap, *self.gap_interval]))

    def rates_in(self, counts: Counts, *, of_labels: bool = False) -> tuple[float, float]:
        """Return the rates of `group` and `against` in other counts.

        With `of_labels`, they are the base rates of the favourable outcome.
        """
        breakdown = counts.breakdown(self.attribute)
        group_rates = breakdown.label_rates() if of_labels else breakdown.rates(self.metric)
        values = group_rates.rate.value
        rate_of_group = values[breakdown.groups.index(self.group)]
        rate_of_against = values[breakdown.groups.index(self.against)]
        return float(rate_of_group), float(rate_of_against)

    def figure_in(self, counts: Counts, criterion: Criterion) -> float:
        """Return the same two groups' ratio or gap in other counts.

        If they have changed places there, the ratio is over 1 and the gap is negative.
        """
        rate_of_group, rate_of_against = self.rates_in(counts)
        if criterion.is_ratio:
            return float(divide(rate_of_group, rate_of_against))
        return rate_of_against - rate_of_group


class PairTable:
    """Every pair of one attribute's groups, compared in one rate and held to one criterion.

    `n_tests` is the number of such tables that share the 5% significance level. Counts of several
    settings give every array a first axis for them, since working them out together is far
    quicker. `at` then picks one, which every method but `z_scores` needs.

    Attributes
    ----------
    present, main, judged : masks of shape (group,)
        The known groups with a defined rate, and the main groups. The judged are those present
        that are large, or main, or differ significantly from another.
    margins : array of shape (lower group, higher group)
        By how much the ratio or gap clears the target. A miss is negative.
    is_ordered : mask of that shape
        Each pair of present groups once, the way round that has the lower rate first.
    misses, is_significant, fails : masks of that shape
        Those pairs that miss the target, that differ significantly, and that do both.
    interval_misses : mask of that shape
        Those pairs whose 95% CI reaches past the target.
    is_estimated : bool
        Whether only group probabilities are known. Each rate then has two estimates, and the
        intervals span both. A pair fails only if its whole interval misses the target.
    either_misses : mask of shape (lower group, higher group)
        Whether either of the estimates misses the target.
    """

    def __init__(
        self, breakdown: Breakdown, metric: Metric, criterion: Criterion, n_tests: float = 1
    ) -> None:
        group_rates = breakdown.rates(metric)
        self.breakdown = breakdown
        self.metric = metric
        self.criterion = criterion
        self.rate = group_rates.rate
        self.main = breakdown.favoured.is_main
        self._alpha = ALPHA / n_tests

        self.is_estimated = group_rates.weighted is not None
        self._estimates = [group_rates.rate]
        if group_rates.weighted is not None:
            self._estimates.append(group_rates.weighted)
        is_defined = np.isfinite([rate.value for rate in self._estimates]).all(axis=0)
        self.present = group_rates.present & is_defined

        sides = [_as_rows_and_columns(rate) for rate in self._estimates]
        z = critical_value(group_rates.comparisons * n_tests)
        ratios = [ratio(lower, higher, z) for lower, higher in sides]
        gaps = [_gap(lower, higher, z) for lower, higher in sides]
        margins = [criterion.margin(criterion.figure(lower, higher)) for lower, higher in sides]
        self._ratios = reduce(Estimate.spanning, ratios)
        self._gaps = reduce(Estimate.spanning, gaps)
        self.margins = margins[0]
        self.either_misses = np.any(np.less(margins, 0), axis=0)

        self.is_ordered = among(self.present) & _is_lower_first(*sides[0])
        self.misses = self.is_ordered & (self.margins < 0)
        gap_excludes_zero = self.is_ordered & (self._gaps.low > 0)
        self.is_significant = group_rates.differ(gap_excludes_zero, self._alpha)
        self.fails = self.misses & self.is_significant
        self.judged = self.present & (group_rates.large | self.main | members(self.is_significant))

        if criterion.is_ratio:
            fairest_end, least_fair_end = self._ratios.high, self._ratios.low
        else:
            fairest_end, least_fair_end = self._gaps.low, self._gaps.high
        self.interval_misses = self.is_ordered & criterion.is_missed_by(least_fair_end)
        if self.is_estimated:
            self.fails &= criterion.is_missed_by(fairest_end)

    def at(self, setting: int, breakdown: Breakdown) -> "PairTable":
        """Return the table of the one setting at this index, given that setting's `breakdown`."""
        table = copy(self)
        for name, attribute in vars(self).items():
            if isinstance(attribute, (np.ndarray, Estimate, Rate)):  # all have the settings' axis
                setattr(table, name, attribute[setting])
        table.breakdown = breakdown
        table._estimates = [rate[setting] for rate in self._estimates]
        return table

    def z_scores(self, limit: float) -> Floats:
        """Return by how many standard errors each pair's ratio or gap clears `limit`.

        The shape is (..., group, group), with each pair of main groups both ways round. Any other
        entry is +∞, so that it blocks no pass. The standard error is read off the one-sided 95%
        bound, so that bound clears the limit exactly where z ≥ 1.645. Of two estimates, the lower
        z counts.
        """
        z_by_estimate = []
        for rate in self._estimates:
            lower, higher = _as_rows_and_columns(rate)
            figure = self.criterion.figure(lower, higher)
            if self.criterion.is_ratio:
                distance_to_bound = figure - ratio(lower, higher, ONE_SIDED_Z).low
            else:
                distance_to_bound = _gap(lower, higher, ONE_SIDED_Z).high - figure
            margin = self.criterion.margin(figure, limit)
            z = divide(ONE_SIDED_Z * margin, distance_to_bound)
            z_with_no_error = np.where(margin < 0, -np.inf, np.inf)
            z_by_estimate.append(np.where(np.isnan(z), z_with_no_error, z))
        return np.where(among(self.main & self.present), np.min(z_by_estimate, axis=0), np.inf)

    def pair(self, lower: int, higher: int) -> Pair:
        """Return the comparison of the groups at these two indices."""
        names = self.breakdown.groups
        rates = self.rate.value
        ratio_estimate = self._ratios[lower, higher]
        gap_estimate = self._gaps[lower, higher]
        is_significant = bool(self.is_significant[lower, higher])

        highest_ratio = float(ratio_estimate.high)
        least_gap = float(gap_estimate.low)
        if not is_significant:  # the intervals must not exclude an equality that the test allows
            highest_ratio = max(highest_ratio, 1.0)
            least_gap = min(least_gap, 0.0)

        bracket = None
        if self.is_estimated:
            least, most = sorted(float(rate[lower].over(rate[higher])) for rate in self._estimates)
            bracket = least, most

        small_sides = [names[side] for side in (lower, higher) if not self.main[side]]
        return Pair(
            attribute=self.breakdown.attribute,
            group=str(names[lower]),
            against=str(names[higher]),
            rates=(float(rates[lower]), float(rates[higher])),
            people=(round(self.rate.people[lower]), round(self.rate.people[higher])),
            ratio=float(ratio_estimate.value),
            interval=(float(ratio_estimate.low), highest_ratio),
            fails=bool(self.fails[lower, higher]),
            is_beyond_chance=is_significant,
            bracket=bracket,
            gap_interval=(least_gap, float(gap_estimate.high)),
            metric=self.metric,
            misses=bool(self.margins[lower, higher] < 0),
            minor=small_sides[0] if small_sides else None,
        )

    def small_groups_behind(self, judged: Mask) -> Iterator[Pair]:
        """Yield each group that is not `judged` and misses the target against the highest that is.

        Groups of under five people are left out, since they may not be named.
        """
        can_be_named = ~judged & (self.rate.people >= LEAST_PEOPLE)
        if not can_be_named.any():
            return
        highest = self._highest(judged)
        for lower in np.flatnonzero(self.misses[:, highest] & can_be_named):
            yield self.pair(int(lower), highest)

    def small_groups_fail(self, judged: Mask) -> bool:
        """Return whether the groups that are too small to be `judged` fail when combined.

        Some that do well could hide the rest, so those that miss the target are also combined
        alone. That subset is picked after seeing the rates, so its test is corrected for the number
        of subsets of its size, and for the number of sizes.
        """
        small = self.present & ~judged
        if small.sum() < 2:
            return False
        behind = small & self.misses[:, self._highest(judged)]
        n_subsets = float(math.comb(small.sum(), behind.sum()) * int(small.sum()))
        return self.fail_as_one(small, judged) or self.fail_as_one(behind, judged, n_subsets)

    def fail_as_one(self, groups: Mask, judged: Mask, n_subsets: float = 1) -> bool:
        """Return whether these groups, combined, fail against the `judged` group of highest rate.

        They need 30 people between them. The exact test has Bonferroni's correction for the judged
        groups, and for the `n_subsets` of groups that might have been picked instead.
        """
        groups_with_people = groups & (self.rate.people > 0)
        if not (groups_with_people.any() and judged.any()):
            return False
        combined = self.rate[groups_with_people].mapped(lambda array: array.sum(keepdims=True))
        highest = self.rate[self._highest(judged)]
        misses = self.criterion.is_missed_by(self.criterion.figure(combined, highest))
        is_tested = misses & (combined.people >= LEAST_GROUP)
        alpha = self._alpha / judged.sum() / n_subsets
        return bool(is_tested.any() and differs(combined, highest, alpha, is_tested)[0])

    def _highest(self, groups: Mask) -> int:
        """Return the index of the group with the highest rate, of those that are marked."""
        return int(np.where(groups, self.rate.value, -1).argmax())


def pair_tables(counts: Counts, criterion: Criterion, alpha: float = ALPHA) -> list[PairTable]:
    """Return a table for each attribute and each rate that the criterion's notion compares.

    Equalised odds has two rates, which share the significance level `alpha`.
    """
    metrics = counts.compared_rates(NOTION_GAPS[criterion.notion])
    n_tests = len(metrics) * ALPHA / alpha
    return [
        PairTable(breakdown, metric, criterion, n_tests)
        for breakdown in counts.breakdowns
        for metric in metrics
    ]


def among(groups: Mask) -> Mask:
    """Return the (..., group, group) mask of pairs of two different groups that are both marked."""
    is_same_group = np.eye(groups.shape[-1], dtype=bool)
    return groups[..., :, None] & groups[..., None, :] & ~is_same_group


def members(pairs: Mask) -> Mask:
    """Return the (..., group) mask of the groups that are on either side of any marked pair."""
    return np.asarray(pairs.any(axis=-1) | pairs.any(axis=-2))


def _as_rows_and_columns(rate: Rate) -> tuple[Rate, Rate]:
    """Return the rate as (..., group, 1) and as (..., 1, group), which broadcast to all pairs."""
    return rate[..., :, None], rate[..., None, :]


def _is_lower_first(rows: Rate, columns: Rate) -> Mask:
    """Return where the row's rate is the lower. Of two equal rates, the earlier group's is."""
    row_values = rows.value
    column_values = columns.value
    n_groups = column_values.shape[-1]
    is_earlier = np.triu(np.ones((n_groups, n_groups), bool))
    return (row_values < column_values) | ((row_values == column_values) & is_earlier)


def _gap(lower: Rate, higher: Rate, z: Floats | float) -> Estimate:
    """Return higher − lower, with Newcombe's interval at the critical value `z`."""
    return difference(higher.estimate(z), lower.estimate(z))

"""Every pair of an attribute's groups, compared in one rate: what both verdicts are made from.

A ratio has the MOVER interval and a gap has Newcombe's. A pair differs significantly by Fisher's
exact test. All three are corrected for the attribute's pairs by Bonferroni's rule.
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

ONE_SIDED_Z = float(ndtri(1 - ALPHA))


@dataclass(frozen=True)
class Pair:
    """`group` has no higher a rate of `metric` than `against`. Each tuple has them in that order.

    `people` are those whom the rates are shares of. `interval` is the ratio's. A pair that `misses`
    the target also `fails` if it `is_beyond_chance`. `minor` names a side that is no main group.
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
    bracket: tuple[float, float] | None = None  # the ratio's two estimates, for chances of groups
    gap_interval: tuple[float, float] = (math.nan, math.nan)
    metric: Metric = Metric.FAVOURABLE_RATE
    misses: bool = False
    minor: str | None = None

    @property
    def key(self) -> tuple[str, str, str, Metric]:
        """Equal for the same comparison under other decisions."""
        return self.attribute, self.group, self.against, self.metric

    @property
    def gap(self) -> float:
        return self.rates[1] - self.rates[0]

    @property
    def shortfall(self) -> float:
        """How many more of the group would be counted at the other's rate."""
        return self.gap * self.people[0]

    def estimate(self, criterion: Criterion) -> Estimate:
        """The ratio or the gap, whichever the criterion is about."""
        if criterion.is_ratio:
            return Estimate(*np.array([self.ratio, *self.interval]))
        return Estimate(*np.array([self.gap, *self.gap_interval]))

    def rates_in(self, counts: Counts, *, of_labels: bool = False) -> tuple[float, float]:
        """The same two groups' rates under other decisions or, `of_labels`, their base rates."""
        part = counts.breakdown(self.attribute)
        rates = part.label_rates() if of_labels else part.rates(self.metric)
        lower, higher = (rates.rate.value[part.groups.index(g)] for g in (self.group, self.against))
        return float(lower), float(higher)

    def figure_in(self, counts: Counts, criterion: Criterion) -> float:
        """Their ratio or gap under other decisions. It is past equality if they changed places."""
        lower, higher = self.rates_in(counts)
        return float(divide(lower, higher)) if criterion.is_ratio else higher - lower


class PairTable:
    """One attribute's pairs in one rate. A matrix is indexed by (lower group, higher group).

    `tests` is how many such tables share the 5% of false failures. Counts for a row of settings
    give each array a first axis, since working them out together is far quicker. `at` picks one.
    """

    def __init__(
        self, part: Breakdown, metric: Metric, criterion: Criterion, tests: float = 1
    ) -> None:
        self.part, self.metric, self.criterion = part, metric, criterion
        self._alpha, rates = ALPHA / tests, part.rates(metric)
        self.rate, self.main = rates.rate, part.favoured.is_main

        # Groups that are known only as chances have a second estimate, which intervals span too.
        self.is_estimated = rates.weighted is not None
        self._estimates = [each for each in (rates.rate, rates.weighted) if each is not None]
        sides = [_both_sides(each) for each in self._estimates]
        is_defined = np.isfinite([each.value for each in self._estimates]).all(axis=0)
        self.present = rates.present & is_defined
        z = critical_value(rates.comparisons * tests)
        self._ratios = reduce(Estimate.spanning, (ratio(*each, z) for each in sides))
        self._gaps = reduce(Estimate.spanning, (_gap(*each, z) for each in sides))
        margins = [criterion.margin(criterion.figure(*each)) for each in sides]
        self.margins, self.either_misses = margins[0], np.any(np.less(margins, 0), axis=0)

        lower, higher = (each.value for each in sides[0])
        is_first = np.triu(np.ones((len(part.groups),) * 2, bool))  # which settles a tie
        self.exist = among(self.present) & ((lower < higher) | ((lower == higher) & is_first))
        self.miss = self.exist & (self.margins < 0)
        self.differ = rates.differ(self.exist & (self._gaps.low > 0), self._alpha)
        self.judged = self.present & (rates.large | self.main | members(self.differ))
        self.fail = self.miss & self.differ

        ends = (self._ratios.high, self._ratios.low)
        best, worst = ends if criterion.is_ratio else (self._gaps.low, self._gaps.high)
        self.interval_misses = self.exist & criterion.is_missed_by(worst)
        if self.is_estimated:
            self.fail &= criterion.is_missed_by(best)

    def at(self, setting: int, part: Breakdown) -> "PairTable":
        """The table of one setting, whose own breakdown is `part`."""
        table, by_setting = copy(self), np.ndarray | Estimate | Rate
        own = {k: each[setting] for k, each in vars(self).items() if isinstance(each, by_setting)}
        vars(table).update(own, part=part, _estimates=[each[setting] for each in self._estimates])
        return table

    def z_scores(self, limit: float) -> Floats:
        """By how many standard errors each pair of main groups, either way round, clears `limit`.

        The error is read off the one-sided 95% bound, so that bound clears where z ≥ 1.645. Other
        entries are infinite.
        """
        scores = []
        for sides in map(_both_sides, self._estimates):
            figure = self.criterion.figure(*sides)
            if self.criterion.is_ratio:
                reach = figure - ratio(*sides, ONE_SIDED_Z).low
            else:
                reach = _gap(*sides, ONE_SIDED_Z).high - figure
            margin = self.criterion.margin(figure, limit)
            z = divide(ONE_SIDED_Z * margin, reach)
            without_error = np.where(margin < 0, -np.inf, np.inf)
            scores.append(np.where(np.isnan(z), without_error, z))
        return np.where(among(self.main & self.present), np.min(scores, axis=0), np.inf)

    def pair(self, lower: int, higher: int) -> Pair:
        groups, rate, at = self.part.groups, self.rate, (lower, higher)
        value, ratios, gaps = rate.value, self._ratios[at], self._gaps[at]
        most_ratio, least_gap = float(ratios.high), float(gaps.low)
        if not self.differ[at]:  # what the exact test cannot rule out, the interval holds too
            most_ratio, least_gap = max(most_ratio, 1.0), min(least_gap, 0.0)
        bracket = None
        if self.is_estimated:
            least, most = sorted(float(each[lower].over(each[higher])) for each in self._estimates)
            bracket = least, most
        return Pair(
            attribute=self.part.attribute,
            group=str(groups[lower]),
            against=str(groups[higher]),
            rates=(float(value[lower]), float(value[higher])),
            people=(round(rate.people[lower]), round(rate.people[higher])),
            ratio=float(ratios.value),
            interval=(float(ratios.low), most_ratio),
            fails=bool(self.fail[at]),
            is_beyond_chance=bool(self.differ[at]),
            bracket=bracket,
            gap_interval=(least_gap, float(gaps.high)),
            metric=self.metric,
            misses=bool(self.margins[at] < 0),
            minor=next((groups[side] for side in at if not self.main[side]), None),
        )

    def small_groups_behind(self, judged: Mask) -> Iterator[Pair]:
        """Each group that is not `judged`, and misses the target against the highest that is."""
        if not (can_be_named := ~judged & (self.rate.people >= LEAST_PEOPLE)).any():
            return
        highest = self._highest(judged)
        for lower in np.flatnonzero(self.miss[:, highest] & can_be_named):
            yield self.pair(int(lower), highest)

    def small_groups_fail(self, judged: Mask) -> bool:
        """Whether those not `judged` fail when taken as one.

        Some that do well could hide the rest, so those that miss the target are tried alone too.
        """
        small = self.present & ~judged
        if small.sum() < 2:
            return False
        behind = small & self.miss[:, self._highest(judged)]
        choices = float(math.comb(small.sum(), behind.sum()) * int(small.sum()))
        return self.fail_as_one(small, judged) or self.fail_as_one(behind, judged, choices)

    def fail_as_one(self, groups: Mask, judged: Mask, choices: float = 1) -> bool:
        """Whether these groups, picked from so many `choices`, fail against the highest judged."""
        rate = self.rate
        pooled = groups & (rate.people > 0)
        if not (pooled.any() and judged.any()):
            return False
        pool = rate[pooled].mapped(lambda part: part.sum(keepdims=True))
        highest = rate[self._highest(judged)]
        misses = self.criterion.is_missed_by(self.criterion.figure(pool, highest))
        is_tested = misses & (pool.people >= LEAST_GROUP)
        alpha = self._alpha / judged.sum() / choices
        return bool(is_tested.any() and differs(pool, highest, alpha, is_tested)[0])

    def _highest(self, groups: Mask) -> int:
        return int(np.where(groups, self.rate.value, -1).argmax())


def pair_tables(counts: Counts, criterion: Criterion, alpha: float = ALPHA) -> list[PairTable]:
    """One for each attribute and each of the notion's rates, which share the level `alpha`."""
    metrics = counts.compared_rates(NOTION_GAPS[criterion.notion])
    tests = len(metrics) * ALPHA / alpha
    return [PairTable(part, m, criterion, tests) for part in counts.breakdowns for m in metrics]


def among(groups: Mask) -> Mask:
    """The pairs of two different groups, both of which are among these."""
    return groups[..., :, None] & groups[..., None, :] & ~np.eye(groups.shape[-1], dtype=bool)


def members(pairs: Mask) -> Mask:
    """The groups that are in any of these pairs."""
    return np.asarray(pairs.any(axis=-1) | pairs.any(axis=-2))


def _both_sides(rate: Rate) -> tuple[Rate, Rate]:
    return rate[..., :, None], rate[..., None, :]


def _gap(lower: Rate, higher: Rate, z: Floats | float) -> Estimate:
    return difference(higher.estimate(z), lower.estimate(z))

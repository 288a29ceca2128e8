"""How a pin's figures on new people differ from its signed ones.

The two samples are independent, so nothing is paired. Each figure has its own interval: Wilson's
for a rate, Newcombe's for a gap and MOVER for a ratio. The interval of the change combines the two,
by the same recovery of variances. Bonferroni's correction covers every change that is shown.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate, critical_value, difference, ratio
from fairshift.metrics.standard import Criterion, Standard
from fairshift.questions.recheck.doubts import group_sizes
from fairshift.questions.shared.changes import CHANGED
from fairshift.text import Group

_UNDEFINED = Estimate(*np.full((3, 1), np.nan))[0]


@dataclass(frozen=True)
class Figure:
    """A figure to compare: a rate for everyone or, with a `criterion`, one pair's ratio or gap."""

    metric: Metric
    criterion: Criterion | None = None
    pair: Pair | None = None

    def estimate(self, counts: Counts, comparisons: int = 1) -> Estimate:
        """Return it in these counts, with a CI that is corrected for so many `comparisons`."""
        z = critical_value(comparisons)
        if self.criterion is None:
            is_defined = np.isfinite(counts.estimate(self.metric).value)
            return counts.everyone.rate(self.metric).estimate(z) if is_defined else _UNDEFINED
        if self.pair is None:
            return _UNDEFINED
        breakdown = counts.breakdown(self.pair.attribute)
        rates = breakdown.rates(self.pair.metric).rate
        lower = rates[breakdown.groups.index(self.pair.group)]
        higher = rates[breakdown.groups.index(self.pair.against)]
        if self.criterion.is_ratio:
            return ratio(lower, higher, z)
        return difference(higher.estimate(z), lower.estimate(z))

    def change(self, signed: Counts, new: Counts, comparisons: int = 1) -> Estimate:
        """Return the new figure minus the signed one.

        A pair was picked for being far apart, so its CI is also corrected for every other pair.
        """
        if self.criterion:
            pairs = sum(int(breakdown.favoured.pairs) for breakdown in new.breakdowns)
            comparisons *= max(pairs, 1) * len(new.compared_rates(self.metric))
        return difference(self.estimate(new, comparisons), self.estimate(signed, comparisons))


def compared_figures(signed: Counts, new: Counts, standard: Standard) -> Iterator[Figure]:
    """Yield the standard's own figures, the impact ratio, and then the rates for everyone."""
    by_metric = {criterion.metric: criterion for criterion in standard.criteria}
    by_metric.setdefault(Metric.IMPACT_RATIO, Criterion())
    for metric, criterion in by_metric.items():
        yield Figure(metric, criterion, _pair_in_both(signed, new, criterion))
    for metric in CHANGED:
        yield Figure(metric)


def _pair_in_both(signed: Counts, new: Counts, criterion: Criterion) -> Pair | None:
    """Return the pair that leads now or, if the signed rows lack it, the one that led then."""
    shared = group_sizes(signed).keys() & group_sizes(new).keys()
    for counts in (new, signed):
        pair = judge_decisions(counts, criterion).lead
        if pair and {Group(pair.attribute, name) for name in (pair.group, pair.against)} <= shared:
            return pair
    return None

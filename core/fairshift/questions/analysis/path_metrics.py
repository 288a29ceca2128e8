"""The figures of a row of settings: all that moves with a slider, worked out at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.caching import cached_property
from fairshift.metrics.cautions import cautions_by_setting, rate_missed
from fairshift.metrics.comparison import Doubts, Process
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import DISPARITIES, TALLY, Metric
from fairshift.metrics.finding import Finding, on_standard
from fairshift.metrics.judging import judge_models
from fairshift.metrics.operating import Costs, CutoffKind
from fairshift.metrics.rates import Estimate
from fairshift.metrics.skill import has_collapsed, is_useless
from fairshift.metrics.standard import Criterion, Standard
from fairshift.models.model_path import Point
from fairshift.notices import Notice
from fairshift.people.labels import Outcome

_RATE_MISSED = 0.015


@dataclass(frozen=True, eq=False)
class PathMetrics:
    """Everything is indexed by setting: one of `points`, at one of the cutoff's `values`.

    `expected` is the favourable rate asked for or, with none, the labels'. `baseline` is the
    unconstrained model at the same cutoff or, where `at_same_rate`, favouring as many people.
    If it `is_against_today` the baseline is today's process, and `losses` may have each setting's
    paired rise in the share of the favoured who turn out badly. `dearer` has the same for costs.
    `doubts` are each setting's.
    """

    points: tuple[Point, ...]
    holds: CutoffKind
    values: Floats
    expected: Floats
    costs: Costs | None
    outcome: Outcome
    counts: Counts
    baseline: Counts
    at_same_rate: Mask
    is_against_today: bool = False
    losses: Sequence[Estimate] = ()
    dearer: Sequence[Estimate] = ()
    doubts: Sequence[Doubts] = ()

    def doubts_at(self, at: int) -> Doubts:
        return self.doubts[at] if self.doubts else Doubts()

    def paired_by(self, steps: Sequence[Process]) -> "PathMetrics":
        """With the changes that need each setting and its baseline on the same people."""
        losses = [s.change(Metric.BAD_AMONG_FAVOURED) for s in steps if self.is_against_today]
        dearer = [each.cost_change(self.costs) for each in steps] if self.costs else []
        return replace(self, losses=losses, dearer=dearer)

    @cached_property
    def estimates(self) -> Mapping[Metric, Estimate]:
        return {metric: self.counts.estimate(metric) for metric in (*TALLY, *DISPARITIES)}

    @cached_property
    def changes(self) -> Mapping[Metric, Floats]:
        """From the baseline."""
        return {
            metric: each.value - self.baseline.estimate(metric).value
            for metric, each in self.estimates.items()
        }

    @cached_property
    def cost(self) -> tuple[Floats, Floats]:
        """For each 1,000 people: at each setting, and for its baseline."""
        costs = self.costs or Costs()
        return costs.per_thousand(self.counts.everyone), costs.per_thousand(self.baseline.everyone)

    @cached_property
    def cost_estimate(self) -> Estimate:
        """Its interval is that of the change, laid on the baseline's cost."""
        now, before = self.cost
        known = [(float(each.low), float(each.high)) for each in self.dearer]
        ends = np.array(known or [(np.nan, np.nan)])
        return Estimate(now, before + ends[:, 0], before + ends[:, 1])

    @cached_property
    def label_gap(self) -> float:
        """The parity gap in the labels themselves."""
        return float(self.counts[0].label_gap().value)

    @cached_property
    def has_collapsed(self) -> Mask:
        return has_collapsed(self.counts.everyone, self.expected)

    @cached_property
    def is_useless(self) -> Mask:
        return is_useless(self.counts.everyone, self.expected)

    @cached_property
    def cautions(self) -> list[list[Notice]]:
        gaps, rates = (self.estimates[m] for m in (Metric.PARITY_GAP, Metric.FAVOURABLE_RATE))
        found = cautions_by_setting(
            self.counts.everyone, self.outcome, self.expected, gaps.value, self.label_gap
        )
        reach = np.maximum(rates.high - rates.low, _RATE_MISSED)
        missed = (np.abs(rates.value - self.values) > reach) & (
            self.holds is not CutoffKind.THRESHOLD
        )
        for at in np.flatnonzero(missed & ~self.has_collapsed):
            found[at].append(rate_missed(rates.value[at], self.values[at]))
        return found

    def expected_at(self, at: int) -> float:
        """The rate against which a finding calls a setting collapsed. A held one cannot be."""
        return float(self.expected[at]) if self.holds is CutoffKind.THRESHOLD else np.nan

    def finding(self, at: int, standard: Standard, *, with_others: bool = True) -> Finding:
        """A search needs only the standard's own verdict, and not the other notions' beside it."""
        with_others = with_others and self.counts.settings[at].everyone.has_labels
        return on_standard(standard, lambda each: self.judged(each)[at], with_others=with_others)

    def judged(self, criterion: Criterion, *, of_baseline: bool = False) -> list[Finding]:
        """Each setting's finding, or its baseline's. They are worked out together, and kept."""
        if (key := (criterion, of_baseline)) not in self._findings:
            self._findings[key] = self._judged(criterion, of_baseline)
        return self._findings[key]

    def _judged(self, criterion: Criterion, of_baseline: bool) -> list[Finding]:
        expected = np.array([self.expected_at(at) for at in range(len(self.points))])
        if of_baseline:
            return judge_models(self.baseline, criterion, expected)

        @cache
        def judge_all(is_reversed: bool) -> list[Finding]:
            if is_reversed:
                return judge_models(self.counts.reversed(), criterion, 1 - expected)
            return judge_models(self.counts, criterion, expected)

        def judge(at: int, is_reversed: bool) -> Finding:
            return judge_all(is_reversed)[at]

        wanted, settings = self.outcome.favourable_is_positive, range(len(self.points))
        return [self.doubts_at(at).judged(partial(judge, at), wanted) for at in settings]

    @cached_property
    def _findings(self) -> dict[tuple[Criterion, bool], list[Finding]]:
        return {}

    def meeting(self, standard: Standard) -> Mask:
        """Which settings meet it."""
        passes = [[each.passes() for each in self.judged(c)] for c in standard.criteria]
        return np.all(passes, axis=0)

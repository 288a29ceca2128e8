"""The figures and verdicts at every position of a slider, computed together as arrays.

A *setting* is one model of a frontier at one cutoff: a threshold, a selection rate or a capacity.
"""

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

# A selection rate within this of the one asked for gets no warning, however narrow its interval.
_RATE_TOLERANCE = 0.015


@dataclass(frozen=True, eq=False)
class PathMetrics:
    """The figures of a sequence of settings. Arrays, and an argument `at`, index the settings.

    Attributes
    ----------
    points, values
        Each setting's model, and its cutoff. `holds` says which kind of cutoff that is.
    expected
        The selection rate that was asked for or, with none, the base rate.
    counts, baseline
        The counts of each setting, and of what it is compared with. The baseline is the current
        process if `is_against_today`. Otherwise it is the unconstrained model at the same cutoff
        or, where `at_same_rate`, at the same selection rate.
    losses, dearer
        The paired rise over the baseline in the bad-outcome rate of those selected, and in the
        cost of errors. They are empty until `paired_by` fills them.
    doubts
        What could turn each setting's pass into "cannot tell".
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

    def is_own_baseline(self, at: int) -> bool:
        """Return whether this setting is the unconstrained model that changes start from."""
        return self.points[at].is_unconstrained and not self.is_against_today

    def doubts_at(self, at: int) -> Doubts:
        return self.doubts[at] if self.doubts else Doubts()

    def paired_by(self, steps: Sequence[Process]) -> "PathMetrics":
        """Return a copy with `losses` and `dearer`, where they apply.

        `steps` has each setting's decisions, counted person by person against its baseline's.
        """
        losses = []
        if self.is_against_today:
            losses = [process.change(Metric.BAD_AMONG_FAVOURED) for process in steps]
        dearer = []
        if self.costs:
            dearer = [process.cost_change(self.costs) for process in steps]
        return replace(self, losses=losses, dearer=dearer)

    @cached_property
    def estimates(self) -> Mapping[Metric, Estimate]:
        return {metric: self.counts.estimate(metric) for metric in (*TALLY, *DISPARITIES)}

    @cached_property
    def changes(self) -> Mapping[Metric, Floats]:
        """Each figure minus the baseline's."""
        return {
            metric: estimate.value - self.baseline.estimate(metric).value
            for metric, estimate in self.estimates.items()
        }

    @cached_property
    def cost(self) -> tuple[Floats, Floats]:
        """The cost of errors for each 1,000 people: the settings', and their baselines'."""
        costs = self.costs or Costs()
        return costs.per_thousand(self.counts.everyone), costs.per_thousand(self.baseline.everyone)

    @cached_property
    def cost_estimate(self) -> Estimate:
        """Each setting's cost. Its interval is the paired change's, plus the baseline's cost."""
        cost, baseline_cost = self.cost
        intervals = [(float(change.low), float(change.high)) for change in self.dearer]
        low, high = np.array(intervals or [(np.nan, np.nan)]).T
        return Estimate(cost, baseline_cost + low, baseline_cost + high)

    @cached_property
    def label_gap(self) -> float:
        """The gap between the groups' base rates."""
        return float(self.counts[0].label_gap().value)

    @cached_property
    def has_collapsed(self) -> Mask:
        """Whether each setting gives nearly everyone the same decision."""
        return has_collapsed(self.counts.everyone, self.expected)

    @cached_property
    def is_useless(self) -> Mask:
        """Whether each setting has collapsed, or is no better than selecting at random."""
        return is_useless(self.counts.everyone, self.expected)

    @cached_property
    def cautions(self) -> list[list[Notice]]:
        """Each setting's warnings, among them that it misses the selection rate asked for."""
        gaps = self.estimates[Metric.PARITY_GAP]
        cautions = cautions_by_setting(
            self.counts.everyone, self.outcome, self.expected, gaps.value, self.label_gap
        )
        if self.holds is CutoffKind.THRESHOLD:
            return cautions

        rates = self.estimates[Metric.FAVOURABLE_RATE]
        tolerance = np.maximum(rates.high - rates.low, _RATE_TOLERANCE)
        misses_rate = np.abs(rates.value - self.values) > tolerance
        for at in np.flatnonzero(misses_rate & ~self.has_collapsed):
            cautions[at].append(rate_missed(rates.value[at], self.values[at]))
        return cautions

    def expected_at(self, at: int) -> float:
        """Return the selection rate that a verdict tests for collapse against.

        It is NaN, which skips the test, where the cutoff itself fixes the rate.
        """
        if self.holds is CutoffKind.THRESHOLD:
            return float(self.expected[at])
        return np.nan

    def finding(self, at: int, standard: Standard, *, with_others: bool = True) -> Finding:
        """Return one setting's verdict on the standard.

        `with_others` adds the verdicts on the other notions of fairness, where there are labels.
        """
        with_others = with_others and self.counts.settings[at].everyone.has_labels

        def judge(criterion: Criterion) -> Finding:
            return self.judged(criterion)[at]

        return on_standard(standard, judge, with_others=with_others)

    def judged(self, criterion: Criterion, *, of_baseline: bool = False) -> list[Finding]:
        """Return every setting's verdict on one criterion, or every baseline's. It is cached."""
        key = (criterion, of_baseline)
        if key not in self._findings:
            judge = self._judge_baselines if of_baseline else self._judge_settings
            self._findings[key] = judge(criterion)
        return self._findings[key]

    def _expected_rates(self) -> Floats:
        return np.array([self.expected_at(at) for at in range(len(self.points))])

    def _judge_baselines(self, criterion: Criterion) -> list[Finding]:
        return judge_models(self.baseline, criterion, self._expected_rates())

    def _judge_settings(self, criterion: Criterion) -> list[Finding]:
        """Return every setting's verdict, with its doubts applied.

        Where the favourable outcome is only assumed, the doubts also ask for the verdict with the
        two outcomes reversed. Each direction is computed at most once, for all settings together.
        """
        expected = self._expected_rates()

        @cache
        def judge_all(is_reversed: bool) -> list[Finding]:
            if is_reversed:
                return judge_models(self.counts.reversed(), criterion, 1 - expected)
            return judge_models(self.counts, criterion, expected)

        def judge_one(at: int, is_reversed: bool) -> Finding:
            return judge_all(is_reversed)[at]

        return [
            self.doubts_at(at).judged(partial(judge_one, at), self.outcome.favourable_is_positive)
            for at in range(len(self.points))
        ]

    @cached_property
    def _findings(self) -> dict[tuple[Criterion, bool], list[Finding]]:
        """The cache of `judged`."""
        return {}

    def meeting(self, standard: Standard) -> Mask:
        """Return, by setting, whether it passes every criterion of the standard."""
        passes = []
        for criterion in standard.criteria:
            passes.append([finding.passes() for finding in self.judged(criterion)])
        return np.all(passes, axis=0)

"""A frontier's figures at one threshold: all that moves with the slider, worked out at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairshift.analyses.cautions import cautions_by_setting
from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FAIRNESS, TALLY, Metric
from fairshift.metrics.rates import Estimate
from fairshift.models.model_path import Point
from fairshift.models.scored_path import DEFAULT_THRESHOLD, ScoredPath
from fairshift.notices import Notice
from fairshift.tables.labels import Outcome

_NEAR_DEFAULT = 0.1
_TUNED_ELSEWHERE = Notice(
    "tuned_elsewhere",
    "Past c = 0 the gap is closed at a threshold of 0.5. At this one it can open again.",
    warning=True,
)


@dataclass(frozen=True)
class GroupRate:
    """A group's favourable rate, and its change from the unconstrained model."""

    attribute: str
    group: str
    rate: float
    change: float


Extremes = tuple[GroupRate, GroupRate] | None
"""The lowest and the highest group of the attribute that has the worst impact ratio."""


@dataclass(frozen=True, eq=False)
class PathMetrics:
    """Arrays are indexed by point. `label_gap` is the parity gap in the labels themselves."""

    points: tuple[Point, ...]
    thresholds: Floats
    outcome: Outcome
    counts: Counts
    estimates: Mapping[Metric, Estimate]
    label_gap: float

    @classmethod
    def of(cls, frontier: ScoredPath, threshold: float, outcome: Outcome) -> "PathMetrics":
        thresholds = np.full(len(frontier.points), threshold)
        return cls.of_counts(frontier.points, thresholds, frontier.at_threshold(threshold), outcome)

    @classmethod
    def of_counts(
        cls, points: tuple[Point, ...], thresholds: Floats, counts: Counts, outcome: Outcome
    ) -> "PathMetrics":
        estimates = {metric: counts.estimate(metric) for metric in (*TALLY, *FAIRNESS)}
        label_gap = float(counts[0].label_gap().value)
        return cls(points, thresholds, outcome, counts, estimates, label_gap)

    def change(self, metric: Metric) -> Floats:
        """From the unconstrained model at the same threshold, or with as many places."""
        values = self.estimates[metric].value
        return values - values[-1]

    def cautions(self, point: int) -> list[Notice]:
        is_far = abs(self.thresholds[point] - DEFAULT_THRESHOLD) > _NEAR_DEFAULT
        return self._cautions[point] + [_TUNED_ELSEWHERE] * bool(
            self.points[point].is_past_zero and is_far
        )

    def extremes(self, point: int) -> Extremes:
        return self._extremes[point]

    @cached_property
    def _cautions(self) -> list[list[Notice]]:
        gaps = self.estimates[Metric.PARITY_GAP].value
        return cautions_by_setting(self.counts.everyone, self.outcome, gaps, self.label_gap)

    @cached_property
    def _extremes(self) -> list[Extremes]:
        return _extremes_by_setting(self.counts)


def extremes(counts: Counts) -> Extremes:
    return _extremes_by_setting(counts[None])[0]


def _extremes_by_setting(counts: Counts) -> list[Extremes]:
    """Changes are from the last setting."""
    found: list[list[tuple[GroupRate, GroupRate]]] = [[] for _ in counts.everyone.n]
    for part in counts.breakdowns:
        rates = part.rates(Metric.FAVOURABLE_RATE)
        values = rates.rate.value
        for pairs, now, counted in zip(found, values, rates.in_headline, strict=True):
            if len(ranked := sorted(np.flatnonzero(counted), key=now.__getitem__)) > 1:
                low, high = (
                    GroupRate(
                        part.attribute, str(part.groups[at]), now[at], now[at] - values[-1, at]
                    )
                    for at in (ranked[0], ranked[-1])
                )
                pairs.append((low, high))
    return [
        min(pairs, key=lambda pair: pair[0].rate / (pair[1].rate or 1), default=None)
        for pairs in found
    ]

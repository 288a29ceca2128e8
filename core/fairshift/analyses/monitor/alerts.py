"""What has changed since the baseline, beyond chance and by enough to matter.

Each family of tests is corrected by Bonferroni's rule, and their levels add up to under 1%, so a
steady process raises an alert in fewer than 1 period in 100.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

import numpy as np

from fairshift.metrics.change import has_changed
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Rate
from fairshift.metrics.tally import Tally

_ALPHA_OF_RATES = 0.005
_ALPHA_OF_QUALITY = 0.002
_ALPHA_OF_OUTCOMES = 0.002


class Signal(StrEnum):
    RATE = "rate_changed"
    QUALITY = "quality_changed"
    ESTIMATED = "estimated_quality_changed"
    OUTCOMES = "outcomes_changed"


@dataclass(frozen=True)
class Alert:
    """With no `group` it is about everyone, and with no `metric` about the share of positives.

    For `Signal.OUTCOMES`, `before` is what the baseline led us to expect for these people.
    """

    signal: Signal
    metric: Metric | None
    group: tuple[str, str] | None
    before: float
    now: float

    @property
    def subject(self) -> object:
        """Equal for the same change in another period."""
        return self.signal, self.metric, self.group, self.now > self.before


Test: TypeAlias = tuple[Metric | None, tuple[str, str] | None, Rate, Rate]


def find_alerts(
    now: Counts, baseline: Counts, estimated: Counts | None, has_labels: bool, matters: float
) -> tuple[Alert, ...]:
    def raised(signal: Signal, tests: list[Test], alpha: float) -> list[Alert]:
        tests = [test for test in tests if test[2].people > 0 and test[3].people > 0]
        found = [
            Alert(signal, metric, group, float(before.value), float(rate.value))
            for metric, group, rate, before in tests
            if has_changed(rate, before, alpha / len(tests), matters)
        ]
        return sorted(found, key=lambda alert: -abs(alert.now - alert.before))

    rates = raised(Signal.RATE, _tests(now, baseline, Metric.FAVOURABLE_RATE), _ALPHA_OF_RATES)
    alerts = [each for each in rates if each.group] or rates
    if has_labels:
        tests = _tests(now, baseline, Metric.ACCURACY)[:1]
        for metric in (Metric.FALSE_NEGATIVE_RATE, Metric.FALSE_POSITIVE_RATE):
            tests += _tests(now, baseline, metric)
        alerts += raised(Signal.QUALITY, tests, _ALPHA_OF_QUALITY)
        if estimated is not None:
            alerts += raised(
                Signal.OUTCOMES, _against_estimate(now, baseline, estimated), _ALPHA_OF_OUTCOMES
            )[:1]
    elif estimated is not None:
        tests = _tests(estimated, baseline, Metric.ACCURACY)[:1]
        alerts += raised(Signal.ESTIMATED, tests, _ALPHA_OF_QUALITY)
    return tuple(alerts)


def _tests(now: Counts, before: Counts, metric: Metric | None) -> list[Test]:
    """For everyone, and then for each group."""

    def rate(tally: Tally) -> Rate:
        return tally.positive_labels() if metric is None else tally.rate(metric)

    tests: list[Test] = [(metric, None, rate(now.everyone), rate(before.everyone))]
    for part, earlier in zip(now.breakdowns, before.breakdowns, strict=True):
        rates = rate(part.tally), rate(earlier.tally)
        tests += [
            (metric, (part.attribute, str(part.groups[at])), rates[0][at], rates[1][at])
            for at in np.flatnonzero(part.favoured.known)
        ]
    return tests


def _against_estimate(now: Counts, baseline: Counts, estimated: Counts) -> list[Test]:
    """An estimate is as sure as the baseline's labels that it rests on."""
    tests = []
    for metric in (Metric.ACCURACY, None):
        pairs = zip(_tests(now, estimated, metric), _tests(now, baseline, metric), strict=True)
        for (_, group, found, expected), (*_, known) in pairs:
            evidence = known.evidence * np.isfinite(expected.value)
            tests.append(
                (metric, group, found, Rate(np.nan_to_num(expected.value) * evidence, evidence))
            )
    return tests

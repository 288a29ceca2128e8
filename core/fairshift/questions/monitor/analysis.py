"""Model monitoring: each period of a log of decisions is compared with its first, the baseline.

`alerts.py` has the tests, and `estimating.py` estimates quality before the outcomes come. A period
is given by its index in the log. One is *thin* if it has under half of the usual rows, and
*partial* if it is also at an end of the log.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, on_standard
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.operating import Cutoff, CutoffKind, OwnScores
from fairshift.metrics.rates import divide
from fairshift.metrics.standard import Standard
from fairshift.notices import Notice, Progress, silent
from fairshift.questions.monitor.alerts import (
    Change,
    Indicator,
    Signal,
    as_score_changes,
    attribute_mismatches,
    breakage_indicators,
    estimated_indicators,
    find_alerts,
    follow_changes,
    label_indicators,
    rate_indicators,
)
from fairshift.questions.monitor.estimating import LEAST_OF_EACH, Estimator
from fairshift.questions.monitor.log import Log
from fairshift.text import Column, Group, Name, Text, listed

ENOUGH_PEOPLE = 100  # in a smaller period, only a vast change would be significant
# Late labels come unevenly, so they count as complete at this share of the baseline's coverage.
_LABELS_ARE_IN = 0.9


@dataclass(frozen=True, eq=False)
class Period:
    """One period's counts and alerts. `spoken` is its name as a sentence gives it.

    `labelled` is the share of its rows that have an outcome, and it `has_labels` once that nears
    the baseline's. The `estimated` counts use none of its outcomes. One that `is_withheld` from a
    report has too few people, and there its counts are empty.
    """

    name: str
    spoken: Name
    is_baseline: bool
    is_partial: bool
    counts: Counts
    labelled: float
    has_labels: bool
    estimated: Counts | None
    alerts: tuple[Indicator, ...]
    is_withheld: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.counts.everyone.n or self.is_withheld)

    def finding(self, standard: Standard) -> Finding | None:
        """Return its verdict, or None if it is empty or lacks outcomes that the standard needs."""
        if self.is_empty or (standard.needs_outcomes and not self.has_labels):
            return None
        return on_standard(standard, partial(judge_decisions, self.counts), with_others=False)


@dataclass(frozen=True, eq=False)
class Monitor:
    """An analysed log. `matters` is the least change in a rate that is worth an alert."""

    log: Log
    baseline: Counts
    periods: tuple[Period, ...]
    changes: tuple[Change, ...]
    matters: float
    notices: tuple[Notice, ...]

    @cached_property
    def complete(self) -> list[int]:
        """The periods that are neither empty nor partial or, failing any, the partial ones."""
        filled = [index for index, period in enumerate(self.periods) if not period.is_empty]
        complete = [index for index in filled if not self.periods[index].is_partial]
        return complete or filled

    @cached_property
    def standing(self) -> list[Change]:
        """The changes that have not been shown to end, the most urgent first."""

        def urgency(change: Change) -> tuple[bool, int, float]:
            alert = change.latest
            return change.is_tentative, list(Signal).index(alert.signal), -abs(alert.change)

        return sorted((change for change in self.changes if change.end is None), key=urgency)

    @property
    def leading(self) -> list[Change]:
        """The standing changes that give figures and advice: tentative ones only if all are."""
        firm = [change for change in self.standing if not change.is_tentative]
        return firm or self.standing

    @property
    def period_to_explain(self) -> int:
        """The period to explain: the latest with a leading alert, or the latest complete one."""
        alerted = []
        for change in self.leading:
            for index in change.alerts:
                if index <= change.reported_period and len(self.log.rows[index]):
                    alerted.append(index)
        return max(alerted, default=self.complete[-1])

    @property
    def awaits_labels(self) -> bool:
        """Whether the baseline has outcomes, but those of the period to explain are not in yet."""
        return (
            self.baseline.everyone.has_labels
            and not self.periods[self.period_to_explain].has_labels
        )

    def can_compare(self, at: int) -> bool:
        """Return whether Shift can take the baseline and period `at` as its two populations."""
        period = self.periods[at]
        return self.baseline.everyone.has_labels and not (period.is_baseline or period.is_empty)

    @property
    def is_broken(self) -> bool:
        return any(change.latest.signal.is_breakage for change in self.standing)

    @property
    def rates_moved_at(self) -> int | None:
        """The period in which the latest standing change in a selection rate began."""
        return max((change.start for change in self._standing_rate_changes), default=None)

    @property
    def _standing_rate_changes(self) -> list[Change]:
        return [change for change in self.standing if change.latest.signal is Signal.RATE]

    @cached_property
    def restoring_threshold(self) -> float | None:
        """The threshold that brings back the baseline's selection rate, if it ends every alert.

        It is set and tested on the periods since the selection rates last moved.
        """
        log = self.log
        starts = [change.start for change in self._standing_rate_changes if not change.is_tentative]
        if log.threshold is None or log.is_cut or not starts:
            return None
        start = max(starts)
        full_sized = [index for index in range(start, len(log.rows)) if not log.is_thin[index]]
        periods = full_sized or [start]
        rows = log.rows_of(periods)
        people = log.subject.people.take(rows)
        scores = OwnScores(log.subject.scores[rows], people, log.subject.own.sign)

        baseline_rate = float(self.baseline.estimate(Metric.FAVOURABLE_RATE).value)
        cutoff = Cutoff(CutoffKind.RATE, baseline_rate, people.favourable_is_positive)
        threshold = scores.threshold(cutoff)

        counts = people.count(scores.decisions(threshold))
        indicators = rate_indicators(counts, self.baseline)
        if all(self.periods[index].has_labels for index in periods):
            indicators += label_indicators(counts, self.baseline, None)
        return None if find_alerts(indicators, self.matters) else threshold


def analyse_log(log: Log, matters: float, progress: Progress = silent) -> Monitor:
    """Test each later period against the baseline, and follow each change over time.

    `matters` is the least change in a rate that is worth an alert.
    """
    progress(0.1, "Training on the baseline's outcomes")
    baseline = log.count(log.baseline_rows)
    baseline_rows = log.count_decided(slice(log.baseline))
    estimator = None if log.lacks_inputs else Estimator.fit(log, baseline)
    periods = []
    indicators_by_period = []
    for index in range(len(log.rows)):
        progress(0.3 + 0.7 * index / len(log.rows), "Going through the periods")
        period = _counted_period(log, index, baseline, estimator)
        indicators: dict[object, Indicator] = {}
        if not period.is_baseline:
            rows_now = log.count_decided(slice(index, index + 1))
            breakages = breakage_indicators(period.counts, baseline, rows_now, baseline_rows)
            alerts, indicators = _test_period(period, baseline, breakages, matters)
            period = replace(period, alerts=alerts)
        periods.append(period)
        indicators_by_period.append({} if log.is_thin[index] else indicators)
    changes = follow_changes([period.alerts for period in periods], indicators_by_period, matters)
    notices = (*_cautions(log, baseline, periods, estimator is not None), *log.notices)
    return Monitor(log, baseline, tuple(periods), tuple(changes), matters, notices)


def _counted_period(log: Log, index: int, baseline: Counts, estimator: Estimator | None) -> Period:
    """Return the period with its counts and its estimates, but as yet no alerts."""
    rows = log.rows[index]
    counts = log.count(rows)
    is_baseline = index < log.baseline
    estimated = None
    if estimator and not is_baseline and len(rows):
        estimated = estimator.counts(rows)
    is_thin_to_the_end = log.is_thin[index:].all()
    is_thin_from_the_start = log.is_thin[: index + 1].all()
    return Period(
        name=log.names[index],
        spoken=log.period_label(index),
        is_baseline=is_baseline,
        is_partial=bool(is_thin_to_the_end or is_thin_from_the_start),
        counts=counts,
        labelled=_labelled_share(counts),
        has_labels=_labels_are_in(counts, baseline),
        estimated=estimated,
        alerts=(),
    )


def _test_period(
    period: Period, baseline: Counts, breakages: list[Indicator], matters: float
) -> tuple[tuple[Indicator, ...], dict[object, Indicator]]:
    """Return the period's alerts and, by key, every indicator that could clear an earlier alert."""
    counts = period.counts
    estimated = period.estimated
    estimates = estimated_indicators(estimated, baseline) if estimated else []
    tested = [*breakages, *rate_indicators(counts, baseline)]
    if period.has_labels:
        tested += label_indicators(counts, baseline, estimated)
    else:
        tested += estimates
    every_indicator = (*tested, *estimates, *as_score_changes(tested))
    by_key = {indicator.key: indicator for indicator in every_indicator}
    if estimated and period.has_labels:
        tested = attribute_mismatches(tested, counts, baseline, estimated, matters)
    return find_alerts(tested, matters), by_key


def _labelled_share(counts: Counts) -> float:
    return 1 - float(counts.everyone.unlabelled_rate().value)


def _labels_are_in(now: Counts, baseline: Counts) -> bool:
    """Return whether nearly as large a share of a period has outcomes as of the baseline."""
    labelled = _labelled_share(now)
    expected = _labelled_share(baseline)
    if baseline.everyone.has_selective_labels:
        # Only the selected get an outcome, so selecting fewer means fewer, with none of them late.
        selected_now = float(now.estimate(Metric.FAVOURABLE_RATE).value)
        selected_before = float(baseline.estimate(Metric.FAVOURABLE_RATE).value)
        expected *= float(divide(selected_now, selected_before))
    return labelled > 0 and labelled >= _LABELS_ARE_IN * expected


def _cautions(
    log: Log, baseline: Counts, periods: Sequence[Period], is_estimated: bool
) -> Iterator[Notice]:
    """Yield notices on a small baseline, empty periods, missing estimates and new groups."""
    if baseline.everyone.n < ENOUGH_PEOPLE:
        message = Text(
            "The baseline has only {people} people, so only a very large change would be "
            "statistically significant. Give it more periods.",
            people=baseline.everyone.n,
        )
        yield Notice("small_baseline", message, warning=True, settings=("baseline",))
    empty = [name for name, rows in zip(log.names, log.all_rows, strict=True) if not len(rows)]
    if empty:
        message = Text("The log has no rows for {periods}.", periods=listed(Name, empty))
        yield Notice("empty_periods", message)
    if log.subject.has_labels and log.lacks_inputs:
        message = Text(
            "Sums cannot show whether quality has fallen before the outcomes come, or whether "
            "scores still match outcomes, so neither raises an alert here. To check those, pass a "
            "sample of the rows as an eager data frame."
        )
        yield Notice("no_estimate", message, warning=True)
    elif log.subject.has_labels and not is_estimated:
        message = Text(
            "Quality is not estimated: that takes {least} baseline rows with each value of the "
            "label.",
            least=LEAST_OF_EACH,
        )
        yield Notice("no_estimate", message, settings=("baseline",))
    yield from _new_group_cautions(baseline, periods)


def _new_group_cautions(baseline: Counts, periods: Sequence[Period]) -> Iterator[Notice]:
    """Yield a warning for each group that some period has, and the baseline lacks."""
    for attribute_index, breakdown in enumerate(baseline.breakdowns):
        is_absent = breakdown.favoured.known & (breakdown.tally.n == 0)
        for group_index in np.flatnonzero(is_absent):
            sizes = (each.counts.breakdowns[attribute_index].tally.n for each in periods)
            first = next((index for index, n in enumerate(sizes) if n[group_index]), None)
            if first is None:
                continue
            message = Text(
                "In {attribute}, the group {group} first appears in {period}. It has no baseline "
                "to change from, but it counts towards a target.",
                attribute=Column(breakdown.attribute),
                group=Group(breakdown.attribute, breakdown.groups[group_index], is_bare=True),
                period=periods[first].spoken,
            )
            yield Notice("new_group", message, warning=True)

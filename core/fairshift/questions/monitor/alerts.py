"""Change detection: which rates in a period differ from the baseline's, and whether that lasts.

An alert needs a change that is large enough to matter, and significant by an exact test of two
proportions. Each family of tests has a Bonferroni correction, and the families' levels add up to
1.5% a period. A change then stands until later periods show that it has ended.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from fairshift.metrics.change import has_changed
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import ALPHA, Rate
from fairshift.metrics.tally import Tally


class Signal(StrEnum):
    """A kind of alert, the most urgent first. The first four say that the log is broken."""

    DECISIONS_STOPPED = "decisions_stopped"
    COLUMN_BLANK = "column_blank"
    GROUP_VANISHED = "group_vanished"
    ONE_DECISION = "one_decision"
    RATE = "rate_changed"
    SCORES = "scores_changed"
    OUTCOMES = "outcomes_changed"
    QUALITY = "quality_changed"
    ESTIMATED = "estimated_quality_changed"

    @property
    def is_breakage(self) -> bool:
        return self in _BROKEN_UNDER


# Each family's significance level.
_ALPHAS = {
    Signal.RATE: 0.01,
    Signal.SCORES: 0.002,  # each of its indicators is tested in place of one of OUTCOMES
    Signal.OUTCOMES: 0.002,
    Signal.QUALITY: 0.002,
    Signal.ESTIMATED: 0.002,  # only ever tested in place of the two above
}
_ALPHA_OF_BREAKAGE = 0.001 / 4  # the four kinds share 0.1%
_ALPHA_OF_ATTRIBUTION = 0.01  # it raises no alert, and only tells SCORES from OUTCOMES
# The log is broken where a rate falls to this share of the baseline's.
_BROKEN_UNDER = {
    Signal.DECISIONS_STOPPED: 0.75,
    Signal.COLUMN_BLANK: 0.75,
    Signal.GROUP_VANISHED: 0.1,
    Signal.ONE_DECISION: 0.0,
}
_LEAST_EXPECTED = 10  # people; with fewer expected, their absence is no sign of a breakage

_GroupKey = tuple[str | None, str | None]  # an attribute and a group; both are None for everyone


@dataclass(frozen=True, eq=False)
class Indicator:
    """One rate in a period (`now`), beside what the baseline leads us to expect of it (`before`).

    With no `group` it is about everyone. With no `metric` it is the base rate or, for a breakage,
    the share that its signal names. One that `is_withheld` is about too few people for a report.
    """

    signal: Signal
    metric: Metric | None
    attribute: str | None
    group: str | None
    now: Rate
    before: Rate
    is_withheld: bool = field(default=False, kw_only=True)

    @property
    def key(self) -> object:
        """What identifies the same rate from one period to the next."""
        return self.signal, self.metric, self.attribute, self.group

    @property
    def group_key(self) -> _GroupKey:
        return self.attribute, self.group

    @property
    def change(self) -> float:
        return float(self.now.value - self.before.value)

    def has_moved(self, alpha: float, matters: float) -> bool:
        """Return whether it changed at level `alpha`, and by at least `matters`.

        A breakage has its own rule for the size of the change.
        """
        if self.signal.is_breakage:
            return self._has_broken(alpha)
        return has_changed(self.now, self.before, alpha, matters)

    def _has_broken(self, alpha: float) -> bool:
        is_low = self.now.value <= _BROKEN_UNDER[self.signal] * self.before.value
        expected_people = self.before.value * self.now.people
        if not (is_low and expected_people >= _LEAST_EXPECTED):
            return False
        if not self.now.hits:  # where none came at all, no test is needed
            return True
        return has_changed(self.now, self.before, alpha, matters=0)


def find_alerts(indicators: list[Indicator], matters: float) -> tuple[Indicator, ...]:
    """Return the indicators that moved significantly and by `matters`, the most urgent first."""
    alerts: list[Indicator] = []
    for signal in Signal:
        family = [indicator for indicator in indicators if indicator.signal is signal]
        alpha = _ALPHAS.get(signal, _ALPHA_OF_BREAKAGE) / max(len(family), 1)  # Bonferroni
        moved = [indicator for indicator in family if indicator.has_moved(alpha, matters)]
        moved.sort(key=lambda indicator: -abs(indicator.change))
        alerts += _without_repeats(signal, moved)
    return tuple(alerts)


def _without_repeats(signal: Signal, moved: list[Indicator]) -> list[Indicator]:
    """Return one family's alerts, which come largest first, without those that others imply."""
    of_groups = [indicator for indicator in moved if indicator.group]
    of_everyone = [indicator for indicator in moved if not indicator.group]
    if signal is Signal.RATE:
        return of_groups or of_everyone
    if signal is Signal.DECISIONS_STOPPED:
        return of_everyone or of_groups
    if signal in (Signal.SCORES, Signal.OUTCOMES):
        return moved[:1]
    return moved


def rate_indicators(now: Counts, baseline: Counts) -> list[Indicator]:
    """Return the selection rate of everyone, and of each group."""
    return _indicators(Signal.RATE, now, baseline, Metric.FAVOURABLE_RATE)


def estimated_indicators(estimated: Counts, baseline: Counts) -> list[Indicator]:
    """Return everyone's estimated accuracy, against the baseline's measured accuracy."""
    return _indicators(Signal.ESTIMATED, estimated, baseline, Metric.ACCURACY)[:1]


def label_indicators(
    now: Counts, baseline: Counts, estimated: Counts | None
) -> Iterator[Indicator]:
    """Yield the indicators that need the period's outcomes.

    Everyone's accuracy, and the error rates, are compared with the baseline's. Accuracy and the
    base rate are also compared with what was `estimated` for this period without its outcomes.
    """
    yield from _indicators(Signal.QUALITY, now, baseline, Metric.ACCURACY)[:1]
    for error_rate in (Metric.FALSE_NEGATIVE_RATE, Metric.FALSE_POSITIVE_RATE):
        yield from _indicators(Signal.QUALITY, now, baseline, error_rate)
    if estimated is None:
        return
    for metric in (Metric.ACCURACY, None):
        against_baseline = _indicators(Signal.OUTCOMES, now, baseline, metric)
        baseline_rates = {indicator.key: indicator.before for indicator in against_baseline}
        for indicator in _indicators(Signal.OUTCOMES, now, estimated, metric):
            if indicator.key not in baseline_rates:
                continue
            # An estimate is only as precise as the baseline's labels, which it was trained on.
            effective_size = baseline_rates[indicator.key].evidence
            expected = Rate(indicator.before.value * effective_size, effective_size)
            yield replace(indicator, before=expected)


def as_score_changes(indicators: Iterable[Indicator]) -> list[Indicator]:
    """Return each comparison of a base rate with its estimate, relabelled as a change in scores."""
    return [
        replace(indicator, signal=Signal.SCORES)
        for indicator in indicators
        if indicator.signal is Signal.OUTCOMES and not indicator.metric
    ]


def attribute_mismatches(
    indicators: list[Indicator], now: Counts, baseline: Counts, estimated: Counts, matters: float
) -> list[Indicator]:
    """Return the indicators, with each mismatch of outcomes and scores put down to one of them.

    The scores moved if, for some group, the base rate that they imply has left the baseline's, and
    by more than the true base rate has. The outcomes are then said to have changed only where the
    true base rate has left it too.
    """
    true = _base_rates_by_group(now, baseline)
    implied = _base_rates_by_group(estimated, baseline)
    alpha = _ALPHA_OF_ATTRIBUTION / max(len(true), 1)

    def scores_moved(group: _GroupKey) -> bool:
        moved_further = abs(implied[group].change) > abs(true[group].change)
        return moved_further and implied[group].has_moved(alpha, matters)

    if not any(map(scores_moved, true.keys() & implied.keys())):
        return indicators
    outcomes_moved = {group for group, rate in true.items() if rate.has_moved(alpha, matters)}
    kept = []
    for indicator in indicators:
        if indicator.signal is not Signal.OUTCOMES or indicator.group_key in outcomes_moved:
            kept.append(indicator)
    for indicator in as_score_changes(indicators):
        if indicator.group_key not in outcomes_moved:
            kept.append(indicator)
    return kept


def _base_rates_by_group(now: Counts, baseline: Counts) -> dict[_GroupKey, Indicator]:
    indicators = _indicators(Signal.OUTCOMES, now, baseline, None)
    return {indicator.group_key: indicator for indicator in indicators}


def breakage_indicators(
    now: Counts, baseline: Counts, rows_now: Counts, baseline_rows: Counts
) -> list[Indicator]:
    """Return the rates whose collapse would show that the log is broken.

    `now` and `baseline` count the rows that have a decision. `rows_now` and `baseline_rows` count
    every row, and their "selection rate" is the share of rows that have a decision.
    """
    selection = Metric.FAVOURABLE_RATE
    indicators = _indicators(Signal.DECISIONS_STOPPED, rows_now, baseline_rows, selection)
    for new, old in zip(rows_now.breakdowns, baseline_rows.breakdowns, strict=True):
        indicators += _presence_indicators(new, old)
    selected_now = now.everyone.rate(selection)
    selected_before = baseline.everyone.rate(selection)
    indicators += [
        Indicator(Signal.ONE_DECISION, selection, None, None, selected_now, selected_before),
        Indicator(
            Signal.ONE_DECISION, None, None, None, selected_now.opposite, selected_before.opposite
        ),
    ]
    return _defined(indicators)


def _presence_indicators(new: Breakdown, old: Breakdown) -> Iterator[Indicator]:
    """Yield the share of rows that have a group recorded, and each group's share of those."""
    is_recorded = new.favoured.known
    recorded_now = new.tally.n[is_recorded].sum()
    recorded_before = old.tally.n[is_recorded].sum()
    now = Rate(recorded_now, new.tally.n.sum())
    before = Rate(recorded_before, old.tally.n.sum())
    yield Indicator(Signal.COLUMN_BLANK, None, new.attribute, None, now, before)
    for index in np.flatnonzero(is_recorded):
        now = Rate(new.tally.n[index], recorded_now)
        before = Rate(old.tally.n[index], recorded_before)
        yield Indicator(Signal.GROUP_VANISHED, None, new.attribute, new.groups[index], now, before)


def _indicators(
    signal: Signal, now: Counts, before: Counts, metric: Metric | None
) -> list[Indicator]:
    """Return the `metric`, or with none the base rate, for everyone and then for each group."""

    def rate(tally: Tally) -> Rate:
        return tally.positive_labels() if metric is None else tally.rate(metric)

    indicators = [Indicator(signal, metric, None, None, rate(now.everyone), rate(before.everyone))]
    for new, old in zip(now.breakdowns, before.breakdowns, strict=True):
        new_rates = rate(new.tally)
        old_rates = rate(old.tally)
        for index in np.flatnonzero(new.favoured.known):
            group = new.groups[index]
            indicators.append(
                Indicator(signal, metric, new.attribute, group, new_rates[index], old_rates[index])
            )
    return _defined(indicators)


def _defined(indicators: list[Indicator]) -> list[Indicator]:
    """Return those that have a rate both in the period and in the baseline."""
    return [indicator for indicator in indicators if np.isfinite(indicator.change)]


@dataclass(eq=False)
class Change:
    """One rate's move in one direction, followed over the periods. A period is given by its index.

    `alerts` has the rate in each period where it raised an alert, and `quiet` in each full-sized
    period since the last alert. `end` is the first period that shows the change to be over. `thin`
    has the alerted periods that have under half of the usual rows.
    """

    alerts: dict[int, Indicator] = field(default_factory=dict)
    quiet: dict[int, Indicator] = field(default_factory=dict)
    end: int | None = None
    thin: set[int] = field(default_factory=set)

    @property
    def start(self) -> int:
        return min(self.alerts)

    @property
    def reported_period(self) -> int:
        """The period whose figures are reported: the latest alerted, and full-sized if any is."""
        full_sized = self.alerts.keys() - self.thin
        return max(full_sized or self.alerts)

    @property
    def latest(self) -> Indicator:
        """The alert of the `reported_period`."""
        return self.alerts[self.reported_period]

    @property
    def is_tentative(self) -> bool:
        """Whether only thin periods show it. A breakage never is, as it may be their cause."""
        return self.reported_period in self.thin and not self.latest.signal.is_breakage

    def is_over_in(self, periods: Sequence[int], matters: float) -> bool:
        """Return whether these quiet periods, taken together, show that the change has ended.

        They must differ significantly from the alerted periods, be nearer to the baseline than to
        those, and not still differ from the baseline in the same direction.
        """
        alerted = _combined(list(self.alerts.values()))
        quiet = _combined([self.quiet[period] for period in periods])
        remaining_share = quiet.change / alerted.change
        # What is expected can itself move, with the people who come.
        rate_if_it_stood = np.clip(quiet.before.value + alerted.change, 0, 1)
        if_it_stood = replace(alerted.now, hits=rate_if_it_stood * alerted.now.size)
        differs_from_alerted = has_changed(quiet.now, if_it_stood, ALPHA, matters=0)
        lingers = remaining_share > 0 and quiet.has_moved(ALPHA, matters)
        return differs_from_alerted and remaining_share < 0.5 and not lingers

    def find_end(self, matters: float) -> int | None:
        """Return the first period of the shortest latest run that shows it over, if any does."""
        for run in latest_runs(list(self.quiet)):
            if self.is_over_in(run, matters):
                return run[0]
        return None


def follow_changes(
    alerts_by_period: Sequence[Sequence[Indicator]],
    indicators_by_period: Sequence[Mapping[object, Indicator]],
    matters: float,
) -> list[Change]:
    """Return every change in the log, in the order in which they began.

    `indicators_by_period` has all of a period's indicators by their `key`. It has none for a thin
    period, which can raise an alert but cannot clear one.
    """
    changes: list[Change] = []
    standing: dict[tuple[object, bool], Change] = {}  # by the rate's key, and whether it rose
    periods = zip(alerts_by_period, indicators_by_period, strict=True)
    for period, (alerts, indicators) in enumerate(periods):
        for alert in alerts:
            move = alert.key, alert.change > 0
            if move not in standing:
                standing[move] = Change()
                changes.append(standing[move])
            change = standing[move]
            change.alerts[period] = alert
            change.quiet.clear()
            if not indicators:
                change.thin.add(period)
        for (key, rose), change in list(standing.items()):
            if period in change.alerts or key not in indicators:
                continue
            change.quiet[period] = indicators[key]
            change.end = change.find_end(matters)
            if change.end is not None:
                del standing[key, rose]
    return changes


def latest_runs(periods: Sequence[int]) -> Iterator[Sequence[int]]:
    """Yield the last 1, 2, 4 and so on of the periods, and lastly all: few enough to test each."""
    doublings = (len(periods) - 1).bit_length()
    for power in range(doublings + 1):
        yield periods[-(2**power) :]


def _combined(indicators: Sequence[Indicator]) -> Indicator:
    """Return one rate over several periods: their counts summed, their expected rates averaged."""
    by_period = Rate.side_by_side([each.now.mapped(np.atleast_1d) for each in indicators])
    expected = np.average([each.before.value for each in indicators], weights=by_period.size)
    last = indicators[-1]
    before = replace(last.before, hits=expected * last.before.size)
    return replace(last, now=by_period.mapped(np.sum), before=before)

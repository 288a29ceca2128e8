"""What has changed in one period since the baseline, beyond chance and by enough to matter.

Each family of tests is corrected by Bonferroni's rule, and their levels add up to 1.5%.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from fairshift.metrics.change import has_changed
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import ALPHA, Rate
from fairshift.metrics.tally import Tally


class Signal(StrEnum):
    """The first four say that the log is broken. The order is that of urgency."""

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


_ALPHAS = {
    Signal.RATE: 0.01,
    Signal.SCORES: 0.002,  # each of its readings is tested in place of one of the next
    Signal.OUTCOMES: 0.002,
    Signal.QUALITY: 0.002,
    Signal.ESTIMATED: 0.002,  # only ever tested in place of the two above
}
_ALPHA_OF_BLAME = 0.01  # it raises no alert, and only says whose it is
_ALPHA_OF_BREAKS = 0.001 / 4
_BROKEN_UNDER = {  # this share of what the baseline had
    Signal.DECISIONS_STOPPED: 0.75,
    Signal.COLUMN_BLANK: 0.75,
    Signal.GROUP_VANISHED: 0.1,
    Signal.ONE_DECISION: 0.0,
}
_LEAST_EXPECTED = 10


@dataclass(frozen=True, eq=False)
class Indicator:
    """One rate in a period, beside what the baseline leads us to expect of it.

    With no `group` it is about everyone, and with no `metric` about the share of positives.
    One that `is_withheld` is about too few people for a report to describe.
    """

    signal: Signal
    metric: Metric | None
    attribute: str | None
    group: str | None
    now: Rate
    before: Rate
    is_withheld: bool = field(default=False, kw_only=True)

    @property
    def subject(self) -> object:
        """Equal for the same rate in another period."""
        return self.signal, self.metric, self.attribute, self.group

    @property
    def change(self) -> float:
        return float(self.now.value - self.before.value)

    def has_moved(self, alpha: float, matters: float) -> bool:
        if not self.signal.is_breakage:
            return has_changed(self.now, self.before, alpha, matters)
        is_low = self.now.value <= _BROKEN_UNDER[self.signal] * self.before.value
        is_sure = not self.now.hits or has_changed(self.now, self.before, alpha, 0)
        return bool(is_low and self.before.value * self.now.people >= _LEAST_EXPECTED and is_sure)


def find_alerts(readings: list[Indicator], matters: float) -> tuple[Indicator, ...]:
    """The most urgent come first."""
    alerts: list[Indicator] = []
    for signal in Signal:
        family = [each for each in readings if each.signal is signal]
        alpha = _ALPHAS.get(signal, _ALPHA_OF_BREAKS) / max(len(family), 1)
        found = [each for each in family if each.has_moved(alpha, matters)]
        found.sort(key=lambda each: -abs(each.change))
        if signal is Signal.RATE:
            found = [each for each in found if each.group] or found
        if signal is Signal.DECISIONS_STOPPED:
            found = [each for each in found if not each.group] or found
        alerts += found[:1] if signal in (Signal.SCORES, Signal.OUTCOMES) else found
    return tuple(alerts)


def rate_indicators(now: Counts, baseline: Counts) -> list[Indicator]:
    return _indicators(Signal.RATE, now, baseline, Metric.FAVOURABLE_RATE)


def estimated_indicators(estimated: Counts, baseline: Counts) -> list[Indicator]:
    return _indicators(Signal.ESTIMATED, estimated, baseline, Metric.ACCURACY)[:1]


def label_indicators(
    now: Counts, baseline: Counts, estimated: Counts | None
) -> Iterator[Indicator]:
    yield from _indicators(Signal.QUALITY, now, baseline, Metric.ACCURACY)[:1]
    for metric in (Metric.FALSE_NEGATIVE_RATE, Metric.FALSE_POSITIVE_RATE):
        yield from _indicators(Signal.QUALITY, now, baseline, metric)
    if estimated is None:
        return
    for each in (Metric.ACCURACY, None):
        known = {r.subject: r.before for r in _indicators(Signal.OUTCOMES, now, baseline, each)}
        for found in _indicators(Signal.OUTCOMES, now, estimated, each):
            if found.subject in known:  # an estimate is as sure as the labels that it rests on
                size = known[found.subject].evidence
                expected = Rate(found.before.value * size, size)
                yield replace(found, before=expected)


def as_of_scores(readings: Iterable[Indicator]) -> list[Indicator]:
    """Each mismatch in a share of positives, read as a change in the scores."""
    mismatches = (each for each in readings if each.signal is Signal.OUTCOMES and not each.metric)
    return [replace(each, signal=Signal.SCORES) for each in mismatches]


def attributed(
    readings: list[Indicator], now: Counts, baseline: Counts, estimated: Counts, matters: float
) -> list[Indicator]:
    """Outcomes can differ from what the scores imply because either has moved. This says which.

    It is the scores if, for some group, the share of positives that they imply has left the
    baseline's, and by more than the true share has. Outcomes are then said to have changed only
    where the true share has left it too.
    """
    true, implied = (
        {(r.attribute, r.group): r for r in _indicators(Signal.OUTCOMES, each, baseline, None)}
        for each in (now, estimated)
    )
    alpha = _ALPHA_OF_BLAME / max(len(true), 1)
    outcomes_moved = {who for who, each in true.items() if each.has_moved(alpha, matters)}
    scores_moved = [
        who
        for who in true.keys() & implied.keys()
        if implied[who].has_moved(alpha, matters)
        and abs(implied[who].change) > abs(true[who].change)
    ]
    if not scores_moved:
        return readings
    kept = [
        each
        for each in readings
        if each.signal is not Signal.OUTCOMES or (each.attribute, each.group) in outcomes_moved
    ]
    return kept + [
        r for r in as_of_scores(readings) if (r.attribute, r.group) not in outcomes_moved
    ]


def break_indicators(
    now: Counts, baseline: Counts, rows_now: Counts, baseline_rows: Counts
) -> list[Indicator]:
    """The last two count every row, and take having a decision for the favourable one."""
    found = _indicators(Signal.DECISIONS_STOPPED, rows_now, baseline_rows, Metric.FAVOURABLE_RATE)
    for new, old in zip(rows_now.breakdowns, baseline_rows.breakdowns, strict=True):
        known, sizes = new.favoured.known, (new.tally.n, old.tally.n)
        filled = (Rate(n[known].sum(), n.sum()) for n in sizes)
        found.append(Indicator(Signal.COLUMN_BLANK, None, new.attribute, None, *filled))
        for at in np.flatnonzero(known):
            shares = (Rate(n[at], n[known].sum()) for n in sizes)
            found.append(
                Indicator(Signal.GROUP_VANISHED, None, new.attribute, new.groups[at], *shares)
            )
    favoured = [each.everyone.rate(Metric.FAVOURABLE_RATE) for each in (now, baseline)]
    refused = [each.opposite for each in favoured]
    found.append(Indicator(Signal.ONE_DECISION, Metric.FAVOURABLE_RATE, None, None, *favoured))
    found.append(Indicator(Signal.ONE_DECISION, None, None, None, *refused))
    return [each for each in found if np.isfinite(each.change)]


def _indicators(
    signal: Signal, now: Counts, before: Counts, metric: Metric | None
) -> list[Indicator]:
    """For everyone, and then for each group."""

    def rate(tally: Tally) -> Rate:
        return tally.positive_labels() if metric is None else tally.rate(metric)

    found = [Indicator(signal, metric, None, None, rate(now.everyone), rate(before.everyone))]
    for part, earlier in zip(now.breakdowns, before.breakdowns, strict=True):
        new, old = rate(part.tally), rate(earlier.tally)
        found += [
            Indicator(signal, metric, part.attribute, part.groups[at], new[at], old[at])
            for at in np.flatnonzero(part.favoured.known)
        ]
    return [each for each in found if np.isfinite(each.change)]


@dataclass(eq=False)
class Change:
    """One rate's move in one direction. `alerts` and `quiet` are keyed by the period's place.

    `quiet` has the whole periods since the last alert, and `end` is the first that shows it over.
    `thin` has the places of alerts in periods with under half of the usual rows.
    """

    alerts: dict[int, Indicator] = field(default_factory=dict)
    quiet: dict[int, Indicator] = field(default_factory=dict)
    end: int | None = None
    thin: set[int] = field(default_factory=set)

    @property
    def start(self) -> int:
        return min(self.alerts)

    @property
    def telling(self) -> int:
        """The place of the alert that gives its figures: the latest whole period's, if any."""
        return max(self.alerts.keys() - self.thin or self.alerts)

    @property
    def is_slight(self) -> bool:
        """Whether only thin periods show it. A breakage never is, as it may be their cause."""
        return self.telling in self.thin and not self.latest.signal.is_breakage

    @property
    def latest(self) -> Indicator:
        return self.alerts[self.telling]

    def is_over_in(self, places: Sequence[int], matters: float) -> bool:
        """Whether those quiet periods differ from the changed ones, and not from the baseline."""
        changed, now = _pooled(list(self.alerts.values())), _pooled([self.quiet[p] for p in places])
        share_left = now.change / changed.change
        # What is expected can itself move, with the people who come.
        if_unchanged = np.clip(now.before.value + changed.change, 0, 1) * changed.now.size
        has_left = has_changed(now.now, replace(changed.now, hits=if_unchanged), ALPHA, 0)
        lingers = share_left > 0 and now.has_moved(ALPHA, matters)
        return has_left and share_left < 0.5 and not lingers


def follow_changes(
    alerts: Sequence[Sequence[Indicator]],
    whole: Sequence[Mapping[object, Indicator]],
    matters: float,
) -> list[Change]:
    """For each period: its alerts and, unless it is too thin to clear any, all of its readings."""
    found: list[Change] = []
    standing: dict[tuple[object, bool], Change] = {}
    for at, (raised, readings) in enumerate(zip(alerts, whole, strict=True)):
        for alert in raised:
            key = alert.subject, alert.change > 0
            if key not in standing:
                standing[key] = Change()
                found.append(standing[key])
            standing[key].alerts[at] = alert
            standing[key].quiet.clear()
            if not readings:
                standing[key].thin.add(at)
        for key, change in list(standing.items()):
            if at not in change.alerts and key[0] in readings:
                change.quiet[at] = readings[key[0]]
                runs = latest_runs(list(change.quiet))
                change.end = next((run[0] for run in runs if change.is_over_in(run, matters)), None)
                if change.end is not None:
                    del standing[key]
    return found


def latest_runs(places: Sequence[int]) -> Iterator[Sequence[int]]:
    """The last 1, 2, 4 and so on, and then all: few enough to test each."""
    return (places[-(2**power) :] for power in range((len(places) - 1).bit_length() + 1))


def _pooled(readings: Sequence[Indicator]) -> Indicator:
    now = Rate.side_by_side([each.now.mapped(np.atleast_1d) for each in readings])
    expected = np.average([each.before.value for each in readings], weights=now.size)
    last = readings[-1]
    before = replace(last.before, hits=expected * last.before.size)
    return replace(last, now=now.mapped(np.sum), before=before)

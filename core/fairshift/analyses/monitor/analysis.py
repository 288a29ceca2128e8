"""A log, period by period, against its baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fairshift.analyses.gate import reaches
from fairshift.analyses.monitor.alerts import Alert, Signal, find_alerts
from fairshift.analyses.monitor.estimating import LEAST_OF_EACH, Estimator
from fairshift.analyses.monitor.log import Log
from fairshift.caching import cached_property
from fairshift.metrics.change import MATTERS
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import STEADY_GROUP
from fairshift.metrics.operating import Cutoff, Holds
from fairshift.metrics.own_scores import OwnScores
from fairshift.notices import Notice, Progress, listed, quoted, silent

_LABELS_ARE_IN = 0.9  # of the baseline's labelled share


@dataclass(frozen=True, eq=False)
class Period:
    """`has_labels` once its labelled share nears the baseline's. `estimated` uses none of them."""

    name: str
    spoken: str
    is_baseline: bool
    counts: Counts
    labelled: float
    has_labels: bool
    estimated: Counts | None
    alerts: tuple[Alert, ...]

    @property
    def is_empty(self) -> bool:
        return not self.counts.everyone.n

    def meets(self, target: float | None) -> bool | None:
        if target is None or self.is_empty:
            return None
        return reaches(self.counts, Metric.IMPACT_RATIO, target)


class Advice(Enum):
    NOTHING = auto()
    WAIT = auto()
    MOVE_THRESHOLD = auto()
    ADAPT = auto()


@dataclass(frozen=True, eq=False)
class Monitor:
    log: Log
    baseline: Counts
    periods: tuple[Period, ...]
    notices: tuple[Notice, ...]

    @property
    def current(self) -> list[Period]:
        """The latest period and, if it is another, the latest whose labels are in."""
        labelled = [each for each in self.periods if each.has_labels and not each.is_baseline]
        return list(dict.fromkeys([self.periods[-1], *labelled[-1:]]))

    @property
    def telling(self) -> Period:
        """The latest period or, if that has barely begun, the one before it."""
        before, latest = self.periods[-2:]
        has_begun = latest.counts.everyone.n < STEADY_GROUP <= before.counts.everyone.n
        return before if has_begun and not (latest.alerts or before.is_baseline) else latest

    def needs_attention(self, target: float | None) -> bool:
        return any(each.alerts or each.meets(target) is False for each in self.current)

    def since(self, period: Period, alert: Alert) -> Period:
        """The start of this alert's run. One quiet period, or any empty one, does not end it."""
        first, quiet = period, 0
        for earlier in reversed(self.periods[: self.periods.index(period)]):
            if any(each.subject == alert.subject for each in earlier.alerts):
                first, quiet = earlier, 0
            elif not earlier.is_empty and (quiet := quiet + 1) > 1:
                break
        return first

    @property
    def awaits_labels(self) -> bool:
        """The baseline has labels, and the latest period's are not in yet."""
        return self.baseline.everyone.has_labels and not self.periods[-1].has_labels

    @property
    def advice(self) -> Advice:
        alerts = [a for each in self.current for a in each.alerts]
        if not alerts:
            return Advice.NOTHING
        if self.restoring_threshold is not None:
            return Advice.MOVE_THRESHOLD
        if any(each.signal is Signal.OUTCOMES for each in alerts):
            return Advice.ADAPT
        return (
            Advice.WAIT
            if self.awaits_labels and not any(a.signal is Signal.QUALITY for a in alerts)
            else Advice.ADAPT
        )

    @cached_property
    def restoring_threshold(self) -> float | None:
        """One that would end every alert of the latest period, if any does."""
        log, rows = self.log, self.log.rows[-1]
        if log.threshold is None or not any(
            a.signal is Signal.RATE for a in self.periods[-1].alerts
        ):
            return None
        own = OwnScores(
            log.subject.scores[rows], log.subject.people.take(rows), log.subject.own.sign
        )
        rate = float(self.baseline.estimate(Metric.FAVOURABLE_RATE).value)
        threshold = own.threshold(Cutoff(Holds.RATE, rate, own.people.favourable_is_positive))
        moved = own.people.count(own.decisions(threshold))
        return (
            None
            if find_alerts(moved, self.baseline, None, self.periods[-1].has_labels, MATTERS)
            else threshold
        )


def analyse_log(log: Log, matters: float, progress: Progress = silent) -> Monitor:
    progress(0.1, "Learning from the baseline's labels")
    baseline = log.count(log.baseline_rows)
    estimator, periods = Estimator.fit(log, baseline), []
    usual = 1 - float(baseline.everyone.unlabelled_rate().value)
    for at, (name, rows) in enumerate(zip(log.names, log.rows, strict=True)):
        progress(0.3 + 0.7 * at / len(log.rows), "Going through the periods")
        counts, is_later = log.count(rows), at >= log.baseline and len(rows) > 0
        labelled = 1 - float(counts.everyone.unlabelled_rate().value)
        has_labels = labelled > 0 and labelled >= _LABELS_ARE_IN * _to_expect(
            counts, baseline, usual
        )
        estimated = estimator.counts(rows) if estimator and is_later else None
        alerts = find_alerts(counts, baseline, estimated, has_labels, matters) if is_later else ()
        periods.append(
            Period(
                name,
                log.spoken(at),
                at < log.baseline,
                counts,
                labelled,
                has_labels,
                estimated,
                alerts,
            )
        )
    notices = (*_cautions(log, baseline, periods, estimator is not None), *log.notices)
    return Monitor(log, baseline, tuple(periods), notices)


def _to_expect(now: Counts, baseline: Counts, usual: float) -> float:
    """Where the refused get no label, fewer approvals mean fewer labels, with none of them late."""
    if not baseline.everyone.hides_refused:
        return usual
    rates = [float(each.estimate(Metric.FAVOURABLE_RATE).value) for each in (now, baseline)]
    return usual * rates[0] / rates[1]


def _cautions(
    log: Log, baseline: Counts, periods: Sequence[Period], is_estimated: bool
) -> Iterator[Notice]:
    if baseline.everyone.n < STEADY_GROUP:
        message = (
            f"The baseline is only {baseline.everyone.n:,} people, so little can be told from "
            "chance. Give it more periods."
        )
        yield Notice("small_baseline", message, True, ("baseline",))
    if empty := [each.name for each in periods if each.is_empty]:
        yield Notice("empty_periods", f"The log has no rows for {listed(empty)}.")
    if log.subject.has_labels and not is_estimated:
        message = (
            f"Quality is not estimated: that takes {LEAST_OF_EACH} baseline rows with each value "
            "of the label."
        )
        yield Notice("no_estimate", message, settings=("baseline",))
    for at, part in enumerate(baseline.breakdowns):
        for place in np.flatnonzero(part.favoured.known & (part.tally.n == 0)):
            seen = (each.spoken for each in periods if each.counts.breakdowns[at].tally.n[place])
            if first := next(seen, None):
                message = (
                    f"In {quoted(part.attribute)}, {quoted(part.groups[place])} first appear in "
                    f"{first}. They have no baseline to change from, but count towards a target."
                )
                yield Notice("new_group", message, warning=True)

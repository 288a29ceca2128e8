"""A log, period by period, against its baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fairshift.analyses.monitor.alerts import (
    Reading,
    Signal,
    break_readings,
    estimated_readings,
    find_alerts,
    label_readings,
    rate_readings,
)
from fairshift.analyses.monitor.changes import Change, follow_changes
from fairshift.analyses.monitor.estimating import LEAST_OF_EACH, Estimator
from fairshift.analyses.monitor.log import Log
from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import ENOUGH_PEOPLE, judge
from fairshift.metrics.operating import Cutoff, Holds
from fairshift.metrics.own_scores import OwnScores
from fairshift.metrics.rates import divide
from fairshift.notices import Notice, Progress, listed, quoted, silent

_LABELS_ARE_IN = 0.9  # of the baseline's labelled share


@dataclass(frozen=True, eq=False)
class Period:
    """`has_labels` once its labelled share nears the baseline's. `estimated` uses none of them.

    One that `is_partial` is at an end of the log, with under half of the usual volume. One that
    `is_withheld` from a report has too few people, and there its counts are empty.
    """

    name: str
    spoken: str
    is_baseline: bool
    is_partial: bool
    counts: Counts
    labelled: float
    has_labels: bool
    estimated: Counts | None
    alerts: tuple[Reading, ...]
    is_withheld: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.counts.everyone.n or self.is_withheld)

    def meets(self, target: float | None) -> bool | None:
        if target is None or self.is_empty:
            return None
        return judge(self.counts, target).passes(beyond_chance=True)


class Advice(Enum):
    """What to do about the changes that stand."""

    NOTHING = auto()
    MEND_LOG = auto()
    ASK_WHY = auto()
    WAIT = auto()
    MOVE_THRESHOLD = auto()
    ADAPT = auto()


@dataclass(frozen=True, eq=False)
class Monitor:
    log: Log
    baseline: Counts
    periods: tuple[Period, ...]
    changes: tuple[Change, ...]
    matters: float
    notices: tuple[Notice, ...]

    @cached_property
    def whole(self) -> list[int]:
        """The places of the periods that can speak for the process."""
        filled = [at for at, each in enumerate(self.periods) if not each.is_empty]
        return [at for at in filled if not self.periods[at].is_partial] or filled

    @cached_property
    def standing(self) -> list[Change]:
        """The most urgent first."""
        found = (each for each in self.changes if each.end is None)
        order = list(Signal)
        return sorted(found, key=lambda c: (order.index(c.latest.signal), -abs(c.latest.change)))

    @property
    def telling(self) -> int:
        """The place of the period to explain: that of the latest alert which stands, if any."""
        alerted = (at for change in self.standing for at in change.alerts)
        return max((at for at in alerted if len(self.log.rows[at])), default=self.whole[-1])

    @property
    def awaits_labels(self) -> bool:
        """The baseline has labels, and the telling period's are not in yet."""
        return self.baseline.everyone.has_labels and not self.periods[self.telling].has_labels

    def can_compare(self, at: int) -> bool:
        """Whether Shift can take the baseline and this period as its two populations."""
        period = self.periods[at]
        return self.baseline.everyone.has_labels and not (period.is_baseline or period.is_empty)

    @property
    def advice(self) -> Advice:
        signals = {each.latest.signal for each in self.standing}
        if not signals:
            return Advice.NOTHING
        if any(each.is_breakage for each in signals):
            return Advice.MEND_LOG
        if self.restoring_threshold is not None:
            return Advice.MOVE_THRESHOLD
        if not self.can_compare(self.telling):
            return Advice.ASK_WHY
        is_known = signals & {Signal.OUTCOMES, Signal.QUALITY} or not self.awaits_labels
        return Advice.ADAPT if is_known else Advice.WAIT

    @cached_property
    def restoring_threshold(self) -> float | None:
        """One that would end every alert since the rates moved, if any does."""
        log, starts = self.log, [c.start for c in self.standing if c.latest.signal is Signal.RATE]
        if log.threshold is None or not starts:
            return None
        rows, subject = np.concatenate(log.rows[max(starts) :]), log.subject
        own = OwnScores(subject.scores[rows], subject.people.take(rows), subject.own.sign)
        rate = float(self.baseline.estimate(Metric.FAVOURABLE_RATE).value)
        threshold = own.threshold(Cutoff(Holds.RATE, rate, own.people.favourable_is_positive))
        moved = own.people.count(own.decisions(threshold))
        readings = rate_readings(moved, self.baseline)
        if all(each.has_labels for each in self.periods[max(starts) :]):
            readings += label_readings(moved, self.baseline, None)
        return None if find_alerts(readings, self.matters) else threshold


def analyse_log(log: Log, matters: float, progress: Progress = silent) -> Monitor:
    progress(0.1, "Learning from the baseline's labels")
    baseline, baseline_rows = log.count(log.baseline_rows), log.count_decided(slice(log.baseline))
    estimator, periods, whole = Estimator.fit(log, baseline), [], []
    usual = 1 - float(baseline.everyone.unlabelled_rate().value)
    for at, (name, rows) in enumerate(zip(log.names, log.rows, strict=True)):
        progress(0.3 + 0.7 * at / len(log.rows), "Going through the periods")
        counts, is_later = log.count(rows), at >= log.baseline
        labelled = 1 - float(counts.everyone.unlabelled_rate().value)
        expected = _LABELS_ARE_IN * _to_expect(counts, baseline, usual)
        has_labels = labelled > 0 and labelled >= expected
        estimated = estimator.counts(rows) if estimator and is_later and len(rows) else None
        guesses = estimated_readings(estimated, baseline) if estimated else []
        readings = []
        if is_later:
            all_rows = log.count_decided(slice(at, at + 1))
            readings = break_readings(counts, baseline, all_rows, baseline_rows)
            readings += rate_readings(counts, baseline)
            readings += label_readings(counts, baseline, estimated) if has_labels else guesses
        whole.append({} if log.is_thin[at] else {r.subject: r for r in (*readings, *guesses)})
        is_partial = bool(log.is_thin[at:].all() or log.is_thin[: at + 1].all())
        periods.append(
            Period(
                name,
                log.spoken(at),
                not is_later,
                is_partial,
                counts,
                labelled,
                has_labels,
                estimated,
                find_alerts(readings, matters),
            )
        )
    changes = follow_changes([each.alerts for each in periods], whole, matters)
    notices = (*_cautions(log, baseline, periods, estimator is not None), *log.notices)
    return Monitor(log, baseline, tuple(periods), tuple(changes), matters, notices)


def _to_expect(now: Counts, baseline: Counts, usual: float) -> float:
    """Where the refused get no label, fewer approvals mean fewer labels, with none of them late."""
    if not baseline.everyone.hides_refused:
        return usual
    rates = [float(each.estimate(Metric.FAVOURABLE_RATE).value) for each in (now, baseline)]
    return usual * float(divide(*rates))


def _cautions(
    log: Log, baseline: Counts, periods: Sequence[Period], is_estimated: bool
) -> Iterator[Notice]:
    if baseline.everyone.n < ENOUGH_PEOPLE:
        message = (
            f"The baseline is only {baseline.everyone.n:,} people, so little can be told from "
            "chance. Give it more periods."
        )
        yield Notice("small_baseline", message, True, ("baseline",))
    if empty := [name for name, rows in zip(log.names, log.all_rows, strict=True) if not len(rows)]:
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

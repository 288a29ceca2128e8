"""A log, period by period, against its baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import ENOUGH_PEOPLE, Cause, Finding, Verdict, judge
from fairshift.metrics.operating import Cutoff, CutoffKind, OwnScores
from fairshift.metrics.rates import ALPHA, divide
from fairshift.notices import Notice, Progress, listed, quoted, silent
from fairshift.questions.audit.analysis import column_doubts
from fairshift.questions.monitor.alerts import (
    Change,
    Indicator,
    Signal,
    break_indicators,
    estimated_indicators,
    find_alerts,
    follow_changes,
    label_indicators,
    latest_runs,
    rate_indicators,
)
from fairshift.questions.monitor.estimating import LEAST_OF_EACH, Estimator
from fairshift.questions.monitor.log import Log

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
    alerts: tuple[Indicator, ...]
    is_withheld: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.counts.everyone.n or self.is_withheld)

    def meets(self, target: float | None) -> bool | None:
        if target is None or self.is_empty:
            return None
        return judge(self.counts, target).passes(beyond_chance=True)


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
    def is_broken(self) -> bool:
        return any(each.latest.signal.is_breakage for each in self.standing)

    @property
    def rates_moved_at(self) -> int | None:
        """The place where the latest standing change in a favourable rate began."""
        return max((c.start for c in self.standing if c.latest.signal is Signal.RATE), default=None)

    @cached_property
    def restoring_threshold(self) -> float | None:
        """One that would end every alert since the rates moved, if any does."""
        log, start = self.log, self.rates_moved_at
        if log.threshold is None or start is None:
            return None
        rows, subject = np.concatenate(log.rows[start:]), log.subject
        own = OwnScores(subject.scores[rows], subject.people.take(rows), subject.own.sign)
        rate = float(self.baseline.estimate(Metric.FAVOURABLE_RATE).value)
        threshold = own.threshold(Cutoff(CutoffKind.RATE, rate, own.people.favourable_is_positive))
        moved = own.people.count(own.decisions(threshold))
        readings = rate_indicators(moved, self.baseline)
        if all(each.has_labels for each in self.periods[start:]):
            readings += label_indicators(moved, self.baseline, None)
        return None if find_alerts(readings, self.matters) else threshold


def analyse_log(log: Log, matters: float, progress: Progress = silent) -> Monitor:
    progress(0.1, "Learning from the baseline's outcomes")
    baseline, baseline_rows = log.count(log.baseline_rows), log.count_decided(slice(log.baseline))
    estimator = Estimator.fit(log, baseline)
    periods, whole = [], []
    for at, (name, rows) in enumerate(zip(log.names, log.rows, strict=True)):
        progress(0.3 + 0.7 * at / len(log.rows), "Going through the periods")
        counts, is_later = log.count(rows), at >= log.baseline
        has_labels = _labels_are_in(counts, baseline)
        estimated = estimator.counts(rows) if estimator and is_later and len(rows) else None
        guesses = estimated_indicators(estimated, baseline) if estimated else []
        readings = []
        if is_later:
            all_rows = log.count_decided(slice(at, at + 1))
            readings = break_indicators(counts, baseline, all_rows, baseline_rows)
            readings += rate_indicators(counts, baseline)
            readings += label_indicators(counts, baseline, estimated) if has_labels else guesses
        whole.append({} if log.is_thin[at] else {r.subject: r for r in (*readings, *guesses)})
        periods.append(
            Period(
                name=name,
                spoken=log.spoken(at),
                is_baseline=not is_later,
                is_partial=bool(log.is_thin[at:].all() or log.is_thin[: at + 1].all()),
                counts=counts,
                labelled=_labelled_share(counts),
                has_labels=has_labels,
                estimated=estimated,
                alerts=find_alerts(readings, matters),
            )
        )
    changes = follow_changes([each.alerts for each in periods], whole, matters)
    notices = (*_cautions(log, baseline, periods, estimator is not None), *log.notices)
    return Monitor(log, baseline, tuple(periods), tuple(changes), matters, notices)


def _labelled_share(counts: Counts) -> float:
    return 1 - float(counts.everyone.unlabelled_rate().value)


def _labels_are_in(now: Counts, baseline: Counts) -> bool:
    """Where the refused get no label, fewer approvals mean fewer labels, with none of them late."""
    labelled, expected = _labelled_share(now), _labelled_share(baseline)
    if baseline.everyone.hides_refused:
        rates = [float(each.estimate(Metric.FAVOURABLE_RATE).value) for each in (now, baseline)]
        expected *= float(divide(*rates))
    return labelled > 0 and labelled >= _LABELS_ARE_IN * expected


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


@dataclass(frozen=True, eq=False)
class LogFinding:
    """`finding` is about the `counts` of the periods at `places`, taken together.

    It `fails_throughout` if the first half of the log fails as well.
    """

    finding: Finding
    counts: Counts
    places: Sequence[int]
    fails_throughout: bool = False


def judge_log(monitor: Monitor, target: float) -> LogFinding:
    """By the latest whole period and, since one may be too small to show a gap, by runs of them."""
    log, whole = monitor.log, monitor.whole

    def over(places: Sequence[int], alpha: float) -> LogFinding:
        counts = log.count(np.concatenate([log.rows[at] for at in places]))
        return LogFinding(judge(counts, target, alpha), counts, places)

    moves = (c for c in monitor.changes if c.latest.signal is Signal.RATE)
    turns = (at for change in moves for at in (change.start, change.end) if at in whole)
    since = max(filter(None, turns), default=0)
    runs = list(latest_runs([at for at in whole if at >= since]))[:0:-1]
    partial = [at for at in range(whole[-1] + 1, len(log.rows)) if len(log.rows[at])]
    latest = over(whole[-1:], ALPHA)
    together = [over(run, ALPHA / 5 / len(runs)) for run in runs]
    begun = [over([at], ALPHA / 10) for at in partial]
    thin = [over(partial[:size], ALPHA / 10) for size in range(len(partial), 1, -1)]
    for each in (latest, *together, *thin, *begun):
        if each.finding.verdict is Verdict.FAILS:
            first = over(whole[: (len(whole) + 1) // 2], ALPHA).finding
            is_same = (first.verdict, first.group) == (Verdict.FAILS, each.finding.group)
            return replace(each, fails_throughout=is_same and len(whole) > 1 and not since)
    found = latest
    if together and latest.finding.cause is not Cause.COULD_BE_CHANCE:
        is_under = together[0].finding.cause is Cause.COULD_BE_CHANCE
        found = together[0] if is_under or latest.finding.cause else latest
    if thin and thin[0].finding.cause is Cause.COULD_BE_CHANCE and found.finding.passes():
        found = thin[0]
    doubt = next(column_doubts(log.subject, log.decisions, target), "")
    undated = np.delete(np.arange(len(log.decisions)), np.concatenate(log.rows))
    if len(undated) and judge(log.count(undated), target).verdict is Verdict.FAILS:
        doubt = "the rows that have no period fail"
    if monitor.is_broken:
        doubt = "the log is broken"
    elif monitor.rates_moved_at is not None and monitor.rates_moved_at > whole[-1]:
        doubt = "the rates have moved since the last whole period"
    return replace(found, finding=found.finding.doubted(doubt))

"""A log, period by period, against its baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from fairshift.notices import Notice, Progress, listed, quoted, silent
from fairshift.questions.monitor.alerts import (
    Change,
    Indicator,
    Signal,
    as_of_scores,
    attributed,
    break_indicators,
    estimated_indicators,
    find_alerts,
    follow_changes,
    label_indicators,
    rate_indicators,
)
from fairshift.questions.monitor.estimating import LEAST_OF_EACH, Estimator
from fairshift.questions.monitor.log import Log

ENOUGH_PEOPLE = 100  # in a smaller period, only a vast change could be told from chance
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

    def finding(self, standard: Standard) -> Finding | None:
        """None if it is empty, or the standard needs outcomes that are not in yet."""
        if self.is_empty or (standard.needs_outcomes and not self.has_labels):
            return None
        return on_standard(standard, partial(judge_decisions, self.counts), with_others=False)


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

        def urgency(change: Change) -> tuple[bool, int, float]:
            alert = change.latest
            return change.is_slight, list(Signal).index(alert.signal), -abs(alert.change)

        return sorted((each for each in self.changes if each.end is None), key=urgency)

    @property
    def leading(self) -> list[Change]:
        """The standing changes that give figures and advice: no slight one, if there are others."""
        return [each for each in self.standing if not each.is_slight] or self.standing

    @property
    def telling(self) -> int:
        """The place of the period to explain: the latest whole one with an alert that stands."""
        alerted = (at for each in self.leading for at in each.alerts if at <= each.telling)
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
        log = self.log
        moves = [c for c in self.standing if c.latest.signal is Signal.RATE and not c.is_slight]
        if log.threshold is None or not moves:
            return None
        start = max(each.start for each in moves)
        places = [at for at in range(start, len(log.rows)) if not log.is_thin[at]] or [start]
        rows, subject = np.concatenate([log.rows[at] for at in places]), log.subject
        own = OwnScores(subject.scores[rows], subject.people.take(rows), subject.own.sign)
        rate = float(self.baseline.estimate(Metric.FAVOURABLE_RATE).value)
        threshold = own.threshold(Cutoff(CutoffKind.RATE, rate, own.people.favourable_is_positive))
        moved = own.people.count(own.decisions(threshold))
        readings = rate_indicators(moved, self.baseline)
        if all(self.periods[at].has_labels for at in places):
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
        every_reading = (*readings, *guesses, *as_of_scores(readings))
        whole.append({} if log.is_thin[at] else {each.subject: each for each in every_reading})
        if estimated and has_labels:
            readings = attributed(readings, counts, baseline, estimated, matters)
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

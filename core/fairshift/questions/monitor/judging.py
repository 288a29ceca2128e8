"""The fairness verdict on a log as things stand, from its latest periods.

The verdict is that of the latest complete period. One period may be too small to show a gap, so
the log also fails if its last 2, 4 or more periods fail together, or if later periods do that are
partial or still await some outcomes. Those further tests have a Bonferroni correction.

A period is given by its index in the log.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from fairshift.arrays import Ints
from fairshift.cohort.doubts import misreading
from fairshift.enums import Notion
from fairshift.metrics.comparison import Doubts
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Cause, Doubt, Finding, Verdict, on_standard
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.rates import ALPHA
from fairshift.metrics.standard import Criterion, Standard
from fairshift.questions.analysis.audited import column_doubts
from fairshift.questions.monitor.alerts import Signal, latest_runs
from fairshift.questions.monitor.analysis import Monitor
from fairshift.text import Column, Text

# The latest period has the usual level. These further tests add little to its false failures.
_ALPHA_OF_RUNS = ALPHA / 5
_ALPHA_OF_PARTIAL = ALPHA / 10

_BROKEN_LOG = Doubt(
    Text("the log is broken"),
    Text("Mend the log first: find out why those rows or values stopped coming."),
)
_RATES_MOVED_SINCE = Doubt(
    Text("the selection rates have moved since the last period that can be assessed"),
    Text("Check fairness again once a later period is complete, with any outcomes that it needs."),
)


@dataclass(frozen=True, eq=False)
class LogFinding:
    """A `finding` on the `counts` of some periods taken together, whose indices are `places`.

    It `fails_throughout` if the first half of the log fails as well, for the same group.
    """

    finding: Finding
    counts: Counts
    places: Sequence[int]
    fails_throughout: bool = False


def judge_log(monitor: Monitor, standard: Standard) -> LogFinding:
    """Return the finding on the standard, with the other notions' beside it if there are outcomes.

    If the favourable decision was only assumed, a verdict must also hold with it reversed.
    """
    subject = monitor.log.subject
    judge_as_read = cache(_LogJudge(monitor, is_reversed=False).judge)
    judge_reversed = cache(_LogJudge(monitor, is_reversed=True).judge)
    direction = Doubts(is_assumed=subject.cohort.outcome.is_assumed)

    def judge(criterion: Criterion) -> Finding:
        def in_direction(is_reversed: bool) -> Finding:
            judge_one_way = judge_reversed if is_reversed else judge_as_read
            return judge_one_way(criterion).finding

        return direction.judged(in_direction, subject.people.favourable_is_positive)

    finding = on_standard(standard, judge, with_others=subject.has_labels)
    return replace(judge_as_read(finding.criterion), finding=finding)


class _LogJudge:
    """Judges a log on one criterion at a time, and caches the counts that the criteria share.

    If it `is_reversed`, the other decision is taken to be the favourable one.
    """

    def __init__(self, monitor: Monitor, is_reversed: bool) -> None:
        self._monitor = monitor
        self._log = monitor.log
        self._is_reversed = is_reversed
        self._counts: dict[tuple[int, ...], Counts] = {}
        self._cached_doubts = cache(self._doubts_over)
        every_row = np.arange(len(self._log.decisions))
        self._undated = np.delete(every_row, np.concatenate(self._log.rows))

    def judge(self, criterion: Criterion) -> LogFinding:
        """Return the first test that fails or, with none, the most cautious of the main ones."""
        complete, partial = self._usable_periods(criterion)
        last_change = self._last_rate_change()
        latest = self._judge_periods(complete[-1:], criterion)
        runs = self._judge_runs([index for index in complete if index >= last_change], criterion)
        partial_runs = [
            self._judge_periods(partial[:length], criterion, _ALPHA_OF_PARTIAL)
            for length in range(len(partial), 1, -1)
        ]
        each_partial = [
            self._judge_periods([index], criterion, _ALPHA_OF_PARTIAL) for index in partial
        ]
        awaiting_outcomes = self._judge_awaiting_outcomes(complete[-1], criterion)

        for tested in (latest, *runs, *partial_runs, *each_partial, *awaiting_outcomes):
            if tested.finding.verdict is Verdict.FAILS:
                throughout = not last_change and self._failed_early(tested, complete, criterion)
                return replace(tested, fails_throughout=throughout)
        chosen = _most_cautious(latest, runs, partial_runs)
        return replace(chosen, finding=self._with_doubts(chosen, complete[-1]))

    def _usable_periods(self, criterion: Criterion) -> tuple[list[int], list[int]]:
        """Return the complete periods that the criterion can use, and the partial ones after."""
        periods = self._monitor.periods
        complete = self._monitor.complete
        later = range(complete[-1] + 1, len(periods))
        partial = [index for index in later if not periods[index].is_empty]
        if criterion.notion is Notion.PARITY:  # the only notion that needs no outcomes
            return complete, partial
        labelled_complete = [index for index in complete if periods[index].has_labels]
        labelled_partial = [index for index in partial if periods[index].has_labels]
        return labelled_complete or complete, labelled_partial

    def _judge_runs(self, periods: Sequence[int], criterion: Criterion) -> list[LogFinding]:
        """Return the findings on the last 2, 4 and so on of the periods, the longest run first."""
        runs = [run for run in latest_runs(periods) if len(run) > 1]
        return [
            self._judge_periods(run, criterion, _ALPHA_OF_RUNS / len(runs))
            for run in reversed(runs)
        ]

    def _judge_awaiting_outcomes(self, last: int, criterion: Criterion) -> list[LogFinding]:
        """Return the findings on runs of the periods after `last` that have some outcomes."""
        periods = self._monitor.periods
        later = [index for index in range(last + 1, len(periods)) if periods[index].labelled > 0]
        if criterion.notion is Notion.PARITY or not later:
            return []
        runs = list(latest_runs(later))
        alpha = _ALPHA_OF_PARTIAL / len(runs)
        return [self._judge_periods(run, criterion, alpha) for run in reversed(runs)]

    def _failed_early(self, failure: LogFinding, complete: list[int], criterion: Criterion) -> bool:
        """Return whether the first half of the complete periods fails for the same group."""
        if len(complete) < 2:
            return False
        first_half = complete[: (len(complete) + 1) // 2]
        early = self._judge_periods(first_half, criterion).finding
        return early.verdict is Verdict.FAILS and early.group == failure.finding.group

    def _last_rate_change(self) -> int:
        """Return the complete period where a change in selection rates last began or ended, or 0.

        A run does not reach back past it, since earlier periods tell of another process.
        """
        last = 0
        for change in self._monitor.changes:
            if change.latest.signal is not Signal.RATE:
                continue
            for index in (change.start, change.end):
                if index is not None and index in self._monitor.complete:
                    last = max(last, index)
        return last

    def _judge_periods(
        self, periods: Sequence[int], criterion: Criterion, alpha: float = ALPHA
    ) -> LogFinding:
        """Return the finding on these periods' rows taken together, at level `alpha`."""
        key = tuple(periods)
        if key not in self._counts:
            self._counts[key] = self._count(self._log.rows_of(periods))
        counts = self._counts[key]
        return LogFinding(judge_decisions(counts, criterion, alpha), counts, periods)

    def _count(self, rows: Ints) -> Counts:
        counts = self._log.count(rows)
        return counts.reversed() if self._is_reversed else counts

    def _doubts_over(self, periods: tuple[int, ...]) -> Doubts:
        """Return what these periods' rows, and the way the log was read, leave in doubt."""
        log = self._log
        rows = np.concatenate([log.all_rows[index] for index in periods])
        doubts = column_doubts(log.subject, log.decisions, rows)
        return replace(doubts, always=doubts.always or misreading(log.notices))

    def _with_doubts(self, tested: LogFinding, last: int) -> Finding:
        """Return the finding, with any pass withdrawn if there is a reason to doubt it.

        `last` is the latest complete period that the criterion could use.
        """
        finding = tested.finding
        if self._monitor.is_broken:
            return finding.doubted(_BROKEN_LOG)
        moved_at = self._monitor.rates_moved_at
        if moved_at is not None and moved_at > last:
            return finding.doubted(_RATES_MOVED_SINCE)
        if self._fails_with_undated_rows(tested):
            why = Text("it fails when the rows that have no period are counted")
            template = "Fill in {column} for the rows that lack it, and run it again."
            remedy = Text(template, column=Column(self._log.period_column))
            return finding.doubted(Doubt(why, remedy))
        doubts = self._cached_doubts(tuple(tested.places))
        return doubts.applied(finding, tested.counts.everyone.favourable_is_positive)

    def _fails_with_undated_rows(self, tested: LogFinding) -> bool:
        """Return whether the rows with no period fail, alone or with the periods that were tested.

        They may be from a time of their own, or belong to those periods.
        """
        if not len(self._undated):
            return False
        with_tested = np.concatenate([self._undated, self._log.rows_of(tested.places)])
        for rows in (self._undated, with_tested):
            finding = judge_decisions(self._count(rows), tested.finding.criterion)
            if finding.verdict is Verdict.FAILS:
                return True
        return False


def _most_cautious(
    latest: LogFinding, runs: Sequence[LogFinding], partial_runs: Sequence[LogFinding]
) -> LogFinding:
    """Return the finding to report where no test fails. Both lists have their longest run first.

    An estimate that misses the target, though not significantly, comes before a pass. The longest
    run also stands in where the latest period alone gives no verdict.
    """
    chosen = latest
    if runs and not _misses_target(latest):
        has_no_verdict = latest.finding.cause is not None
        if _misses_target(runs[0]) or has_no_verdict:
            chosen = runs[0]
    if partial_runs and _misses_target(partial_runs[0]) and chosen.finding.passes():
        return partial_runs[0]
    return chosen


def _misses_target(tested: LogFinding) -> bool:
    """Return whether the estimate misses the target by a margin that is not significant."""
    return tested.finding.cause is Cause.COULD_BE_CHANCE

"""Is the log fair as things stand? By its latest whole period, and by runs of them."""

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
from fairshift.text import Text

# The latest period has the usual level. These further looks add little to its false failures.
_ALPHA_OF_RUNS, _ALPHA_OF_PARTIAL = ALPHA / 5, ALPHA / 10


@dataclass(frozen=True, eq=False)
class LogFinding:
    """`finding` is about the `counts` of the periods at `places`, taken together.

    It `fails_throughout` if the first half of the log fails as well.
    """

    finding: Finding
    counts: Counts
    places: Sequence[int]
    fails_throughout: bool = False


def judge_log(monitor: Monitor, standard: Standard) -> LogFinding:
    """The finding on the standard, with the other notions' beside it if there are outcomes."""
    subject = monitor.log.subject
    ways = [cache(_LogJudge(monitor, way).judge) for way in (False, True)]
    direction = Doubts(is_assumed=subject.cohort.outcome.is_assumed)

    def judge(criterion: Criterion) -> Finding:
        wanted = subject.people.favourable_is_positive
        return direction.judged(lambda is_reversed: ways[is_reversed](criterion).finding, wanted)

    finding = on_standard(standard, judge, with_others=subject.has_labels)
    return replace(ways[False](finding.criterion), finding=finding)


class _LogJudge:
    """It keeps the counts that the notions share."""

    def __init__(self, monitor: Monitor, is_reversed: bool) -> None:
        self._monitor, self._log, self._is_reversed = monitor, monitor.log, is_reversed
        self._counts: dict[tuple[int, ...], Counts] = {}
        self._doubts = cache(self._doubts_over)
        every_row = np.arange(len(self._log.decisions))
        self._undated = np.delete(every_row, np.concatenate(self._log.rows))

    def judge(self, criterion: Criterion) -> LogFinding:
        whole, partial = self._periods(criterion)
        since = self._last_turn()
        # The longest comes first. A run of one is the latest period itself.
        runs = list(latest_runs([at for at in whole if at >= since]))[:0:-1]
        latest = self._over(whole[-1:], criterion)
        together = [self._over(run, criterion, _ALPHA_OF_RUNS / len(runs)) for run in runs if run]
        begun = [self._over([at], criterion, _ALPHA_OF_PARTIAL) for at in partial]
        sizes = range(len(partial), 1, -1)
        thin = [self._over(partial[:size], criterion, _ALPHA_OF_PARTIAL) for size in sizes]
        for each in (latest, *together, *thin, *begun, *self._awaited(whole[-1], criterion)):
            if each.finding.verdict is Verdict.FAILS:
                first_half = self._over(whole[: (len(whole) + 1) // 2], criterion).finding
                is_same = (first_half.verdict, first_half.group) == (
                    Verdict.FAILS,
                    each.finding.group,
                )
                return replace(each, fails_throughout=is_same and len(whole) > 1 and not since)
        found = latest
        if together and latest.finding.cause is not Cause.COULD_BE_CHANCE:
            is_missing = together[0].finding.cause is Cause.COULD_BE_CHANCE
            found = together[0] if is_missing or latest.finding.cause else latest
        if thin and thin[0].finding.cause is Cause.COULD_BE_CHANCE and found.finding.passes():
            found = thin[0]
        return replace(found, finding=self._doubted(found, whole[-1]))

    def _periods(self, criterion: Criterion) -> tuple[list[int], list[int]]:
        """The whole periods that can speak to it, and the partial ones after them."""
        monitor = self._monitor
        whole = monitor.whole
        later = range(whole[-1] + 1, len(monitor.periods))
        partial = [at for at in later if not monitor.periods[at].is_empty]
        if criterion.notion is Notion.PARITY:
            return whole, partial
        with_outcomes = {at for at, each in enumerate(monitor.periods) if each.has_labels}
        known = [at for at in whole if at in with_outcomes]
        return known or whole, [at for at in partial if at in with_outcomes]

    def _awaited(self, last: int, criterion: Criterion) -> list[LogFinding]:
        """Runs of the later periods, whose outcomes are only partly in. They can fail the log."""
        periods = self._monitor.periods
        places = [at for at in range(last + 1, len(periods)) if periods[at].labelled > 0]
        if criterion.notion is Notion.PARITY or not places:
            return []
        runs = list(latest_runs(places))[::-1]
        return [self._over(run, criterion, _ALPHA_OF_PARTIAL / len(runs)) for run in runs]

    def _last_turn(self) -> int:
        """The place where a change in selection rates last began or ended. Runs stop there."""
        moves = (each for each in self._monitor.changes if each.latest.signal is Signal.RATE)
        turns = (at for each in moves for at in (each.start, each.end) if at in self._monitor.whole)
        return max(filter(None, turns), default=0)

    def _over(
        self, places: Sequence[int], criterion: Criterion, alpha: float = ALPHA
    ) -> LogFinding:
        if (key := tuple(places)) not in self._counts:
            rows = np.concatenate([self._log.rows[at] for at in places])
            self._counts[key] = self._count(rows)
        counts = self._counts[key]
        return LogFinding(judge_decisions(counts, criterion, alpha), counts, places)

    def _count(self, rows: Ints) -> Counts:
        counts = self._log.count(rows)
        return counts.reversed() if self._is_reversed else counts

    def _doubts_over(self, places: tuple[int, ...]) -> Doubts:
        log = self._log
        rows = np.concatenate([log.all_rows[at] for at in places])
        doubts = column_doubts(log.subject, log.decisions, rows)
        return replace(doubts, always=doubts.always or misreading(log.notices))

    def _doubted(self, found: LogFinding, last: int) -> Finding:
        """`last` is the place of the latest period that was judged."""
        finding, wanted = found.finding, found.counts.everyone.favourable_is_positive
        monitor, moved_at = self._monitor, self._monitor.rates_moved_at
        if monitor.is_broken:
            return finding.doubted(Doubt(Text("the log is broken")))
        if moved_at is not None and moved_at > last:
            return finding.doubted(
                Doubt(Text("the rates have moved since the last period that can be judged"))
            )
        if len(self._undated):  # they may be a time of their own, or belong to the one judged
            judged = [self._log.rows[at] for at in found.places]
            for rows in (self._undated, np.concatenate([self._undated, *judged])):
                if judge_decisions(self._count(rows), finding.criterion).verdict is Verdict.FAILS:
                    return finding.doubted(
                        Doubt(Text("with the rows that have no period, it fails"))
                    )
        return self._doubts(tuple(found.places)).applied(finding, wanted)

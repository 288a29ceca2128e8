"""Whether a log's decisions meet the target as things stand now. Steady is not fair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.audit.doubts import doubts
from fairshift.analyses.monitor.alerts import Signal
from fairshift.analyses.monitor.analysis import Monitor
from fairshift.analyses.monitor.changes import latest_runs
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Cause, Finding, Verdict, judge
from fairshift.metrics.rates import ALPHA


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
    doubt = next(doubts(log.subject, log.decisions, target), "")
    undated = np.flatnonzero(np.bincount(np.concatenate(log.rows), None, len(log.decisions)) == 0)
    if len(undated) and judge(log.count(undated), target).verdict is Verdict.FAILS:
        doubt = "the rows that have no period fail"
    if any(each.latest.signal.is_breakage for each in monitor.standing):
        doubt = "the log is broken"
    elif any(c.latest.signal is Signal.RATE and c.start > whole[-1] for c in monitor.standing):
        doubt = "the rates have moved since the last whole period"
    return replace(found, finding=found.finding.doubted(doubt))

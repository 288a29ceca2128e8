"""Why does one period differ from the baseline?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.analyses.drift import Drift, column_drifts
from fairshift.analyses.monitor.analysis import Monitor, Period
from fairshift.analyses.monitor.log import Log
from fairshift.arrays import Ints
from fairshift.metrics.change import MixChange, mix_changes
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.sampling import Sampling
from fairshift.notices import InputError, Progress, silent
from fairshift.shift.weights import reweigh
from fairshift.tables.encoding import Encoder
from fairshift.tables.role_parts import Today
from fairshift.tables.roles import Roles

MOST_PEOPLE = 20_000
_MOST_GROUPS = 6


@dataclass(frozen=True)
class RateChange:
    """`predicted` is the baseline's rate, reweighted to resemble the period. It may be NaN."""

    group: tuple[str, str] | None
    before: float
    predicted: float
    now: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """`drifts` are those `among` one group, if its alert is the only sign of a change."""

    period: Period
    drifts: tuple[Drift, ...]
    mix: tuple[MixChange, ...]
    changes: tuple[RateChange, ...]
    among: tuple[str, str] | None = None


def explain_period(monitor: Monitor, at: int, progress: Progress = silent) -> Explanation:
    log, period = monitor.log, monitor.periods[at]
    before, now = log.baseline_rows, log.rows[at]
    if period.is_empty or period.is_baseline:
        raise InputError(
            f"{period.spoken} is {'empty' if period.is_empty else 'part of the baseline'}. Choose "
            f"another period."
        )
    moved = (each for each in period.alerts if not each.signal.is_breakage)
    alerted = [(each.attribute, each.group) for each in moved if each.attribute and each.group]
    sizes = {
        (part.attribute, str(part.groups[place])): part.tally.n[place]
        for part in period.counts.breakdowns
        for place in np.flatnonzero(part.favoured.known & (part.tally.n >= LEAST_GROUP))
    }
    groups = list(dict.fromkeys([*alerted, *sorted(sizes, key=lambda g: -sizes[g])]))[:_MOST_GROUPS]
    changes = [_rate_change(log, None, before, now)]
    for done, group in enumerate(groups, start=1):
        progress(done / (len(groups) + 1), "Reweighting the baseline")
        member = log.subject.people.members(*group)
        if member[before].any():
            changes.append(_rate_change(log, group, before[member[before]], now[member[now]]))
    drifts, among = _drifts(log, before, now), None
    if alerted and not any(each.has_moved for each in drifts[:1]):
        member = log.subject.people.members(*alerted[0])
        if member[before].any():
            among = alerted[0]
            drifts = _drifts(log, before[member[before]], now[member[now]])
    mix = tuple(mix_changes(period.counts, monitor.baseline))
    return Explanation(period, drifts, mix, tuple(changes), among)


def _drifts(log: Log, before: Ints, now: Ints) -> tuple[Drift, ...]:
    cohort = log.subject.cohort
    old, new = (cohort.sample(log.subject.rows[rows]) for rows in (before, now))
    return column_drifts(cohort, [*log.features, *cohort.roles.protected], old, new, old.weights)


def _rate_change(log: Log, group: tuple[str, str] | None, before: Ints, now: Ints) -> RateChange:
    """Each group is reweighted on its own, since one group's applicants can change alone."""
    people = log.subject.people
    favoured = log.decisions == people.favourable_is_positive
    was, rate = (people.take(rows).share(favoured[rows]) for rows in (before, now))
    old, new = (
        rows[people.sampling.take(rows).sample(len(rows), MOST_PEOPLE, 0)] for rows in (before, now)
    )
    if not log.features or min(len(old), len(new)) < LEAST_GROUP:
        return RateChange(group, was, np.nan, rate)
    frame = log.frame(rows := np.append(old, new))
    X = Encoder.fit(frame, log.features).transform(frame)
    masses = Sampling(weights=people.sampling.weights).take(rows).masses
    if (
        not X.shape[1]
        or not (found := reweigh(X[: len(old)], X[len(old) :], None, 0, masses)).overlaps
    ):
        return RateChange(group, was, np.nan, rate)
    own = np.ones(len(old)) if masses is None else masses[: len(old)]
    plain, weighted = (np.average(favoured[old], weights=w) for w in (own, own * found.weights))
    return RateChange(group, was, was + float(weighted - plain), rate)


def as_two_populations(monitor: Monitor, at: int) -> tuple[pd.DataFrame, pd.DataFrame, Roles]:
    """The baseline and one period as tables for Shift, with the log's decisions as today's."""
    log, cohort = monitor.log, monitor.log.subject.cohort
    roles, made = cohort.roles, [each.name for each in cohort.roles.one_hot]
    assert roles.audited is not None
    today = Today(**vars(roles.audited), threshold=log.threshold)
    clocks = [column for column in cohort.features if column not in log.features]
    roles = replace(
        roles, today=today, keep=(), ignore=(*roles.ignore, *clocks), beyond_chance=False
    )
    if roles.age_on:  # the frame has the ages already
        roles = replace(roles, age_on=None, references=(), merges=(), not_stated=())
    old, new = (log.frame(rows).drop(columns=made) for rows in (log.baseline_rows, log.rows[at]))
    return old, new, roles

"""Why does one period differ from the baseline?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.analyses.drift import Drift, column_drifts
from fairshift.analyses.monitor.analysis import Monitor, Period
from fairshift.analyses.monitor.log import Log
from fairshift.analyses.monitor.suspect_codes import SuspectCode, suspect_code
from fairshift.arrays import Ints, Mask
from fairshift.metrics.change import MixChange, mix_changes
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import ALPHA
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
    """`predicted` is the baseline's rate, reweighted to resemble the period. It may be NaN.

    Unless the `applicants_moved` beyond chance, it is the baseline's own rate.
    """

    group: tuple[str, str] | None
    before: float
    predicted: float
    now: float
    applicants_moved: bool
    code: SuspectCode | None


@dataclass(frozen=True, eq=False)
class Explanation:
    """`drifts` are those `among` one group, if its columns moved and everyone's did not."""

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
    compared: dict[tuple[str, str] | None, tuple[Ints, Ints]] = {None: (before, now)}
    for named in groups:
        member = log.subject.people.members(*named)
        if member[before].any() and member[now].any():
            compared[named] = before[member[before]], now[member[now]]
    changes, drifts = [], {}
    for done, (group, (old, new)) in enumerate(compared.items()):
        progress(done / len(compared), "Reweighting the baseline")
        # Half of the chance of a false cause is spent on everyone, and the groups share the rest.
        alpha = ALPHA / 2 / (1 if group is None else len(compared) - 1)
        drifts[group] = _drifts(log, old, new, alpha)
        is_moved = any(each.has_moved and each.column in log.features for each in drifts[group])
        changes.append(_rate_change(log, group, old, new, is_moved, alpha))
    among = next((g for g, found in drifts.items() if any(d.has_moved for d in found)), None)
    mix = tuple(mix_changes(period.counts, monitor.baseline))
    return Explanation(period, drifts[among], mix, tuple(changes), among)


def _drifts(log: Log, before: Ints, now: Ints, alpha: float) -> tuple[Drift, ...]:
    cohort = log.subject.cohort
    old, new = (cohort.sample(log.subject.rows[rows]) for rows in (before, now))
    columns = [*log.features, *cohort.roles.protected]
    return column_drifts(cohort, columns, old, new, old.weights, alpha)


def _rate_change(
    log: Log, group: tuple[str, str] | None, before: Ints, now: Ints, moved: bool, alpha: float
) -> RateChange:
    """Each group is reweighted on its own, since one group's applicants can change alone."""
    people = log.subject.people
    favoured = log.decisions == people.favourable_is_positive
    sides = [people.take(rows) for rows in (before, now)]
    was, rate = sides[0].share(favoured[before]), sides[1].share(favoured[now])
    if not log.features or min(each.headcount for each in sides) < LEAST_GROUP:
        return RateChange(group, was, np.nan, rate, moved, None)
    explained = _by_reweighting(log, favoured, before, now) if moved else 0.0
    code = suspect_code(log, before, now, rate - was, explained, alpha)
    return RateChange(group, was, was + explained, rate, moved, code)


def _by_reweighting(log: Log, favoured: Mask, before: Ints, now: Ints) -> float:
    """The change in the baseline's rate once it resembles the period, or NaN if it cannot."""
    sampling = log.subject.people.sampling
    old, new = (
        rows[sampling.take(rows).sample(len(rows), MOST_PEOPLE, 0)] for rows in (before, now)
    )
    frame = log.frame(rows := np.append(old, new))
    X = Encoder.fit(frame, log.features).transform(frame)
    masses = Sampling(weights=sampling.weights).take(rows).masses
    if (
        not X.shape[1]
        or not (found := reweigh(X[: len(old)], X[len(old) :], None, 0, masses)).overlaps
    ):
        return np.nan
    own = np.ones(len(old)) if masses is None else masses[: len(old)]
    plain, weighted = (np.average(favoured[old], weights=w) for w in (own, own * found.weights))
    return float(weighted - plain)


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

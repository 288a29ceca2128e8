"""Why does one period differ from the baseline?"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Ints, Mask
from fairshift.cohort.drift import Drift, any_share_moved, column_drifts
from fairshift.metrics.change import MATTERS, MixChange, mix_changes
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import ALPHA, critical_value
from fairshift.metrics.sampling import Sampling
from fairshift.notices import InputError, listed, quoted
from fairshift.people.codes import as_codes
from fairshift.people.encoding import Encoder, indicators
from fairshift.people.roles import Roles, Today
from fairshift.questions.monitor.analysis import Monitor, Period
from fairshift.questions.monitor.log import Log
from fairshift.reading.columns import Kind
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Say, Sheet
from fairshift.render.phrases import mix_sentences
from fairshift.shift.weights import reweigh

MOST_PEOPLE = 20_000
_MOST_GROUPS = 6
UNEXPLAINED = (
    "“Who applied” is what the baseline predicts once it is reweighted to resemble this period. "
    "It is given where a column moved beyond chance. The rest is unexplained, which need not mean "
    "treatment: even a frozen model leaves some."
)


@dataclass(frozen=True)
class SuspectCode:
    """`explains` is the change that the baseline's rate for each of its values predicts."""

    column: str
    explains: float


def suspect_code(
    log: Log, before: Ints, now: Ints, change: float, explained: float, alpha: float
) -> SuspectCode | None:
    """The column that, as a code, adds most to the part of the `change` that is `explained`.

    It must add half of the change, and its values must have moved beyond chance.
    """
    if not abs(change - explained) >= MATTERS:
        return None
    cohort, end = log.subject.cohort, len(before)
    old, new = (cohort.sample(log.subject.rows[rows]) for rows in (before, now))
    favoured = log.decisions[before] == cohort.people.favourable_is_positive
    rate = np.average(favoured, weights=old.weights)
    survey = cohort.people.sampling.weights
    squares = old.weights if survey is None else old.weights * survey[old.rows]
    frame, found = log.frame(np.append(before, now)), []
    numbers = [column for column, kind in log.features.items() if kind is Kind.NUMBER]
    for column in numbers:
        if (codes := as_codes(frame[column])) is None:
            continue
        marks = indicators(codes, codes.max() + 1)
        sizes = old.weights @ marks[:end]
        moves = new.weights @ marks[end:] / new.weights.sum() - sizes / sizes.sum()
        # Each baseline row's part in the prediction. A value that is new predicts no change.
        parts = moves[codes[:end]] / sizes[codes[:end]]
        explains = float((old.weights * parts) @ (favoured - rate))
        by_chance = critical_value(len(numbers)) * np.sqrt(rate * (1 - rate) * squares @ parts**2)
        adds = np.sign(change) * (explains - explained)
        if adds >= max(abs(change) / 2, by_chance) and any_share_moved(
            cohort, marks, old, new, alpha / len(numbers)
        ):
            found.append((adds, SuspectCode(column, explains)))
    return max(found, key=lambda each: each[0])[1] if found else None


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


def explain_period(monitor: Monitor, at: int) -> Explanation:
    log, period = monitor.log, monitor.periods[at]
    before, now = log.baseline_rows, log.rows[at]
    if period.is_empty or period.is_baseline:
        fault = "empty" if period.is_empty else "part of the baseline"
        raise InputError(f"{period.spoken} is {fault}. Choose another period.")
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
    for group, (old, new) in compared.items():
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
    rows = np.append(old, new)
    frame = log.frame(rows)
    X = Encoder.fit(frame, log.features).transform(frame)
    if not X.shape[1]:
        return np.nan
    masses = Sampling(weights=sampling.weights).take(rows).masses
    found = reweigh(X[: len(old)], X[len(old) :], None, 0, masses)
    if not found.overlaps:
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


def why_sentence(found: Explanation) -> str:
    moved = [each.column for each in found.drifts if each.has_moved][:3]
    suspect = next((each for each in found.changes if each.code), None)
    when = found.period.spoken
    if moved:
        said = f"In {when}{_among(found.among)}, what moved most is {listed(moved)}."
    elif suspect and suspect.code:
        column = quoted(suspect.code.column)
        said = f"In {when}{_among(suspect.group)}, people moved between the values of {column}."
    elif found.mix:
        said = f"In {when}, the mix of groups changed."
    else:
        said = f"In {when}, no column clearly moved."
    doubt = [_is_it_a_code(suspect)] if suspect else []
    return " ".join([said, *mix_sentences(found.mix), *doubt])


def _among(group: tuple[str, str] | None) -> str:
    return f" among {formats.quoted_group(*group)}" if group else ""


def _points(change: float) -> str:
    return formats.change(Metric.FAVOURABLE_RATE, change)


def _is_it_a_code(change: RateChange) -> str:
    assert change.code is not None
    return (
        f"Is {quoted(change.code.column)} a code? It is read as an amount, but as a code it would "
        f"account for {_points(change.code.explains)}, where the change{_among(change.group)} is "
        f"{_points(change.now - change.before)}. If it is one, add it to “Numbers that are only "
        "codes” on the Data page, or name it with --categorical (in Python, categorical=)."
    )


def explanation_sheet(found: Explanation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": "Everyone" if each.group is None else formats.group_name(*each.group),
            "Favoured in the baseline": formats.percent(each.before),
            "In this period": formats.percent(each.now),
            "Who applied": _who_applied(each),
            "Unexplained": "cannot tell" if each.code else _points(each.now - each.predicted),
        }
        for each in found.changes
    )


def _who_applied(change: RateChange) -> str:
    if change.code:
        return f"is {quoted(change.code.column)} a code?"
    if change.applicants_moved or math.isnan(change.predicted):
        return _points(change.predicted - change.before)
    return "no clear change"


def explanation_blocks(found: Explanation) -> list[Block]:
    return [Say(why_sentence(found)), Sheet(explanation_sheet(found)), Aside(UNEXPLAINED)]

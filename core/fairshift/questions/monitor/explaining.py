"""Why a period's selection rates differ from the baseline's: a decomposition by reweighting.

The baseline is importance-weighted to resemble the period. The change in its selection rate is the
part that is explained by who applied, and the rest is unexplained. That is done for everyone and
for each group, but only where some column's distribution has moved significantly.
"""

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
from fairshift.models.training import Sample
from fairshift.notices import InputError
from fairshift.people.codes import as_codes
from fairshift.people.encoding import Encoder, indicators
from fairshift.people.roles import Roles, Today
from fairshift.questions.monitor.analysis import Monitor, Period
from fairshift.questions.monitor.log import Log
from fairshift.reading.columns import Kind
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Cells, Say, Sheet
from fairshift.render.phrases import mix_sentences
from fairshift.shift.weights import reweigh
from fairshift.text import Column, Group, Option, Part, Text, listed

MOST_PEOPLE = 20_000  # rows of each side that the weights are fitted on; it bounds the time
_MOST_GROUPS = 6  # each costs a fit, and a share of the significance level
_MOST_COLUMNS_NAMED = 3  # a chart ranks the rest
UNEXPLAINED = (
    "The part that is explained by who applied is the change that the baseline predicts, once it "
    "is reweighted to resemble this period. It is given only where a column moved significantly. "
    "An unexplained part need not mean that people are treated differently: even a model that "
    "never changes leaves some."
)

GroupName = tuple[str, str]  # an attribute, and one of its groups


@dataclass(frozen=True)
class SuspectCode:
    """A numeric column that may really be categorical, such as a branch's number.

    `explains` is the change in selection rate that it predicts when it is read as categories.
    """

    column: str
    explains: float


def suspect_code(
    log: Log, before: Ints, now: Ints, change: float, explained: float, alpha: float
) -> SuspectCode | None:
    """Return the numeric column that would explain most more if it were read as categories.

    `before` and `now` are rows of the log. `change` is the change in their selection rate, of which
    reweighting has `explained` a part. A column must explain a further half of the change, and more
    than noise would. The shares of its values must also have moved, at level `alpha`.
    """
    has_unexplained_part = abs(change - explained) >= MATTERS
    if not has_unexplained_part:
        return None
    cohort = log.subject.cohort
    old = _sample(log, before)
    new = _sample(log, now)
    is_selected = log.decisions[before] == cohort.people.favourable_is_positive
    rate = np.average(is_selected, weights=old.weights)
    # In a variance a survey weight counts squared, and a count of identical people only once.
    survey_weights = cohort.people.sampling.weights
    variance_weights = old.weights
    if survey_weights is not None:
        variance_weights = old.weights * survey_weights[old.rows]

    frame = log.frame(np.append(before, now))
    n_old = len(before)
    numeric = [column for column, kind in log.features.items() if kind is Kind.NUMBER]
    further_explained = {}
    for column in numeric:
        codes = as_codes(frame[column])
        if codes is None:
            continue
        one_hot = indicators(codes, codes.max() + 1)
        old_sizes = old.weights @ one_hot[:n_old]
        new_shares = new.weights @ one_hot[n_old:] / new.weights.sum()
        share_changes = new_shares - old_sizes / old_sizes.sum()
        # The prediction is Σ (change in a value's share) × (its baseline rate), which is linear in
        # the baseline's rows with these coefficients. A value that is new predicts no change.
        old_codes = codes[:n_old]
        coefficients = share_changes[old_codes] / old_sizes[old_codes]
        predicted = float((old.weights * coefficients) @ (is_selected - rate))
        standard_error = np.sqrt(rate * (1 - rate) * variance_weights @ coefficients**2)
        noise = critical_value(len(numeric)) * standard_error

        further = np.sign(change) * (predicted - explained)
        is_large = further >= max(abs(change) / 2, noise)
        if is_large and any_share_moved(cohort, one_hot, old, new, alpha / len(numeric)):
            further_explained[SuspectCode(column, predicted)] = further
    return max(further_explained, key=lambda suspect: further_explained[suspect], default=None)


@dataclass(frozen=True)
class RateChange:
    """The selection rate of a `group`, or with none of everyone, in the baseline and in a period.

    `predicted` is the baseline's rate once it is reweighted to resemble the period, or NaN if it
    cannot be. Unless the `applicants_moved` significantly, it is the baseline's own rate.
    """

    group: GroupName | None
    before: float
    predicted: float
    now: float
    applicants_moved: bool
    code: SuspectCode | None


@dataclass(frozen=True, eq=False)
class Explanation:
    """How one period differs from the baseline.

    `drifts` are everyone's, unless no column moved for everyone and some did `among` one group.
    """

    period: Period
    drifts: tuple[Drift, ...]
    mix: tuple[MixChange, ...]
    changes: tuple[RateChange, ...]
    among: GroupName | None = None


def explain_period(monitor: Monitor, at: int) -> Explanation:
    """Return which columns moved in period `at`, and how much of each change they explain."""
    log = monitor.log
    period = monitor.periods[at]
    if period.is_empty:
        template = "The period {period} is empty. Choose another period."
        raise InputError(Text(template, period=period.spoken))
    if period.is_baseline:
        template = "The period {period} is part of the baseline. Choose another period."
        raise InputError(Text(template, period=period.spoken))

    before = log.baseline_rows
    now = log.rows[at]
    rows_by_group: dict[GroupName | None, tuple[Ints, Ints]] = {None: (before, now)}
    for name in _groups_to_explain(period):
        is_member = log.subject.people.members(*name)
        if is_member[before].any() and is_member[now].any():
            rows_by_group[name] = before[is_member[before]], now[is_member[now]]

    changes = []
    drifts_by_group = {}
    for group, (old, new) in rows_by_group.items():
        # Everyone's tests have half of the significance level, and the groups share the rest.
        alpha = ALPHA / 2
        if group is not None:
            alpha /= len(rows_by_group) - 1
        drifts = _drifts(log, old, new, alpha)
        features_moved = any(drift.has_moved and drift.column in log.features for drift in drifts)
        changes.append(_rate_change(log, group, old, new, features_moved, alpha))
        drifts_by_group[group] = drifts

    among = _first_that_moved(drifts_by_group)
    mix = tuple(mix_changes(period.counts, monitor.baseline))
    return Explanation(period, drifts_by_group[among], mix, tuple(changes), among)


def _groups_to_explain(period: Period) -> list[GroupName]:
    """Return the groups that have an alert and then the largest others, a few in all."""
    alerted = []
    for alert in period.alerts:
        if alert.attribute and alert.group and not alert.signal.is_breakage:
            alerted.append((alert.attribute, alert.group))
    sizes = {}
    for breakdown in period.counts.breakdowns:
        is_large = breakdown.favoured.known & (breakdown.tally.n >= LEAST_GROUP)
        for index in np.flatnonzero(is_large):
            sizes[breakdown.attribute, str(breakdown.groups[index])] = breakdown.tally.n[index]
    largest_first = sorted(sizes, key=lambda group: -sizes[group])
    distinct = list(dict.fromkeys([*alerted, *largest_first]))
    return distinct[:_MOST_GROUPS]


def _first_that_moved(
    drifts_by_group: dict[GroupName | None, tuple[Drift, ...]],
) -> GroupName | None:
    """Return the first group in which a column moved. None is everyone, and also the fallback."""
    for group, drifts in drifts_by_group.items():
        if any(drift.has_moved for drift in drifts):
            return group
    return None


def _sample(log: Log, rows: Ints) -> Sample:
    """Return these rows of the log as rows of its cohort, with their weights."""
    return log.subject.cohort.sample(log.subject.rows[rows])


def _drifts(log: Log, before: Ints, now: Ints, alpha: float) -> tuple[Drift, ...]:
    """Return how each feature and protected attribute differs between two sets of rows."""
    cohort = log.subject.cohort
    old = _sample(log, before)
    columns = [*log.features, *cohort.roles.protected]
    return column_drifts(cohort, columns, old, _sample(log, now), old.weights, alpha)


def _rate_change(
    log: Log, group: GroupName | None, before: Ints, now: Ints, features_moved: bool, alpha: float
) -> RateChange:
    """Return the change in selection rate between one group's rows `before` and `now`.

    Each group is reweighted on its own, since one group's applicants can change alone.
    """
    people = log.subject.people
    is_selected = log.decisions == people.favourable_is_positive
    old = people.take(before)
    new = people.take(now)
    old_rate = old.share(is_selected[before])
    new_rate = new.share(is_selected[now])
    if not log.features or min(old.headcount, new.headcount) < LEAST_GROUP:
        return RateChange(group, old_rate, np.nan, new_rate, features_moved, None)
    explained = _explained_by_reweighting(log, is_selected, before, now) if features_moved else 0.0
    code = suspect_code(log, before, now, new_rate - old_rate, explained, alpha)
    return RateChange(group, old_rate, old_rate + explained, new_rate, features_moved, code)


def _explained_by_reweighting(log: Log, is_selected: Mask, before: Ints, now: Ints) -> float:
    """Return the change in the selection rate of `before` when it is weighted to resemble `now`.

    It is NaN if there are no features to weight by, or the two overlap too little.
    """
    sampling = log.subject.people.sampling
    old = before[sampling.take(before).sample(len(before), MOST_PEOPLE, 0)]
    new = now[sampling.take(now).sample(len(now), MOST_PEOPLE, 0)]
    rows = np.append(old, new)
    frame = log.frame(rows)
    X = Encoder.fit(frame, log.features).transform(frame)
    if not X.shape[1]:
        return np.nan
    survey_weights = Sampling(weights=sampling.weights).take(rows).masses
    reweighting = reweigh(X[: len(old)], X[len(old) :], None, 0, survey_weights)
    if not reweighting.overlaps:
        return np.nan
    old_weights = np.ones(len(old)) if survey_weights is None else survey_weights[: len(old)]
    rate = np.average(is_selected[old], weights=old_weights)
    reweighted_rate = np.average(is_selected[old], weights=old_weights * reweighting.weights)
    return float(reweighted_rate - rate)


def as_two_populations(monitor: Monitor, at: int) -> tuple[pd.DataFrame, pd.DataFrame, Roles]:
    """Return the baseline and period `at` as tables for Shift, and their columns' roles."""
    log = monitor.log
    old, roles = as_table(log, log.baseline_rows)
    new, _ = as_table(log, log.rows[at])
    return old, new, roles


def as_table(log: Log, rows: Ints) -> tuple[pd.DataFrame, Roles]:
    """Return these rows, with any joined outcomes, as a table to train on, and its columns' roles.

    The log's decisions become the current process.
    """
    cohort = log.subject.cohort
    roles = cohort.roles
    assert roles.audited is not None
    time_columns = [column for column in cohort.features if column not in log.features]
    roles = replace(
        roles,
        today=Today(**vars(roles.audited), threshold=log.threshold),
        keep=(),
        ignore=(*roles.ignore, *time_columns),
        beyond_chance=False,
    )
    if roles.age_on:  # the frame has the ages already
        roles = replace(roles, age_on=None, references=(), merges=(), not_stated=())
    derived = [column.name for column in roles.one_hot]  # the roles will derive these again
    return log.frame(rows).drop(columns=derived), roles


def explanation_blocks(explanation: Explanation) -> list[Block]:
    """Return what moved, and the table that splits each change in selection rate."""
    suspect = next((change for change in explanation.changes if change.code), None)
    return [
        Say(
            _what_moved(explanation, suspect),
            *mix_sentences(explanation.mix),
            _is_it_a_code(suspect) if suspect else "",
        ),
        Sheet(map(_change_row, explanation.changes)),
        Aside(UNEXPLAINED),
    ]


def _what_moved(explanation: Explanation, suspect: RateChange | None) -> Text:
    """Return the likeliest cause: some columns, a column of codes, or the mix of groups."""
    period = explanation.period.spoken
    moved = [drift.column for drift in explanation.drifts if drift.has_moved]
    if moved:
        template = "The largest shift in {period} is in {columns}."
        if explanation.among:
            template = "The largest shift in {period} is in {columns}, within the group {group}."
        columns = listed(Column, moved[:_MOST_COLUMNS_NAMED])
        return Text(template, period=period, columns=columns, group=_who(explanation.among))
    if suspect and suspect.code:
        template = "In {period}, people moved between the values of {column}."
        if suspect.group:
            template = "In {period}, people in {group} moved between the values of {column}."
        column = Column(suspect.code.column)
        return Text(template, period=period, column=column, group=_who(suspect.group))
    if explanation.mix:
        return Text("In {period}, the mix of groups changed.", period=period)
    return Text("In {period}, no column moved significantly.", period=period)


def _who(group: GroupName | None) -> Part:
    return Group(*group) if group else "everyone"


def _in_points(change: float) -> str:
    return formats.change(Metric.FAVOURABLE_RATE, change)


def _is_it_a_code(change: RateChange) -> Text:
    assert change.code is not None
    return Text(
        "Are the numbers in {column} only codes? They are read as amounts, but as categories they "
        "would explain {explained} of the change of {change} for {group}. If they are codes, mark "
        "the column as categorical{option}.",
        column=Column(change.code.column),
        explained=_in_points(change.code.explains),
        change=_in_points(change.now - change.before),
        group=_who(change.group),
        option=Option("categorical"),
    )


def _change_row(change: RateChange) -> Cells:
    explained: Part = "no significant change"
    unexplained = _in_points(change.now - change.predicted)
    if change.code:
        explained = Text("is {column} a code?", column=Column(change.code.column))
        unexplained = "cannot tell"
    elif change.applicants_moved or math.isnan(change.predicted):
        explained = _in_points(change.predicted - change.before)
    return {
        "Group": Group(*change.group) if change.group else "Everyone",
        "Selection rate, baseline": formats.percent(change.before),
        "Selection rate, this period": formats.percent(change.now),
        "Explained by who applied": explained,
        "Unexplained": unexplained,
    }

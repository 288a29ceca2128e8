"""Read the user's own column of decisions or scores, and work out which of them are favourable.

*Positive* is the side of the label that a model detects, and *favourable* the side that people
want. They differ where the label is a default or a disease. With no label, the decisions themselves
supply the two sides. Scores that run against the label are caught by a Mann–Whitney test.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from fairshift.arrays import Floats, Ints
from fairshift.notices import InputError, Notice
from fairshift.people.direction import is_pay, sides_tone, tone, tones_confirm, value_tone
from fairshift.people.labels import (
    MAX_LABEL_VALUES,
    POSITIVE,
    UNKNOWN,
    Call,
    Outcome,
    empty_column,
    find_value,
    matching_value,
    rare_values,
    read_labels,
    truth_key,
)
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.reading.spelling import value_key
from fairshift.reading.table import Table, as_categories, as_numbers, values_in
from fairshift.text import Cell, Column, Name, Text, listed

NEGATIONS = frozenset({"no", "not", "non", "never"})
# The two sides of a score that has no label beside it.
HIGH = "high score"
LOW = "low score"
_MEANS_HIGH = {"1": True, "high": True, HIGH: True, "0": False, "low": False, LOW: False}
_REVERSED_Z = 3.0  # standard errors below an AUC of 0.5, so that a useless score seldom trips it
_MOST_ROWS_FOR_AUC = 50_000  # a longer table is thinned, for speed


def read_scores(values: pd.Series, audited: AuditedColumn, outcome: Outcome) -> Floats:
    """Return a number for each row, where higher is more positive and NaN is missing.

    Scores keep their size, and decisions become 1 for positive and 0 for negative.
    """
    if audited.is_score:
        return audited.sign * as_numbers(values)
    decisions = as_categories(values).remove_unused_categories()
    names = list(decisions.categories)
    if audited.favoured:
        favourable = _favourable_decisions(names, audited)
        is_positive = [(name in favourable) == outcome.favourable_is_positive for name in names]
    else:
        is_positive = _positive_by_label(names, outcome, str(values.name))
    by_code = np.array([*map(float, is_positive), np.nan])  # a missing value has the code −1
    return by_code[decisions.codes]


def _positive_by_label(decisions: Sequence[str], outcome: Outcome, column: str) -> list[bool]:
    """Return whether each decision is positive, by matching it with one of the label's values.

    They are matched by spelling or, failing that, with yes, true and 1 counted as one value, and
    likewise no, false and 0. If neither matches them all, the `InputError` names the two keywords
    that would mend it: `favoured`, the decisions that people want, and `score`.
    """
    label_values = (*outcome.positive, *outcome.negative)
    for key in (value_key, truth_key):
        is_positive = {key(value): value in outcome.positive for value in label_values}
        is_unambiguous = len(is_positive) == len(label_values)
        if is_unambiguous and all(key(decision) in is_positive for decision in decisions):
            return [is_positive[key(decision)] for decision in decisions]
    message = Text(
        "The decisions in {column} are {decisions}, but the label {label} has {outcomes}. Say "
        "which decision people want or, if these are scores, give a threshold.",
        column=Column(column),
        decisions=listed(Cell, decisions),
        label=Column(outcome.column),
        outcomes=listed(Cell, label_values),
    )
    raise InputError(message, "favoured", "score")


def _favourable_decisions(names: Sequence[str], audited: AuditedColumn) -> set[str]:
    """Return those of the column's values, `names`, that the user has said are favourable."""
    if len(names) == 1:  # everyone got one decision, which is a finding and no error
        is_favourable = any(matching_value(value, names) for value in audited.favoured)
        return set(names) if is_favourable else set()
    return {find_value(value, names, audited.column, "favoured") for value in audited.favoured}


def decisions_as_named(
    values: pd.Series,
    audited: AuditedColumn,
    outcome: Outcome,
    calls: Iterable[Call],
    sizes: Ints | None = None,
) -> Outcome:
    """Return the outcome with the decisions' values as its sides, if they are not the label's.

    So a result can speak of approved and declined, where the label has repaid and defaulted.
    """
    if audited.is_score or not audited.favoured or outcome.column == audited.column:
        return outcome
    names = values_in(values)
    wanted = _favourable_decisions(names, audited)
    # If everyone got one decision, the other side has no value in the column and needs a name.
    favourable = tuple(name for name in names if name in wanted) or audited.favoured
    unfavourable = tuple(name for name in names if name not in wanted) or (f"not {favourable[0]}",)
    if outcome.favourable_is_positive:
        positive, negative = favourable, unfavourable
    else:
        positive, negative = unfavourable, favourable
    decided = replace(outcome, column=audited.column, positive=positive, negative=negative)
    decided = replace(decided, rare=rare_values(values, favourable, sizes))
    return decided.called(call for call in calls if call.column)


def is_assumed(roles: Roles, outcome: Outcome, own: AuditedColumn | None) -> bool:
    """Return whether neither the user nor the table's words show which outcome is favourable.

    `own` is the user's own column of decisions or scores, if there is one.
    """
    if roles.favourable is not None:
        return False
    if own and own.favoured and not own.is_score:
        return False
    if own and own.is_score and roles.label is None:
        is_known = own.favoured or own.low_is_positive or is_pay(own.column)
        return not is_known
    tones = [sides_tone(outcome.column, outcome.favourable, outcome.unfavourable)]
    if own and not own.is_score:  # its values are the label's, under a heading of its own
        tones.append(sides_tone(own.column, outcome.favourable, outcome.unfavourable))
    return not tones_confirm(tones)


def wanting(roles: Roles, outcome: Outcome, side: tuple[str, ...]) -> Roles:
    """Return the roles, once the user has said which `side` of an assumed outcome is favourable."""
    audited = roles.audited
    if audited is None or audited.column != outcome.column:
        return replace(roles, favourable=side[0])
    if audited.is_score:
        return replace(roles, audited=scores_wanted(audited.column, high=side == (HIGH,)))
    return replace(roles, audited=replace(audited, favoured=side))


def scores_wanted(column: str, *, high: bool) -> AuditedColumn:
    """Return the role of scores or amounts with no label, where people want them `high` or low."""
    side = HIGH if high else LOW
    return AuditedColumn(column, is_score=True, low_is_positive=not high, favoured=(side,))


def unplaced_values(values: pd.Series, decided: Outcome, roles: Roles) -> list[str]:
    """Return the decisions, such as "pending", that could be favourable, unfavourable or neither.

    Only a column of three values or more has any. A value is *placed*, and so not returned, if the
    user named it, if it is alone on its side of `decided`, or if its plain meaning fits that side.
    """
    column = str(values.name)
    names = values_in(values)
    if len(names) < 3:
        return []
    if any(where.column == column and where.values for where in roles.keep):
        return []  # whoever filtered by this column has seen its values

    stated = list(roles.audited.favoured) if roles.audited else []
    stated += roles.positive
    if roles.favourable:
        stated.append(roles.favourable)
    placed_by_user = {matching_value(value, names) for value in stated}

    unplaced = []
    for side, side_tone in ((decided.favourable, 1), (decided.unfavourable, -1)):
        on_side = [name for name in names if matching_value(name, side) is not None]
        if len(on_side) < 2:
            continue
        for name in on_side:
            if name not in placed_by_user and value_tone(column, name) != side_tone:
                unplaced.append(name)
    return unplaced


def looks_reversed(scores: Floats, labels: Ints, counts: Ints | None = None) -> bool:
    """Return whether the scores' AUC is significantly below 0.5, so that they seem reversed.

    `counts` says how many people each row stands for.
    """
    rows = np.flatnonzero((labels != UNKNOWN) & ~np.isnan(scores))
    step = 1 + len(rows) // _MOST_ROWS_FOR_AUC
    rows = rows[::step]
    is_positive = labels[rows] == POSITIVE
    if is_positive.all() or not is_positive.any():
        return False
    sizes = np.ones(len(rows)) if counts is None else counts[rows]
    positives = float(sizes[is_positive].sum())
    negatives = float(sizes[~is_positive].sum())
    auc = roc_auc_score(is_positive, scores[rows], sample_weight=sizes)
    # Mann and Whitney's standard error, for scores that are unrelated to the label.
    standard_error = np.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return bool(auc < 0.5 - _REVERSED_Z * standard_error)


def upside_down_caution(audited: AuditedColumn, outcome: Outcome) -> Notice:
    """Return the warning that a column's scores or decisions run against the label."""
    if audited.sign < 0:
        template = (
            "Column {column} seems to be reversed: people with the outcome {positive} have higher "
            "values. If it is, every figure is reversed too. Check which way it runs."
        )
    else:
        template = (
            "Column {column} seems to be reversed: people with the outcome {positive} have lower "
            "values. If it is, every figure is reversed too. Check which way it runs."
        )
    message = Text(template, column=Column(audited.column), positive=outcome.positive_label)
    setting = "low_is_positive" if audited.is_score else "favoured"
    return Notice("upside_down", message, warning=True, settings=(setting,))


def outcome_without_label(values: pd.Series, audited: AuditedColumn, roles: Roles) -> Outcome:
    """Return an outcome whose sides are the decisions or scores themselves, for want of a label."""
    if audited.is_score:
        return _score_sides(audited, roles.favourable)
    column = str(values.name)
    names = values_in(values)
    if not names:
        raise empty_column(column)
    favourable = None if audited.favoured else roles.favourable
    positive = audited.favoured or roles.positive or _default_positive(column, names, favourable)

    if len(names) == 1:  # everyone got one decision, which is a finding and no error
        stated = [*positive, favourable] if favourable else positive
        absent = (value for value in stated if truth_key(value) != truth_key(names[0]))
        names = [*names, next(absent, f"not {names[0]}")]
    setting = "favoured" if audited.favoured else "positive"
    positive_as_spelt = {find_value(value, names, column, setting) for value in positive}
    return Outcome.of(column, names, positive_as_spelt, favourable)


def _default_positive(column: str, names: Sequence[str], favourable: str | None) -> list[str]:
    """Return the decisions to count as positive, where the user has named none as such.

    Those are the column's yes values, or else the `favourable` one. If nothing at all was stated
    and the heading is plainly bad, such as "rejected", they are its no values.
    """
    wanted_key = "0" if not favourable and tone(column) < 0 else "1"
    positive = [name for name in names if truth_key(name) == wanted_key]
    if positive:
        return positive
    if favourable:
        return [favourable]
    if [truth_key(name) for name in names] == ["0"]:  # everyone got a no
        return ["yes"]
    message = Text(
        "Say which decision in {column} people want. Choose from {decisions}.",
        column=Column(column),
        decisions=listed(Cell, names),
    )
    raise InputError(message, "favourable")


def _score_sides(audited: AuditedColumn, favourable: str | None) -> Outcome:
    """Return the outcome of scores that have no label: its sides are `HIGH` and `LOW`."""
    positive_side = LOW if audited.sign < 0 else HIGH
    high_is_favourable = _MEANS_HIGH.get(truth_key(favourable or positive_side))
    if high_is_favourable is None:
        message = Text(
            "Column {column} holds scores and there is no label, so the favourable side must be "
            "{high} or {low}.",
            column=Column(audited.column),
            high=Name("high"),
            low=Name("low"),
        )
        raise InputError(message, "favourable")
    if audited.sign > 0:
        return Outcome(audited.column, (HIGH,), (LOW,), high_is_favourable)
    if high_is_favourable:
        message = Text(
            "With no label, the positive side of {column} is the one that people want, and it "
            "cannot be both high and low. Give only one of the two.",
            column=Column(audited.column),
        )
        raise InputError(message, "favourable", "low_is_positive")
    return Outcome(audited.column, (LOW,), (HIGH,))


def label_sides(table: Table, roles: Roles) -> Outcome | None:
    """Return the label's outcome, or None while the label or its sides are still to be chosen."""
    if not roles.label:
        return None
    with suppress(InputError):
        outcome, _, _ = read_labels(table.frame[roles.label], roles.positive, roles.favourable)
        assumed = is_assumed(roles, outcome, roles.today or roles.audited)
        return replace(outcome.called(roles.calls), is_assumed=assumed)
    return None


def favoured_values(table: Table, audited: AuditedColumn, roles: Roles) -> tuple[str, ...]:
    """Return the favourable decisions: as stated, or else those that match favourable outcomes."""
    outcome = label_sides(table, roles)
    if audited.favoured or outcome is None:
        return audited.favoured
    names = list(as_categories(table.frame[audited.column]).categories[:MAX_LABEL_VALUES])
    matches = (matching_value(value, names) for value in outcome.favourable)
    return tuple(match for match in matches if match)


def favoured_by_column(
    table: Table, columns: Sequence[str], favoured: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    """Return the favourable decisions of each column, from one list that the user typed for all.

    An entry COL=VALUE goes to that column alone. A bare value goes to each column that has it.
    """
    if len(columns) == 1:
        only = columns[0]
        return {only: tuple(entry.removeprefix(f"{only}=") for entry in favoured)}
    decisions = {column: list(as_categories(table.frame[column]).categories) for column in columns}
    by_column: dict[str, tuple[str, ...]] = dict.fromkeys(columns, ())
    for entry in favoured:
        targets = {c: entry.removeprefix(f"{c}=") for c in columns if entry.startswith(f"{c}=")}
        if not targets:
            targets = {c: entry for c in columns if matching_value(entry, decisions[c])}
        if not targets:
            message = Text(
                "None of {columns} has the decision {value}. Check its spelling.",
                columns=listed(Column, columns),
                value=Cell(entry),
            )
            raise InputError(message, "favoured")
        for column, value in targets.items():
            by_column[column] += (value,)
    return by_column

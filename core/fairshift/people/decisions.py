"""A column of someone else's decisions or scores, and which of them people want."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from fairshift.arrays import Floats, Ints
from fairshift.notices import InputError, Notice, listed, quoted
from fairshift.people.direction import are_shown, is_pay, sides_tone, tone, value_tone
from fairshift.people.labels import (
    MAX_LABEL_VALUES,
    POSITIVE,
    UNKNOWN,
    Call,
    Outcome,
    empty_column,
    find_value,
    matching_value,
    read_labels,
    truth_key,
)
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.reading.spelling import value_key
from fairshift.reading.table import Table, as_categories, as_numbers, values_in

NEGATIONS = frozenset({"no", "not", "non", "never"})
HIGH, LOW = "high score", "low score"
_SCORE_SIDES = {"1": True, "high": True, HIGH: True, "0": False, "low": False, LOW: False}
_CLEARLY_UPSIDE_DOWN = 3.0  # standard errors


def read_scores(values: pd.Series, audited: AuditedColumn, outcome: Outcome) -> Floats:
    """A higher score is always the more positive. Decisions become 0 and 1, and a gap NaN."""
    if audited.is_score:
        return audited.sign * as_numbers(values)
    decisions = as_categories(values).remove_unused_categories()
    names, sides = list(decisions.categories), (*outcome.positive, *outcome.negative)
    if audited.favoured:
        wanted = _favoured(names, audited)
        by_code = [float((name in wanted) == outcome.favourable_is_positive) for name in names]
        return np.array([*by_code, np.nan])[decisions.codes]
    for key in (value_key, truth_key):
        known = {key(side): float(side in outcome.positive) for side in sides}
        if len(known) == len(sides) and all(key(name) in known for name in names):
            return np.array([*(known[key(name)] for name in names), np.nan])[decisions.codes]
    raise InputError(
        f"The decisions in {quoted(values.name)} are {listed(names)}, but the label "
        f"{quoted(outcome.column)} has {listed(sides)}. Say which decision people want or, if "
        "these are scores, give a threshold.",
        "favoured",
        "score",
    )


def _favoured(names: Sequence[str], audited: AuditedColumn) -> set[str]:
    if len(names) == 1:  # everyone got one decision, which is a finding and no error
        return {name for name in names if any(matching_value(v, names) for v in audited.favoured)}
    return {find_value(value, names, audited.column) for value in audited.favoured}


def decisions_as_named(
    values: pd.Series, audited: AuditedColumn, outcome: Outcome, calls: Iterable[Call]
) -> Outcome:
    """The outcome's two sides, in the column's own values where it has its own."""
    if audited.is_score or not audited.favoured or outcome.column == audited.column:
        return outcome
    names = values_in(values)
    wanted = _favoured(names, audited)
    good = tuple(name for name in names if name in wanted) or audited.favoured
    bad = tuple(name for name in names if name not in wanted) or (f"not {good[0]}",)
    sides = (good, bad) if outcome.favourable_is_positive else (bad, good)
    decided = replace(outcome, column=audited.column, positive=sides[0], negative=sides[1])
    return decided.called(each for each in calls if each.column)


def is_assumed(roles: Roles, outcome: Outcome, own: AuditedColumn | None) -> bool:
    """Whether nothing shows what people want. `own` is the user's column of decisions or scores."""
    if roles.favourable is not None or (own and own.favoured and not own.is_score):
        return False
    if own and own.is_score and roles.label is None:
        return not (own.favoured or own.low_is_positive or is_pay(own.column))
    tones = [sides_tone(outcome.column, outcome.favourable, outcome.unfavourable)]
    if own and not own.is_score:  # its values are the label's, under a heading of its own
        tones.append(sides_tone(own.column, outcome.favourable, outcome.unfavourable))
    return not are_shown(tones)


def wanting(roles: Roles, outcome: Outcome, side: tuple[str, ...]) -> Roles:
    """The same roles, once the user has said which `side` of an assumed outcome people want."""
    own = roles.audited
    if own is None or own.column != outcome.column:
        return replace(roles, favourable=side[0])
    if own.is_score:
        return replace(roles, audited=scores_wanted(own.column, high=side == (HIGH,)))
    return replace(roles, audited=replace(own, favoured=side))


def scores_wanted(column: str, *, high: bool) -> AuditedColumn:
    """Scores or amounts with no label beside them, of which the user has said what people want."""
    return AuditedColumn(column, True, low_is_positive=not high, favoured=(HIGH if high else LOW,))


def unplaced_values(values: pd.Series, decided: Outcome, roles: Roles) -> list[str]:
    """The decisions that might be favourable, unfavourable or no decision, for all that was said.

    A value is placed if the user named it, if it is alone on its side, or by its plain meaning.
    """
    column, names = str(values.name), values_in(values)
    if len(names) < 3:
        return []
    named = [*(roles.audited.favoured if roles.audited else ()), *roles.positive]
    named += filter(None, [roles.favourable])
    filters = [where for where in roles.keep if where.column == column]
    if any(where.values for where in filters):  # whoever picked the values has seen them
        return []
    placed = {matching_value(value, names) for value in named}
    unplaced = []
    for side, meaning in ((decided.favourable, 1), (decided.unfavourable, -1)):
        own = [name for name in names if matching_value(name, side) is not None]
        if len(own) > 1:
            unplaced += [n for n in own if n not in placed and value_tone(column, n) != meaning]
    return unplaced


def looks_upside_down(scores: Floats, labels: Ints, counts: Ints | None = None) -> bool:
    """Whether the people who really are positive clearly score lower than the rest."""
    rows = np.flatnonzero((labels != UNKNOWN) & ~np.isnan(scores))
    rows = rows[:: 1 + len(rows) // 50_000]
    positive = labels[rows] == POSITIVE
    sizes = np.ones(len(rows)) if counts is None else counts[rows]
    if positive.all() or not positive.any():
        return False
    m, n = float(sizes[positive].sum()), float(sizes[~positive].sum())
    auc = roc_auc_score(positive, scores[rows], sample_weight=sizes)
    return bool(auc < 0.5 - _CLEARLY_UPSIDE_DOWN * np.sqrt((m + n + 1) / (12 * m * n)))


def upside_down_caution(audited: AuditedColumn, outcome: Outcome) -> Notice:
    side = "higher" if audited.sign < 0 else "lower"
    message = (
        f"{quoted(audited.column)} looks upside down: people who really are "
        f"{quoted(outcome.positive_name)} have {side} values. Check which way it runs, or every "
        "figure is turned over."
    )
    setting = "low_is_positive" if audited.is_score else "favoured"
    return Notice("upside_down", message, warning=True, settings=(setting,))


def outcome_without_label(values: pd.Series, audited: AuditedColumn, roles: Roles) -> Outcome:
    """With no label, the positive and favourable values are those of the decisions themselves."""
    column = str(values.name)
    if audited.is_score:
        return _score_sides(audited, roles.favourable)
    names = values_in(values)
    if not names:
        raise empty_column(column)
    yes = [name for name in names if truth_key(name) == "1"]
    favourable = None if audited.favoured else roles.favourable
    if not (audited.favoured or roles.positive or favourable) and tone(column) < 0:
        yes = [name for name in names if truth_key(name) == "0"]  # nobody wants to be "rejected"
    wanted = audited.favoured or roles.positive or yes or ([favourable] if favourable else [])
    if not wanted and [truth_key(name) for name in names] == ["0"]:
        wanted = ["yes"]
    if not wanted:
        raise InputError(
            f"Say which decision in {quoted(column)} people want. Choose from {listed(names)}.",
            "favourable",
        )
    if len(names) == 1:  # everyone got one decision, which is a finding and no error
        stated = [*wanted, *filter(None, [favourable])]
        other = next((w for w in stated if truth_key(w) != truth_key(names[0])), f"not {names[0]}")
        names = [*names, other]
    positive = {find_value(value, names, column) for value in wanted}
    return Outcome.of(column, names, positive, favourable)


def _score_sides(audited: AuditedColumn, favourable: str | None) -> Outcome:
    high_is_wanted = _SCORE_SIDES.get(truth_key(favourable or (LOW if audited.sign < 0 else HIGH)))
    if high_is_wanted is None:
        raise InputError(
            "For scores with no label, the favourable side is “high” or “low”.", "favourable"
        )
    if audited.sign > 0:
        return Outcome(audited.column, (HIGH,), (LOW,), high_is_wanted)
    if high_is_wanted:
        raise InputError(
            "With no label, the positive side is the one that people want, and it cannot be both "
            "high and low. Give only one of the two.",
            "favourable",
            "low_is_positive",
        )
    return Outcome(audited.column, (LOW,), (HIGH,))


def label_sides(table: Table, roles: Roles) -> Outcome | None:
    """None while the label, or its sides, are still to be chosen."""
    with suppress(InputError):
        if roles.label:
            outcome = read_labels(table.frame[roles.label], roles.positive, roles.favourable)[0]
            assumed = is_assumed(roles, outcome, roles.today or roles.audited)
            return replace(outcome.called(roles.calls), is_assumed=assumed)
    return None


def favoured_values(table: Table, audited: AuditedColumn, roles: Roles) -> tuple[str, ...]:
    """The decisions that count as favourable: as stated, or else by the label's values."""
    outcome = label_sides(table, roles)
    if audited.favoured or outcome is None:
        return audited.favoured
    names = list(as_categories(table.frame[audited.column]).categories[:MAX_LABEL_VALUES])
    return tuple(filter(None, (matching_value(value, names) for value in outcome.favourable)))


def favoured_by_column(
    table: Table, columns: Sequence[str], favoured: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    """Of several columns, a value goes to each that has it or, as COL=VALUE, to that one alone."""
    if len(columns) == 1:
        return {columns[0]: tuple(v.removeprefix(f"{columns[0]}=") for v in favoured)}
    values = {c: list(as_categories(table.frame[c]).categories) for c in columns}
    found: dict[str, tuple[str, ...]] = dict.fromkeys(columns, ())
    for text in favoured:
        named = {c: text.removeprefix(f"{c}=") for c in columns if text.startswith(f"{c}=")}
        having = named or {c: text for c in columns if matching_value(text, values[c])}
        if not having:
            raise InputError(
                f"None of {listed(columns)} has the decision {quoted(text)}. Check its spelling.",
                "favoured",
            )
        found |= {column: (*found[column], value) for column, value in having.items()}
    return found

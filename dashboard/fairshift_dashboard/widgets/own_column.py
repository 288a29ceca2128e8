"""The controls that say how a column of the user's own decisions or scores is read."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial

import streamlit as st

from fairshift.frontend import (
    LOW,
    AuditedColumn,
    Kind,
    OperatingPoint,
    commonest_values,
    favoured_values,
    guess_audited,
    label_sides,
    scores_wanted,
    typed_number,
)
from fairshift.text import Column, Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound, show_refusal

HOW_TO_CUT = "Give the threshold that you use, or your selection rate."
_MOST_DECISIONS = 20  # values to offer; a column of decisions has few

_Store = Callable[[AuditedColumn], None]


class _Content(StrEnum):
    """What a numeric column holds."""

    DECISIONS = "decisions"
    SCORES = "scores"
    AMOUNTS = "amounts"


def favoured(visit: Visit, column: AuditedColumn) -> list[str]:
    """Return the values of a column of decisions that mean a person is selected, if known."""
    return list(favoured_values(visit.table, column, visit.settings.roles))


def reading_question(column: AuditedColumn) -> Text:
    """Return the question to ask while it is unknown whom a column selects."""
    if column.is_score:
        return Text("How do the scores in {column} become decisions?", column=Column(column.column))
    return Text("Which decision in {column} do people want?", column=Column(column.column))


def reading_controls(
    visit: Visit, key: str, column: AuditedColumn, store: _Store, *, may_be_amount: bool = False
) -> None:
    """Draw what a column holds and which values are favourable, in a horizontal container."""
    if visit.settings.roles.selected == column.column:  # a count of the selected needs no more
        return
    if visit.table.kinds[column.column] is Kind.NUMBER or column.is_score:
        _content_control(visit, key, column, store, may_be_amount)
    if may_be_amount and visit.amount:
        _amount_direction_control(visit, column)
    elif column.is_score:
        _score_direction_control(visit, key, column, store)
    else:
        _favourable_decision_control(visit, key, column, store)


def _content_control(
    visit: Visit, key: str, column: AuditedColumn, store: _Store, may_be_amount: bool
) -> None:
    table = visit.table
    roles = visit.settings.roles
    options = [_Content.DECISIONS, _Content.SCORES]
    current = _Content.SCORES if column.is_score else _Content.DECISIONS
    if may_be_amount:
        options.append(_Content.AMOUNTS)
        if visit.amount:
            current = _Content.AMOUNTS

    def choose(content: _Content) -> None:
        if content == _Content.AMOUNTS:
            visit.audit_as_amount()
            return
        if current == _Content.AMOUNTS:
            visit.audit_option("amount")(None)
        is_score = content == _Content.SCORES
        store(guess_audited(table, column.column, roles, is_score))

    st.selectbox("It holds", options, width=125, **bound(f"{key} is score", current, choose))


def _amount_direction_control(visit: Visit, column: AuditedColumn) -> None:
    st.selectbox(
        "People want it",
        [False, True],
        format_func=lambda is_low: "low" if is_low else "high",
        width=110,
        **bound("amount is low", column.low_is_positive, visit.want_amount),
    )


def _favourable_decision_control(
    visit: Visit, key: str, column: AuditedColumn, store: _Store
) -> None:
    def choose(values: list[str]) -> None:
        store(replace(column, favoured=tuple(values)))

    wanted = favoured(visit, column)
    commonest = commonest_values(visit.table, column.column, _MOST_DECISIONS)
    st.multiselect(
        "People want",
        list(dict.fromkeys([*commonest, *wanted])),
        placeholder="Choose a decision",
        width=220,
        help="The favourable decision, which counts as selected. The wrong one can reverse the "
        "verdict.",
        **bound(f"{key} favoured", wanted, choose),
    )


def _score_direction_control(visit: Visit, key: str, column: AuditedColumn, store: _Store) -> None:
    roles = visit.settings.roles
    # A column cannot be the outcome of its own scores.
    outcome_roles = replace(roles, label=None) if roles.label == column.column else roles
    outcome = label_sides(visit.table, outcome_roles)
    # Each name says what a high score means, under the key of whether a low one is positive.
    if outcome:
        names = {False: outcome.positive_name, True: outcome.negative_name}
        is_reversed = column.low_is_positive
    else:
        names = {False: "what people want", True: "what they do not want"}
        is_reversed = column.low_is_positive or roles.favourable == LOW

    def choose(low_is_positive: bool) -> None:
        if roles.label is None:
            visit.assign(favourable=None)
            store(scores_wanted(column.column, high=not low_is_positive))
        else:
            store(replace(column, low_is_positive=low_is_positive))

    st.selectbox(
        "A high score means",
        [False, True],
        format_func=names.__getitem__,
        width=200,
        help="If there are true outcomes, the default is the direction that agrees with them.",
        **bound(f"{key} direction {names}", is_reversed, choose),
    )


def cut_controls(
    key: str,
    point: OperatingPoint,
    store: Callable[[OperatingPoint], None],
    *,
    by_share: bool = True,
) -> None:
    """Draw a box for a threshold and, if `by_share`, one for a selection rate instead.

    They go in a horizontal container. Both start empty, since a default threshold would describe
    decisions that nobody made.
    """
    threshold_key = f"{key} Threshold"
    rate_key = f"{key} rate"

    def store_typed(as_point: Callable[[float], OperatingPoint], what: str, typed: str) -> None:
        if typed.strip():
            number = typed_number(typed.strip().removesuffix("%"), what)
            store(as_point(number))

    store_threshold = partial(store_typed, OperatingPoint, "The threshold")
    st.text_input(
        "Threshold",
        width=150,
        help="A value at the threshold counts as high.",
        **bound(threshold_key, _in_box(point.threshold), store_threshold, in_view=True),
    )
    if by_share:
        per_cent = 100 * point.rate if isinstance(point.rate, float) else None
        store_rate = partial(store_typed, OperatingPoint.of_per_cent, "The selection rate")
        binding = bound(rate_key, _in_box(per_cent), store_rate, in_view=True)
        st.text_input("Or selection rate (%)", width=150, **binding)
    show_refusal(threshold_key)
    show_refusal(rate_key)


def _in_box(number: float | None) -> str:
    return "" if number is None else f"{number:.10g}"

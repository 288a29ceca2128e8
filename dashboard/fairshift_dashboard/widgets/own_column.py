"""The controls that say how a column of the user's own decisions or scores is read."""

from collections.abc import Callable
from dataclasses import replace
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
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound, show_refusal

HOW_TO_CUT = "Give the threshold that you use, or the share of people whom you favour."
_MOST_DECISIONS = 20


def reading_controls(
    visit: Visit,
    key: str,
    column: AuditedColumn,
    store: Callable[[AuditedColumn], None],
    *,
    may_be_amount: bool = False,
) -> None:
    """For a horizontal container."""
    table, roles = visit.table, visit.settings.roles
    if roles.selected == column.column:  # it counts the selected, and there is no more to say
        return

    def holds(kind: str) -> None:
        if kind == "amounts":
            visit.audit_as_amount()
            return
        if is_amount:
            visit.audit_option("amount")(None)
        store(guess_audited(table, column.column, roles, kind == "scores"))

    is_amount = may_be_amount and visit.amount is not None
    if table.kinds[column.column] is Kind.NUMBER or column.is_score:
        now = "amounts" if is_amount else "scores" if column.is_score else "decisions"
        kinds = ["decisions", "scores", *["amounts"] * may_be_amount]
        st.selectbox("It holds", kinds, width=125, **bound(f"{key} is score", now, holds))
    if is_amount:
        st.selectbox(
            "People want it",
            [False, True],
            format_func=lambda is_low: "low" if is_low else "high",
            width=110,
            **bound("amount is low", column.low_is_positive, visit.want_amount),
        )
        return
    if column.is_score:
        _direction_control(visit, key, column, store)
        return
    wanted = favoured(visit, column)
    st.multiselect(
        "People want",
        list(dict.fromkeys([*commonest_values(table, column.column, _MOST_DECISIONS), *wanted])),
        placeholder="Choose a decision",
        width=220,
        help="The decision that a person hopes for. The wrong one turns the verdict over.",
        **bound(
            f"{key} favoured",
            wanted,
            lambda values: store(replace(column, favoured=tuple(values))),
        ),
    )


def favoured(visit: Visit, column: AuditedColumn) -> list[str]:
    return list(favoured_values(visit.table, column, visit.settings.roles))


def _direction_control(
    visit: Visit, key: str, column: AuditedColumn, store: Callable[[AuditedColumn], None]
) -> None:
    roles, names = visit.settings.roles, {False: "what people want", True: "what they do not want"}
    is_low = column.low_is_positive
    if outcome := label_sides(
        visit.table, replace(roles, label=None) if roles.label == column.column else roles
    ):
        names = {False: outcome.positive_name, True: outcome.negative_name}
    else:
        is_low = is_low or roles.favourable == LOW

    def turn(low_is_positive: bool) -> None:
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
        help="Where there are true outcomes, this starts as they suggest.",
        **bound(f"{key} direction {names}", is_low, turn),
    )


def cut_controls(
    key: str,
    point: OperatingPoint,
    store: Callable[[OperatingPoint], None],
    *,
    by_share: bool = True,
) -> None:
    """For a horizontal container.

    No threshold is assumed: it would describe decisions nobody made.
    """

    def typed(stated: Callable[[float], OperatingPoint], text: str) -> None:
        if text.strip():
            store(stated(typed_number(text.strip().removesuffix("%"), "That")))

    share = 100 * point.rate if isinstance(point.rate, float) else None
    ways: dict[str, tuple[float | None, Callable[[float], OperatingPoint]]] = {
        "Threshold": (point.threshold, OperatingPoint),
        "Or per cent favoured": (share, OperatingPoint.of_per_cent),
    }
    for label, (now, stated) in list(ways.items())[: 1 + by_share]:
        shown = "" if now is None else f"{now:.10g}"
        meaning = "A value at the threshold counts as high." if label == "Threshold" else None
        st.text_input(
            label,
            width=150,
            help=meaning,
            **bound(f"{key} {label}", shown, partial(typed, stated), in_view=True),
        )
    for label in ways:
        show_refusal(f"{key} {label}")

"""The controls for the operating point, which turns scores into decisions, on every page."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import Any

import streamlit as st

from fairshift.frontend import DEFAULT_THRESHOLD, Costs, Kind, OperatingPoint, Standing
from fairshift.render.phrases import THRESHOLD_MEANING
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.widgets.binding import bound, show_refusal

_Store = Callable[[OperatingPoint], None]
_RULES_EXPLAINED = (
    "With a selection rate or places, a fairer model can change only who is selected, and not how "
    "many. Costs that you have stated stay until you empty them."
)
_ERRORS = {
    "false_positive": "false positive",
    "false_negative": "false negative",
}  # by `Costs` field


class _Rule(StrEnum):
    """The ways to state an operating point."""

    TODAY = "Match the current rate"
    THRESHOLD = "By a score threshold"
    LABELS = "Match the base rate"
    RATE = "By a selection rate"
    PLACES = "A number of places"
    COSTS = "Minimise the cost of errors"

    @classmethod
    def of(cls, point: OperatingPoint) -> "_Rule":
        if point.places is not None:
            return cls.PLACES
        if point.rate == "labels":
            return cls.LABELS
        if point.rate == "today":
            return cls.TODAY
        if point.rate is not None:
            return cls.RATE
        if point.costs and point.threshold is None:
            return cls.COSTS
        return cls.THRESHOLD

    def first_point(self, now: Standing) -> OperatingPoint:
        """Return the point that this rule starts at, given the decisions as they stand `now`."""
        match self:
            case _Rule.THRESHOLD:
                return OperatingPoint(DEFAULT_THRESHOLD if now.is_probability else now.threshold)
            case _Rule.TODAY:
                return OperatingPoint(rate="today")
            case _Rule.LABELS:
                return OperatingPoint(rate="labels")
            case _Rule.RATE:  # a whole per cent, short of nobody and of everyone
                return OperatingPoint(rate=min(max(round(now.rate, 2), 0.01), 0.99))
            case _Rule.PLACES:
                return OperatingPoint(places=round(now.rate * now.applicants))
            case _Rule.COSTS:
                return OperatingPoint(costs=Costs())


def operating_controls(
    point: OperatingPoint,
    now: Standing,
    store: _Store,
    *,
    in_view: bool = False,
    with_number: bool = True,
) -> None:
    """Draw the rule that selects people, its number and any costs, in a horizontal container.

    The controls are not `in_view` in a tab or a popover (see `bound`). Turn `with_number` off
    where a slider has its own box for the number.
    """
    _rule_control(point, now, store, in_view)
    if with_number:
        _number_control(point, now, store, in_view)
    if point.costs:
        _cost_controls(point, point.costs, store, in_view)
        _cost_column_controls(point, point.costs, store)
    for key in ("Per cent", "cost false_positive", "cost false_negative"):
        show_refusal(key)


def _rule_control(point: OperatingPoint, now: Standing, store: _Store, in_view: bool) -> None:
    current = _Rule.of(point)
    unavailable = set()
    if not now.has_today:
        unavailable.add(_Rule.TODAY)
    if not now.has_labels:
        unavailable.update([_Rule.LABELS, _Rule.COSTS])

    def name(rule: _Rule) -> str:
        if rule is _Rule.COSTS and now.has_today:  # the costs then measure, and do not decide
            return "Current rate, with costs"
        return rule.value

    def choose(rule: _Rule) -> None:
        first = rule.first_point(now)
        store(replace(first, costs=point.costs or first.costs))

    st.selectbox(
        "Who is selected",
        [rule for rule in _Rule if rule not in unavailable or rule is current],
        format_func=name,
        width=215,
        help=f"{THRESHOLD_MEANING}\n\n{_RULES_EXPLAINED}",
        **bound("who is favoured", current, choose, in_view=in_view),
    )


def _number_control(point: OperatingPoint, now: Standing, store: _Store, in_view: bool) -> None:
    """Draw the box for the rule's number of places, selection rate or threshold, if it has one."""

    def box(
        label: str, value: float, as_point: Callable[[Any], OperatingPoint], **more: Any
    ) -> None:
        def store_number(number: float) -> None:
            store(replace(as_point(number), costs=point.costs))

        binding = bound(label, value, store_number, in_view=in_view)
        st.number_input(label, width=110, **more, **binding)

    if point.places is not None:
        box("Places", point.places, lambda places: OperatingPoint(places=places), min_value=0)
    elif isinstance(point.rate, float):
        per_cent = round(100 * point.rate, 6)
        box("Per cent", per_cent, OperatingPoint.of_per_cent, step=1.0, format="%g")
    elif _Rule.of(point) is _Rule.THRESHOLD:
        limits = {"min_value": 0.0, "max_value": 1.0} if now.is_probability else {}
        threshold = now.threshold if point.threshold is None else point.threshold
        box("Threshold", float(threshold), OperatingPoint, format="%g", **limits)


def _cost_controls(point: OperatingPoint, costs: Costs, store: _Store, in_view: bool) -> None:
    """Draw a box for each cost that is one number for everyone. Emptying it removes both costs."""

    def store_cost(field: str, cost: Any) -> None:
        changed = None if cost is None else replace(costs, **{field: cost})
        store(replace(point, costs=changed))

    for field, error in _ERRORS.items():
        if getattr(costs, f"{field}_column"):
            continue
        cost = getattr(costs, field)
        st.number_input(
            f"Cost of a {error}",
            min_value=0.0,
            value=None,
            step=1.0,
            format="%g",
            width=150,
            **bound(f"cost {field}", cost, partial(store_cost, field), in_view=in_view),
        )


def _cost_column_controls(point: OperatingPoint, costs: Costs, store: _Store) -> None:
    """Draw the boxes that take each person's cost of an error from a column."""

    def store_column(field: str, column: str | None) -> None:
        changes: dict[str, Any] = {field: 1.0, f"{field}_column": column, "found": None}
        store(replace(point, costs=replace(costs, **changes)))

    kinds = current_visit().table.kinds
    numeric_columns = [column for column, kind in kinds.items() if kind is Kind.NUMBER]
    with st.popover("Costs from a column", key="cost columns"):
        for field, error in _ERRORS.items():
            column = getattr(costs, f"{field}_column")
            st.selectbox(
                f"Each {error} costs",
                numeric_columns,
                index=None,
                placeholder="The same for everyone",
                **bound(f"column {field}", column, partial(store_column, field)),
            )

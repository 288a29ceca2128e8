"""The controls for the operating point, which turns scores into decisions, on every page."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Any

import streamlit as st

from fairshift.frontend import DEFAULT_THRESHOLD, OperatingPoint, Standing
from fairshift.render.phrases import THRESHOLD_MEANING, describe_operating_point
from fairshift.text import Column, Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.costs import cost_controls

_Store = Callable[[OperatingPoint], None]
_RULES_EXPLAINED = (
    "With a selection rate or places, a fairer model can change only who is selected, and not how "
    "many."
)


class _Rule(StrEnum):
    """The ways to state an operating point."""

    TODAY = "Match the current rate"
    THRESHOLD = "By a score threshold"
    LABELS = "Match the base rate"
    RATE = "By a selection rate"
    PLACES = "A number of places"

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
    rule_controls(point, now, store, in_view=in_view, with_number=with_number)
    cost_controls(
        point.costs,
        now,
        store_costs=lambda costs: store(point.priced(costs, now.threshold)),
        move_to=lambda threshold: store(OperatingPoint(threshold, costs=point.costs)),
    )


def rule_controls(
    point: OperatingPoint,
    now: Standing,
    store: _Store,
    *,
    in_view: bool = False,
    with_number: bool = True,
) -> None:
    """As `operating_controls`, for a page that has the costs elsewhere."""
    _rule_control(point, now, store, in_view)
    if with_number:
        _number_control(point, now, store, in_view)
    show_refusal("Per cent")


def other_cut_note(visit: Visit) -> Text:
    """Return how the current process's scores are cut on this page, if that is not its own way."""
    today = visit.settings.roles.today
    audited = visit.settings.roles.audited
    if not (today and today.is_score and audited and audited.column == today.column):
        return Text()
    point = visit.view.column_point(today.column)
    rule = replace(point, costs=None)
    if not point.is_stated or rule == OperatingPoint.of_today(today):
        return Text()
    cut = describe_operating_point(rule) if point.has_rule else "at the cheapest threshold"
    template = "Shown here: {column}, {cut}, which is not the current process."
    return Text(template, column=Column(today.column), cut=cut)


def _rule_control(point: OperatingPoint, now: Standing, store: _Store, in_view: bool) -> None:
    current = _Rule.of(point)
    unavailable = set()
    if not now.has_today:
        unavailable.add(_Rule.TODAY)
    if not now.has_labels:
        unavailable.add(_Rule.LABELS)

    def choose(rule: _Rule) -> None:
        store(replace(rule.first_point(now), costs=point.costs))

    st.selectbox(
        "Who is selected",
        [rule for rule in _Rule if rule not in unavailable or rule is current],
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

"""The control for the operating point, which is the same on every page."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import Any

import streamlit as st

from fairshift.frontend import (
    DEFAULT_THRESHOLD,
    Costs,
    Kind,
    OperatingPoint,
    Standing,
)
from fairshift.render.phrases import THRESHOLD_MEANING
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.widgets.binding import bound, show_refusal


class _Rule(StrEnum):
    TODAY = "As many as today"
    THRESHOLD = "By a score threshold"
    LABELS = "As many as turn out well"
    RATE = "A share of all people"
    PLACES = "A number of places"
    COSTS = "So that errors cost least"

    @classmethod
    def of(cls, point: OperatingPoint) -> "_Rule":
        if point.places is not None:
            return cls.PLACES
        if point.rate is not None:
            return {"labels": cls.LABELS, "today": cls.TODAY}.get(str(point.rate), cls.RATE)
        return cls.COSTS if point.costs and point.threshold is None else cls.THRESHOLD


def operating_controls(
    point: OperatingPoint,
    now: Standing,
    store: Callable[[OperatingPoint], None],
    *,
    in_view: bool = False,
) -> None:
    """For a horizontal container. They are not `in_view` in a tab or a popover."""
    rule, costs = _Rule.of(point), point.costs

    def choose(chosen: _Rule) -> None:
        stated = {
            _Rule.THRESHOLD: OperatingPoint(DEFAULT_THRESHOLD if now.is_chance else now.threshold),
            _Rule.TODAY: OperatingPoint(rate="today"),
            _Rule.LABELS: OperatingPoint(rate="labels"),
            _Rule.RATE: OperatingPoint(rate=min(max(round(now.rate, 2), 0.01), 0.99)),
            _Rule.PLACES: OperatingPoint(places=round(now.rate * now.applicants)),
            _Rule.COSTS: OperatingPoint(costs=Costs()),
        }[chosen]
        store(replace(stated, costs=costs or stated.costs))

    def exactly(
        label: str, value: float, stated: Callable[[Any], OperatingPoint], **more: Any
    ) -> None:
        binding = bound(
            label, value, lambda typed: store(replace(stated(typed), costs=costs)), in_view=in_view
        )
        st.number_input(label, width=110, **more, **binding)

    absent = [_Rule.TODAY] * (not now.has_today) + [_Rule.LABELS, _Rule.COSTS] * (
        not now.has_labels
    )
    names = {_Rule.COSTS: "As today, with costs of errors"} if now.has_today else {}
    st.selectbox(
        "Who is favoured",
        [each for each in _Rule if each not in absent or each is rule],
        format_func=lambda each: names.get(each, each.value),
        width=215,
        help=f"{THRESHOLD_MEANING}\n\nWith a share or places, a fairer model can change only who "
        "is favoured, and not how many. Costs that you have stated stay until you empty them.",
        **bound("who is favoured", rule, choose, in_view=in_view),
    )
    if point.places is not None:
        exactly("Places", point.places, lambda n: OperatingPoint(places=n), min_value=0)
    elif isinstance(point.rate, float):
        exactly(
            "Per cent",
            round(100 * point.rate, 6),
            OperatingPoint.of_per_cent,
            step=1.0,
            format="%g",
        )
    elif rule is _Rule.THRESHOLD:
        limits = {"min_value": 0.0, "max_value": 1.0} if now.is_chance else {}
        shown = now.threshold if point.threshold is None else point.threshold
        exactly("Threshold", float(shown), OperatingPoint, format="%g", **limits)
    if costs:
        _cost_controls(point, costs, store, in_view)
    for key in ("Per cent", "cost false_positive", "cost false_negative"):
        show_refusal(key)


def _cost_controls(
    point: OperatingPoint, costs: Costs, store: Callable[[OperatingPoint], None], in_view: bool
) -> None:
    def typed(name: str, cost: Any) -> None:
        store(replace(point, costs=None if cost is None else replace(costs, **{name: cost})))

    def by_row(name: str, column: str | None) -> None:
        changes: dict[str, Any] = {name: 1.0, f"{name}_column": column, "found": None}
        store(replace(point, costs=replace(costs, **changes)))

    names = "false_positive", "false_negative"
    for name in (each for each in names if not getattr(costs, f"{each}_column")):
        st.number_input(
            f"Cost of a {name.replace('_', ' ')}",
            min_value=0.0,
            value=None,
            step=1.0,
            format="%g",
            width=150,
            **bound(f"cost {name}", getattr(costs, name), partial(typed, name), in_view=in_view),
        )
    table = current_visit().table
    with st.popover("Costs from a column", key="cost columns"):
        for name in names:
            st.selectbox(
                f"Each {name.replace('_', ' ')} costs",
                [column for column, kind in table.kinds.items() if kind is Kind.NUMBER],
                None,
                placeholder="The same for everyone",
                **bound(f"column {name}", getattr(costs, f"{name}_column"), partial(by_row, name)),
            )

"""The controls for what errors cost. Costs price decisions, and only a button moves those."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairshift.frontend import Costs, Kind, Standing
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound, show_refusal

_StoreCosts = Callable[[Costs | None], None]
# By field of `Costs`.
_ERRORS = {"false_positive": "false positive", "false_negative": "false negative"}


def cost_controls(
    costs: Costs | None,
    now: Standing,
    store_costs: _StoreCosts,
    move_to: Callable[[float], None] | None,
) -> None:
    """Draw a popover with the costs. `move_to` sets the threshold, and is None without scores."""
    reason = None if now.has_labels else "Errors can only be priced where outcomes are known."
    with st.popover("Costs", key="costs popover", disabled=not now.has_labels, help=reason):
        prose.aside("Costs price the errors, and change no decision. Empty a box to remove them.")
        for field in _ERRORS:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                _number_control(field, costs, store_costs)
                _column_control(field, costs, store_costs)
            show_refusal(f"cost {field}")
        if move_to:
            _cheapest_button(costs, now, move_to)


def _number_control(field: str, costs: Costs | None, store_costs: _StoreCosts) -> None:
    """Draw the box for a cost that is one number for everyone. Emptying it removes both costs."""

    def store(cost: Any) -> None:
        store_costs(None if cost is None else replace(costs or Costs(), **{field: cost}).checked())

    has_column = bool(costs and getattr(costs, f"{field}_column"))
    cost = getattr(costs, field) if costs and not has_column else None
    st.number_input(
        f"Cost of a {_ERRORS[field]}",
        min_value=0.0,
        value=None,
        step=1.0,
        format="%g",
        width=180,
        placeholder="By row" if has_column else None,
        disabled=has_column,
        **bound(f"cost {field}", cost, store),
    )


def _column_control(field: str, costs: Costs | None, store_costs: _StoreCosts) -> None:
    """Draw the box that takes each person's cost of an error from a column."""

    def store(column: str | None) -> None:
        changes: dict[str, Any] = {field: 1.0, f"{field}_column": column, "found": None}
        store_costs(replace(costs or Costs(), **changes))

    kinds = current_visit().table.kinds
    column = getattr(costs, f"{field}_column") if costs else None
    st.selectbox(
        f"Column of {_ERRORS[field]} costs",
        [name for name, kind in kinds.items() if kind is Kind.NUMBER],
        index=None,
        placeholder="The same for everyone",
        width=220,
        **bound(f"column {field}", column, store),
    )


def _cheapest_button(costs: Costs | None, now: Standing, move_to: Callable[[float], None]) -> None:
    label = "Move to the cheapest threshold"
    if costs is None:
        st.button(label, disabled=True, help="Enter the costs first.")
        return
    cheapest = costs.threshold if now.cheapest is None else now.cheapest
    explanation = "The threshold at which the errors in this table cost least."
    if now.is_probability:
        explanation = "The threshold of least expected cost, by the model's probabilities."
    st.button(label, help=explanation, on_click=partial(move_to, cheapest))

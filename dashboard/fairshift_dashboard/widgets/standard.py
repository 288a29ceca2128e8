"""The one control for the standard of fairness, which is the same on every page."""

from collections.abc import Callable

import streamlit as st

from fairshift.enums import Notion
from fairshift.frontend import Standard
from fairshift.render.standards import NOTION_GUIDE, NOTION_NAMES, standard_name
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import as_per_cent, bound, from_per_cent, show_refusal


def page_standard(visit: Visit, *, has_outcomes: bool = True) -> None:
    """Draw the control for the standard that every page shares but Review, which has its own."""
    standard_control("standard", lambda: visit.view.standard, visit.hold_to, has_outcomes)


def standard_control(
    key: str, current: Callable[[], Standard], store: Callable[[Standard], None], has_outcomes: bool
) -> None:
    """Draw the popover for a notion of fairness and its targets.

    `current` returns the standard. It is called anew for each change, since two can arrive in one
    run.
    """
    standard = current()
    ratio, gap = standard.targets
    is_parity = standard.notion is Notion.PARITY

    def aim_at_ratio(typed: float | None) -> None:
        _, gap_now = current().targets
        store(Standard.asked(current().notion, typed, gap_now))

    def aim_at_gap(typed: float | None) -> None:
        ratio_now, _ = current().targets
        store(Standard.asked(current().notion, ratio_now, from_per_cent(typed)))

    def ratio_box() -> None:
        st.number_input(
            "Impact ratio, at least",
            min_value=0.0,
            max_value=1.0,
            value=None,
            step=0.05,
            placeholder="Not required",
            width=190,
            help="One group's selection rate over another's, whatever the notion.",
            **bound(f"{key} ratio", ratio, aim_at_ratio),
        )

    def gap_box() -> None:
        st.number_input(
            "Gap, at most (pp)",
            min_value=0.0,
            max_value=100.0,
            value=None,
            step=1.0,
            format="%g",
            placeholder="Not required",
            width=190,
            help="In percentage points of the notion's rate. The usual 5 is our convention, and "
            "not a legal limit.",
            **bound(f"{key} gap", as_per_cent(gap), aim_at_gap),
        )

    with st.popover(f"Fairness: {standard_name(standard)}", key=f"{key} popover"):
        st.radio(
            "What is to be equal between groups?",
            list(Notion),
            format_func=NOTION_NAMES.__getitem__,
            horizontal=True,
            width=620,
            disabled=is_parity and not has_outcomes,
            **bound(f"{key} notion", standard.notion, lambda notion: store(Standard(notion))),
        )
        lacking = "" if has_outcomes else "All but demographic parity need true outcomes."
        with st.container(width=620):
            prose.aside(NOTION_GUIDE[standard.notion], lacking)
        boxes = (ratio_box, gap_box) if is_parity else (gap_box, ratio_box)
        with st.container(horizontal=True):
            for box in boxes:
                box()
        for name in ("ratio", "gap"):
            show_refusal(f"{key} {name}")

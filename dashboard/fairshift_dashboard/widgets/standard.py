"""The one control for the standard of fairness, which is the same on every page."""

from collections.abc import Callable

import streamlit as st

from fairshift.enums import Notion
from fairshift.frontend import Standard
from fairshift.render.standards import NOTION_GUIDE, NOTION_NAMES, standard_name
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound, show_refusal


def page_standard(visit: Visit, *, has_outcomes: bool = True) -> None:
    """For every page but Review, which has a standard of its own."""
    standard_control("standard", lambda: visit.view.standard, visit.hold_to, has_outcomes)


def standard_control(
    key: str, current: Callable[[], Standard], store: Callable[[Standard], None], has_outcomes: bool
) -> None:
    """`current` is asked anew for each change, since two can arrive in one run."""
    standard = current()
    ratio, gap = standard.targets

    def aim_at_ratio(typed: float | None) -> None:
        store(Standard.asked(current().notion, typed, current().targets[1]))

    def aim_at_gap(points: float | None) -> None:
        typed = None if points is None else round(points / 100, 8)
        store(Standard.asked(current().notion, current().targets[0], typed))

    def ratio_box() -> None:
        st.number_input(
            "Impact ratio, at least",
            0.0,
            1.0,
            None,
            0.05,
            placeholder="Not required",
            width=190,
            help="One group's selection rate over another's, whatever the notion.",
            **bound(f"{key} ratio", ratio, aim_at_ratio),
        )

    def gap_box() -> None:
        st.number_input(
            "Gap, at most (pp)",
            0.0,
            100.0,
            None,
            1.0,
            "%g",
            placeholder="Not required",
            width=190,
            help="In percentage points of the notion's rate. The usual 5 is our convention, and no "
            "law's.",
            **bound(f"{key} gap", gap and round(100 * gap, 6), aim_at_gap),
        )

    with st.popover(f"Fairness: {standard_name(standard)}", key=f"{key} popover"):
        st.radio(
            "What is to be equal between groups?",
            list(Notion),
            format_func=NOTION_NAMES.__getitem__,
            horizontal=True,
            width=620,
            disabled=not (has_outcomes or standard.notion is not Notion.PARITY),
            **bound(f"{key} notion", standard.notion, lambda notion: store(Standard(notion))),
        )
        lacking = "" if has_outcomes else "All but demographic parity need true outcomes."
        with st.container(width=620):
            prose.aside(NOTION_GUIDE[standard.notion], lacking)
        boxes = (ratio_box, gap_box) if standard.notion is Notion.PARITY else (gap_box, ratio_box)
        with st.container(horizontal=True):
            for box in boxes:
                box()
        for name in ("ratio", "gap"):
            show_refusal(f"{key} {name}")

"""The Trade-off page's expert settings."""

import streamlit as st

from fairshift.enums import ModelKind
from fairshift.frontend import (
    C_MEANING,
    MAX_SEED,
    READS_GROUPS,
    typed_number,
)
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.comparing import figure_controls


def expert_controls(visit: Visit, c: float | None) -> None:
    """`c` is that of the chosen point."""
    settings = visit.settings
    if settings.learner.has_c:
        _exact_c(visit, c)
    figure_controls(visit)
    st.toggle(
        "Go on past c = 0 until the real rates meet",
        help="Zero covariance still leaves a gap. Trees always go this far.",
        **bound("close gap", settings.close_gap, lambda on: visit.adjust(close_gap=on)),
    )
    st.toggle(
        "Overlay the other model's frontier",
        **bound("overlay", visit.view.overlay, visit.selector("overlay")),
    )
    st.toggle(
        "Hold small groups to the same gap as large ones",
        help="Divides each covariance by p(1 − p), for a group of share p. c then caps the gap in "
        "mean margin between each group and the rest.",
        **bound("per group", settings.per_group, lambda on: visit.adjust(per_group=on)),
    )
    if settings.roles.today and settings.roles.today.is_score:
        st.toggle(
            "A threshold for each group",
            help=f"It shows what not reading the group costs. {READS_GROUPS.message}",
            **bound(
                "by group",
                settings.model is ModelKind.BY_GROUP,
                lambda on: visit.adjust(model=ModelKind.BY_GROUP if on else ModelKind.ADJUSTED),
            ),
        )
    st.number_input(
        "Seed",
        0,
        MAX_SEED,
        help="Decides which rows are held out.",
        **bound("seed", settings.seed, lambda seed: visit.adjust(seed=seed)),
    )


def _exact_c(visit: Visit, c: float | None) -> None:
    """A text box, since a browser's number box would drop the comma from 0,03 unseen."""

    def typed(text: str) -> None:
        if text.strip():
            visit.adjust(exact_c=typed_number(text, "c"))

    shown = "" if c is None else f"{c:.4g}"
    st.text_input(
        "Exact c", placeholder="past c = 0", help=C_MEANING, **bound("exact c", shown, typed)
    )
    show_refusal("exact c")

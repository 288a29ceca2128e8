"""The Trade-off page's expert settings."""

import streamlit as st

from fairshift.enums import ModelKind
from fairshift.frontend import C_MEANING, MAX_SEED, READS_GROUPS, typed_number
from fairshift.text import sentences
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.comparing import figure_controls


def expert_controls(visit: Visit, c: float | None) -> None:
    """Draw the controls under More settings. `c` is the selected model's covariance threshold."""
    settings = visit.settings
    if settings.learner.has_c:
        _exact_c(visit, c)
    figure_controls(visit)
    st.toggle(
        "Go on past c = 0 to close the gap",
        help="Zero covariance can still leave a gap in rates. Trees always go this far.",
        **bound("close gap", settings.close_gap, lambda on: visit.adjust(close_gap=on)),
    )
    st.toggle(
        "Overlay the other model's frontier",
        **bound("overlay", visit.view.overlay, visit.selector("overlay")),
    )
    st.toggle(
        "Hold small groups to the same gap as large ones",
        help="Divides each covariance by p(1 − p), for a group of share p. c then caps the gap in "
        "mean score (log-odds) between each group and the rest.",
        **bound("per group", settings.per_group, lambda on: visit.adjust(per_group=on)),
    )
    if settings.roles.today and settings.roles.today.is_score:
        _group_thresholds_control(visit)
    st.number_input(
        "Seed",
        min_value=0,
        max_value=MAX_SEED,
        help="Decides which rows are held out.",
        **bound("seed", settings.seed, lambda seed: visit.adjust(seed=seed)),
    )


def _group_thresholds_control(visit: Visit) -> None:
    """Draw the switch between the two ways to adjust the current process's score."""

    def store(is_by_group: bool) -> None:
        visit.adjust(model=ModelKind.BY_GROUP if is_by_group else ModelKind.ADJUSTED)

    meaning = sentences("It shows what it costs not to read the group.", READS_GROUPS.message)
    st.toggle(
        "A threshold for each group",
        help=prose.as_markdown(meaning),
        **bound("by group", visit.settings.model is ModelKind.BY_GROUP, store),
    )


def _exact_c(visit: Visit, c: float | None) -> None:
    """Draw a text box for c. A browser's number box would silently drop the comma from 0,03."""

    def store(text: str) -> None:
        if text.strip():
            visit.adjust(exact_c=typed_number(text, "c"))

    shown = "" if c is None else f"{c:.4g}"
    st.text_input(
        "Exact c", placeholder="past c = 0", help=C_MEANING, **bound("exact c", shown, store)
    )
    show_refusal("exact c")

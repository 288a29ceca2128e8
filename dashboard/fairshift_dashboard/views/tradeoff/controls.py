"""The Trade-off page's expert settings."""

import streamlit as st

from fairshift.enums import ModelKind
from fairshift.frontend import MAX_SEED, READS_GROUPS
from fairshift.text import sentences
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.comparing import figure_controls


def expert_controls(visit: Visit) -> None:
    """Draw the controls under More settings."""
    settings = visit.settings
    figure_controls(visit)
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

"""The controls for the current process: the column of decisions or scores that is in use now."""

from dataclasses import replace

import streamlit as st

from fairshift.frontend import AuditedColumn, OperatingPoint, Today, guess_audited, score_range
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.own_column import HOW_TO_CUT, cut_controls, reading_controls


def current_process_controls(visit: Visit) -> None:
    """Draw the box for the current process's column, and the controls for how it is read."""
    table = visit.table
    roles = visit.settings.roles
    today = roles.today

    def read_as(column: AuditedColumn) -> None:
        if today and today.column == column.column and today.is_score == column.is_score:
            visit.set_current_process(
                replace(today, **vars(column))
            )  # it keeps its threshold or rate
        else:
            visit.set_current_process(Today(**vars(column)))

    def choose(column: str | None) -> None:
        if column is None:
            visit.set_current_process(None)
        else:
            read_as(guess_audited(table, column, roles))

    def cut_at(point: OperatingPoint) -> None:
        assert today is not None
        rate = point.rate if isinstance(point.rate, float) else None
        visit.set_current_process(replace(today, threshold=point.threshold, rate=rate))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Current process",
            [column for column in table.columns if column not in roles.protected],
            index=None,
            placeholder="Your decisions or scores",
            width=230,
            help="Every model is then compared with it, at its selection rate. No model is trained "
            "on it, except the one that adjusts its score.",
            **bound("today", today.column if today else None, choose),
        )
        if today is None:
            return
        reading_controls(visit, "today", today.as_audited, read_as)
        if today.is_score:
            cut_controls("today", OperatingPoint.of_today(today), cut_at)
    if not today.is_complete:
        with prose.refusals():
            prose.aside(score_range(table.frame[today.column]), HOW_TO_CUT)

"""The control for today's process."""

from dataclasses import replace

import streamlit as st

from fairshift.frontend import AuditedColumn, OperatingPoint, Today, guess_audited, score_range
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.own_column import HOW_TO_CUT, cut_controls, reading_controls


def today_controls(visit: Visit) -> None:
    table, roles = visit.table, visit.settings.roles
    today = roles.today

    def read_as(column: AuditedColumn) -> None:
        is_same = today is not None and (today.column, today.is_score) == (
            column.column,
            column.is_score,
        )
        visit.set_today(
            replace(today, **vars(column)) if today and is_same else Today(**vars(column))
        )

    def choose(column: str | None) -> None:
        if column is None:
            visit.set_today(None)
        else:
            read_as(guess_audited(table, column, roles))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Today's process",
            [column for column in table.columns if column not in roles.protected],
            None,
            placeholder="Your decisions or scores",
            width=230,
            help="Every change is then measured from it, at its rate. No model learns from it, "
            "but for the one that adjusts it.",
            **bound("today", today and today.column, choose),
        )
        if today is None:
            return
        reading_controls(visit, "today", today.as_audited, read_as)
        if today.is_score:
            cut_controls(
                "today",
                OperatingPoint.of_today(today),
                lambda at: visit.set_today(replace(today, threshold=at.threshold, rate=at.rate)),  # type: ignore[arg-type]
            )
    if not today.is_complete:
        with prose.refusals():
            prose.aside(score_range(table.frame[today.column]), HOW_TO_CUT)

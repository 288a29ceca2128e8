"""The Audit page, for a column that holds an amount."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.frontend import AmountResult, AuditDetails, AuditedColumn, read_amount
from fairshift.notices import InputError
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import show_blocks
from fairshift_dashboard.widgets.comparing import reference_controls
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.direction import ask_direction
from fairshift_dashboard.widgets.downloads import download_button


def amount_view(
    visit: Visit, audited: AuditedColumn, lead: DeltaGenerator, row: DeltaGenerator
) -> None:
    roles, options = visit.settings.roles, visit.view.audit
    columns = [c for c in visit.table.columns if c not in (*roles.protected, audited.column)]
    within, by = (
        [c for c in options.within if c in columns],
        options.by if options.by in columns else None,
    )
    with row:
        st.multiselect(
            "Like for like, allowing for",
            columns,
            placeholder="Such as a grade or years of service",
            width=330,
            wrap=True,
            help="A gap that these columns account for is explained, and not excused.",
            **bound("within", within, visit.audit_option("within")),
        )
        with st.popover("More settings", key="amount settings"):
            _expert_controls(visit, columns, by)
    details = AuditDetails(amount=audited.column, within=within, by=by, max_gap=options.max_gap)
    result = remembered(
        visit, ("amount", details), lambda: AmountResult(workspace(visit), roles, details)
    )
    with lead:
        prose.headline(result.finding.sentence)
        ask_direction(visit, result.outcome)
    with row:
        download_button("The report", "audit.html", result.html, "description")
    show_blocks("amounts", result.page_blocks(visit.cells))
    prose.notices(result.notices)


def _expert_controls(visit: Visit, columns: list[str], by: str | None) -> None:
    def aim(percent: float | None) -> None:
        visit.audit_option("max_gap")(percent and round(percent / 100, 8))

    line = visit.view.audit.max_gap
    st.selectbox(
        "Also show the gap within each",
        columns,
        None,
        placeholder="Such as a department",
        **bound("by", by, visit.audit_option("by")),
    )
    st.number_input(
        "Widest gap to accept, in per cent",
        0.1,
        99.0,
        None,
        1.0,
        placeholder="5",
        help="If you state one, the raises go only as far as is needed to meet it.",
        **bound("max gap", line and round(100 * line, 6), aim),
    )
    with suppress(InputError):  # the page shows the message
        subject = read_amount(workspace(visit), visit.settings.roles, visit.view.audit.amount)
        reference_controls(visit, subject.people.count(subject.scores > 0))

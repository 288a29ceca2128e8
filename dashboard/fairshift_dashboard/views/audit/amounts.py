"""The Audit page, for a column that holds an amount."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.frontend import AmountResult, AuditDetails, AuditedColumn, read_amount
from fairshift.notices import InputError
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import as_per_cent, bound, from_per_cent
from fairshift_dashboard.widgets.blocks import show_blocks, show_card
from fairshift_dashboard.widgets.comparing import reference_controls
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.direction import ask_direction
from fairshift_dashboard.widgets.downloads import download_button


def amount_view(
    visit: Visit, audited: AuditedColumn, lead: DeltaGenerator, row: DeltaGenerator
) -> None:
    """Draw the audit of an amount, with its card in `lead` and its controls in `row`."""
    roles = visit.settings.roles
    options = visit.view.audit
    with_role = (*roles.protected, audited.column)
    columns = [column for column in visit.table.columns if column not in with_role]
    within = [column for column in options.within if column in columns]
    by = options.by if options.by in columns else None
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
        show_card(result.card)
        ask_direction(visit, result.outcome)
    with row:
        download_button("The report", "audit.html", result.html, "description")
    show_blocks("amounts", result.page_blocks(visit.cells))
    prose.notices(result.notices)


def _expert_controls(visit: Visit, columns: list[str], by: str | None) -> None:
    def store_max_gap(per_cent: float | None) -> None:
        visit.audit_option("max_gap")(from_per_cent(per_cent))

    st.selectbox(
        "Also show the gap within each",
        columns,
        index=None,
        placeholder="Such as a department",
        **bound("by", by, visit.audit_option("by")),
    )
    st.number_input(
        "Widest gap to accept, in per cent",
        min_value=0.1,
        max_value=99.0,
        value=None,
        step=1.0,
        placeholder="5",
        help="If you state one, the raises go only as far as is needed to meet it.",
        **bound("max gap", as_per_cent(visit.view.audit.max_gap), store_max_gap),
    )
    with suppress(InputError):  # the page shows the message
        subject = read_amount(workspace(visit), visit.settings.roles, visit.view.audit.amount)
        counts = subject.people.count(subject.scores > 0)  # only its groups are used
        reference_controls(visit, counts, prose.audience())

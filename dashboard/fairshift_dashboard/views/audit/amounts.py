"""The Audit page, for a column that holds an amount."""

from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.frontend import AmountResult, AuditDetails, AuditedColumn, Kind, Pay, read_amount
from fairshift.notices import InputError
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import as_per_cent, bound, from_per_cent
from fairshift_dashboard.widgets.blocks import show_blocks, show_card_apart
from fairshift_dashboard.widgets.comparing import reference_controls
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.direction import ask_direction
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.pinning import pin_control


def amount_view(
    visit: Visit, audited: AuditedColumn, lead: DeltaGenerator, row: DeltaGenerator
) -> None:
    """Draw the audit of an amount, with its card in `lead` and its controls in `row`."""
    roles = visit.settings.roles
    details = _details(visit, audited)
    columns = _free_columns(visit, audited)
    with row:
        st.multiselect(
            "Like for like, allowing for",
            [column for column in columns if column not in details.amount],
            placeholder="Such as a grade or years of service",
            width=300,
            wrap=True,
            help="A gap that these columns account for is explained, and not excused.",
            **bound("within", list(details.within), visit.audit_option("within")),
        )
        with st.popover("Parts and hours", key="amount parts"):
            _parts_controls(visit, audited, details)
        with st.popover("More settings", key="amount settings"):
            _expert_controls(
                visit, [each for each in columns if each not in details.amount], details
            )
    result = remembered(
        visit, ("amount", details), lambda: AmountResult(workspace(visit), roles, details)
    )
    show_card_apart(result.card, lead)
    with lead:
        ask_direction(visit, result.outcome)
    with row:
        with st.popover("Pin"):
            _pin_controls(visit, result)
        download_button("The report", "audit.html", result.html, "description")
    show_blocks("amounts", result.page_blocks(visit.cells))
    prose.notices(result.notices)


def _free_columns(visit: Visit, audited: AuditedColumn) -> list[str]:
    with_role = (*visit.settings.roles.protected, audited.column)
    return [column for column in visit.table.columns if column not in with_role]


def _number_columns(visit: Visit, audited: AuditedColumn) -> list[str]:
    kinds = visit.table.kinds
    return [column for column in _free_columns(visit, audited) if kinds[column] is Kind.NUMBER]


def _details(visit: Visit, audited: AuditedColumn) -> AuditDetails:
    """Return the page's options, without any column that has since got another role."""
    options = visit.view.audit
    numbers = _number_columns(visit, audited)
    parts = [column for column in options.amount[1:] if column in numbers]
    columns = [column for column in _free_columns(visit, audited) if column not in parts]
    return AuditDetails(
        amount=[audited.column, *parts],
        per=options.per if options.per in numbers and options.per in columns else None,
        within=[column for column in options.within if column in columns],
        by=options.by if options.by in columns else None,
        max_gap=options.max_gap,
    )


def _parts_controls(visit: Visit, audited: AuditedColumn, details: AuditDetails) -> None:
    def store_parts(parts: list[str]) -> None:
        visit.audit_option("amount")([audited.column, *parts])

    # A column that has one use is not offered for another, so that no choice undoes an earlier one.
    in_use = (*details.within, details.by)
    numbers = _number_columns(visit, audited)
    st.multiselect(
        "Add further parts",
        [column for column in numbers if column not in (*in_use, details.per)],
        placeholder="Such as a bonus or overtime",
        help="They are added to the audited column, and count as variable pay. A blank is none.",
        **bound("amount parts added", list(details.amount[1:]), store_parts),
    )
    st.selectbox(
        "Divide by",
        [column for column in numbers if column not in details.amount],
        index=None,
        placeholder="Hours, or a share of full time",
        help="Gaps are then in pay for the same working time. Raises stay in the money paid.",
        **bound("per", details.per, visit.audit_option("per")),
    )


def _pin_controls(visit: Visit, result: AmountResult) -> None:
    is_raised = st.radio(
        "Pin the amounts",
        [False, True],
        format_func=lambda is_raised: "after the changes" if is_raised else "as they stand",
        horizontal=True,
        disabled=not result.has_raises,
        help=None if result.has_raises else "No raise or cut is proposed.",
        key="pin raised",
    )
    pin_control(visit, partial(result.pinned, is_raised=is_raised and result.has_raises))


def _expert_controls(visit: Visit, columns: list[str], details: AuditDetails) -> None:
    def store_max_gap(per_cent: float | None) -> None:
        visit.audit_option("max_gap")(from_per_cent(per_cent))

    st.selectbox(
        "Also show the gap within each",
        columns,
        index=None,
        placeholder="Such as a department",
        **bound("by", details.by, visit.audit_option("by")),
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
        subject = read_amount(workspace(visit), visit.settings.roles, Pay(details.amount[:1]))
        counts = subject.people.count(subject.scores > 0)  # only its groups are used
        reference_controls(visit, counts, prose.audience())

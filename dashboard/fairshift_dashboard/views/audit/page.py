"""The Audit page: examine a column of the user's own decisions or scores, or our model."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.frontend import (
    MAX_COLUMNS_AUDITED,
    AuditedColumn,
    OperatingPoint,
    reads_audited,
    score_range,
    with_label,
)
from fairshift.notices import InputError
from fairshift.text import Column, Name, Part, Text
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.audit.amounts import amount_view
from fairshift_dashboard.views.audit.parts import Auditing
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import say_why, show_blocks, show_card
from fairshift_dashboard.widgets.direction import ask_direction
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.links import lazy_tabs, table_line
from fairshift_dashboard.widgets.operating import other_cut_note
from fairshift_dashboard.widgets.own_column import (
    HOW_TO_CUT,
    cut_controls,
    favoured,
    reading_controls,
    reading_question,
)
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.standard import page_standard

_NO_OUTCOMES = ""  # the option that stands for no label
# These notices suggest that the column is misread altogether, so they go above the tabs.
_GRAVE_CODES = ("looks_like_counts", "upside_down")


def audit_page() -> None:
    visit = current_visit()
    top = st.container(horizontal=True, vertical_alignment="center", key="audit-top")
    with top:
        table_line(visit, other_cut_note(visit) if visit.audits_column else "")
    lead = st.container()
    if visit.amount:  # its list of columns grows downwards, and must not take the others with it
        row = st.container(horizontal=True, key="amount-row")
    else:
        row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        _subject_controls(visit)
        if not visit.amount:
            page_standard(visit, has_outcomes=visit.settings.roles.label is not None)
    with prose.refusals():
        if visit.amount:
            amount_view(visit, visit.amount, lead, row)
            return
        question = _ask_what_is_missing(visit)
        if question:
            with lead:
                prose.headline(*question)
            return
        _decisions_view(visit, top, lead, row)


def _decisions_view(
    visit: Visit, top: DeltaGenerator, lead: DeltaGenerator, row: DeltaGenerator
) -> None:
    """Draw the audit, with its costs in `top`, its card in `lead` and its buttons in `row`."""
    try:
        auditing = Auditing.of(visit)
    except InputError:
        if visit.has_costs:  # they may be the cause, as with a column that has blanks
            top.button("Remove the costs", on_click=visit.remove_costs)
        raise
    with top:
        auditing.cost_controls()
    result = auditing.result
    several = auditing.several
    audit = result.analysis
    whole = several or result
    with lead:
        show_card(whole.card)
        ask_direction(visit, audit.subject.cohort.outcome)
    with row:
        if several:
            names = [each.name for each in several.parts]
            examined = bound(f"examined {names}", result.name, partial(setattr, visit, "examined"))
            st.selectbox("Look into, or pin", names, width=150, **examined)
        with st.popover("Pin"):
            pin_control(visit, auditing.pinned)
        download_button("The report", "audit.html", whole.html, "description")
    if several:
        notices = list(several.notices)
    else:
        missed_rates = [notice for notice in audit.cautions if notice.code == "rate_missed"]
        notices = [*audit.subject.notices, *missed_rates]
    for notice in notices:
        if notice.code in _GRAVE_CODES:
            prose.warn(notice.worded(prose.as_control))
    lazy_tabs("audit part", auditing.tabs())
    for warning in reads_audited(visit.review.pins, visit.settings.roles.audited).values():
        prose.warn(warning)
    say_why(auditing.opening)
    show_blocks("source", result.source_blocks())
    prose.notices(notice for notice in notices if notice.code not in _GRAVE_CODES)


def _ask_what_is_missing(visit: Visit) -> list[Part]:
    """Return the sentences to show in place of a verdict that would rest on a guess, if any.

    It also draws any controls that answer them.
    """
    if not visit.view.audits_column:
        return []
    roles = visit.settings.roles
    audited = roles.audited
    if audited is None:
        if visit.own is not visit:  # an example opens with our model
            return []
        if roles.label:
            on_click = visit.selector("audits_column")
            st.button("Examine our own model instead", on_click=on_click, args=[False])
        return ["Which column holds the decisions, or the scores behind them?"]
    if audited.is_score and not visit.view.column_point(audited.column).is_stated:
        prose.say(score_range(visit.table.frame[audited.column]), HOW_TO_CUT)
        with st.container(horizontal=True):
            cut_controls("audit", OperatingPoint(), visit.decide_column_at)
        st.button("It is an amount, such as pay", on_click=visit.audit_as_amount)
        return [reading_question(audited)]
    if not audited.is_score and not favoured(visit, audited):
        return [reading_question(audited)]
    for column in visit.compared:
        if not _is_settled(visit, column):
            where = Text("Say so under {control}.", control=Name("Compare several"))
            return [reading_question(column), where]
    return []


def _is_settled(visit: Visit, column: AuditedColumn) -> bool:
    """Return whether it is known whom a compared column selects."""
    if not column.is_score:
        return bool(favoured(visit, column))
    if not visit.view.audit.stages:  # a challenger can take the first column's selection rate
        return True
    return visit.view.column_point(column.column).is_stated


def _subject_controls(visit: Visit) -> None:
    """Draw the controls that say what is audited, and against which outcomes."""
    roles = visit.settings.roles
    audited = roles.audited if visit.audits_column else None
    is_asking = visit.view.audits_column and visit.own is visit
    columns = [column for column in visit.table.columns if column not in roles.protected]

    def store_reading(column: AuditedColumn) -> None:
        visit.assign(audited=column)

    def store_label(label: str) -> None:
        visit.take_roles(with_label(visit.table, roles, label or None))

    st.selectbox(
        "Audit",
        columns,
        index=None,
        placeholder="Choose a column" if is_asking else "Our model, from Trade-off",
        width=180,
        help="Choose a column of decisions or scores, or clear this for our model on the Trade-off "
        "page. No model is trained on an audited column.",
        **bound("audited", audited.column if audited else None, visit.audit_column),
    )
    if audited is None:
        return
    reading_controls(visit, "audited", audited, store_reading, may_be_amount=True)
    if visit.amount:
        return
    others = [column for column in columns if column != audited.column]
    st.selectbox(
        "True outcomes",
        [_NO_OUTCOMES, *others],
        format_func=lambda column: column or "No outcomes",
        width=170,
        help="The label: what really happened to each person. Without it we can compare selection "
        "rates, but not error rates.",
        **bound("audit label", roles.label if roles.label in others else _NO_OUTCOMES, store_label),
    )
    with st.popover("Compare several", key="several popover"):
        _several_controls(visit, [column for column in others if column != roles.label])


def _several_controls(visit: Visit, columns: list[str]) -> None:
    """Draw the box for further columns to audit, and the controls for how each is read."""
    compared = visit.compared
    are_stages = visit.view.audit.stages
    st.multiselect(
        "Other columns of decisions or scores",
        columns,
        placeholder="Such as a challenger, or a later stage",
        max_selections=MAX_COLUMNS_AUDITED - 1,
        wrap=True,
        width=480,
        **bound("compared columns", [each.column for each in compared], visit.compare_with),
    )
    st.toggle(
        "They are later stages, in this order",
        **bound("stages", are_stages, visit.audit_option("stages")),
    )
    for column in compared:
        key = f"compared {column.column}"
        point = visit.view.column_point(column.column)
        note = ""
        if column.is_score and not (are_stages or point.is_stated):
            note = "With no threshold, it takes the first column's selection rate."
        prose.facts((Column(column.column), note))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            reading_controls(visit, key, column, visit.read_compared)
            if column.is_score:
                cut_controls(key, point, partial(visit.decide_column_at, column=column))

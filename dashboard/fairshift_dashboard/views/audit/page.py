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
from fairshift.notices import quoted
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
from fairshift_dashboard.widgets.own_column import (
    HOW_TO_CUT,
    cut_controls,
    favoured,
    reading_controls,
)
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.standard import page_standard

_NO_OUTCOMES = ""


def audit_page() -> None:
    visit = current_visit()
    table_line(visit)
    lead = st.container()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        _subject_controls(visit)
        if not visit.amount:
            page_standard(visit, has_outcomes=visit.settings.roles.label is not None)
    with prose.refusals():
        if audited := visit.amount:
            amount_view(visit, audited, lead, row)
            return
        if _ask_what_is_missing(visit, lead):
            return
        now = Auditing.of(visit)
        audit, result, whole = now.result.analysis, now.result, now.several or now.result
        with lead:
            show_card(whole.card)
            ask_direction(visit, audit.subject.cohort.outcome)
        with row:
            if now.several:
                names = [each.name for each in now.several.parts]
                examined = bound(
                    f"examined {names}", result.name, partial(setattr, visit, "examined")
                )
                st.selectbox("Look into, or pin", names, width=150, **examined)
            with st.popover("Pin"):
                pin_control(visit, now.pinned)
            download_button("The report", "audit.html", whole.html, "description")
        shown = whole.notices if now.several else audit.subject.notices
        grave = [each for each in shown if each.code in ("looks_like_counts", "upside_down")]
        for notice in grave:
            prose.warn(notice.worded(prose.as_control))
        lazy_tabs("audit part", now.tabs())
        for warning in reads_audited(visit.review.pins, visit.settings.roles.audited).values():
            prose.warn(warning)
        say_why(now.opening)
        show_blocks("source", result.source_blocks())
        missed = (each for each in audit.cautions if each.code == "rate_missed" and not now.several)
        prose.notices(each for each in (*shown, *missed) if each not in grave)


def _ask_what_is_missing(visit: Visit, lead: DeltaGenerator) -> bool:
    """Ask in place of a headline, where one would rest on a guess."""
    audited = visit.settings.roles.audited if visit.view.audits_column else None
    question = ""
    if audited is None and visit.view.audits_column and visit.own is visit:
        question = "Which column holds the decisions, or the scores behind them?"
        if visit.settings.roles.label:
            st.button(
                "Examine our own model instead",
                on_click=visit.selector("audits_column"),
                args=[False],
            )
    elif audited and audited.is_score and not visit.view.column_point(audited.column).is_stated:
        question = f"How do the scores in {quoted(audited.column)} become decisions?"
        prose.say(score_range(visit.table.frame[audited.column]), HOW_TO_CUT)
        with st.container(horizontal=True):
            cut_controls("audit", OperatingPoint(), visit.decide_column_at)
        st.button("It is an amount, such as pay", on_click=visit.audit_as_amount)
    elif audited and not audited.is_score and not favoured(visit, audited):
        question = f"Which decision in {quoted(audited.column)} do people want?"
    elif audited and (unread := _unread(visit)):
        asked = "Where is {} cut?" if unread.is_score else "Which decision in {} do people want?"
        question = f"{asked.format(quoted(unread.column))} Say so under “Compare several”."
    if question:
        with lead:
            prose.headline(question)
    return bool(question)


def _subject_controls(visit: Visit) -> None:
    roles = visit.settings.roles
    audited = roles.audited if visit.audits_column else None
    is_asking = visit.view.audits_column and visit.own is visit
    st.selectbox(
        "Audit",
        [column for column in visit.table.columns if column not in roles.protected],
        None,
        placeholder="Choose a column" if is_asking else "Our model, from Trade-off",
        width=180,
        help="Choose a column of decisions or scores, or clear this for our model on the Trade-off "
        "page. No model learns from an audited column.",
        **bound("audited", audited and audited.column, visit.audit_column),
    )
    if audited is None:
        return
    reading_controls(
        visit, "audited", audited, lambda c: visit.assign(audited=c), may_be_amount=True
    )
    if visit.amount:
        return
    others = [c for c in visit.table.columns if c not in (*roles.protected, audited.column)]
    st.selectbox(
        "True outcomes",
        [_NO_OUTCOMES, *others],
        format_func=lambda column: column or "No outcomes",
        width=170,
        help="The label: what really happened to each person. Without it we can say who is "
        "favoured, but not whether rightly.",
        **bound(
            "audit label",
            roles.label if roles.label in others else _NO_OUTCOMES,
            lambda label: visit.take_roles(with_label(visit.table, roles, label or None)),
        ),
    )
    with st.popover("Compare several", key="several popover"):
        _several_controls(visit, [c for c in others if c != roles.label])


def _unread(visit: Visit) -> AuditedColumn | None:
    """A challenger's scores need no cut, since they can take the first column's rate."""
    for each in visit.compared:
        is_cut = visit.view.column_point(each.column).is_stated or not visit.view.audit.stages
        if not (is_cut if each.is_score else favoured(visit, each)):
            return each
    return None


def _several_controls(visit: Visit, columns: list[str]) -> None:
    compared, stages = visit.compared, visit.view.audit.stages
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
        **bound("stages", stages, visit.audit_option("stages")),
    )
    for each in compared:
        key, point = f"compared {each.column}", visit.view.column_point(each.column)
        is_matched = each.is_score and not (stages or point.is_stated)
        prose.facts((each.column, "With no cut, it favours as many as the first." * is_matched))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            reading_controls(visit, key, each, visit.read_compared)
            if each.is_score:
                cut_controls(key, point, partial(visit.decide_column_at, column=each))

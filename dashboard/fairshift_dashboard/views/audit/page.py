"""The Audit page: examine a column of the user's own decisions or scores, or our model."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import quoted
from fairshift.people.guessing import with_label
from fairshift.questions.audit.analysis import audit_source
from fairshift.questions.review.board import reads_audited
from fairshift.questions.start.overview import score_range
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.audit import by_group, causes, individuals, quality
from fairshift_dashboard.views.audit.subject import Auditing
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.current import say_if_rate_is_held
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.links import lazy_tabs, table_line
from fairshift_dashboard.widgets.own_column import (
    HOW_TO_CUT,
    cut_controls,
    favoured,
    reading_controls,
)
from fairshift_dashboard.widgets.pinning import pin_control

_NO_OUTCOMES = ""


def audit_page() -> None:
    visit = current_visit()
    table_line(visit)
    lead = st.container()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        _subject_controls(visit)
    with prose.refusals():
        if _ask_what_is_missing(visit, lead):
            return
        now = Auditing.of(visit)
        audit, result = now.audit, now.result
        with lead:
            prose.headline(result.finding.sentence)
        with row:
            with st.popover("Pin"):
                pin_control(visit, result.pinned)
            download_button("The report", "audit.html", result.html, "description")
        grave = [n for n in audit.subject.notices if n.code in ("looks_like_counts", "upside_down")]
        for notice in grave:
            prose.warn(notice.worded(prose.as_control))
        parts = {
            "Is it any good?" if audit.subject.has_labels else "Who is selected?": quality.show,
            "For whom?": by_group.show,
            "Why?": causes.show,
            "What do group figures miss?": individuals.show,
        }
        lazy_tabs("audit part", {name: partial(part, now) for name, part in parts.items()})
        for warning in reads_audited(visit.review.pins, visit.settings.roles.audited).values():
            prose.warn(warning)
        say_if_rate_is_held(visit, now.settings, audit.cutoff)
        prose.aside(audit_source(audit))
        missed = (notice for notice in audit.cautions if notice.code == "rate_missed")
        prose.notices(n for n in (*audit.subject.notices, *missed) if n not in grave)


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
    elif audited and not audited.is_score and not favoured(visit, audited):
        question = f"Which decision in {quoted(audited.column)} do people want?"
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
        width=240,
        help="Choose a column of decisions or scores, or clear this for our model on the Trade-off "
        "page. No model learns from an audited column.",
        **bound("audited", audited and audited.column, visit.audit_column),
    )
    if audited is None:
        return
    reading_controls(visit, "audited", audited, lambda column: visit.assign(audited=column))
    others = [c for c in visit.table.columns if c not in (*roles.protected, audited.column)]
    st.selectbox(
        "True outcomes",
        [_NO_OUTCOMES, *others],
        format_func=lambda column: column or "No outcomes",
        width=200,
        help="The label: what really happened to each person. Without it we can say who is "
        "favoured, but not whether rightly.",
        **bound(
            "audit label",
            roles.label if roles.label in others else _NO_OUTCOMES,
            lambda label: visit.take_roles(with_label(visit.table, roles, label or None)),
        ),
    )

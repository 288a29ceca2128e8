"""For whom?"""

import streamlit as st

from fairshift.analyses.audit.by_group import calibration, compare_within, every_group, law_summary
from fairshift.reporting.charts.audit import calibration_chart
from fairshift.reporting.text import audit as words
from fairshift.reporting.text import audit_sheets, sheets
from fairshift_dashboard.views.audit.subject import Auditing
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.downloads import csv_button
from fairshift_dashboard.widgets.links import page_link
from fairshift_dashboard.widgets.scrubber import show_charts


def show(now: Auditing) -> None:
    visit, audit, subject = now.visit, now.audit, now.audit.subject
    if not subject.people.attributes:
        page_link("data", "Choose a protected attribute to compare its groups")
        return
    counts = now.remembered("groups", lambda: every_group(audit))
    headlined = [attribute.name for attribute in subject.people.attributes]
    prose.sheet(
        sheets.groups_for_reading(counts, sheets.audit_figures(subject.has_labels), headlined)
    )
    for sentence in words.chance(counts, subject.has_labels):
        prose.say(sentence)

    groups = list(dict.fromkeys(g for part in counts.breakdowns for g in part.groups if g))
    reference = visit.view.reference if visit.view.reference in groups else None
    st.subheader("Every figure, sortable", anchor=False)
    figures = audit_sheets.group_figures(counts, subject.has_labels, reference, headlined)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Reference group",
            groups,
            None,
            placeholder="The most favoured",
            width=320,
            **bound("reference", reference, lambda group: visit.select(reference=group)),
        )
        csv_button("Group figures as CSV", "groups.csv", lambda: figures)
    st.dataframe(figures.round(3), hide_index=True, placeholder="undefined")
    if subject.has_scores and subject.has_labels:
        charts = now.remembered(
            "calibration",
            lambda: [calibration_chart(calibration(audit, a)) for a in subject.people.attributes],
        )
        show_charts("calibration", *charts)
        prose.aside(words.CALIBRATION)
    _like_with_like(now, reference)

    st.subheader("As a Local Law 144 summary lists it", anchor=False)
    summary = now.remembered("law", lambda: law_summary(audit))
    prose.sheet(audit_sheets.law_sheet(summary))
    prose.aside(words.law_note(summary, subject.people.favourable_is_positive))
    csv_button("This summary as CSV", "summary.csv", lambda: audit_sheets.law_sheet(summary))


def _like_with_like(now: Auditing, reference: str | None) -> None:
    visit, roles = now.visit, now.visit.settings.roles
    st.subheader("Like with like", anchor=False)
    columns = [
        c for c in visit.table.columns if roles.by_column.get(c) not in ("protected", "audited")
    ]
    column = visit.view.within if visit.view.within in columns else None
    st.selectbox(
        "Compare within",
        columns,
        None,
        placeholder="Such as a grade or a department",
        width=320,
        help="A gap that vanishes here is explained, not excused: the column may itself be biased.",
        **bound("within", column, lambda chosen: visit.select(within=chosen)),
    )
    if column is not None:
        within = now.remembered(
            ("within", column, reference), lambda: compare_within(now.audit, column, reference)
        )
        for sentence, each in zip(words.like_for_like(within), within.comparisons, strict=True):
            (prose.warn if each.gaps.reverses else prose.say)(sentence)
        with st.expander("Level by level"):
            prose.rows(within.by_level.round(3))

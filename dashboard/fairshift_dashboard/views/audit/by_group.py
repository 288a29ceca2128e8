"""For whom?"""

import pandas as pd
import streamlit as st

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.by_group import calibration, every_group
from fairshift.analyses.audit.within import Within
from fairshift.reporting.charts.audit import calibration_chart
from fairshift.reporting.text import audit as words
from fairshift.reporting.text import audit_sheets, sheets
from fairshift.reporting.text.finding import shortfall
from fairshift.reporting.text.within import like_for_like
from fairshift_dashboard.views.audit.subject import Auditing, comparable_columns
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.comparing import reference_controls, target_control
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
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reference_controls(visit, audit.counts)
        target_control(visit)
        _within_control(visit)
    finding = now.result.finding
    prose.say(shortfall(finding))
    if within := now.result.within:
        _like_with_like(within)
    prose.sheet(
        sheets.groups_for_reading(
            counts, finding, sheets.audit_figures(subject.has_labels), headlined
        )
    )
    prose.aside(*words.chance(counts, subject.has_labels), words.GROUP_KEY)
    figures = audit_sheets.group_figures(counts, subject.has_labels, headlined)
    with st.expander("Every figure, sortable"):
        st.dataframe(figures.round(3), hide_index=True, placeholder="undefined")
    csv_button("Group figures as CSV", "groups.csv", lambda: _saying_whose(figures, audit))
    if subject.has_scores and subject.has_labels:
        charts = now.remembered(
            "calibration",
            lambda: [calibration_chart(calibration(audit, a)) for a in subject.people.attributes],
        )
        show_charts("calibration", *charts)
        prose.aside(words.CALIBRATION)
    st.toggle(
        "Add the table of New York City's Local Law 144",
        **bound("law", visit.view.shows_law, visit.selector("shows_law")),
    )
    if law := now.result.law:
        prose.sheet(sheet := audit_sheets.law_sheet(law))
        prose.aside(words.law_note(law, subject.high_is_wanted))
        csv_button("This table as CSV", "local-law-144.csv", lambda: _saying_whose(sheet, audit))


def _saying_whose(sheet: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    return sheet.assign(Describes=words.subject_name(audit.subject))


def _within_control(visit: Visit) -> None:
    columns = comparable_columns(visit)
    st.multiselect(
        "Compare within",
        columns,
        placeholder="Such as a grade or a department",
        width=320,
        help="Compares like with like. A gap that vanishes here is explained, not excused: the "
        "column may itself be biased. Numbers are cut into five bands.",
        **bound(
            "within",
            [column for column in visit.view.within if column in columns],
            lambda chosen: visit.select(within=tuple(chosen)),
        ),
    )


def _like_with_like(within: Within) -> None:
    for sentence, each in zip(like_for_like(within), within.comparisons, strict=True):
        (prose.warn if each.gaps.changes_conclusion else prose.say)(sentence)
    prose.notices(within.notices)
    with st.expander("Level by level"):
        prose.rows(within.by_level.head(2000).round(3))

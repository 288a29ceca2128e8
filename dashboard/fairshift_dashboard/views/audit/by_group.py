"""For whom?"""

import pandas as pd
import streamlit as st

from fairshift.questions.audit.analysis import Audit, subject_name
from fairshift.questions.audit.by_group import (
    CALIBRATION,
    GROUP_KEY,
    calibration,
    calibration_chart,
    chance_sentences,
    every_group,
    group_figures,
)
from fairshift.questions.audit.local_law_144 import law_note, law_sheet
from fairshift.questions.audit.within import Within, within_sentences
from fairshift.render.finding import shortfall_sentence
from fairshift.render.sheets import audit_figures, groups_for_reading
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
    prose.say(shortfall_sentence(finding))
    if within := now.result.within:
        _like_with_like(within)
    prose.sheet(groups_for_reading(counts, finding, audit_figures(subject.has_labels), headlined))
    prose.aside(*chance_sentences(counts, subject.has_labels), GROUP_KEY)
    figures = group_figures(counts, subject.has_labels, headlined)
    with st.expander("Every figure, sortable"):
        st.dataframe(figures.round(3), hide_index=True, placeholder="undefined")
    csv_button("Group figures as CSV", "groups.csv", lambda: _saying_whose(figures, audit))
    if subject.has_scores and subject.has_labels:
        charts = now.remembered(
            "calibration",
            lambda: [calibration_chart(calibration(audit, a)) for a in subject.people.attributes],
        )
        show_charts("calibration", *charts)
        prose.aside(CALIBRATION)
    st.toggle(
        "Add the table of New York City's Local Law 144",
        **bound("law", visit.view.shows_law, visit.selector("shows_law")),
    )
    if law := now.result.law:
        prose.sheet(sheet := law_sheet(law))
        prose.aside(law_note(law, subject.high_is_wanted))
        csv_button("This table as CSV", "local-law-144.csv", lambda: _saying_whose(sheet, audit))


def _saying_whose(sheet: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    return sheet.assign(Describes=subject_name(audit.subject))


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
    for sentence, each in zip(within_sentences(within), within.comparisons, strict=True):
        (prose.warn if each.gaps.changes_conclusion else prose.say)(sentence)
    prose.notices(within.notices)
    with st.expander("Level by level"):
        prose.rows(within.by_level.head(2000).round(3))

"""What do group figures miss?"""

import streamlit as st

from fairshift.questions.audit.individuals import (
    LIMITS,
    explain_person,
    has_individuals,
    pairs_sheet,
    person_sentence,
    person_sheet,
    similar_people,
    similar_sentence,
)
from fairshift.questions.audit.slices import find_slices, slices_sheet
from fairshift.render.charts import ranking_chart
from fairshift_dashboard.views.audit.subject import Auditing
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.changes import who_changes
from fairshift_dashboard.widgets.scrubber import show_charts


def show(now: Auditing) -> None:
    subject = now.audit.subject
    if subject.has_labels:
        _slices(now)
    _similar(now)
    if subject.model is not None:
        st.subheader("Who gains and who loses", anchor=False)
        who_changes(now.visit, *subject.model)
    if has_individuals(now.audit):
        _one_person(now)
    prose.aside(LIMITS)


def _slices(now: Auditing) -> None:
    st.subheader("Badly served slices", anchor=False)
    slices = now.remembered("slices", lambda: find_slices(now.audit, now.visit.settings.seed))
    if slices:
        prose.sheet(slices_sheet(slices))
    prose.aside(
        "" if slices else "None was confirmed, which does not show that there is none.",
        "The other columns and their pairs were searched on half of the people, and checked on "
        "the other half. Any figures are from that second half.",
    )


def _similar(now: Auditing) -> None:
    st.subheader("Similar people, different decisions", anchor=False)
    people = now.remembered("similar", lambda: similar_people(now.audit, now.visit.settings.seed))
    if people is None:
        prose.say(
            "The table has no other people, or no other columns by which to say who is similar."
        )
        return
    prose.say(similar_sentence(people, now.audit.subject.people.headcount))
    if len(people.pairs):
        with st.expander("The closest such pairs"):
            prose.rows(pairs_sheet(people))


def _one_person(now: Auditing) -> None:
    st.subheader("One person", anchor=False)
    subject = now.audit.subject
    first = int(subject.cohort.frame.index[subject.rows[0]])
    row = st.number_input("Row in the file", 1, value=first, width=200)
    with prose.refusals():
        person = now.remembered(("person", row), lambda: explain_person(now.audit, row))
        prose.say(person_sentence(person, subject.decided))
        prose.rows(person_sheet(person, subject.decided))
        if person.drivers:
            measure = "Effect on the log-odds of being favoured, against a typical favoured person"
            show_charts("drivers", ranking_chart("What drove the score", person.drivers, measure))

"""Why?"""

import streamlit as st

from fairshift.questions.audit.causes import (
    NO_PAIR,
    carriers_title,
    models_sheet,
    three_models_sentence,
)
from fairshift.questions.audit.proxies import MOST_PROXY_ROWS, proxies_sentence, rank_proxies
from fairshift.questions.sections import proxy_section
from fairshift.render.charts import ranking_chart
from fairshift.render.phrases import describe_operating_point
from fairshift_dashboard.views.audit.subject import Auditing
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.scrubber import show_charts


def show(now: Auditing) -> None:
    visit, subject = now.visit, now.audit.subject
    if not (subject.cohort.features and subject.people.attributes):
        prose.say("This needs a protected attribute, and other columns that could stand in for it.")
        return
    found = now.remembered(
        "proxies",
        lambda: rank_proxies(subject.cohort, subject.rows[subject.shuffled(visit.settings.seed)]),
    )
    charts = [
        ranking_chart(f"Proxies for {each.attribute}", each.by_column, "Held-out AUC, alone", 0.5)
        for each in found
    ]
    if found:
        visit.note(proxy_section(visit.table.digest, found))
    for each in found:
        prose.say(proxies_sentence(each))
    if len(subject.rows) > MOST_PROXY_ROWS:
        prose.aside(f"Proxies are measured on a sample of {MOST_PROXY_ROWS:,} rows.")
    if not subject.has_labels:
        show_charts("proxies", *charts)
        return
    lead = now.result.finding.lead
    models = now.study.jobs.three_models(visit.settings, lead) if lead else None
    if models is None:
        show_charts("proxies", *charts)
        prose.say(NO_PAIR)
        return
    if not models.without.flaw:
        title = carriers_title(models.pair)
        charts.append(ranking_chart(title, models.carriers, "Part of the gap in mean log-odds"))
    show_charts("proxies", *charts)
    prose.say(three_models_sentence(models))
    place, dropped = st.container(), {}
    with prose.refusals():
        if column := _column_to_drop(visit, list(models.carriers or subject.cohort.features)):
            dropped[column] = now.study.jobs.without_column(visit.settings, models.pair, column)
    with place:
        prose.sheet(models_sheet(models, dropped))
        prose.aside(
            f"These are our own models, on held-out rows ({describe_operating_point(models.operating_point)})."
        )


def _column_to_drop(visit: Visit, columns: list[str]) -> str | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox("Try dropping a column", columns, None, width=320)
        if column is not None:
            ignore = (*visit.settings.roles.ignore, column)
            st.button("Ignore it on every page", on_click=lambda: visit.assign(ignore=ignore))
    return column

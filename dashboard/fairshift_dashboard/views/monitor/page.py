"""The Monitor page: does a deployed model stay good and fair, period after period?"""

from functools import partial

import streamlit as st

from fairshift.cohort.settings import Settings
from fairshift.metrics.finding import judge
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError, quoted
from fairshift.questions.monitor.analysis import Monitor
from fairshift.questions.monitor.charts import monitor_scene, moved_in_period
from fairshift.questions.monitor.explaining import (
    UNEXPLAINED,
    as_two_populations,
    explain_period,
    explanation_sheet,
    why_sentence,
)
from fairshift.questions.monitor.log import LogSources
from fairshift.questions.monitor.result import MonitorResult
from fairshift.questions.monitor.words import (
    ESTIMATES,
    baseline_periods,
    log_advice,
    log_source,
    standing_messages,
)
from fairshift.render.sheets import audit_figures, groups_for_reading
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.uploads import Upload, log_sources
from fairshift_dashboard.views.monitor import controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import show_refusal
from fairshift_dashboard.widgets.computing import open_study, remembered
from fairshift_dashboard.widgets.downloads import csv_button, download_button
from fairshift_dashboard.widgets.links import lazy_tabs, switch_to, table_line
from fairshift_dashboard.widgets.own_column import favoured
from fairshift_dashboard.widgets.scrubber import Position, scrubber, show_charts
from fairshift_datasets.examples import EMPLOYMENT


def monitor_page() -> None:
    visit = current_visit()
    table_line(visit, also=partial(_way_back, visit))
    lead = st.container()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        controls.log_controls(visit)
    show_refusal("log file")
    with prose.refusals():
        others = log_sources(visit.log_files)
        if question := _question(visit, others):
            with lead:
                prose.headline(question)
            return
        try:
            result = _result(visit, others)
        except InputError:
            _reading(visit, others)
            raise
        with lead:
            prose.headline(result.finding.sentence)
        with row:
            download_button("The report", "monitor.html", result.html, "description")
            csv_button("CSV", "periods.csv", lambda: result.periods)
        _findings(visit, result)
        with st.expander("How the log is read"):
            _reading(visit, others)


def _way_back(visit: Visit) -> None:
    if (own := visit.set_aside) is not None and own.view.monitoring.period:
        st.button("Back to your log", "way-across", on_click=visit.become, args=[own])


def _question(visit: Visit, others: LogSources) -> str:
    """What is still to be said, with the controls that say it."""
    asked, roles = visit.view.monitoring, visit.settings.roles
    if asked.period not in visit.table.kinds:
        if visit.own is not visit:
            st.button(EMPLOYMENT.title, on_click=visit.open_example, args=[EMPLOYMENT])
        return "Has it changed? Choose the column that says when each decision was made."
    if others.labels and not (asked.key and (roles.label or asked.wanted)):
        controls.joining_controls(visit, others.labels[0])
        return "How does the file of labels join the log?"
    if others.model:
        return ""
    if (column := roles.audited) is None:
        return "Which column holds the decisions, or the scores behind them?"
    if (
        visit.view.column_point(column.column).has_rule
        if column.is_score
        else favoured(visit, column)
    ):
        return ""
    controls.column_controls(visit, column)
    if column.is_score:
        return f"How do the scores in {quoted(column.column)} become decisions?"
    return f"Which decision in {quoted(column.column)} do people want?"


def _reading(visit: Visit, others: LogSources) -> None:
    if visit.settings.roles.audited and not others.model:
        controls.column_controls(visit, visit.settings.roles.audited)
    if others.labels:
        controls.joining_controls(visit, others.labels[0])


def _result(visit: Visit, others: LogSources) -> MonitorResult:
    view, roles, marks = visit.view, visit.settings.roles, tuple(f.mark for f in visit.log_files)
    point = view.column_point(roles.audited.column) if roles.audited else OperatingPoint()
    found = open_study(visit).jobs.monitor(others, marks, roles, view.monitoring, point)
    target = view.target if view.monitors_target else None
    return MonitorResult(found, (visit.files.table, *marks), target, view.quality, view.fairness)


def _findings(visit: Visit, result: MonitorResult) -> None:
    monitor, view, names = result.analysis, visit.view, result.analysis.log.names
    at = names.index(view.period) if view.period in names else monitor.telling
    key = view.monitoring, view.column_points
    scene = remembered(
        visit,
        ("log", key, view.quality, view.fairness, result.target),
        lambda: monitor_scene(monitor, view.quality, view.fairness, result.target).json,
    )
    scrubber(
        scene,
        "monitor",
        Position(at, lambda to: visit.select(period=names[min(int(to), len(names) - 1)])),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.facts(("What to do", log_advice(monitor, result.finding)))
        period = monitor.periods[at]
        if monitor.can_compare(at) and st.button("Open this period in Shift"):
            _open_in_shift(visit, monitor, at)
    if len(standing := standing_messages(monitor)) > 1:
        with st.expander(f"All {len(standing)} changes that stand"):
            for message in standing:
                prose.say(message)
    prose.notices(result.notices)

    def why() -> None:
        with st.spinner("Working"):
            found = remembered(visit, ("why", key, at), lambda: explain_period(monitor, at))
        prose.say(why_sentence(found))
        prose.sheet(explanation_sheet(found))
        prose.aside(UNEXPLAINED)
        show_charts("moved", *moved_in_period(found))

    def every_period() -> None:
        prose.sheet(result.summary()[1])
        prose.aside(ESTIMATES)

    def groups() -> None:
        finding = judge(period.counts, result.finding.target)
        prose.sheet(groups_for_reading(period.counts, finding, audit_figures(period.has_labels)))

    lazy_tabs(
        "monitor part", {"Why?": why, "Every period": every_period, "This period's groups": groups}
    )
    prose.aside(log_source(monitor))


def _open_in_shift(visit: Visit, monitor: Monitor, at: int) -> None:
    baseline, later, roles = as_two_populations(monitor, at)
    old, new = (
        Upload(f"{name}.csv", frame.to_csv(index=False).encode(), is_own=False)
        for name, frame in (("baseline", baseline), ("later period", later))
    )
    visit.look_at(opened := Visit(old, Settings(roles), upload=old, new_upload=new))
    visit.set_today(opened.settings.roles.today)
    visit.remarks = (
        f"The old people are {baseline_periods(monitor)}, and the new are "
        f"{monitor.periods[at].spoken}.",
    )
    switch_to("shift")

"""The Monitor page: does a deployed model stay good and fair, period after period?"""

from functools import partial

import streamlit as st

from fairshift.frontend import (
    AnalysisSettings,
    LogSources,
    MonitorResult,
    OperatingPoint,
    matching_name,
)
from fairshift.notices import InputError, quoted
from fairshift.render.scene_json import scene_json
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.uploads import Upload, log_sources
from fairshift_dashboard.views.monitor import controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import show_refusal
from fairshift_dashboard.widgets.blocks import show_blocks, show_card
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.direction import ask_direction
from fairshift_dashboard.widgets.downloads import csv_button, download_button
from fairshift_dashboard.widgets.links import lazy_tabs, switch_to, table_line
from fairshift_dashboard.widgets.own_column import favoured
from fairshift_dashboard.widgets.scrubber import Position, scrubber
from fairshift_dashboard.widgets.standard import page_standard
from fairshift_datasets.examples import EMPLOYMENT


def monitor_page() -> None:
    visit = current_visit()
    table_line(visit, also=partial(_way_back, visit))
    lead = st.container()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        controls.log_controls(visit)
        page_standard(visit, has_outcomes=bool(visit.settings.roles.label or visit.log_files))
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
            show_card(result.card)
            subject = result.analysis.log.subject
            ask_direction(visit, subject.decided if others.model else subject.cohort.outcome)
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
    is_keyed = others.labels and matching_name(asked.keys(visit.table)[1], others.labels[0].columns)
    if others.labels and not (is_keyed and (roles.label or asked.wanted)):
        controls.joining_controls(visit, others.labels[0])
        return "How does the file of outcomes join the log?"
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
    view, roles = visit.view, visit.settings.roles
    point = view.column_point(roles.audited.column) if roles.audited else OperatingPoint()
    asked = others, roles, view.monitoring, point, view.standard
    return MonitorResult(workspace(visit), *asked, quality=view.quality, fairness=view.fairness)


def _findings(visit: Visit, result: MonitorResult) -> None:
    monitor, view, names = result.analysis, visit.view, result.analysis.log.names
    at = names.index(view.period) if view.period in names else monitor.telling
    key = view.monitoring, view.column_points
    scene = remembered(
        visit,
        ("log", key, view.quality, view.fairness, view.standard),
        lambda: scene_json(result.scene(), prose.audience()),
    )
    scrubber(
        scene,
        "monitor",
        Position(at, lambda to: visit.select(period=names[min(int(to), len(names) - 1)])),
    )
    if monitor.can_compare(at) and st.button("Open this period in Shift"):
        _open_in_shift(visit, result, at)
    if len(standing := result.standing_changes) > 1:
        with st.expander(f"All {len(standing)} changes that stand"):
            for message in standing:
                prose.say(message)
    prose.notices(result.notices)

    def why() -> None:
        with st.spinner("Working"):
            blocks = remembered(visit, ("why", key, at), partial(result.why_blocks, at))
        show_blocks("moved", blocks)

    parts = {
        "Why?": why,
        "Every period": lambda: show_blocks("periods", result.period_blocks()),
        "This period's groups": lambda: show_blocks("groups", result.group_blocks(at)),
    }
    lazy_tabs("monitor part", parts)
    prose.aside(result.source)


def _open_in_shift(visit: Visit, result: MonitorResult, at: int) -> None:
    baseline, later, roles, who = result.as_two_populations(at)
    old, new = (
        Upload(f"{name}.csv", frame.to_csv(index=False).encode(), is_own=False)
        for name, frame in (("baseline", baseline), ("later period", later))
    )
    standard = visit.view.standard
    visit.look_at(opened := Visit(old, AnalysisSettings(roles), upload=old, new_upload=new))
    visit.hold_to(standard)
    visit.set_today(opened.settings.roles.today)
    visit.remarks = (who,)
    switch_to("shift")

"""The Monitor page: does a deployed model stay good and fair, period after period?"""

from functools import partial

import pandas as pd
import streamlit as st

from fairshift.frontend import (
    AnalysisSettings,
    LogSources,
    MonitorResult,
    OperatingPoint,
    Roles,
    matching_name,
)
from fairshift.notices import InputError
from fairshift.render.scene_json import scene_json
from fairshift.text import Part, Text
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
from fairshift_dashboard.widgets.operating import other_cut_note
from fairshift_dashboard.widgets.own_column import favoured, reading_question
from fairshift_dashboard.widgets.scrubber import Position, scrubber
from fairshift_dashboard.widgets.standard import page_standard
from fairshift_datasets.examples import EMPLOYMENT


def monitor_page() -> None:
    visit = current_visit()
    note = "" if any(file.role == "model" for file in visit.log_files) else other_cut_note(visit)
    table_line(visit, note, also=partial(_back_button, visit))
    lead = st.container()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        controls.log_controls(visit)
        page_standard(visit, has_outcomes=bool(visit.settings.roles.label or visit.log_files))
    show_refusal("log file")
    with prose.refusals():
        others = log_sources(visit.log_files)
        question = _ask_what_is_missing(visit, others)
        if question:
            with lead:
                prose.headline(*question)
            return
        try:
            result = _result(visit, others)
        except InputError:
            _reading_controls(visit, others)  # so that the setting can be changed back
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
            _reading_controls(visit, others)


def _back_button(visit: Visit) -> None:
    """Offer to return to the user's own log, if it is set aside."""
    own = visit.set_aside
    if own is not None and own.view.monitoring.period:
        st.button("Back to your log", key="way-across", on_click=visit.become, args=[own])


def _ask_what_is_missing(visit: Visit, others: LogSources) -> list[Part]:
    """Return the sentences that ask for what the log still lacks, if anything.

    It also draws any controls that answer them. `others` has the page's further files.
    """
    options = visit.view.monitoring
    roles = visit.settings.roles
    if options.period not in visit.table.kinds:
        if visit.own is not visit:
            st.button(EMPLOYMENT.title, on_click=visit.open_example, args=[EMPLOYMENT])
        return ["Has it changed?", "Choose the column that says when each decision was made."]
    if others.labels:
        labels = others.labels[0]
        _, labels_key = options.keys(visit.table)
        has_key = matching_name(labels_key, labels.columns)
        if not (has_key and (roles.label or options.wanted)):
            controls.joining_controls(visit, labels)
            return ["How does the file of outcomes join the log?"]
    if others.model:  # which makes the decisions
        return []
    column = roles.audited
    if column is None:
        return ["Which column holds the decisions, or the scores behind them?"]
    if column.is_score:
        is_settled = visit.view.column_point(column.column).has_rule
    else:
        is_settled = bool(favoured(visit, column))
    if is_settled:
        return []
    controls.column_controls(visit, column)
    return [reading_question(column)]


def _reading_controls(visit: Visit, others: LogSources) -> None:
    if visit.settings.roles.audited and not others.model:
        controls.column_controls(visit, visit.settings.roles.audited)
    if others.labels:
        controls.joining_controls(visit, others.labels[0])


def _result(visit: Visit, others: LogSources) -> MonitorResult:
    view = visit.view
    roles = visit.settings.roles
    point = view.column_point(roles.audited.column) if roles.audited else OperatingPoint()
    return MonitorResult(
        workspace(visit),
        others,
        roles,
        view.monitoring,
        point,
        view.standard,
        quality=view.quality,
        fairness=view.fairness,
    )


def _findings(visit: Visit, result: MonitorResult) -> None:
    """Draw the charts over time, the alerts, and the tabs about the selected period."""
    monitor = result.analysis
    view = visit.view
    names = monitor.log.names
    period = names.index(view.period) if view.period in names else monitor.period_to_explain
    log_key = view.monitoring, view.column_points

    def select_period(position: float) -> None:
        visit.select(period=names[min(int(position), len(names) - 1)])

    def draw_causes() -> None:
        with st.spinner("Working"):
            blocks = remembered(visit, ("why", log_key, period), partial(result.why_blocks, period))
        show_blocks("moved", blocks)

    scene_key = "log", log_key, view.quality, view.fairness, view.standard
    scene = remembered(visit, scene_key, lambda: scene_json(result.scene(), prose.audience()))
    scrubber(scene, "monitor", Position(period, select_period))
    with st.container(horizontal=True):
        if monitor.can_compare(period) and st.button("Open this period in Shift"):
            _open_in_shift(visit, result, period)
        if monitor.log.can_train and st.button("Open this log in Trade-off"):
            _open_in_tradeoff(visit, result)
    changes = result.standing_changes
    if len(changes) > 1:  # the card has the first
        with st.expander(f"All {len(changes)} changes that have not ended"):
            for message in changes:
                prose.say(message)
    prose.notices(result.notices)
    tabs = {
        "Why?": draw_causes,
        "Every period": lambda: show_blocks("periods", result.period_blocks()),
        "This period's groups": lambda: show_blocks("groups", result.group_blocks(period)),
    }
    lazy_tabs("monitor part", tabs)
    prose.aside(result.source)


def _open_in_shift(visit: Visit, result: MonitorResult, period: int) -> None:
    """Go to the Shift page, with the baseline as its old rows and this period as its new."""
    baseline, later, roles, caption = result.as_two_populations(period)
    old = _as_upload("baseline.csv", baseline)
    new = _as_upload("later period.csv", later)
    _look_at(visit, old, new, roles, caption)
    switch_to("shift")


def _open_in_tradeoff(visit: Visit, result: MonitorResult) -> None:
    """Go to the Trade-off page, which reads one table, with any late outcomes joined to the log."""
    rows, roles, caption = result.as_one_table()
    _look_at(visit, _as_upload("log.csv", rows), None, roles, caption)
    switch_to("tradeoff")


def _look_at(visit: Visit, table: Upload, new: Upload | None, roles: Roles, caption: Text) -> None:
    """Set the log aside for a table that was made from it, and keep the standard."""
    standard = visit.view.standard
    visit.look_at(Visit(table, AnalysisSettings(roles), upload=table, new_upload=new))
    visit.hold_to(standard)
    visit.set_current_process(roles.today)
    visit.remarks = (caption,)


def _as_upload(name: str, rows: pd.DataFrame) -> Upload:
    return Upload(name, rows.to_csv(index=False).encode(), is_own=False)

"""The Data page: choose a table, and say what its columns are for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.analyses.overview import Overview, summarise_columns
from fairshift.metrics.tally import Tally
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.text import overview as words
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.data import roles
from fairshift_dashboard.views.data.groups import (
    merge_controls,
    not_stated_controls,
    one_hot_controls,
)
from fairshift_dashboard.views.data.rows import amount_controls, filter_controls, split_controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.comparing import reference_controls
from fairshift_dashboard.widgets.computing import open_study, remembered
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.files import once_read, reading_settings, upload_control
from fairshift_dashboard.widgets.links import lazy_tabs, page_link, unsaved_link
from fairshift_dashboard.widgets.scrubber import show_charts
from fairshift_datasets.examples import EXAMPLES, Example, csv_bytes

_PREVIEW_ROWS = 200
_OWN_FILE, _LESSON = "own file", "lesson"


def data_page() -> None:
    visit = current_visit()
    lead = st.container()
    choices, findings = st.columns([6, 5], gap="large")
    with choices:
        _source_controls(visit)
        roles.label_controls(visit)
        roles.protection_controls(visit)
        if not visit.is_example:
            prose.aside(
                "The roles start as guesses. Check the favourable decision above all: the wrong "
                "side turns the verdict over."
            )
    overview = None
    with findings, prose.refusals():
        overview = open_study(replace(visit, new_upload=None)).jobs.overview(visit.settings.roles)
        _findings(visit, overview)
    if visit.settings.roles.label is None and overview is None:
        with findings:
            page_link("audit", "Audit decisions that have no outcomes")
    with lead:
        prose.headline(words.headline(overview) if overview else "Say what the columns are for.")
        if governs := words.governing(visit.settings.roles):
            prose.aside(governs)
        unsaved_link(visit)
    _details(visit, overview)


def _source_controls(visit: Visit) -> None:
    upload, own = visit.upload, visit.own
    titles = {key: example.title for key, example in EXAMPLES.items()}
    titles = ({_OWN_FILE: own.title} if own else {}) | titles
    current = visit.source.key if isinstance(visit.source, Example) else _OWN_FILE
    if not visit.is_example and own is not visit:
        current, titles = _LESSON, {_LESSON: visit.title} | titles

    def choose(key: str) -> None:
        if key in EXAMPLES:
            visit.open_example(EXAMPLES[key])
        elif own and key == _OWN_FILE:
            visit.become(own)

    left, right = st.columns(2)
    receive = once_read(visit.open_upload)
    with left:
        # Streamlit knows an option by its title, so another file needs another widget.
        binding = bound(f"table {list(titles.values())[:2]}", current, choose)
        st.selectbox("Table", titles, format_func=titles.__getitem__, **binding)
        if upload is not None:
            reading_settings("table", upload, receive)
    with right:
        upload_control(
            "Or upload CSV, Excel, Parquet or Stata", "upload", receive, visit.forget_refused
        )
    if upload is not None and upload.problem:
        prose.refuse(upload.problem.worded(prose.as_control))
        st.button("Forget that file", on_click=visit.forget_refused)


def _findings(visit: Visit, overview: Overview) -> None:
    if overview.counts.breakdowns:
        chart = group_rates_chart(
            overview.counts[None],
            "Outcomes by group, before any model",
            "Share with the favourable label",
            Tally.favourable_labels,
            height=250,
        )
        show_charts("label rates", chart)
        page_link("audit", "Audit decisions or scores, and get a report")
        if visit.settings.roles.label:
            page_link("tradeoff", "See what fairness costs")
    else:
        prose.say("Choose a protected attribute to compare its groups.")
    prose.notices(overview.notices)


def _details(visit: Visit, overview: Overview | None) -> None:
    parts: dict[str, Callable[[], None]] = {
        "Columns": partial(_columns, visit, overview),
        "Groups": partial(_groups, visit, overview),
        "Rows": partial(_rows, visit),
        "Filter and split": partial(_filter_and_split, visit),
    }
    if isinstance(visit.source, Example):
        parts["About this example"] = partial(_about, visit.source)
    lazy_tabs("data part", parts)


def _columns(visit: Visit, overview: Overview | None) -> None:
    summaries = remembered(visit, "columns", lambda: summarise_columns(visit.table))
    prose.sheet(words.columns_sheet(summaries, visit.settings.roles, overview))
    roles.codes_control(visit)


def _groups(visit: Visit, overview: Overview | None) -> None:
    if overview and overview.counts.breakdowns:
        prose.sheet(words.groups_sheet(overview))
        with st.container(horizontal=True):
            reference_controls(visit, overview.counts)
            not_stated_controls(visit, overview.counts)
    elif visit.settings.roles.references or visit.settings.roles.not_stated:
        reset = partial(visit.assign, references=(), not_stated=())
        st.button("Forget the reference and the values that mean no answer", on_click=reset)
    merge_controls(visit, overview)
    one_hot_controls(visit)


def _rows(visit: Visit) -> None:
    table = visit.table
    amount_controls(visit)
    prose.aside(f"The first {min(len(table), _PREVIEW_ROWS):,} of {len(table):,} rows, as read.")
    prose.rows(table.frame.head(_PREVIEW_ROWS))


def _filter_and_split(visit: Visit) -> None:
    filter_controls(visit)
    split_controls(visit)


def _about(example: Example) -> None:
    prose.facts(
        ("What it is", example.about),
        ("Known flaws", example.flaws),
        ("Source", example.source),
        ("Licence", example.licence),
    )
    download_button("This example as CSV", f"{example.key}.csv", partial(csv_bytes, example.key))

"""The Data page: choose a table, and say what its columns are for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.analyses.overview import Overview, analyse_overview, summarise_columns
from fairshift.analyses.settings import Settings
from fairshift.metrics.counts import Tally
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.text import overview as words
from fairshift.tables.table import Table
from fairshift_dashboard.views.data import roles
from fairshift_dashboard.views.data.rows import filter_controls, merge_controls, split_controls
from fairshift_dashboard.visit import Study, current_study
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import analysed, remembered
from fairshift_dashboard.widgets.files import reading_settings, upload_control
from fairshift_dashboard.widgets.links import lazy_tabs, page_link, unsaved_link
from fairshift_dashboard.widgets.scrubber import show_charts
from fairshift_datasets.examples import EXAMPLES, Example, csv_bytes

_PREVIEW_ROWS = 200
_OWN_FILE = "own file"


def data_page() -> None:
    study = current_study()
    lead = st.container()
    choices, findings = st.columns([6, 5], gap="large")
    with choices:
        _source_controls(study)
        roles.label_controls(study)
        roles.protection_controls(study)
        if not study.is_example:
            prose.aside(
                "The roles start as guesses. Check the favourable decision above all: the wrong "
                "side turns the verdict over."
            )
    overview = None
    with findings, prose.refusals():
        overview = analysed(
            replace(study, new_upload=None), analyse_overview, Settings(study.settings.roles)
        )
        _findings(study, overview)
    with lead:
        prose.headline(words.headline(overview) if overview else "Say what the columns are for.")
        unsaved_link(study)
    _details(study, overview)


def _source_controls(study: Study) -> None:
    upload, own = study.upload, study.set_aside or study
    titles = {key: example.title for key, example in EXAMPLES.items()}
    if not own.is_example:
        titles = {_OWN_FILE: own.title} | titles

    def choose(key: str) -> None:
        if key in EXAMPLES:
            study.open_example(EXAMPLES[key])
        else:
            study.become(own)

    current = study.source.key if isinstance(study.source, Example) else _OWN_FILE
    left, right = st.columns(2)
    with left:
        st.selectbox(
            "Table", titles, format_func=titles.__getitem__, **bound("table", current, choose)
        )
        if upload is not None:
            reading_settings("table", upload, study.open_upload)
    with right:
        upload_control("Or upload CSV, TSV, Excel or Parquet", "upload", study.open_upload)
    if upload is not None and upload.problem:
        prose.refuse(upload.problem)


def _findings(study: Study, overview: Overview) -> None:
    if overview.counts.breakdowns:
        chart = group_rates_chart(
            overview.counts[None],
            "Outcomes by group, before any model",
            "Share with the favourable label",
            Tally.favourable_labels,
            height=250,
        )
        show_charts("label rates", chart)
        page_link("tradeoff", "See what fairness costs")
    else:
        prose.say("Choose a protected attribute to compare its groups.")
    prose.notices(overview.notices)


def _details(study: Study, overview: Overview | None) -> None:
    parts: dict[str, Callable[[], None]] = {
        "Columns": partial(_columns, study, overview),
        "Groups": partial(_groups, study, overview),
        "Rows": partial(_rows, study.table),
        "Filter and split": partial(_filter_and_split, study),
    }
    if isinstance(study.source, Example):
        parts["About this example"] = partial(_about, study.source)
    lazy_tabs("data part", parts)


def _columns(study: Study, overview: Overview | None) -> None:
    summaries = remembered(study, "columns", lambda: summarise_columns(study.table))
    prose.sheet(words.columns_sheet(summaries, study.settings.roles, overview))
    roles.codes_control(study)


def _groups(study: Study, overview: Overview | None) -> None:
    if overview and overview.counts.breakdowns:
        prose.sheet(words.groups_sheet(overview))
    merge_controls(study, overview)


def _rows(table: Table) -> None:
    prose.aside(f"The first {min(len(table), _PREVIEW_ROWS):,} of {len(table):,} rows, as read.")
    prose.rows(table.frame.head(_PREVIEW_ROWS))


def _filter_and_split(study: Study) -> None:
    filter_controls(study)
    split_controls(study)


def _about(example: Example) -> None:
    prose.facts(
        ("What it is", example.about),
        ("Known flaws", example.flaws),
        ("Source", example.source),
        ("Licence", example.licence),
    )
    st.download_button(
        "This example as CSV",
        partial(csv_bytes, example.key),
        f"{example.key}.csv",
        on_click="ignore",
    )

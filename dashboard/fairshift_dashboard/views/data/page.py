"""The Data page: choose a table, and say what its columns are for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.frontend import (
    Overview,
    columns_sheet,
    describe_roles,
    groups_sheet,
    overview_headline,
    overview_of,
    summarise_columns,
)
from fairshift.render.blocks import Lead
from fairshift.text import Audience, Column, Text
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.data import roles
from fairshift_dashboard.views.data.groups import (
    counting_controls,
    merge_controls,
    not_stated_controls,
    one_hot_controls,
)
from fairshift_dashboard.views.data.naming import column_name_controls, group_name_controls
from fairshift_dashboard.views.data.rows import amount_controls, filter_controls, split_controls
from fairshift_dashboard.views.data.source import source_controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.blocks import show_blocks
from fairshift_dashboard.widgets.comparing import reference_controls
from fairshift_dashboard.widgets.computing import remembered_by_files, workspace
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.links import lazy_tabs, page_link, unsaved_link
from fairshift_dashboard.widgets.scrubber import show_charts
from fairshift_datasets.examples import Example, csv_bytes

_PREVIEW_ROWS = 200  # enough to check the reading, without sending the table to the browser


def data_page() -> None:
    visit = current_visit()
    lead = st.container()
    choices, findings = st.columns([6, 5], gap="large")
    with choices:
        source_controls(visit)
        roles.label_controls(visit)
        roles.protection_controls(visit)
        if visit.own is visit:
            st.button("Guide me instead", on_click=visit.ask)
    overview = None
    chosen = visit.settings.roles
    with findings, prose.refusals():
        if chosen.label or (chosen.audited and not chosen.audited.is_score):
            first_table_only = replace(visit, new_upload=None)
            overview = overview_of(workspace(first_table_only), chosen)
            _findings(visit, overview)
        elif visit.amount:
            page_link("audit", "Compare the groups' amounts")
        else:
            prose.say("Choose the column of true outcomes.")
            page_link("audit", "Audit decisions that have no outcomes")
    with lead:
        show_blocks("lead", [_headline(visit, overview)])
        rules = describe_roles(visit.settings.roles)
        if rules:
            prose.aside(rules)
        unsaved_link(visit)
    _tabs(visit, overview)


def _headline(visit: Visit, overview: Overview | None) -> Lead:
    if overview:
        return overview_headline(overview)
    if visit.amount:
        return Lead(Text("{column} is compared as an amount.", column=Column(visit.amount.column)))
    return Lead("Say what the columns are for.")


def _findings(visit: Visit, overview: Overview) -> None:
    if overview.counts.breakdowns:
        show_charts("label rates", overview.chart())
        page_link("audit", "Audit decisions or scores, and get a report")
        if visit.settings.roles.label:
            page_link("tradeoff", "See what fairness costs")
    else:
        prose.say("Choose a protected attribute to compare its groups.")
    prose.notices(overview.notices)


def _tabs(visit: Visit, overview: Overview | None) -> None:
    tabs: dict[str, Callable[[], None]] = {
        "Columns": partial(_columns, visit, overview),
        "Groups": partial(_groups, visit, overview),
        "Display names": partial(_display_names, visit, overview),
        "Rows": partial(_rows, visit),
        "Filter and split": partial(_filter_and_split, visit),
    }
    if isinstance(visit.source, Example):
        tabs["About this example"] = partial(_about, visit.source)
    lazy_tabs("data part", tabs)


def _columns(visit: Visit, overview: Overview | None) -> None:
    summaries = remembered_by_files(visit, "columns", lambda: summarise_columns(visit.table))
    inputs = roles.model_inputs(visit)
    prose.sheet(columns_sheet(summaries, visit.settings.roles, overview, inputs))
    roles.codes_control(visit)


def _groups(visit: Visit, overview: Overview | None) -> None:
    if overview and overview.counts.breakdowns:
        prose.sheet(groups_sheet(overview))
        with st.container(horizontal=True):
            reference_controls(visit, overview.counts, Audience())  # under the file's own names
            not_stated_controls(visit, overview.counts)
    elif visit.settings.roles.references or visit.settings.roles.not_stated:
        reset = partial(visit.assign, references=(), not_stated=())
        st.button("Forget the reference and the values that mean no answer", on_click=reset)
    if overview is None:
        counting_controls(visit)
    merge_controls(visit, overview)
    one_hot_controls(visit)


def _display_names(visit: Visit, overview: Overview | None) -> None:
    if overview is None:
        prose.say("Once there is a column of outcomes or decisions, you can name its values here.")
    else:
        roles.naming_controls(visit, overview.outcome)
        group_name_controls(visit, overview.counts)
    column_name_controls(visit)


def _rows(visit: Visit) -> None:
    table = visit.table
    amount_controls(visit)
    preview = table.frame.head(_PREVIEW_ROWS)
    template = "The first {shown:,} of {rows:,} rows, as read."
    prose.aside(Text(template, shown=len(preview), rows=len(table)))
    prose.rows(preview)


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

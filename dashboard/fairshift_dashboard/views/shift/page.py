"""The Shift page: how different is the new population, what helps, and is it still fair?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fairshift.frontend import Question, ShiftResult, Standing
from fairshift.render.blocks import Block, LongSheet
from fairshift.text import Name, Text
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.shift.population import population_controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import say_why, show_blocks, show_card, show_when_opened
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.downloads import csv_button
from fairshift_dashboard.widgets.links import asks_for_outcomes, lazy_tabs, page_link, table_line
from fairshift_dashboard.widgets.operating import operating_controls
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.standard import page_standard
from fairshift_datasets.examples import EXAMPLES

_HEAVIEST_ROWS = 10  # on the page; the download has them all


def shift_page() -> None:
    visit = current_visit()
    if asks_for_outcomes(visit, Question.HOLDS):
        return
    new_file = Text()
    if visit.new_upload:
        new_file = Text("New rows: {file}", file=Name(visit.new_upload.name))
    table_line(visit, new_file)
    lead = st.container()
    more_settings = population_controls(visit)
    if not visit.has_new:
        with lead:
            prose.headline("Will it hold on new people?", "Say who they are, or open an example.")
        for example in EXAMPLES.values():
            if example.roles.new_where:
                st.button(example.title, on_click=visit.open_example, args=[example])
        return
    point = visit.settings.operating_point
    standing = Standing()
    with prose.refusals():
        result = ShiftResult(workspace(visit), visit.settings, visit.view.standard)
        point = result.settings.operating_point
        standing = result.standing
        with lead:
            show_card(result.card)
        _findings(visit, result)
    with more_settings:  # even after an error, so that the setting can be changed back
        operating_controls(point, standing, visit.operate_at)


def _findings(visit: Visit, result: ShiftResult) -> None:
    """Draw the tabs, with the first warning above them and the other notices below."""
    notices = result.analysis.notices
    first_warning = [notice for notice in notices if notice.warning][:1]
    prose.notices(first_warning)
    visit.review = result.noted(visit.review)
    tabs: dict[str, Callable[[], None]] = {
        "How different?": partial(_difference, visit, result),
        "What helps?": partial(_methods, visit, result),
        "Which effects changed?": lambda: show_blocks("coefficients", result.coefficient_blocks()),
        "Is it still fair?": partial(_fairness, visit, result),
    }
    lazy_tabs("shift part", tabs)
    prose.notices(notice for notice in notices if notice not in first_warning)
    say_why(result.opening_notices)


def _difference(visit: Visit, result: ShiftResult) -> None:
    """Draw how the populations differ, and the old rows' importance weights."""
    shift = result.analysis
    above_control = st.container()
    columns = [drift.column for drift in shift.drifts]
    names = prose.column_names(columns)
    column = st.selectbox("Column to look at", columns, format_func=names, width=320)
    with above_control:
        show_blocks("difference", result.difference_blocks(column))

    show_blocks("worked", result.weight_blocks())

    def heaviest() -> list[Block]:
        rows = remembered(
            visit, "heaviest", lambda: shift.weighted_rows(visit.cells(), _HEAVIEST_ROWS)
        )
        return [LongSheet(rows)]

    show_when_opened("The old rows with the largest weights", "heaviest", heaviest)
    _weights_button(visit, result, "The old rows with their weights, as CSV")


def _weights_button(visit: Visit, result: ShiftResult, label: str) -> None:
    csv_button(label, "weights.csv", lambda: result.analysis.weighted_rows(visit.cells()))


def _methods(visit: Visit, result: ShiftResult) -> None:
    """Draw the choice of a method beside whether it helped, and then how all of them compare."""
    methods = result.analysis.results
    chosen = visit.settings.adaptation.method
    if chosen not in methods:
        chosen = None
    method = chosen or result.analysis.recommended
    choice, verdict, actions = st.columns([5, 10, 5])
    choice.selectbox(
        "Method, here and on the Trade-off page",
        methods,
        index=None,
        format_func=lambda method: methods[method].name,
        placeholder=result.default_method,
        **bound("method", chosen, lambda method: visit.adapt(method=method)),
    )
    with verdict:
        show_card(result.method_card(method))
    with actions, st.container(horizontal=True, horizontal_alignment="right"):
        if result.has_weights(method):
            _weights_button(visit, result, "Its weights")
        with st.popover("Pin a method"):
            prose.say(methods[method].name)
            strictest = False
            if visit.settings.roles.protected:
                strictest = st.toggle("With the tightest fairness constraint")
            pin_control(visit, partial(result.pinned, method=method, strictest=strictest))
    show_blocks("methods", result.method_blocks())
    if result.has_weights(method):
        show_blocks("worked", result.weight_blocks())
    show_blocks("helps", result.learning_blocks())


def _fairness(visit: Visit, result: ShiftResult) -> None:
    """Draw whether a model that was made fair on the old rows is fair on the new."""
    if not visit.settings.roles.protected:
        page_link("data", "Choose a protected attribute to see this")
        return
    page_standard(visit)
    show_blocks("travel", result.fairness_blocks())
    visit.review = result.noted(visit.review, with_fairness=True)
    page_link("tradeoff", "Choose a setting for the new population")

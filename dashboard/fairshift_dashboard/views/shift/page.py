"""The Shift page: how different is the new population, what helps, and is it still fair?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fairshift.frontend import Question, ShiftResult, Standing
from fairshift.render.blocks import Block, LongSheet
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.shift.population import population_controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import say_why, show_blocks, show_when_opened
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.downloads import csv_button
from fairshift_dashboard.widgets.links import asks_for_outcomes, lazy_tabs, page_link, table_line
from fairshift_dashboard.widgets.operating import operating_controls
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.standard import page_standard
from fairshift_datasets.examples import EXAMPLES


def shift_page() -> None:
    visit = current_visit()
    if asks_for_outcomes(visit, Question.HOLDS):
        return
    table_line(visit, f"New rows: {visit.new_upload.name}" if visit.new_upload else "")
    lead = st.container()
    more = population_controls(visit)
    if not visit.has_new:
        with lead:
            prose.headline("Will it hold on new people? Say who they are, or open an example.")
        for example in EXAMPLES.values():
            if example.roles.new_where:
                st.button(example.title, on_click=visit.open_example, args=[example])
        return
    point, now = visit.settings.operating_point, Standing()
    with prose.refusals():
        result = ShiftResult(workspace(visit), visit.settings, visit.view.standard)
        point, now = result.settings.operating_point, result.standing
        with lead:
            prose.headline(result.headline)
        gravest = [each for each in result.analysis.notices if each.warning][:1]
        prose.notices(gravest)
        visit.review = result.noted(visit.review)
        parts: dict[str, Callable[[], None]] = {
            "How different?": partial(_difference, visit, result),
            "What helps?": partial(_methods, visit, result),
            "What was learnt?": lambda: show_blocks("coefficients", result.coefficient_blocks()),
            "Is it still fair?": partial(_fairness, visit, result),
        }
        lazy_tabs("shift part", parts)
        prose.notices(each for each in result.analysis.notices if each not in gravest)
        say_why(result.opening_notices)
    with more:
        operating_controls(point, now, visit.operate_at)


def _difference(visit: Visit, result: ShiftResult) -> None:
    shift, place = result.analysis, st.container()
    column = st.selectbox("Column to look at", [each.column for each in shift.drifts], width=320)
    with place:
        show_blocks("difference", result.difference_blocks(column))

    def heaviest() -> list[Block]:
        return [
            LongSheet(remembered(visit, "heaviest", lambda: shift.weighted_rows(visit.cells(), 10)))
        ]

    show_when_opened("The heaviest rows", "heaviest", heaviest)
    label = "The old rows with their weights, as CSV"
    csv_button(label, "weights.csv", lambda: shift.weighted_rows(visit.cells()))


def _methods(visit: Visit, result: ShiftResult) -> None:
    show_blocks("methods", result.method_blocks())
    methods, chosen = result.analysis.results, visit.settings.adaptation.method
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Method, here and on the Trade-off page",
            methods,
            None,
            lambda method: methods[method].name,
            placeholder=result.default_method,
            width=360,
            **bound(
                "method", chosen if chosen in methods else None, lambda m: visit.adapt(method=m)
            ),
        )
        with st.popover("Pin a method"):
            method = chosen if chosen and chosen in methods else result.analysis.recommended
            prose.say(methods[method].name)
            strictest = bool(visit.settings.roles.protected) and st.toggle("At its strictest")
            pin_control(visit, partial(result.pinned, method=method, strictest=strictest))
    show_blocks("helps", result.learning_blocks())


def _fairness(visit: Visit, result: ShiftResult) -> None:
    if not visit.settings.roles.protected:
        page_link("data", "Choose a protected attribute to see this")
        return
    page_standard(visit)
    show_blocks("travel", result.fairness_blocks())
    visit.review = result.noted(visit.review, with_fairness=True)
    page_link("tradeoff", "Choose a setting for the new population")

"""The Shift page: how different is the new population, what helps, and is it still fair?"""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.frontend import Difference, Populations, Question, ShiftResult, Standing
from fairshift.notices import InputError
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
from fairshift_dashboard.widgets.links import asks_for_outcomes, open_tab, page_link, table_line
from fairshift_dashboard.widgets.operating import operating_controls
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.standard import page_standard
from fairshift_datasets.examples import EXAMPLES

_HEAVIEST_ROWS = 10  # on the page; the download has them all
_COMPARED = "shift compared"  # the session's key for the data and settings of the last whole card
_SAME_RATE_ON_TRADEOFF = (
    "These figures match the base rate. Trade-off may open at a threshold of 0.5, with other "
    "figures: choose {rule} there to compare them."
)


def shift_page() -> None:
    visit = current_visit()
    if asks_for_outcomes(visit, Question.HOLDS):
        return
    new_file = Text()
    if visit.new_upload:
        new_file = Text("New rows: {file}", file=Name(visit.new_upload.name))
    table_line(visit, new_file)
    lead = st.container(key="shift-card" if visit.has_new else None).empty()
    more_settings = population_controls(visit)
    if not visit.has_new:
        with lead.container():
            prose.headline("Will it hold on new people?", "Say who they are, or open an example.")
        for example in EXAMPLES.values():
            if example.roles.new_where:
                st.button(example.title, on_click=visit.open_example, args=[example])
        return
    point = visit.settings.operating_point
    standing = Standing()
    try:
        result = _findings(visit, lead)
        point = result.settings.operating_point
        standing = result.standing
    except InputError:
        st.session_state.pop(_COMPARED, None)
        with lead.container(), prose.refusals():
            raise
    with more_settings:  # even after an error, so that the setting can be changed back
        operating_controls(point, standing, visit.operate_at)


def _findings(visit: Visit, lead: DeltaGenerator) -> ShiftResult:
    """Draw how the populations differ, then fit the methods, and draw the rest.

    What comes late replaces the card in `lead`, or goes below what is there, so that nothing moves.
    """
    above_tabs = st.container()
    with st.container(key="shift-progress"):
        work = workspace(visit)
    subject = visit.data_key, visit.settings
    difference = Difference(work, visit.settings)
    if st.session_state.get(_COMPARED) != subject:  # or the card would flicker at every click
        with lead:
            show_card(difference.card)
    first_warning = [notice for notice in difference.populations.notices if notice.warning][:1]
    with above_tabs:
        prose.notices(first_warning)

    later_tabs: dict[str, Callable[[Visit, ShiftResult], None]] = {
        "What helps?": _methods,
        "Which effects changed?": _coefficients,
        "Is it still fair?": _fairness,
    }
    name, tab = open_tab("shift part", ["How different?", *later_tabs])
    if name not in later_tabs:
        with tab, prose.refusals():
            _difference(visit, difference)

    st.session_state.pop(_COMPARED, None)  # a click may stop the run here, with the card pending
    result = ShiftResult(work, visit.settings, visit.view.standard)
    with lead:
        show_card(result.card)
    st.session_state[_COMPARED] = subject
    visit.review = result.noted(visit.review)
    with tab, prose.refusals():
        later_tabs.get(name, _changed_outcomes)(visit, result)
    prose.notices(notice for notice in result.analysis.notices if notice not in first_warning)
    say_why(result.opening_notices)
    return result


def _difference(visit: Visit, difference: Difference) -> None:
    """Draw how the populations differ, and the old rows' importance weights."""
    populations = difference.populations
    above_control = st.container()
    columns = [drift.column for drift in populations.drifts]
    names = prose.column_names(columns)
    column = st.selectbox("Column to look at", columns, format_func=names, width=320)
    with above_control:
        show_blocks("difference", difference.blocks(column))

    show_blocks("worked", difference.weight_blocks())

    def heaviest() -> list[Block]:
        rows = remembered(
            visit, "heaviest", lambda: populations.weighted_rows(visit.cells(), _HEAVIEST_ROWS)
        )
        return [LongSheet(rows)]

    show_when_opened("The old rows with the largest weights", "heaviest", heaviest)
    _weights_button(visit, difference.populations, "The old rows with their weights, as CSV")


def _weights_button(visit: Visit, populations: Populations, label: str) -> None:
    csv_button(label, "weights.csv", lambda: populations.weighted_rows(visit.cells()))


def _changed_outcomes(visit: Visit, result: ShiftResult) -> None:
    show_blocks("outcomes", result.outcome_blocks())


def _coefficients(visit: Visit, result: ShiftResult) -> None:
    show_blocks("coefficients", result.coefficient_blocks())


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
            _weights_button(visit, result.analysis, "Its weights")
        with st.popover("Pin a method"):
            prose.say(methods[method].name)
            strictest = False
            if visit.settings.roles.protected:
                strictest = st.toggle("With the tightest fairness constraint")
            pin_control(visit, partial(result.pinned, method=method, strictest=strictest))
    if chosen and result.opening_notices:  # Trade-off's default depends on the method
        prose.aside(Text(_SAME_RATE_ON_TRADEOFF, rule=Name("Match the base rate")))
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

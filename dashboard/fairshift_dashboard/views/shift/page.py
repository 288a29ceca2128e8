"""The Shift page: how different is the new population, what helps, and is it still fair?"""

from functools import partial

import streamlit as st

from fairshift.analyses.review.pinning import Candidate, of_model
from fairshift.analyses.shift.analysis import Shift, analyse_shift
from fairshift.analyses.shift.details import augmented_coefficients, learning_curve
from fairshift.analyses.shift.fairness import analyse_travel
from fairshift.models.scored_path import DEFAULT_THRESHOLD
from fairshift.notices import counted
from fairshift.reporting.charts import shift as charts
from fairshift.reporting.text import shift as words
from fairshift.reporting.text.review import finding, shift_finding
from fairshift_dashboard.views.shift.population import population_controls
from fairshift_dashboard.visit import Study, current_study
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import analysed, computed
from fairshift_dashboard.widgets.files import csv_button
from fairshift_dashboard.widgets.links import lazy_tabs, page_link, table_line
from fairshift_dashboard.widgets.pinning import fitter, pin_control
from fairshift_dashboard.widgets.scrubber import show_charts
from fairshift_datasets.examples import EXAMPLES

_NEEDS_LABELS = "This needs labels on some of the new rows."


def shift_page() -> None:
    study = current_study()
    table_line(study, f"· New rows: {study.new_upload.name}" if study.new_upload else "")
    lead = st.container()
    population_controls(study)
    if not study.has_new:
        with lead:
            prose.headline("Will it hold on new people? Say who they are, or open an example.")
        for example in EXAMPLES.values():
            if example.roles.new_where:
                st.button(example.title, on_click=study.open_example, args=[example])
        return
    with prose.refusals():
        shift = analysed(study, analyse_shift, study.settings.without_constraint())
        with lead:
            prose.headline(words.headline(shift))
        prose.notices(shift.notices)
        study.note(shift_finding(study.table.digest, shift))
        parts = {
            "How different?": _difference,
            "What helps?": _methods,
            "What was learnt?": _coefficients,
            "Is it still fair?": _fairness,
        }
        lazy_tabs("shift part", {name: partial(part, study, shift) for name, part in parts.items()})


def _difference(study: Study, shift: Shift) -> None:
    prose.say(words.distance(shift))
    drifts = {drift.column: drift for drift in shift.drifts}
    place = st.container()
    column = st.selectbox("Column to look at", drifts, width=320)
    with place:
        show_charts(
            "difference",
            charts.moved_chart(shift.drifts),
            charts.distribution_chart(drifts[column]),
            charts.weights_chart(shift),
        )
    prose.say(words.weights(shift))
    with st.expander("The heaviest rows"):
        prose.rows(shift.weighted_rows(heaviest=10))
    csv_button("The old rows with their weights, as CSV", "weights.csv", shift.weighted_rows)


def _methods(study: Study, shift: Shift) -> None:
    prose.sheet(words.methods_sheet(shift))
    prose.aside(words.METHODS_EXPLAINED, words.how_chosen(shift))
    with st.popover("Pin a method"):
        _pin_method(study, shift)
    if shift.transfer.has_labels and shift.scored_labels:
        curve = computed(
            study, ("learning", shift.transfer.settings), partial(learning_curve, shift)
        )
        show_charts("helps", charts.gains_chart(shift), charts.learning_chart(curve))
        draws = counted(curve.draws, "random draw")
        prose.aside(
            f"The learning curve uses {draws} of each size; a new row weighs {curve.new_weight:g}."
        )
    if (changes := words.changes_sheet(shift)).shape[1] > 1:
        prose.sheet(changes)
        prose.aside("Differences in points, with paired 95% intervals.")


def _pin_method(study: Study, shift: Shift) -> None:
    methods = list(shift.results)
    method = st.selectbox(
        "Method", methods, methods.index(shift.recommended), words.METHOD_NAMES.__getitem__
    )
    strictest = bool(study.settings.roles.protected) and st.toggle("At its strictest")

    def candidate() -> Candidate:
        settings = study.settings.with_method(method)
        result = fitter(study)(settings)
        place = 0 if strictest else len(result.frontier.points) - 1
        return of_model(result, settings, place, DEFAULT_THRESHOLD)

    pin_control(study, candidate)


def _coefficients(study: Study, shift: Shift) -> None:
    if not shift.transfer.has_labels:
        prose.say(_NEEDS_LABELS)
        return
    name = ("coefficients", shift.transfer.settings)
    coefficients = computed(study, name, partial(augmented_coefficients, shift))
    prose.say(
        "The augmented logistic model: an effect on old rows is shared plus old-only, and on new "
        "rows shared plus new-only. Features that change sign come first; a small change can be "
        "noise."
    )
    chart, table = st.columns(2)
    with chart:
        show_charts("coefficients", charts.coefficients_chart(coefficients))
    table.dataframe(coefficients.head(500).round(2), hide_index=True)
    csv_button("All coefficients as CSV", "coefficients.csv", lambda: coefficients)


def _fairness(study: Study, shift: Shift) -> None:
    if not study.settings.roles.protected:
        page_link("data", "Choose a protected attribute to see this")
        return
    chosen = study.settings.adaptation.method
    place = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Method, here and on the Trade-off page",
            shift.results,
            None,
            words.METHOD_NAMES.__getitem__,
            placeholder=f"{words.METHOD_NAMES[shift.recommended]} (recommended)",
            width=360,
            **bound(
                "method",
                chosen if chosen in shift.results else None,
                lambda m: study.adapt(method=m),
            ),
        )
        page_link("tradeoff", "Choose a setting for the new population")
    with place:
        travel = computed(
            study, ("travel", study.settings), partial(analyse_travel, shift, study.settings)
        )
        sentence, sheet = words.travel_sentence(travel), words.travel_sheet(travel)
        study.note(finding("Fairness on the new population", study.table.digest, [sentence], sheet))
        prose.say(sentence)
        show_charts("travel", *charts.travel_charts(travel))
        prose.sheet(sheet)

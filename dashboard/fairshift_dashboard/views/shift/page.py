"""The Shift page: how different is the new population, what helps, and is it still fair?"""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from fairshift.cohort.settings import Settings
from fairshift.metrics.skill import strictest_useful
from fairshift.notices import counted
from fairshift.questions.review.repeating import shift_keywords
from fairshift.questions.review.review import Review
from fairshift.questions.sections import shift_section, under_shift_section
from fairshift.questions.shift.analysis import Shift
from fairshift.questions.shift.charts import (
    coefficients_chart,
    distribution_chart,
    gains_chart,
    learning_chart,
    moved_chart,
    under_shift_charts,
    weights_chart,
)
from fairshift.questions.shift.fairness import under_shift_sentence, under_shift_sheet
from fairshift.questions.shift.words import (
    CHANGES_EXPLAINED,
    METHOD_NAMES,
    METHODS_EXPLAINED,
    changed_outcomes,
    distance_sentence,
    gains_sheet,
    how_chosen,
    method_name,
    methods_sheet,
    shift_headline,
    weights_sentence,
    what_helps,
)
from fairshift.questions.start.answers import Question
from fairshift.render.phrases import mix_sentences
from fairshift.study import Study
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.shift.population import population_controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import open_study, remembered
from fairshift_dashboard.widgets.current import current_settings, say_if_rate_is_held
from fairshift_dashboard.widgets.downloads import csv_button
from fairshift_dashboard.widgets.links import asks_for_outcomes, lazy_tabs, page_link, table_line
from fairshift_dashboard.widgets.operating import Standing, operating_controls
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.scrubber import show_charts
from fairshift_datasets.examples import EXAMPLES

_NEEDS_LABELS = "This needs labels on some of the new rows."


@dataclass(frozen=True)
class _Shown:
    visit: Visit
    study: Study
    settings: Settings
    shift: Shift


def shift_page() -> None:
    visit = current_visit()
    if asks_for_outcomes(visit, Question.HOLDS):
        return
    table_line(visit, f"New rows: {visit.new_upload.name}" if visit.new_upload else "")
    lead = st.container()
    population_controls(visit)
    if not visit.has_new:
        with lead:
            prose.headline("Will it hold on new people? Say who they are, or open an example.")
        for example in EXAMPLES.values():
            if example.roles.new_where:
                st.button(example.title, on_click=visit.open_example, args=[example])
        return
    row = st.container(horizontal=True, vertical_alignment="bottom")
    point, now = visit.settings.operating_point, Standing()
    with prose.refusals():
        study = open_study(visit)
        settings = current_settings(visit, study)
        shift, point = study.shift(**shift_keywords(settings)).analysis, settings.operating_point
        now = Standing.of_shift(shift)
        with lead:
            prose.headline(shift_headline(shift))
        prose.notices(shift.notices)
        visit.note(shift_section(visit.files, shift))
        parts = {
            "How different?": _difference,
            "What helps?": _methods,
            "What was learnt?": _coefficients,
            "Is it still fair?": _fairness,
        }
        shown = _Shown(visit, study, settings, shift)
        lazy_tabs("shift part", {name: partial(part, shown) for name, part in parts.items()})
        say_if_rate_is_held(visit, settings, shift.cutoff)
    with row:
        operating_controls(point, now, visit.operate_at)


def _difference(shown: _Shown) -> None:
    shift = shown.shift
    prose.say(distance_sentence(shift), *mix_sentences(shift.mix), changed_outcomes(shift))
    drifts = {drift.column: drift for drift in shift.drifts}
    place = st.container()
    column = st.selectbox("Column to look at", drifts, width=320)
    with place:
        show_charts(
            "difference",
            moved_chart(shift.drifts),
            distribution_chart(drifts[column]),
            weights_chart(shift),
        )
    prose.say(weights_sentence(shift))
    if (heaviest := st.expander("The heaviest rows", key="heaviest", on_change="rerun")).open:
        with heaviest:
            prose.rows(
                remembered(
                    shown.visit, "heaviest", lambda: shift.weighted_rows(shown.visit.cells(), 10)
                )
            )
    csv_button(
        "The old rows with their weights, as CSV",
        "weights.csv",
        lambda: shift.weighted_rows(shown.visit.cells()),
    )


def _methods(shown: _Shown) -> None:
    shift = shown.shift
    if shift.today:
        prose.say(what_helps(shift))
    prose.sheet(methods_sheet(shift))
    prose.aside(METHODS_EXPLAINED, how_chosen(shift))
    chosen = shown.visit.settings.adaptation.method
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Method, here and on the Trade-off page",
            shift.results,
            None,
            METHOD_NAMES.__getitem__,
            placeholder=method_name(shift, shift.recommended),
            width=360,
            **bound(
                "method",
                chosen if chosen in shift.results else None,
                lambda m: shown.visit.adapt(method=m),
            ),
        )
        with st.popover("Pin a method"):
            _pin_method(shown)
    if shift.adaptation.has_labels and shift.scored_labels:
        curve = shown.study.jobs.learning_curve(shift)
        show_charts("helps", gains_chart(shift), learning_chart(curve))
        draws = counted(curve.draws, "random draw")
        prose.aside(
            f"The learning curve uses {draws} of each size; a new row weighs {curve.new_weight:g}."
        )
    if (changes := gains_sheet(shift)).shape[1] > 1:
        prose.sheet(changes)
        prose.aside(CHANGES_EXPLAINED)


def _pin_method(shown: _Shown) -> None:
    visit, shift, jobs = shown.visit, shown.shift, shown.study.jobs
    method = visit.settings.adaptation.method or shift.recommended
    prose.say(METHOD_NAMES[method])
    strictest = bool(visit.settings.roles.protected) and st.toggle("At its strictest")

    def pinned(review: Review, name: str) -> Review:
        result = jobs.tradeoff(shown.settings.with_method(method))
        metrics = result.metrics
        point = strictest_useful(metrics.counts.everyone, metrics.expected) if strictest else -1
        return jobs.pinned_model(review, name, result, point)

    pin_control(visit, pinned)


def _coefficients(shown: _Shown) -> None:
    shift = shown.shift
    if not shift.adaptation.has_labels:
        prose.say(_NEEDS_LABELS)
        return
    coefficients = shown.study.jobs.coefficients(shift)
    prose.say(
        "The augmented logistic model: an effect on old rows is shared plus old-only, and on new "
        "rows shared plus new-only. Features that change sign come first; a small change can be "
        "noise."
    )
    chart, table = st.columns(2)
    with chart:
        show_charts("coefficients", coefficients_chart(coefficients))
    table.dataframe(coefficients.head(500).round(2), hide_index=True)
    csv_button("All coefficients as CSV", "coefficients.csv", lambda: coefficients)


def _fairness(shown: _Shown) -> None:
    visit = shown.visit
    if not visit.settings.roles.protected:
        page_link("data", "Choose a protected attribute to see this")
        return
    under_shift = shown.study.jobs.fairness_under_shift(shown.settings)
    visit.note(under_shift_section(visit.files, visit.settings.roles, under_shift))
    prose.say(under_shift_sentence(under_shift))
    show_charts("travel", *under_shift_charts(under_shift))
    prose.sheet(under_shift_sheet(under_shift))
    page_link("tradeoff", "Choose a setting for the new population")

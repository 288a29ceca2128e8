"""The Trade-off page: move c and the threshold, and see what fairness costs."""

from dataclasses import replace

import streamlit as st

from fairshift.analyses.review.pinning import of_model
from fairshift.analyses.tradeoff.analysis import Tradeoff, analyse_tradeoff
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.fairness.notions import Notion
from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.notices import listed
from fairshift.reporting.charts.tradeoff import tradeoff_scene
from fairshift.reporting.text import sheets
from fairshift.reporting.text import tradeoff as words
from fairshift.reporting.text.finder import verdict
from fairshift.reporting.text.review import finding
from fairshift.reporting.text.shift import carried_over
from fairshift_dashboard.views.tradeoff.finder import goal_controls, searched
from fairshift_dashboard.visit import Visit, current_visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import analysed, remembered
from fairshift_dashboard.widgets.current import capacity_control, current_curve
from fairshift_dashboard.widgets.files import csv_button
from fairshift_dashboard.widgets.links import table_line
from fairshift_dashboard.widgets.modelling import expert_controls, model_control, notion_control
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.scrubber import scrubber


def tradeoff_page() -> None:
    visit = current_visit()
    top, stage, controls, below = (st.container() for _ in range(4))
    exact, threshold, notion, model, find, more, pin = controls.columns(
        [10, 13, 11, 11, 11, 10, 6], vertical_alignment="center"
    )
    # These come first, so that a setting that fails can still be changed back.
    with notion:
        notion_control(visit)
    with model:
        model_control(visit)
    with find.popover("Find me a setting", width="stretch"):
        goal_controls(visit)
    with more.popover("More settings", width="stretch"):
        _axis_controls(visit)
        capacity_control(visit)
        expert_controls(visit)
    adapted = ""
    with stage, prose.refusals():
        result = analysed(visit, analyse_tradeoff)
        adapted = carried_over(result.method)
        with below, prose.refusals():
            _search_outcome(visit, result)
        point, curve = visit.point_on(result), current_curve(visit, result)
        _scene(visit, curve, point)
        with exact:
            _exact_c(visit, curve, point)
        with threshold:
            _threshold(visit, float(curve.thresholds[point]))
        with pin.popover("Pin", width="stretch"):
            pin_control(
                visit, lambda: of_model(result, visit.settings, point, curve.thresholds[point])
            )
        with below:
            _details(visit, result, curve, point)
    with top:
        table_line(visit, adapted)


def _search_outcome(visit: Visit, result: Tradeoff) -> None:
    if found := searched(visit, result):
        curve = current_curve(visit, result)
        outcome = verdict(found, curve, visit.settings)
        (prose.confirm if found.is_worth_having else prose.warn)(outcome)
        visit.note(
            finding(
                "The search for a setting",
                visit.table.digest,
                [f"With {listed(visit.settings.roles.protected)} protected. {outcome}"],
            )
        )


def _scene(visit: Visit, curve: PathMetrics, point: int) -> None:
    chosen, rivals = visit.view, {}
    for kind, name in words.MODEL_NAMES.items() if chosen.overlay else ():
        other = replace(visit, settings=replace(visit.settings, model=kind, exact_c=None))
        is_own = kind is visit.settings.model
        rivals[name] = curve if is_own else current_curve(other, analysed(other, analyse_tradeoff))
    key = (chosen.threshold, chosen.places, chosen.quality, chosen.fairness, chosen.overlay)
    reel = remembered(
        visit, key, lambda: tradeoff_scene(curve, chosen.quality, chosen.fairness, rivals).reel
    )
    scrubber(reel, "tradeoff", point, lambda at: visit.select(point=at))


def _exact_c(visit: Visit, curve: PathMetrics, point: int) -> None:
    largest = curve.points[-1].c
    st.number_input(
        "Exact c",
        min_value=0.0,
        value=None,
        step=float(f"{(largest or 0.5) / 50:.1g}"),
        format="%.4g",
        placeholder="none",
        disabled=largest is None,
        help=words.C_MEANING,
        **bound(
            "exact c",
            curve.points[point].c,
            lambda typed: visit.adjust(exact_c=typed),
            in_view=True,
        ),
    )


def _threshold(visit: Visit, threshold: float) -> None:
    places = visit.view.places
    st.slider(
        "Decision threshold" + ("" if places is None else f", for {places:,} places"),
        0.0,
        1.0,
        step=0.01,
        help=words.THRESHOLD_MEANING,
        **bound(
            "threshold",
            threshold,
            lambda t: visit.select(threshold=round(t, 2), places=None),
            in_view=True,
        ),
    )


def _axis_controls(visit: Visit) -> None:
    for name, metrics in (("quality", QUALITY), ("fairness", FAIRNESS)):
        chosen: Metric = getattr(visit.view, name)
        st.selectbox(
            f"{name.capitalize()} figure",
            metrics,
            format_func=lambda metric: metric.label,
            help=chosen.meaning,
            **bound(name, chosen, visit.selector(name)),
        )


def _details(visit: Visit, result: Tradeoff, curve: PathMetrics, point: int) -> None:
    prose.notices([*result.notices, *curve.cautions(point)[1:]])
    groups = st.expander("Every group at this setting", key="every group", on_change="rerun")
    if groups.open:
        with groups:
            prose.sheet(sheets.groups_for_reading(curve.counts[point]))
    notions = st.expander(
        "Which notion? What enforcing one does to the others", key="notions", on_change="rerun"
    )
    if notions.open:
        with notions:
            prose.facts(*((words.NOTION_NAMES[n], words.NOTION_GUIDE[n]) for n in Notion))
            strictest = {"Nothing": curve.counts[-1]}
            for notion in Notion:
                other = replace(
                    visit, settings=replace(visit.settings, notion=notion, exact_c=None)
                )
                strictest[words.NOTION_NAMES[notion]] = current_curve(
                    other, analysed(other, analyse_tradeoff)
                ).counts[0]
            prose.sheet(
                sheets.settings_sheet(
                    "Enforced, at its strictest", strictest, (Metric.ACCURACY, *FAIRNESS[1:])
                )
            )
    prose.aside(words.scoring(result.split), words.CHANGES)
    csv_button("The frontier as CSV", "frontier.csv", lambda: sheets.frontier_sheet(curve))

"""The Trade-off page: move c and the operating point, and see what fairness costs."""

from dataclasses import replace
from functools import partial
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.cohort.settings import Settings
from fairshift.metrics.definitions import FAIRNESS, Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import quoted
from fairshift.options import ModelKind, Notion
from fairshift.questions.audit.analysis import audit_model
from fairshift.questions.shift.words import carried_over
from fairshift.questions.start.answers import Question
from fairshift.questions.tradeoff.charts import tradeoff_scene
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.questions.tradeoff.search import search_notice
from fairshift.questions.tradeoff.setting import SettingResult
from fairshift.questions.tradeoff.words import (
    CHANGES,
    CHANGES_FROM_TODAY,
    NOTION_GUIDE,
    NOTION_NAMES,
    frontier_sheet,
    scoring_sentence,
)
from fairshift.render.sheets import groups_for_reading, settings_sheet
from fairshift.study import Study
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.tradeoff.alternatives import alternatives_view
from fairshift_dashboard.views.tradeoff.controls import expert_controls, notion_control
from fairshift_dashboard.views.tradeoff.finder import goal_controls, search_if_asked
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.changes import who_changes
from fairshift_dashboard.widgets.computing import open_study, remembered
from fairshift_dashboard.widgets.current import (
    current_settings,
    say_if_rate_is_held,
    tradeoff_under,
)
from fairshift_dashboard.widgets.downloads import csv_button
from fairshift_dashboard.widgets.links import asks_for_groups, asks_for_outcomes, table_line
from fairshift_dashboard.widgets.modelling import model_control
from fairshift_dashboard.widgets.operating import Standing, operating_controls
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.scrubber import Position, scrubber


def tradeoff_page() -> None:
    visit = current_visit()
    if asks_for_outcomes(visit, Question.BETTER) or asks_for_groups(visit):
        return
    if visit.view.seeking.is_shown and visit.settings.roles.today:
        table_line(visit, also=partial(_way_across, visit))
        alternatives_view(visit)
        return
    top, stage, outcome = st.container(), st.container(), st.container()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    below = st.container()
    point, now, setting, adapted = visit.settings.operating_point, Standing(), None, ""
    roles = (visit.lacking or visit).settings.roles
    with stage, prose.refusals():
        with outcome:
            study = open_study(visit, roles)
            with prose.refusals():
                search_if_asked(visit, study)
        settings = replace(current_settings(visit, study), roles=roles)
        result = tradeoff_under(study, settings)
        setting, point = _selected(visit, result, outcome), settings.operating_point
        analysis = setting.analysis
        now, adapted = (
            Standing.of(audit_model(analysis, setting.index)),
            carried_over(analysis.fits.method),
        )
        _scene(visit, study, settings, setting, now.applicants)
        with outcome:
            say_if_rate_is_held(visit, settings, analysis.frontier.cutoff)
        with below:
            _details(visit, study, settings, setting)
    # These show even if the fit was refused, so that the setting can be changed back.
    with row:
        operating_controls(point, now, partial(_operate_at, visit, setting))
        notion_control(visit)
        model_control(visit)
        with st.popover("Find me a setting", key="find"):
            goal_controls(visit)
        with st.popover("More settings", key="more"):
            expert_controls(visit, setting.c if setting else None)
        if setting:
            with st.popover("Pin", key="pin popover"):
                pin_control(visit, setting.pinned)
    with top:
        table_line(visit, adapted, partial(_way_across, visit))


def _way_across(visit: Visit) -> None:
    if visit.settings.roles.today:
        is_shown = visit.view.seeking.is_shown
        label = "Back to the frontier" if is_shown else "Find alternatives"
        kind: Literal["secondary", "primary"] = "secondary" if is_shown else "primary"
        st.button(
            label, "way-across", type=kind, on_click=partial(visit.seek, is_shown=not is_shown)
        )
    if visit.lacking and not visit.view.seeking.is_shown:
        with st.container(width="content"):
            prose.say(f"Shown without {quoted(visit.lacking.dropped)}, on this page only.")
        st.button("Put it back", "put-back", on_click=visit.put_column_back)


def _operate_at(visit: Visit, shown: SettingResult | None, point: OperatingPoint) -> None:
    if shown and visit.view.point is None:  # or the page would open at another value of c
        visit.select(point=shown.index)
    visit.operate_at(point)


def _selected(visit: Visit, result: TradeoffResult, outcome: DeltaGenerator) -> SettingResult:
    """The verdict of a search shows for as long as its setting is the one on the page."""
    setting = result.at(point=visit.point_on(result.analysis))
    if not visit.view.has_searched:
        return setting
    found = result.search(visit.view.goal)
    with outcome:
        (prose.confirm if found.is_met else prose.warn)(
            search_notice(found).worded(prose.as_control)
        )
    return result.setting_found(found) or setting


def _scene(
    visit: Visit, study: Study, settings: Settings, setting: SettingResult, applicants: int
) -> None:
    view, result, rivals = visit.view, setting.analysis, {}
    rival = ModelKind.TREES if settings.model is ModelKind.LOGISTIC else ModelKind.LOGISTIC
    rival = ModelKind.ADJUSTED if settings.model is ModelKind.BY_GROUP else rival
    for other in (settings, replace(settings, model=rival, exact_c=None)) if view.overlay else ():
        rivals[other.learner.name] = tradeoff_under(study, other).analysis.metrics
    scene = remembered(
        visit,
        ("scene", settings, setting.index, view.quality, view.fairness, view.overlay, view.target),
        lambda: (
            tradeoff_scene(
                result, setting.index, view.quality, view.fairness, rivals, view.target
            ).json
        ),
    )

    def move_cutoff(value: float) -> None:
        _operate_at(visit, setting, settings.operating_point.moved_to(value, applicants))

    scrubber(
        scene,
        "tradeoff",
        Position(setting.index, lambda at: visit.select(point=int(at), has_searched=False)),
        Position(result.frontier.cutoff.value, move_cutoff),
    )


def _details(visit: Visit, study: Study, settings: Settings, setting: SettingResult) -> None:
    result, curve = setting.analysis, setting.analysis.metrics
    prose.notices([*result.notices, *curve.cautions[setting.index][1:]])
    groups = st.expander("Every group at this setting", key="every group", on_change="rerun")
    if groups.open:
        with groups:
            prose.sheet(
                groups_for_reading(
                    curve.counts[setting.index], curve.finding(setting.index, visit.view.target)
                )
            )
    if (changes := st.expander("Who changes", key="who changes", on_change="rerun")).open:
        with changes:
            who_changes(visit, result, setting.index)
    notions = st.expander(
        "Which notion? What enforcing one does to the others", key="notions", on_change="rerun"
    )
    if notions.open:
        with notions:
            prose.facts(*((NOTION_NAMES[n], NOTION_GUIDE[n]) for n in Notion))
            strictest = {"Nothing": curve.counts[-1]}
            for notion in Notion:
                other = tradeoff_under(study, replace(settings, notion=notion, exact_c=None))
                strictest[NOTION_NAMES[notion]] = other.analysis.metrics.counts[0]
            shown = (Metric.ACCURACY, *FAIRNESS[1:])
            prose.sheet(settings_sheet("Enforced, at its strictest", strictest, shown))
    prose.aside(scoring_sentence(result.split), CHANGES_FROM_TODAY if result.today else CHANGES)
    csv_button("The frontier as CSV", "frontier.csv", lambda: frontier_sheet(result))

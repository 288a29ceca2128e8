"""The Trade-off page: move c and the operating point, and see what fairness costs."""

from dataclasses import replace
from functools import partial
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.enums import CONSTRAINTS, ModelKind
from fairshift.frontend import (
    Inputs,
    ModelInputs,
    OperatingPoint,
    Question,
    SettingResult,
    Standing,
    TradeoffResult,
    carried_over,
    search_notice,
)
from fairshift.notices import quoted
from fairshift.render.scene_json import scene_json
from fairshift.render.standards import NOTION_NAMES
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.tradeoff.alternatives import alternatives_view
from fairshift_dashboard.views.tradeoff.controls import expert_controls
from fairshift_dashboard.views.tradeoff.finder import goal_controls, search_if_asked
from fairshift_dashboard.views.tradeoff.inside import direction_controls, inside_view, person_view
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import say_why, show_blocks, show_when_opened
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.direction import ask_direction
from fairshift_dashboard.widgets.links import asks_for_groups, asks_for_outcomes, table_line
from fairshift_dashboard.widgets.model_inputs import study_input_controls
from fairshift_dashboard.widgets.modelling import model_control
from fairshift_dashboard.widgets.operating import operating_controls
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.scrubber import Position, scrubber
from fairshift_dashboard.widgets.standard import page_standard


def tradeoff_page() -> None:
    visit = current_visit()
    if asks_for_outcomes(visit, Question.BETTER) or asks_for_groups(visit):
        return
    if visit.view.seeking.is_shown and visit.settings.roles.today:
        table_line(visit, also=partial(_way_across, visit))
        alternatives_view(visit)
        return
    top, first, second, third, below = (st.container() for _ in range(5))
    # The other views are long, so there the controls come first.
    stage, outcome, row = (
        (first, second, third) if visit.view.shows == "figures" else (third, second, first)
    )
    point, now, setting, adapted = visit.settings.operating_point, Standing(), None, ""
    roles = (visit.lacking or visit).settings.roles
    with stage, prose.refusals():
        with outcome:
            work = workspace(visit)
            with prose.refusals():
                search_if_asked(visit, work, replace(visit.settings, roles=roles))
        result = TradeoffResult(work, replace(visit.settings, roles=roles), visit.view.standard)
        setting, point = _selected(visit, result, outcome), result.settings.operating_point
        now, adapted = setting.standing, carried_over(setting.analysis.fits.method)
        position = Position(
            setting.index, lambda at: visit.select(point=int(at), has_searched=False)
        )
        with prose.refusals():
            _VIEWS[visit.view.shows][1](visit, setting, position)
        with outcome:
            ask_direction(visit, setting.analysis.cohort.outcome)
            say_why(result.opening_notices)
            if (notion := visit.view.standard.notion) not in CONSTRAINTS:
                prose.aside(
                    f"No model can be constrained to {NOTION_NAMES[notion].lower()}. This frontier "
                    f"is constrained to {NOTION_NAMES[result.settings.notion].lower()}."
                )
        with below:
            _details(visit, setting)
    # These show even if the fit was refused, so that the setting can be changed back.
    with row, st.container(horizontal=True, vertical_alignment="bottom"):
        operating_controls(point, now, partial(_operate_at, visit, setting), in_view=True)
        page_standard(visit)
        model_control(visit)
        with st.popover("Find me a setting", key=f"find {visit.searches}"):
            goal_controls(visit)
        if visit.view.shows == "inside" and visit.settings.model is ModelKind.ADDITIVE:
            with st.popover("Directions", key="directions"):
                direction_controls(visit, setting)
        with st.popover("More settings", key="more"):
            expert_controls(visit, setting.c if setting else None)
        if setting:
            with st.popover("Pin", key="pin popover"):
                pin_control(visit, setting.pinned)
    with top:
        table_line(visit, adapted, partial(_way_across, visit))


def _way_across(visit: Visit) -> None:
    if not (visit.view.seeking.is_shown and visit.settings.roles.today):
        st.segmented_control(
            "View",
            _VIEWS,
            format_func=lambda name: _VIEWS[name][0],
            required=True,
            label_visibility="collapsed",
            **bound("shows", visit.view.shows, visit.selector("shows"), in_view=True),
        )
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


def _figures_view(visit: Visit, setting: SettingResult, position: Position) -> None:
    view, result = visit.view, setting.analysis
    shown = view.quality, view.fairness, view.overlay
    key = "scene", result.settings, setting.index, view.standard, shown

    def move_cutoff(value: float) -> None:
        point = result.settings.operating_point
        _operate_at(visit, setting, point.moved_to(value, result.applicants))

    scrubber(
        remembered(visit, key, lambda: scene_json(setting.scene(*shown), prose.audience())),
        "tradeoff",
        position,
        Position(result.frontier.cutoff.value, move_cutoff),
    )


_VIEWS = {
    "figures": ("Figures", _figures_view),
    "inside": ("Inside the model", inside_view),
    "person": ("One person", person_view),
}


def _details(visit: Visit, setting: SettingResult) -> None:
    result = setting.analysis
    prose.notices([*result.notices, *result.metrics.cautions[setting.index][1:]])
    if not visit.lacking and Inputs.FEATURES in result.settings.learner.reads:
        inputs = partial(ModelInputs.of_cohort, visit.table, result.cohort)
        study_input_controls(visit, remembered(visit, "fitted inputs", inputs))
    groups = setting.group_blocks
    show_when_opened("Every group at this setting", "every group", groups)
    show_when_opened(
        "Who changes", "who changes", partial(setting.change_blocks, visit.scored_cells)
    )
    if result.settings.model is ModelKind.ADDITIVE:
        show_when_opened(
            "What do the directions cost?", "direction costs", setting.direction_blocks
        )
    title = "Which notion? What enforcing one does to the others"
    show_when_opened(title, "notions", setting.notion_blocks)
    show_blocks("source", setting.source_blocks())

"""The Trade-off page: tighten the fairness constraint, move the operating point, see the cost."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.enums import CONSTRAINTS, ModelKind, Notion
from fairshift.frontend import (
    Inputs,
    ModelInputs,
    Question,
    SettingResult,
    Standing,
    TradeoffResult,
    carried_over,
    search_notice,
)
from fairshift.render.scene_json import scene_json
from fairshift.render.standards import NOTION_NAMES
from fairshift.text import Column, Text
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.tradeoff.alternatives import alternatives_view
from fairshift_dashboard.views.tradeoff.controls import expert_controls
from fairshift_dashboard.views.tradeoff.finder import goal_controls, search_if_asked
from fairshift_dashboard.views.tradeoff.inside import direction_controls, inside_view, person_view
from fairshift_dashboard.views.tradeoff.sliders import cutoff_position, operate_at, path_position
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import say_why, show_blocks, show_when_opened
from fairshift_dashboard.widgets.computing import (
    in_turn,
    remembered,
    remembered_by_files,
    unseen_workspace,
    workspace,
)
from fairshift_dashboard.widgets.direction import ask_direction
from fairshift_dashboard.widgets.links import asks_for_groups, asks_for_outcomes, table_line
from fairshift_dashboard.widgets.model_inputs import study_input_controls
from fairshift_dashboard.widgets.modelling import model_control
from fairshift_dashboard.widgets.operating import operating_controls
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.scrubber import Position, scrubber
from fairshift_dashboard.widgets.standard import page_standard

_VIEW_NAMES = {"figures": "Figures", "inside": "Inside the model", "person": "One person"}


def tradeoff_page() -> None:
    visit = current_visit()
    if asks_for_outcomes(visit, Question.BETTER) or asks_for_groups(visit):
        return
    if _shows_alternatives(visit):
        table_line(visit, also=partial(_view_controls, visit))
        alternatives_view(visit)
    else:
        _frontier_view(visit)


def fit_opening_example() -> None:
    """Fit what the front page shows, before anyone asks. A first visit would stop it midway."""
    visit = Visit()
    TradeoffResult(unseen_workspace(visit), visit.settings, visit.view.standard)


def _shows_alternatives(visit: Visit) -> bool:
    return visit.view.seeking.is_shown and visit.settings.roles.today is not None


def _frontier_view(visit: Visit) -> None:
    """Draw the selected model of the frontier, and the controls that select another."""
    # The places are made in the order of the page, and filled in the order of the work.
    top, first, messages, last, below = (st.container() for _ in range(5))
    stage, controls = first, last
    if visit.view.shows != "figures":  # the other views are long, so the controls go above them
        stage, controls = last, first
    # These stand if the fit fails, so that the controls still show and can undo the cause.
    setting = None
    point = visit.settings.operating_point
    standing = Standing()
    adaptation_note = Text()
    has_cutoff_slider = False
    roles = visit.lacking.settings.roles if visit.lacking else visit.settings.roles
    with stage, prose.refusals():
        with messages:
            work = workspace(visit)
            with prose.refusals():
                search_if_asked(visit, work, replace(visit.settings, roles=roles))
        result = TradeoffResult(work, replace(visit.settings, roles=roles), visit.view.standard)
        setting = _selected(visit, result, messages)
        point = result.settings.operating_point
        standing = setting.standing
        adaptation_note = carried_over(setting.analysis.fits.method)
        with prose.refusals():
            _chosen_view(visit, setting)
            has_cutoff_slider = visit.view.shows == "figures"
        with messages:
            ask_direction(visit, setting.analysis.cohort.outcome)
            say_why(result.opening_notices)
            _note_other_notion(visit.view.standard.notion, result.settings.notion)
        with below:
            _details(visit, setting)
    with controls, st.container(horizontal=True, vertical_alignment="bottom"):
        store = partial(operate_at, visit, setting)
        operating_controls(point, standing, store, in_view=True, with_number=not has_cutoff_slider)
        _model_controls(visit, setting)
    with top:
        table_line(visit, adaptation_note, partial(_view_controls, visit))


def _note_other_notion(asked: Notion, enforced: Notion) -> None:
    """Say so, if the standard's notion is one that no model can be constrained to."""
    if asked in CONSTRAINTS:
        return
    note = Text(
        "No model can be constrained to {asked}. This frontier is constrained to {enforced}.",
        asked=NOTION_NAMES[asked].lower(),
        enforced=NOTION_NAMES[enforced].lower(),
    )
    prose.aside(note)


def _model_controls(visit: Visit, setting: SettingResult | None) -> None:
    """Draw the controls for the standard and the model. `setting` is None if the fit failed."""
    page_standard(visit)
    model_control(visit)
    with st.popover("Find me a setting", key=f"find {visit.searches}"):
        goal_controls(visit)
    if visit.view.shows == "inside" and visit.settings.model is ModelKind.ADDITIVE:
        with st.popover("Directions", key="directions"):
            direction_controls(visit, setting)
    with st.popover("More settings", key="more"):
        expert_controls(visit)
    if setting:
        with st.popover("Pin", key="pin popover"):
            pin_control(visit, setting.pinned)


def _view_controls(visit: Visit) -> None:
    """Draw the switches between the page's views, and to the search for alternatives and back."""
    if _shows_alternatives(visit):
        on_click = partial(visit.seek, is_shown=False)
        st.button("Back to the frontier", key="way-across", on_click=on_click)
        return
    st.segmented_control(
        "View",
        _VIEW_NAMES,
        format_func=_VIEW_NAMES.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bound("shows", visit.view.shows, visit.selector("shows"), in_view=True),
    )
    if visit.settings.roles.today:
        on_click = partial(visit.seek, is_shown=True)
        st.button("Find alternatives", key="way-across", type="primary", on_click=on_click)
    if visit.lacking and visit.lacking.dropped:
        column = Column(visit.lacking.dropped)
        with st.container(width="content"):
            prose.say(Text("Shown without {column}, on this page only.", column=column))
        st.button("Put it back", key="put-back", on_click=visit.put_column_back)


def _selected(visit: Visit, result: TradeoffResult, messages: DeltaGenerator) -> SettingResult:
    """Return the selected setting. While it is a search's, show that verdict in `messages`."""
    setting = result.at(point=visit.point_on(result.analysis))
    if not visit.view.has_searched:
        return setting
    search = result.search(visit.view.goal)
    verdict = search_notice(search).worded(prose.as_control)
    with messages:
        if search.is_met:
            prose.confirm(verdict)
        else:
            prose.warn(verdict)
    return result.setting_found(search) or setting


def _chosen_view(visit: Visit, setting: SettingResult) -> None:
    """Draw whichever view is chosen. Each has the slider that moves along the frontier."""
    position = path_position(visit, setting)
    match visit.view.shows:
        case "figures":
            _figures_view(visit, setting, position)
        case "inside":
            inside_view(visit, setting, position)
        case "person":
            person_view(visit, setting, position)


def _figures_view(visit: Visit, setting: SettingResult, position: Position) -> None:
    """Draw the card and the charts, with a second slider for the operating point."""
    view = visit.view
    tradeoff = setting.analysis
    chart_options = view.quality, view.fairness, view.overlay
    key = "scene", tradeoff.settings, setting.index, view.standard, chart_options
    audience = prose.audience()
    strip_cache = partial(remembered_by_files, visit)

    def frames() -> str:
        return scene_json(setting.scene(*chart_options), audience, strip_cache)

    # An overlay fits another model, for which nobody else should wait.
    scene = remembered(visit, key, frames if view.overlay else lambda: in_turn(frames))
    scrubber(scene, "tradeoff", position, cutoff_position(visit, setting))


def _details(visit: Visit, setting: SettingResult) -> None:
    """Draw what goes below the charts: the notices, the features, and the folded tables."""
    tradeoff = setting.analysis
    further_cautions = tradeoff.metrics.cautions[setting.index][1:]  # the scene shows the first
    prose.notices([*tradeoff.notices, *further_cautions])
    if not visit.lacking and Inputs.FEATURES in tradeoff.settings.learner.reads:
        find_inputs = partial(ModelInputs.of_cohort, visit.table, tradeoff.cohort)
        study_input_controls(visit, remembered(visit, "fitted inputs", find_inputs))
    show_when_opened("Every group at this setting", "every group", setting.group_blocks)
    change_blocks = partial(setting.change_blocks, visit.scored_cells)
    show_when_opened("Who changes", "who changes", change_blocks)
    if tradeoff.settings.model is ModelKind.ADDITIVE:
        title = "What do the directions cost?"
        show_when_opened(title, "direction costs", setting.direction_blocks)
    title = "Which notion? What enforcing one does to the others"
    show_when_opened(title, "notions", setting.notion_blocks)
    show_blocks("source", setting.source_blocks())

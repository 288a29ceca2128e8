"""Find me a setting."""

from dataclasses import replace
from typing import Any

import streamlit as st

from fairshift.frontend import (
    NOTION_GAPS,
    USUAL_GAP,
    Goal,
    Metric,
    Settings,
    TradeoffResult,
    ViewState,
    Workspace,
)
from fairshift.notices import InputError
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound


def goal_controls(visit: Visit) -> None:
    goal = visit.view.goal

    def aim(**changes: Any) -> None:
        visit.view = visit.view.with_goal(replace(visit.view.goal, **changes))

    def share(label: str, name: str, **more: Any) -> None:
        stored = bound(f"goal {name}", getattr(goal, name), lambda value: aim(**{name: value}))
        st.number_input(label, 0.0, 1.0, step=0.01, **more, **stored)

    metrics = list(
        dict.fromkeys([Metric.IMPACT_RATIO, NOTION_GAPS[visit.settings.notion], goal.metric])
    )
    st.selectbox(
        "Be fair by",
        metrics,
        format_func=lambda metric: metric.label,
        help="The search keeps the notion of fairness, the model and who is favoured as they are.",
        **bound("goal metric", goal.metric, lambda m: aim(**vars(aimed_at(visit.view, m)))),
    )
    st.toggle(
        "State the accuracy to give up instead",
        **bound(
            "goal kind",
            goal.level is None,
            lambda on: aim(level=None if on else _first_level(visit.view, goal.metric)),
        ),
    )
    if goal.level is None:
        share("Accuracy to give up, at most", "accuracy_loss")
    else:
        share("Target, at least" if goal.metric.direction > 0 else "Target, at most", "level")
    share("Precision, at least", "precision", value=None, placeholder="No floor")
    share("Recall, at least", "recall", value=None, placeholder="No floor")

    def search() -> None:
        visit.wants_search, visit.searches = True, visit.searches + 1

    st.button("Search", type="primary", on_click=search)


def aimed_at(view: ViewState, metric: Metric) -> Goal:
    level = None if view.goal.level is None else _first_level(view, metric)
    return replace(view.goal, metric=metric, level=level)


def _first_level(view: ViewState, metric: Metric) -> float:
    return view.target if metric.direction > 0 else USUAL_GAP


def search_if_asked(visit: Visit, work: Workspace, settings: Settings) -> None:
    if visit.wants_search:
        try:
            result = TradeoffResult(work, settings)
            found = result.search(visit.view.goal)
        except InputError:
            visit.wants_search = False
            raise
        visit.apply(found, replace(result.settings, roles=visit.settings.roles))

"""Find me a setting."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.finder import Found, find_setting
from fairshift.fairness.notions import Notion
from fairshift.metrics.definitions import FAIRNESS, FOUR_FIFTHS, Metric
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import computed

_FIRST_GAP = 0.05


def goal_controls(visit: Visit) -> None:
    goal = visit.view.goal

    def aim(**changes: Any) -> None:
        visit.select(goal=replace(visit.view.goal, **changes), has_searched=False)

    def share(label: str, name: str, **more: Any) -> None:
        stored = bound(f"goal {name}", getattr(goal, name), lambda value: aim(**{name: value}))
        st.number_input(label, 0.0, 1.0, step=0.01, **more, **stored)

    def first_level(metric: Metric) -> float:
        return FOUR_FIFTHS if metric.direction > 0 else _FIRST_GAP

    st.selectbox(
        "Be fair by",
        FAIRNESS,
        format_func=lambda metric: metric.label,
        **bound(
            "goal figure",
            goal.metric,
            lambda f: aim(metric=f, level=None if goal.level is None else first_level(f)),
        ),
    )
    st.toggle(
        "State the accuracy to give up instead",
        **bound(
            "goal kind",
            goal.level is None,
            lambda on: aim(level=None if on else first_level(goal.metric)),
        ),
    )
    if goal.level is None:
        share("Accuracy to give up, at most", "accuracy_loss")
    else:
        share("Target, at least" if goal.metric.direction > 0 else "Target, at most", "level")
    share("Precision, at least", "precision", value=None, placeholder="No floor")
    share("Recall, at least", "recall", value=None, placeholder="No floor")
    st.button("Search", type="primary", on_click=_search, args=[visit])


def _search(visit: Visit) -> None:
    """Enforce the notion that the goal's figure measures, as far as it goes."""
    metric = visit.view.goal.metric
    notion = next((notion for notion in Notion if notion.gap is metric), Notion.PARITY)
    visit.adjust(notion=notion, close_gap=True)
    visit.select(has_searched=True, fairness=metric, places=None)


def searched(visit: Visit, result: Tradeoff) -> Found | None:
    """The search's outcome, which also moves the sliders if they have not moved since."""
    if not visit.view.has_searched:
        return None
    goal = visit.view.goal
    found = computed(visit, (goal, visit.settings), partial(find_setting, result, goal))
    if visit.view.point is None:
        visit.select(point=found.choice.point, threshold=found.choice.threshold)
    return found

"""Find me a setting."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.finder import Found, find_setting
from fairshift.fairness.notions import Notion
from fairshift.metrics.definitions import FAIRNESS, FOUR_FIFTHS, Figure
from fairshift_dashboard.visit import Study
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import computed

_FIRST_GAP = 0.05


def goal_controls(study: Study) -> None:
    goal = study.selection.goal

    def aim(**changes: Any) -> None:
        study.select(goal=replace(study.selection.goal, **changes), has_searched=False)

    def share(label: str, name: str, **more: Any) -> None:
        stored = bound(f"goal {name}", getattr(goal, name), lambda value: aim(**{name: value}))
        st.number_input(label, 0.0, 1.0, step=0.01, **more, **stored)

    def first_level(figure: Figure) -> float:
        return FOUR_FIFTHS if figure.direction > 0 else _FIRST_GAP

    st.selectbox(
        "Be fair by",
        FAIRNESS,
        format_func=lambda figure: figure.label,
        **bound(
            "goal figure",
            goal.figure,
            lambda f: aim(figure=f, level=None if goal.level is None else first_level(f)),
        ),
    )
    st.toggle(
        "State the accuracy to give up instead",
        **bound(
            "goal kind",
            goal.level is None,
            lambda on: aim(level=None if on else first_level(goal.figure)),
        ),
    )
    if goal.level is None:
        share("Accuracy to give up, at most", "accuracy_loss")
    else:
        share("Target, at least" if goal.figure.direction > 0 else "Target, at most", "level")
    share("Precision, at least", "precision", value=None, placeholder="No floor")
    share("Recall, at least", "recall", value=None, placeholder="No floor")
    st.button("Search", type="primary", on_click=_search, args=[study])


def _search(study: Study) -> None:
    """Enforce the notion that the goal's figure measures, as far as it goes."""
    figure = study.selection.goal.figure
    notion = next((notion for notion in Notion if notion.gap is figure), Notion.PARITY)
    study.adjust(notion=notion, close_gap=True)
    study.select(has_searched=True, fairness=figure, places=None)


def searched(study: Study, result: Tradeoff) -> Found | None:
    """The search's outcome, which also moves the sliders if they have not moved since."""
    if not study.selection.has_searched:
        return None
    goal = study.selection.goal
    found = computed(study, (goal, study.settings), partial(find_setting, result, goal))
    if study.selection.point is None:
        study.select(point=found.choice.point, threshold=found.choice.threshold)
    return found

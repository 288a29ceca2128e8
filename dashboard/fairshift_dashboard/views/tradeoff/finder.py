"""Find me a setting."""

from dataclasses import replace

import streamlit as st

from fairshift.enums import CONSTRAINTS
from fairshift.frontend import AnalysisSettings, TradeoffResult, Workspace
from fairshift.notices import InputError
from fairshift.render.standards import standard_name
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound


def goal_controls(visit: Visit) -> None:
    standard = visit.view.standard

    def share(label: str, name: str, placeholder: str) -> None:
        def store(value: float | None) -> None:
            search = replace(visit.view.search, **{name: value})
            visit.select(search=search, has_searched=False)

        stored = bound(f"goal {name}", getattr(visit.view.search, name), store)
        st.number_input(label, 0.0, 1.0, None, 0.01, placeholder=placeholder, **stored)

    can_search = standard.notion in CONSTRAINTS
    if not can_search:
        prose.say("No model can be constrained to that notion. Choose another under “Fairness”.")
    elif visit.view.goal.seeks_target:
        prose.say(f"The most accurate setting that meets {standard_name(standard)}.")
    else:
        prose.say("The fairest setting that this much accuracy buys.")
    share("Precision, at least", "min_precision", "No floor")
    share("Recall, at least", "min_recall", "No floor")
    share("Or the accuracy to give up, at most", "max_accuracy_loss", "Meet the standard")

    def search() -> None:
        visit.wants_search, visit.searches = True, visit.searches + 1

    st.button("Search", type="primary", on_click=search, disabled=not can_search)


def search_if_asked(visit: Visit, work: Workspace, settings: AnalysisSettings) -> None:
    if visit.wants_search:
        try:
            result = TradeoffResult(work, settings, visit.view.standard)
            found = result.search(visit.view.goal)
        except InputError:
            visit.wants_search = False
            raise
        visit.apply(found, replace(result.settings, roles=visit.settings.roles))

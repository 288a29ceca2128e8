"""The search for the setting that best meets a goal: its controls, and running it."""

from dataclasses import replace

import streamlit as st

from fairshift.enums import CONSTRAINTS
from fairshift.frontend import AnalysisSettings, TradeoffResult, Workspace
from fairshift.notices import InputError
from fairshift.render.standards import standard_name
from fairshift.text import Name, Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound


def goal_controls(visit: Visit) -> None:
    """Draw what the search will look for, its constraints, and the button that asks for it."""
    standard = visit.view.standard

    def request_search() -> None:
        visit.wants_search = True
        visit.searches += 1

    can_search = standard.notion in CONSTRAINTS
    if not can_search:
        template = "No model can be constrained to that notion. Choose another under {control}."
        prose.say(Text(template, control=Name("Fairness")))
    elif visit.view.goal.seeks_target:
        template = "The most accurate setting that meets {standard}."
        prose.say(Text(template, standard=standard_name(standard)))
    else:
        prose.say("The fairest setting that gives up no more accuracy than this.")
    _constraint_box(visit, "Precision, at least", "min_precision", "No floor")
    _constraint_box(visit, "Recall, at least", "min_recall", "No floor")
    label = "Or the accuracy to give up, at most"
    _constraint_box(visit, label, "max_accuracy_loss", "Meet the standard")
    st.button("Search", type="primary", on_click=request_search, disabled=not can_search)


def _constraint_box(visit: Visit, label: str, field: str, placeholder: str) -> None:
    """Draw the box for one `field` of the search, which is a share or None."""

    def store(share: float | None) -> None:
        search = replace(visit.view.search, **{field: share})
        visit.select(search=search, has_searched=False)

    st.number_input(
        label,
        min_value=0.0,
        max_value=1.0,
        value=None,
        step=0.01,
        placeholder=placeholder,
        **bound(f"goal {field}", getattr(visit.view.search, field), store),
    )


def search_if_asked(visit: Visit, work: Workspace, settings: AnalysisSettings) -> None:
    """Run the search if its button was clicked, and move the visit to what it finds."""
    if not visit.wants_search:
        return
    try:
        result = TradeoffResult(work, settings, visit.view.standard)
        search = result.search(visit.view.goal)
    except InputError:
        visit.wants_search = False
        raise
    visit.apply(search, replace(result.settings, roles=visit.settings.roles))

"""The question that settles which outcome is favourable."""

import streamlit as st

from fairshift.frontend import Outcome, wanting
from fairshift.text import as_label
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose


def ask_direction(visit: Visit, outcome: Outcome) -> None:
    """Draw a button for each side of the outcome, if we only assumed which one is favourable."""
    if not outcome.is_assumed:
        return

    def want(side: tuple[str, ...]) -> None:
        is_standing = visit.standing_audited == visit.settings.roles.audited
        visit.restate_roles(wanting(visit.settings.roles, outcome, side))
        if is_standing:
            visit.standing_audited = visit.settings.roles.audited

    audience = prose.audience()
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width="content"):
            prose.say("Which does a person want?")
        for number, side in enumerate((outcome.positive, outcome.negative)):
            label = prose.for_label(as_label(outcome.label(side), audience))
            st.button(label, key=f"wants {number}", on_click=want, args=[side])

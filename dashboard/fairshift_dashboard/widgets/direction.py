"""The question that settles which outcome people want."""

import streamlit as st

from fairshift.frontend import Outcome, wanting
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose


def ask_direction(visit: Visit, outcome: Outcome) -> None:
    """Nothing, where that is known."""
    if not outcome.is_assumed:
        return

    def want(side: tuple[str, ...]) -> None:
        is_standing = visit.standing_audited == visit.settings.roles.audited
        visit.restate_roles(wanting(visit.settings.roles, outcome, side))
        if is_standing:
            visit.standing_audited = visit.settings.roles.audited

    sides = {outcome.positive: outcome.positive_name, outcome.negative: outcome.negative_name}
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width="content"):
            prose.say("Which does a person want?")
        for at, (side, name) in enumerate(sides.items()):
            st.button(prose.for_label(name), f"wants {at}", on_click=want, args=[side])

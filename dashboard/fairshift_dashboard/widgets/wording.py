"""Rescue text that was typed into the review's decision just before the user left the page."""

import streamlit as st

from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.components import component

_FIELDS = ("reason", "intended_use", "decided_by")


def keep_typed_words(visit: Visit) -> None:
    """Store whatever `typing.js` reports that Streamlit never sent.

    Call it on every page, since the browser's Back button can lead to any of them.
    """
    names = [record.name for record in visit.review.records]

    def receive() -> None:
        typed = st.session_state["typed words"].get("words") or {}
        if names and typed.get("pins") == names:  # or it was typed for another review
            words = {name: str(text) for name, text in typed["words"].items() if name in _FIELDS}
            visit.review = visit.review.worded(visit.review.decision.chosen, **words)

    words = {name: getattr(visit.review.decision, name) for name in _FIELDS}
    component("typing.js")(
        key="typed words", data={"pins": names, "words": words}, on_words_change=receive
    )

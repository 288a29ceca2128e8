"""Pinning a setting, from any page."""

from collections.abc import Callable
from itertools import count

import streamlit as st

from fairshift.analyses.review.board import Review
from fairshift.notices import counted, quoted
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.links import page_link


def pin_control(visit: Visit, pinned: Callable[[Review, str], Review]) -> None:
    """`pinned` gives the review with one more pin, of this name."""
    suggested = next(name for n in count(1) if not visit.review.named(name := f"Option {n}"))
    with st.form("pin", clear_on_submit=True, border=False):
        typed = st.text_input("Name", placeholder=suggested, max_chars=60)
        submitted = st.form_submit_button("Pin it", type="primary")
    if submitted:
        with prose.refusals():
            name = typed.strip() or suggested
            visit.review = pinned(visit.review, name)
            visit.refits[name] = False
            prose.confirm(f"Pinned {quoted(name)}.")
    if visit.review.pins:
        page_link("review", f"Review {counted(len(visit.review.pins), 'pin')}")

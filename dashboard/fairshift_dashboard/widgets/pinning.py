"""Pinning a setting, from any page."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import streamlit as st

from fairshift.frontend import Review
from fairshift.notices import counted, quoted
from fairshift.render.standards import standard_name
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, show_refusal
from fairshift_dashboard.widgets.computing import progress_here
from fairshift_dashboard.widgets.links import page_link

LONGEST_NAME = 60
Pinned = Callable[[Review, str], Review]


@dataclass(frozen=True)
class _Asked:
    """A click, which waits here because the next one may cut its run short."""

    name: str
    pinned: Pinned
    page: str | None


def pin_control(visit: Visit, pinned: Pinned) -> None:
    """`pinned` gives the review with one more pin, of this name."""
    state = st.session_state

    def ask(page: str | None) -> None:
        _waiting().append(_Asked(state["pin name"].strip(), pinned, page))

    def pin(name: str) -> None:
        state["pinned"] = _pin(visit, name, pinned)

    while _waiting():  # this run's setting, since a slider may have moved just before the click
        attempt("pin", partial(pin, _waiting()[0].name))
        del _waiting()[0]
    with st.form("pin", clear_on_submit=True, border=False):
        st.text_input("Name", key="pin name", placeholder=_spare(visit), max_chars=LONGEST_NAME)
        st.form_submit_button(
            "Pin it", key="pin-it", type="primary", on_click=ask, args=[state.get("page")]
        )
    show_refusal("pin")
    if name := state.pop("pinned", None):
        prose.confirm(f"Pinned {quoted(name)}.")
    if visit.review.pins and visit.review.standard.criteria != visit.view.standard.criteria:
        prose.aside(f"The review keeps its own standard: {standard_name(visit.review.standard)}.")
    if visit.review.pins:
        page_link("review", f"Review {counted(len(visit.review.pins), 'pin')}")


def finish_pins_left_behind(visit: Visit) -> None:
    """Those whose page was left before it could make them."""
    while (waiting := _waiting()) and waiting[0].page != st.session_state.get("page"):
        with progress_here():
            attempt("pin left behind", partial(_pin, visit, waiting[0].name, waiting[0].pinned))
        del waiting[0]


def _waiting() -> list[_Asked]:
    return st.session_state.setdefault("pins asked for", [])


def _spare(visit: Visit) -> str:
    return next(name for n in count(1) if not visit.review.named(name := f"Option {n}"))


def _pin(visit: Visit, typed: str, pinned: Pinned) -> str:
    """A setting is pinned again only under a second name. A first name goes to the pin it has."""
    spare = _spare(visit)
    more = pinned(visit.review, spare)
    made = more.pins[-1].record
    twins = [p.record.name for p in visit.review.pins if replace(p.record, name=spare) == made]
    if typed in twins or (twins and not typed):
        return typed or twins[-1]
    if unnamed := [name for name in twins if re.fullmatch(r"Option \d+", name)]:
        visit.rename_pin(unnamed[-1], typed)
        return typed
    visit.review = more.renamed(spare, name := typed or spare)
    visit.refits[name] = False
    return name

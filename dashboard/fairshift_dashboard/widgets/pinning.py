"""The control that pins the setting on screen, for the Review page to compare."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import streamlit as st

from fairshift.frontend import Review
from fairshift.notices import counted
from fairshift.render.standards import standard_name
from fairshift.text import Name, Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, show_refusal
from fairshift_dashboard.widgets.computing import progress_here
from fairshift_dashboard.widgets.links import page_link

LONGEST_NAME = 60  # characters, the most that a sentence shows of a name
Pinned = Callable[[Review, str], Review]


@dataclass(frozen=True)
class _Request:
    """A click on the button. It is queued, since the next click may cut its run short."""

    name: str
    pinned: Pinned
    page: str | None


def pin_control(visit: Visit, pinned: Pinned) -> None:
    """Draw the form for a pin. `pinned(review, name)` returns the review with that pin added."""
    state = st.session_state
    requests = _requests()

    def request(page: str | None) -> None:
        _requests().append(_Request(state["pin name"].strip(), pinned, page))

    def pin(name: str) -> None:
        state["pinned"] = _pin(visit, name, pinned)

    while requests:  # pin this run's setting, since a slider may have moved just before the click
        attempt("pin", partial(pin, requests[0].name))
        del requests[0]
    with st.form("pin", clear_on_submit=True, border=False):
        default = _default_name(visit)
        st.text_input("Name", key="pin name", placeholder=default, max_chars=LONGEST_NAME)
        st.form_submit_button(
            "Pin it", key="pin-it", type="primary", on_click=request, args=[state.get("page")]
        )
    show_refusal("pin")
    just_pinned = state.pop("pinned", None)
    if just_pinned:
        prose.confirm(Text("Pinned {pin}.", pin=Name(just_pinned)))
    review = visit.review
    if not review.records:
        return
    if review.pins and review.standard.criteria != visit.view.standard.criteria:
        standard = standard_name(review.standard)
        prose.aside(Text("The review keeps its own standard: {standard}.", standard=standard))
    page_link("review", f"Review {counted(len(review.records), 'pin')}")


def finish_pins_left_behind(visit: Visit) -> None:
    """Make the pins that were asked for on a page which the user left before it could."""
    requests = _requests()
    while requests and requests[0].page != st.session_state.get("page"):
        first = requests[0]
        with progress_here():
            attempt("pin left behind", partial(_pin, visit, first.name, first.pinned))
        del requests[0]


def _requests() -> list[_Request]:
    return st.session_state.setdefault("pins asked for", [])


def _default_name(visit: Visit) -> str:
    names = (f"Option {number}" for number in count(1))
    return next(name for name in names if name not in visit.review.choice_names)


def _pin(visit: Visit, typed: str, pinned: Pinned) -> str:
    """Pin the setting under the `typed` name or a default one, and return its pin's name.

    A setting that is pinned already gets a second pin only if the user types a second name. The
    first name that they type for it replaces its default one.
    """
    default = _default_name(visit)
    with_new_pin = pinned(visit.review, default)
    new_record = with_new_pin.records[-1]
    records = visit.review.records
    duplicates = [record.name for record in records if replace(record, name=default) == new_record]
    if typed in duplicates:
        return typed
    if duplicates and not typed:
        return duplicates[-1]
    unnamed = [name for name in duplicates if name in visit.default_names]
    if unnamed:
        visit.rename_pin(unnamed[-1], typed)
        return typed
    name = typed or default
    visit.review = with_new_pin.renamed(default, name)
    visit.refits[name] = False
    if not typed:
        visit.default_names |= {default}
    return name

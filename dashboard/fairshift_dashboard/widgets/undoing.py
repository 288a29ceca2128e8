"""The two ways back from a change.

A change often resets other settings, as a new column of scores resets their direction. Setting the
control straight back restores those too.

Many controls are drawn from a result, so an error can take away the very control that caused it.
An error that came with the last change therefore has a button, which undoes that change.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from fairshift_dashboard.visit import Visit

UNDO = "Undo the last change"
_STATE = "last change"
_LAST_CONTROL = "last control"
# The fields of a visit that decide what a page computes. Of its review only the standard and the
# costs count, so that no pin is ever undone.
_CHOICES = (
    "settings",
    "view",
    "standing_audited",
    "lacking",
    "person",
    "answers",
    "new_upload",
    "log_files",
)
_Choices = dict[str, Any]


def _choices_of(visit: Visit) -> _Choices:
    review_terms = {"standard": visit.review.standard, "costs": visit.review.costs}
    return {name: getattr(visit, name) for name in _CHOICES} | {"review": review_terms}


def _put_back(visit: Visit, choices: _Choices) -> None:
    vars(visit).update({name: choices[name] for name in _CHOICES})
    visit.review = replace(visit.review, **choices["review"])
    visit.remarks = ()  # they told of what is now undone


@dataclass
class _Control:
    """The control that was used last, with the choices that it left behind it, as `after`.

    `earlier` has each value that it has had since anything else changed, with the choices then.
    """

    key: str
    source: object
    after: _Choices
    earlier: list[tuple[Any, _Choices]] = field(default_factory=list)


def change_control(key: str, old: Any, new: Any, store: Callable[[Any], object]) -> None:
    """Store a control's new value. If that sets it straight back, restore all that it had reset."""
    visit: Visit | None = st.session_state.get("visit")
    if visit is None:
        store(new)
        return
    before = _choices_of(visit)
    control: _Control | None = st.session_state.get(_LAST_CONTROL)
    if not (control and control.key == key and control.after == before):
        control = _Control(key, visit.source, before)
    store(new)
    if control.source is not visit.source:  # choices for one table mean nothing on another
        st.session_state.pop(_LAST_CONTROL, None)
        return
    restored = next((choices for value, choices in control.earlier if value == new), None)
    if restored is not None:
        _put_back(visit, restored)
    control.earlier.append((old, before))
    control.after = _choices_of(visit)
    st.session_state[_LAST_CONTROL] = control


@dataclass
class _Change:
    """The `choices` that a page is drawn under, and those `before` them, each with its errors.

    `caused` has the errors that came with the change, and not with a later click on a tab, say.
    """

    page: str
    source: object
    choices: _Choices
    errors: set[str] = field(default_factory=set)
    before: _Choices | None = None
    errors_before: set[str] = field(default_factory=set)
    caused: set[str] = field(default_factory=set)
    is_drawn: bool = False  # whether a run under these choices has reached its end
    is_offered: bool = False  # in this run


@contextmanager
def watching(visit: Visit, page: str) -> Iterator[None]:
    """Note what has changed since the last run, for the page that is drawn in this block."""
    choices = _choices_of(visit)
    change: _Change | None = st.session_state.get(_STATE)
    if change is None or change.page != page or change.source is not visit.source:
        change = _Change(page, visit.source, choices)
    elif change.choices != choices:
        change = _Change(
            page, visit.source, choices, before=change.choices, errors_before=change.errors
        )
    change.is_offered = False
    st.session_state[_STATE] = change
    yield
    change.is_drawn = True


def offer_undo(error: str) -> None:
    """Draw the button under this error, if it came with the last change. A page gets one."""
    change: _Change | None = st.session_state.get(_STATE)
    if change is None:
        return
    change.errors.add(error)
    if not change.is_drawn and error not in change.errors_before:
        change.caused.add(error)
    if change.before is not None and error in change.caused and not change.is_offered:
        change.is_offered = True
        st.button(UNDO, key="undo change", on_click=_undo, args=[change.before])


def _undo(choices: _Choices) -> None:
    _put_back(st.session_state["visit"], choices)
    st.session_state.pop(_STATE, None)  # so that a second click does not undo the undoing

"""The visit is the only truth: a widget shows its value, and writes a user's change back."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fairshift.notices import InputError
from fairshift_dashboard.widgets import prose


def bound(
    key: str, value: Any, store: Callable[[Any], object], *, in_view: bool = False
) -> dict[str, Any]:
    """Keyword arguments for a widget. Call `show_refusal` after it if `store` can refuse.

    A browser keeps a widget's last value and sends it with every later click. If the widget is out
    of sight it never hears of a newer one, and would seem to be set back. So whenever the value
    changes by any other means, the widget gets a new key, and the old one is heard no more.

    The value is sent on every run, since a widget in a popover or a tab is drawn late and would
    otherwise start from its default. One that is always `in_view` is left alone while it agrees,
    so that a run cannot undo typing. Give a selectbox an enum's members as a list: of the class
    itself, it returns bare strings.
    """
    state = st.session_state
    generations: dict[str, int] = state.setdefault("generations", {})
    own = _own_key(key, generations.get(key, 0))
    if own in state and state[own] != value:
        generations[key] = generations.get(key, 0) + 1
        own = _own_key(key, generations[key])
    sent: set[str] = state.setdefault("sent", set())
    if not in_view or own not in state or key not in sent:
        state[own] = value
        sent.add(key)
    return {"key": own, "on_change": lambda: attempt(key, lambda: store(state[own]))}


def turn_to(page: str) -> None:
    """Another page draws its widgets afresh, even those whose keys it shares with the last."""
    st.session_state["questions"] = 0
    if st.session_state.get("page") != page:
        st.session_state["page"] = page
        send_afresh()


def send_afresh() -> None:
    """For a run that can reach the browser before it has drawn the last run's widgets."""
    st.session_state["sent"] = set()


def _own_key(key: str, generation: int) -> str:
    return f"{key} #{generation}" if generation else key


def attempt(key: str, action: Callable[[], object]) -> None:
    """Run a callback, keeping its refusal for the place on the page where it belongs."""
    try:
        action()
    except InputError as error:
        st.session_state[f"{key} refusal"] = error.worded(prose.as_control)


def show_refusal(key: str) -> None:
    if message := st.session_state.pop(f"{key} refusal", None):
        prose.refuse(message)

"""The study is the only truth: a widget shows its value, and writes a change straight back."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fairshift.notices import InputError
from fairshift_dashboard.widgets import prose


def bound(
    key: str, value: Any, store: Callable[[Any], object], *, in_view: bool = False
) -> dict[str, Any]:
    """Keyword arguments for a widget. Call `show_refusal` after it if `store` can refuse.

    The value is sent on every run, since a widget in a popover or a tab is drawn late and would
    otherwise start from its default. One that is always `in_view` is left alone while it agrees,
    so that a run cannot undo typing. Give a selectbox an enum's members as a list: of the class
    itself, it returns bare strings.
    """
    if not in_view or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: attempt(key, lambda: store(st.session_state[key]))}


def attempt(key: str, action: Callable[[], object]) -> None:
    """Run a callback, keeping its refusal for the place on the page where it belongs."""
    try:
        action()
    except InputError as error:
        st.session_state[f"{key} refusal"] = str(error)


def show_refusal(key: str) -> None:
    if message := st.session_state.pop(f"{key} refusal", None):
        prose.refuse(message)

"""Two-way binding of Streamlit's widgets to the visit, which alone holds the state."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fairshift.notices import InputError
from fairshift.text import Text
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.undoing import change_control


def bound(
    key: str, value: Any, store: Callable[[Any], object], *, in_view: bool = False
) -> dict[str, Any]:
    """Return the keyword arguments that make a widget show `value`, and pass a change to `store`.

    If `store` can raise `InputError`, call `show_refusal` with the same key after the widget.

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
    widget_key = _widget_key(key, generations.get(key, 0))
    if widget_key in state and state[widget_key] != value:
        generations[key] = generations.get(key, 0) + 1
        widget_key = _widget_key(key, generations[key])
    sent: set[str] = state.setdefault("sent", set())
    browser_has_value = widget_key in state and key in sent
    if not (in_view and browser_has_value):
        state[widget_key] = value
        sent.add(key)

    unfinished = _unfinished_changes()

    def on_change() -> None:
        unfinished[widget_key] = on_change  # first, since any use of the state can end this run
        try:
            attempt(key, lambda: change_control(key, value, state[widget_key], store))
        except Exception:  # a fault, which would only recur. The end of a run is no `Exception`.
            unfinished.pop(widget_key, None)
            raise
        unfinished.pop(widget_key, None)

    return {"key": widget_key, "on_change": on_change}


def turn_to(page: str) -> None:
    """Start a run of this page. If the page has changed, every widget is sent its value again."""
    st.session_state["questions"] = 0  # `prose.ask` numbers its buttons by it
    _finish_changes()
    if st.session_state.get("page") != page:
        st.session_state["page"] = page
        send_afresh()


def _unfinished_changes() -> dict[str, Callable[[], None]]:
    """Return the callbacks that have started and not ended, by their widgets' keys."""
    return st.session_state.setdefault("unfinished changes", {})


def _finish_changes() -> None:
    """Store the changes whose run the next click cut short. Streamlit never calls those again."""
    unfinished = _unfinished_changes()
    for widget_key, on_change in list(unfinished.items()):
        if widget_key in st.session_state:
            on_change()
        unfinished.pop(widget_key, None)


def send_afresh() -> None:
    """Send every widget its value again, since the browser may not have drawn the last run."""
    st.session_state["sent"] = set()


def _widget_key(key: str, generation: int) -> str:
    return f"{key} #{generation}" if generation else key


def attempt(key: str, action: Callable[[], object]) -> None:
    """Run a callback. If it raises `InputError`, keep the message for `show_refusal(key)`."""
    try:
        action()
    except InputError as error:
        st.session_state[f"{key} refusal"] = error.worded(prose.as_control)


def take_refusal(key: str) -> Text:
    """Return, once, any error that `attempt` kept under this key. It is empty if there is none."""
    return Text.of(st.session_state.pop(f"{key} refusal", ""))


def show_refusal(key: str) -> None:
    """Show, once, any error that `attempt` kept under this key."""
    message = take_refusal(key)
    if message:
        prose.refuse(message)


def as_per_cent(share: float | None) -> float | None:
    """Return a share for a box that shows per cent, without floating point's stray digits."""
    return None if share is None else round(100 * share, 6)


def from_per_cent(typed: float | None) -> float | None:
    """Return the share that was typed in per cent. `as_per_cent` gives the same number back."""
    return None if typed is None else round(typed / 100, 8)

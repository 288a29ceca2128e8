"""Offers to bring work back: what a file replaced, and what tabs held when fairshift stopped."""

from contextlib import suppress
from functools import partial

import streamlit as st

from fairshift.notices import counted, listed, quoted
from fairshift_dashboard import autosave, saving
from fairshift_dashboard.autosave import Autosave
from fairshift_dashboard.visit import Replaced, Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt

_MOST_UNFOLDED = 3
_left_behind: list[Autosave] = []


def look_for_autosaves() -> None:
    _left_behind[:] = autosave.left_behind()


def offer_earlier_work(visit: Visit, *, always: bool) -> bool:
    """Whether any autosave was offered. Unless `always`, they wait while other work goes on."""
    if visit.replaced:
        _offer_replaced(visit, visit.replaced)
    is_due = visit.has_key and (always or not visit.has_unsaved_choices)
    offered = list(_left_behind) if is_due else []
    for each in offered[:_MOST_UNFOLDED]:
        _offer_autosave(visit, each)
    if older := offered[_MOST_UNFOLDED:]:
        with st.expander(f"{len(older)} more from earlier"):
            for each in older:
                _offer_autosave(visit, each)
    return bool(offered)


def _offer_replaced(visit: Visit, replaced: Replaced) -> None:
    earlier = replaced.earlier
    title = (earlier if earlier.awaiting else earlier.own or earlier).title
    said = f"Your settings for {quoted(title)} were replaced."
    if pins := len(earlier.review.pins):
        fate = "went with them" if replaced.by_study else "stayed"
        said += f" Your {counted(pins, 'pin')} {fate}."
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.warn(said)
        label = "Bring it back" if replaced.by_study else "Undo the upload"
        # A second click must not undo the undoing.
        st.button(label, f"bring back {id(replaced)}", on_click=visit.bring_back)
        st.button("Dismiss", on_click=setattr, args=[visit, "replaced", None])


def _offer_autosave(visit: Visit, kept: Autosave) -> None:
    def discard() -> None:
        with suppress(ValueError):  # another tab has answered
            _left_behind.remove(kept)
        kept.discard()

    def restore() -> None:
        saving.reopen(visit, kept.data)
        visit.saved_as = None
        autosave.update(visit)
        discard()  # only now that it is under this tab's name

    pins = f"{counted(len(kept.pins), 'pin')}: {listed(kept.pins, 4)}" if kept.pins else "no pins"
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.warn(
            f"Your unsaved settings for {quoted(kept.table)} were kept on "
            f"{kept.written:%Y-%m-%d at %H:%M}, with {pins}."
        )
        restoring = partial(attempt, "autosave", restore)
        st.button("Restore them", f"restore {kept.path.name}", type="primary", on_click=restoring)
        st.button("Discard them", f"discard {kept.path.name}", on_click=discard)

"""Offers to bring work back: what a file replaced, and what tabs held when fairshift stopped."""

from contextlib import suppress
from functools import partial

import streamlit as st

from fairshift.notices import counted
from fairshift.text import Name, Text, listed
from fairshift_dashboard import autosave, saving
from fairshift_dashboard.autosave import Autosave
from fairshift_dashboard.visit import Replaced, Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt

_MOST_UNFOLDED = 3  # offers; more would push the page itself off the screen
_left_behind: list[Autosave] = []


def look_for_autosaves() -> None:
    """Note which autosaves earlier runs left. Call it once, when the server starts."""
    _left_behind[:] = autosave.left_behind()


def offer_earlier_work(visit: Visit, *, always: bool) -> bool:
    """Offer to restore replaced work and autosaves. Return whether any autosave was offered.

    Unless `always`, autosaves are not offered while the tab has unsaved work of its own.
    """
    if visit.replaced:
        _offer_replaced(visit, visit.replaced)
    if not visit.has_key or (not always and visit.has_unsaved_choices):
        return False
    autosaves = list(_left_behind)  # another tab may change the list meanwhile
    for kept in autosaves[:_MOST_UNFOLDED]:
        _offer_autosave(visit, kept)
    older = autosaves[_MOST_UNFOLDED:]
    if older:
        with st.expander(f"{len(older)} more from earlier"):
            for kept in older:
                _offer_autosave(visit, kept)
    return bool(autosaves)


def _offer_replaced(visit: Visit, replaced: Replaced) -> None:
    earlier = replaced.earlier
    title = earlier.title
    if earlier.own and not earlier.awaiting:
        title = earlier.own.title
    template = "Your settings for {table} were replaced."
    if replaced.keeps_settings:
        template = "Your upload took the place of {table}."
    message = [Text(template, table=Name(title))]
    if earlier.review.records:
        template = "Your {pins} went with them." if replaced.by_study else "Your {pins} stayed."
        message.append(Text(template, pins=counted(len(earlier.review.records), "pin")))
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.warn(*message)
        label = "Bring it back" if replaced.by_study else "Undo the upload"
        # The key changes with the offer, so that a second click does not undo the undoing.
        st.button(label, key=f"bring back {id(replaced)}", on_click=visit.bring_back)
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
        discard()  # only now that it is saved under this tab's name

    with st.container(horizontal=True, vertical_alignment="center"):
        prose.warn(_describe(kept))
        on_click = partial(attempt, "autosave", restore)
        st.button(
            "Restore them", key=f"restore {kept.path.name}", type="primary", on_click=on_click
        )
        st.button("Discard them", key=f"discard {kept.path.name}", on_click=discard)


def _describe(kept: Autosave) -> Text:
    template = "Your unsaved settings for {table} were kept on {time}, with no pins."
    if kept.pins:
        template = "Your unsaved settings for {table} were kept on {time}, with {pins}: {names}."
    return Text(
        template,
        table=Name(kept.table),
        time=f"{kept.written:%Y-%m-%d at %H:%M}",
        pins=counted(len(kept.pins), "pin"),
        names=listed(Name, kept.pins, most=4),
    )

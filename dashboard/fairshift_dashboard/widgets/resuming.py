"""A tab gets its work back after a refresh or a sleep, or is told what became of it."""

import secrets

import streamlit as st

from fairshift.notices import InputError
from fairshift_dashboard import autosave, saving
from fairshift_dashboard.keeping import KEEPER, current_connection, current_visit, is_connected
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, send_afresh, show_refusal
from fairshift_dashboard.widgets.components import component
from fairshift_dashboard.widgets.links import open_tabs, reopen_tabs

LINK_PARAMETER = "open"
_LOST = (
    "Your table and pins are gone: the server has restarted, or this tab was away too long. If you "
    "saved a study, open it on the Review page."
)


def resume() -> Visit | None:
    """This tab's visit. None while the tab has yet to say who it is, and may have work kept."""
    state = st.session_state
    nonce = state.setdefault("nonce", secrets.token_hex(8))
    told = (state.get("tab-secret") or {}).get("tab") or {}
    if "secret" not in state and told.get("session") == nonce:
        state["secret"] = str(told["secrets"][0])
        send_afresh()
        reopen_tabs(told.get("tabs") or {})
        if kept := KEEPER.claim(list(map(str, told["secrets"])), is_connected):
            state["visit"] = kept
        elif told["hadWork"]:
            state["is lost"] = True
    visit = current_visit() if "secret" in state or "visit" in state or KEEPER.is_empty else None
    if visit and not state.get("is linked"):
        state["is linked"], parameters = True, st.query_params.to_dict()
        if LINK_PARAMETER in parameters:
            attempt("link", lambda: _use_key(visit, parameters[LINK_PARAMETER]))
        elif parameters != saving.link_parameters(visit):
            attempt("link", lambda: saving.follow_link(visit, parameters))
    has_work = bool(visit and visit.has_work)
    data = {
        "isKnown": "secret" in state,
        "hasWork": has_work,
        "session": nonce,
        "tabs": open_tabs(),
    }
    component("tab.js")(key="tab-secret", data=data, on_tab_change=lambda: None)
    return visit


def _use_key(visit: Visit, key: str) -> None:
    """Back can lead to the link again, and must not start the work afresh."""
    if visit.has_key:
        return
    if not KEEPER.is_key(key):
        raise InputError(
            "This link's key is out of date. Use the link that fairshift printed when it last "
            "started."
        )
    visit.has_key = True
    if KEEPER.given:
        visit.open_study(given := KEEPER.given.copy())
        visit.saved_as = given.saved_as and visit.fingerprint


def keep(visit: Visit) -> None:
    state = st.session_state
    if not (visit.has_work or visit.has_key or state.get("had work")):
        return
    state["had work"] = True
    if "secret" in state:
        KEEPER.keep(state["secret"], visit, current_connection())
    mark = visit.autosave_name, visit.is_unsaved, visit.fingerprint
    if visit.has_key and state.get("autosaved") != mark:
        attempt("autosave", lambda: autosave.update(visit))
        state["autosaved"] = mark


def say_what_happened(visit: Visit, *, is_offered: bool) -> None:
    show_refusal("link")
    show_refusal("autosave")
    show_refusal("pin left behind")
    if visit.has_work or is_offered:
        st.session_state["is lost"] = False
    if st.session_state.get("is lost"):
        prose.warn(_LOST)
    if visit.remarks:
        prose.warn(" ".join(visit.remarks))

"""Give a tab its work back after a refresh or a sleep, or tell it what became of the work.

`tab.js` reports the tab's secrets, under which `keeping.KEEPER` holds its visit.
"""

import secrets
from typing import Any

import streamlit as st

from fairshift.notices import InputError
from fairshift_dashboard import autosave, saving
from fairshift_dashboard.keeping import KEEPER, current_connection, current_visit, is_connected
from fairshift_dashboard.routes import LINK_PARAMETER
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, send_afresh, show_refusal
from fairshift_dashboard.widgets.components import component
from fairshift_dashboard.widgets.links import open_tabs, reopen_tabs

_LOST = (
    "Your table and pins are gone: the server has restarted, or this tab was away too long. If you "
    "saved a study, open it on the Review page."
)


def resume() -> Visit | None:
    """Return this tab's visit, or None while it may have work kept and has yet to report."""
    state = st.session_state
    nonce = state.setdefault("nonce", secrets.token_hex(8))  # tells this session's report from old
    component_state = state.get("tab-secret") or {}
    report = component_state.get("tab") or {}
    if "secret" not in state and report.get("session") == nonce:
        _take_report(report)
    visit = None
    if "secret" in state or "visit" in state or KEEPER.is_empty:
        visit = current_visit()
        if not state.get("is linked"):
            state["is linked"] = True
            _follow_address(visit)
    data = {
        "isKnown": "secret" in state,
        "hasWork": visit is not None and visit.has_work,
        "session": nonce,
        "tabs": open_tabs(),
    }
    component("tab.js")(key="tab-secret", data=data, on_tab_change=lambda: None)
    return visit


def _take_report(report: dict[str, Any]) -> None:
    """Take the tab's newest secret for this session, with any visit that its secrets have kept."""
    state = st.session_state
    offered = [str(secret) for secret in report["secrets"]]
    state["secret"] = offered[0]
    send_afresh()
    reopen_tabs(report.get("tabs") or {})
    kept = KEEPER.claim(offered, is_connected)
    if kept:
        state["visit"] = kept
    elif report["hadWork"]:
        state["is lost"] = True


def _follow_address(visit: Visit) -> None:
    """Act on the key, or the example and settings, in the address that the tab was opened with."""
    parameters = st.query_params.to_dict()
    if LINK_PARAMETER in parameters:
        attempt("link", lambda: _use_key(visit, parameters[LINK_PARAMETER]))
    elif parameters != saving.link_parameters(visit):
        attempt("link", lambda: saving.follow_link(visit, parameters))


def _use_key(visit: Visit, key: str) -> None:
    """Check the link's key, and open any file that was named on the command line."""
    if visit.has_key:  # Back can lead to the link again, and must not start the work afresh
        return
    if not KEEPER.is_key(key):
        raise InputError(
            "This link's key is out of date. Use the link that fairshift printed when it last "
            "started."
        )
    visit.has_key = True
    if KEEPER.given:
        given = KEEPER.given.copy()
        visit.open_study(given)
        visit.saved_as = visit.fingerprint if given.saved_as else None


def keep(visit: Visit) -> None:
    """Keep the visit on the server for the tab's next load, and autosave it if it has changed."""
    state = st.session_state
    if not (visit.has_work or visit.has_key or state.get("had work")):
        return
    state["had work"] = True
    if "secret" in state:
        KEEPER.keep(state["secret"], visit, current_connection())
    version = visit.autosave_name, visit.is_unsaved, visit.fingerprint
    if visit.has_key and state.get("autosaved") != version:
        attempt("autosave", lambda: autosave.update(visit))
        state["autosaved"] = version


def say_what_happened(visit: Visit, *, is_offered: bool) -> None:
    """Show errors and changes that belong to no control. `is_offered`: an autosave is on offer."""
    show_refusal("link")
    show_refusal("autosave")
    show_refusal("pin left behind")
    if visit.has_work or is_offered:
        st.session_state["is lost"] = False
    if st.session_state.get("is lost"):
        prose.warn(_LOST)
    if visit.remarks:
        prose.warn(*visit.remarks)

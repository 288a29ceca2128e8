"""A tab gets its work back after a refresh or a sleep, or is told what became of it."""

import secrets
from functools import partial

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from fairshift.notices import counted, quoted
from fairshift.storage.study_file import read_study
from fairshift_dashboard import autosave, saving
from fairshift_dashboard.keeping import KEEPER, current_visit
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, send_afresh, show_refusal
from fairshift_dashboard.widgets.components import component

_LOST = (
    "Your table and pins are gone: the server has restarted, or this tab was away too long. If you "
    "saved a study, open it on the Review page."
)
_left_behind: list[bytes] = []


def look_for_autosave() -> None:
    _left_behind[:] = filter(None, [autosave.read()])


def resume() -> Visit | None:
    """This tab's visit. None while the tab has yet to say who it is, and may have work kept."""
    state = st.session_state
    nonce = state.setdefault("nonce", secrets.token_hex(8))
    told = (state.get("tab-secret") or {}).get("tab") or {}
    if "secret" not in state and told.get("session") == nonce:
        state["secret"] = str(told["secrets"][0])
        send_afresh()
        if kept := KEEPER.claim([str(each) for each in told["secrets"]]):
            state["visit"] = kept
        elif told["hadWork"]:
            state["is lost"] = True
    visit = current_visit() if "secret" in state or "visit" in state or KEEPER.is_empty else None
    if visit and not state.get("is linked"):
        state["is linked"], parameters = True, st.query_params.to_dict()
        if parameters != saving.link_parameters(visit):
            attempt("link", lambda: saving.follow_link(visit, parameters))
    has_work = bool(visit and visit.has_work)
    data = {"isKnown": "secret" in state, "hasWork": has_work, "session": nonce}
    component("tab.js")(key="tab-secret", data=data, on_tab_change=lambda: None)
    if visit:
        keep(visit)
    return visit


def keep(visit: Visit) -> None:
    context, state = get_script_run_ctx(), st.session_state
    if not (visit.has_work or state.get("had work")):
        return
    state["had work"] = True
    if context and "secret" in state:
        KEEPER.keep(state["secret"], visit, context.session_id)
    if KEEPER.is_local and state.get("autosaved") != visit.fingerprint:
        state["autosaved"] = visit.fingerprint
        attempt("autosave", lambda: autosave.write(visit))


def say_what_happened(visit: Visit) -> None:
    show_refusal("link")
    show_refusal("autosave")
    if _left_behind and not visit.has_work:
        _offer(visit, _left_behind[0])
    elif st.session_state.get("is lost") and not visit.has_work:
        prose.warn(_LOST)
    if visit.remarks:
        prose.warn(" ".join(visit.remarks))


def _offer(visit: Visit, data: bytes) -> None:
    def answer(restore: bool) -> None:
        _left_behind.clear()
        st.session_state["is lost"] = False
        if restore:
            saving.reopen(visit, data)
            visit.saved_as = None
        else:
            autosave.discard(data)

    study = read_study(data)
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.warn(
            f"When fairshift last stopped you were working on {quoted(study.table.mark.name)}, "
            f"with {counted(len(study.review.pins), 'pin')}. Your settings were kept."
        )
        st.button(
            "Restore them", type="primary", on_click=attempt, args=["link", partial(answer, True)]
        )
        st.button("Discard them", on_click=answer, args=[False])

"""A visit outlives its connection, tied to a secret that only its browser tab holds.

Each load of a page makes a new secret, and offers the tab's earlier ones. So a duplicated tab
starts from a copy of the work, and the two never change each other's.
"""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from fairshift_dashboard.visit import Visit, new_autosave_name

KEPT_SECONDS = 3600.0
_REPLACED_SECONDS = 120.0
_MOST_ABSENT = 50


@dataclass
class _Kept:
    visit: Visit
    session: str
    seen: float
    is_replaced: bool = False


class Keeper:
    """Only the link with the `link_key` opens the `given` file and reaches the autosaves."""

    def __init__(self) -> None:
        self.given: Visit | None = None
        self.link_key = secrets.token_urlsafe(24)
        self._kept: dict[str, _Kept] = {}
        self._lock = threading.Lock()

    @property
    def is_empty(self) -> bool:
        return not self._kept

    def is_key(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(), self.link_key.encode())

    def claim(self, offered: Sequence[str], is_connected: Callable[[str], bool]) -> Visit | None:
        """The work that is kept under the first of these secrets that has any.

        A reloaded tab goes on with the same autosave, and a duplicated one starts its own.
        """
        with self._lock:
            kept = next((self._kept[each] for each in offered if each in self._kept), None)
            if kept is None:
                return None
            kept.is_replaced, claimed = True, kept.visit.copy()
            renamed = claimed if is_connected(kept.session) else kept.visit
            renamed.autosave_name = new_autosave_name()
            return claimed

    def keep(self, secret: str, visit: Visit, session: str) -> None:
        with self._lock:
            self._kept[secret] = _Kept(visit, session, time.monotonic())

    def sweep(self, is_connected: Callable[[str], bool]) -> None:
        """Let go of the visits that have been away too long. One that has the key stays."""
        now = time.monotonic()
        with self._lock:
            for kept in self._kept.values():
                kept.seen = now if is_connected(kept.session) else kept.seen
            newest = sorted(self._kept.items(), key=lambda item: -item[1].seen)
            absent = [(secret, kept) for secret, kept in newest if kept.seen < now]
            for at, (secret, kept) in enumerate(absent):
                is_owner = kept.visit.has_key
                limit = _REPLACED_SECONDS if kept.is_replaced else KEPT_SECONDS
                is_late = now - kept.seen > limit or at >= _MOST_ABSENT
                if is_late and (kept.is_replaced or not is_owner):
                    del self._kept[secret]


KEEPER = Keeper()
_connected: set[str] = set()


@st.cache_resource(show_spinner=False, scope="session", on_release=_connected.discard)
def current_connection() -> str:
    """Streamlit releases it when the socket closes. A tab that reconnects gets another."""
    _connected.add(name := secrets.token_hex(8))
    return name


def is_connected(name: str) -> bool:
    return name in _connected


def current_visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]

"""Keep each visit on the server after its connection ends, under a secret that its tab holds.

Each load of a page makes a new secret, and offers the tab's earlier ones. So a duplicated tab
starts from a copy of the work, and the two never change each other's.
"""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:  # the server needs the keeper before the core is imported
    from fairshift_dashboard.visit import Visit

# These bound the memory that is held for tabs that have disconnected.
KEPT_SECONDS = 3600.0
_REPLACED_SECONDS = 120.0  # for a visit that a later load of the tab has copied
_MOST_ABSENT = 50


@dataclass
class _Kept:
    """A visit, the name of its connection, and when that was last `seen` open."""

    visit: "Visit"
    session: str
    seen: float
    is_replaced: bool = False


class Keeper:
    """The visits of all tabs, by secret.

    `given` has the file that was named on the command line. Only a link with the `link_key` opens
    it, or reaches the autosaves.
    """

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

    def claim(self, offered: Sequence[str], is_connected: Callable[[str], bool]) -> "Visit | None":
        """Return a copy of the visit that is kept under the first of these secrets to have one.

        A reloaded tab goes on with the same autosave, and a duplicated one starts its own.
        """
        from fairshift_dashboard.visit import new_autosave_name

        with self._lock:
            kept = next((self._kept[each] for each in offered if each in self._kept), None)
            if kept is None:
                return None
            kept.is_replaced = True
            claimed = kept.visit.copy()
            if is_connected(kept.session):  # the tab was duplicated
                claimed.autosave_name = new_autosave_name()
            else:
                kept.visit.autosave_name = new_autosave_name()
            return claimed

    def keep(self, secret: str, visit: "Visit", session: str) -> None:
        with self._lock:
            self._kept[secret] = _Kept(visit, session, time.monotonic())

    def sweep(self, is_connected: Callable[[str], bool]) -> None:
        """Forget the visits whose tabs have been away too long, or that are too many.

        One that has the key is forgotten only after a later load of its tab has copied it.
        """
        now = time.monotonic()
        with self._lock:
            for kept in self._kept.values():
                if is_connected(kept.session):
                    kept.seen = now
            newest_first = sorted(self._kept.items(), key=lambda item: -item[1].seen)
            absent = [(secret, kept) for secret, kept in newest_first if kept.seen < now]
            for rank, (secret, kept) in enumerate(absent):
                if kept.visit.has_key and not kept.is_replaced:
                    continue
                lifetime = _REPLACED_SECONDS if kept.is_replaced else KEPT_SECONDS
                if now - kept.seen > lifetime or rank >= _MOST_ABSENT:
                    del self._kept[secret]


KEEPER = Keeper()
_connected: set[str] = set()


@st.cache_resource(show_spinner=False, scope="session", on_release=_connected.discard)
def current_connection() -> str:
    """Return a name for this tab's connection. A tab that reconnects gets another.

    Streamlit releases the cached name when the socket closes, which marks it as disconnected.
    """
    name = secrets.token_hex(8)
    _connected.add(name)
    return name


def is_connected(name: str) -> bool:
    return name in _connected


def current_visit() -> "Visit":
    """Return this session's visit, starting one if there is none."""
    from fairshift_dashboard.visit import Visit

    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]

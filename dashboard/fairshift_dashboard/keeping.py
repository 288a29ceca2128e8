"""A visit outlives its connection, tied to a secret that only its browser tab holds.

Each load of a page makes a new secret, and offers the tab's earlier ones. So a duplicated tab
starts from a copy of the work, and the two never change each other's.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import streamlit as st

from fairshift_dashboard.visit import Visit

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
    """`is_local` means that fairshift opened the browser itself, so the server has one user.

    `first` is what a new visit starts from.
    """

    def __init__(self) -> None:
        self.is_local = False
        self.first: Visit | None = None
        self._kept: dict[str, _Kept] = {}
        self._lock = threading.Lock()

    @property
    def is_empty(self) -> bool:
        return not self._kept

    def fresh(self) -> Visit:
        return Visit() if self.first is None else _copy(self.first)

    def claim(self, secrets: Sequence[str]) -> Visit | None:
        """The work that is kept under the first of these secrets that has any."""
        with self._lock:
            kept = next((self._kept[each] for each in secrets if each in self._kept), None)
            if kept is None:
                return None
            kept.is_replaced = True
            return _copy(kept.visit)

    def keep(self, secret: str, visit: Visit, session: str) -> None:
        with self._lock:
            self._kept[secret] = _Kept(visit, session, time.monotonic())

    def sweep(self, is_connected: Callable[[str], bool]) -> None:
        """Let go of the visits whose owners have been away too long."""
        now, longest = time.monotonic(), math.inf if self.is_local else KEPT_SECONDS
        with self._lock:
            for kept in self._kept.values():
                kept.seen = now if is_connected(kept.session) else kept.seen
            newest = sorted(self._kept.items(), key=lambda item: -item[1].seen)
            absent = [(secret, kept) for secret, kept in newest if kept.seen < now]
            for at, (secret, kept) in enumerate(absent):
                limit = min(longest, _REPLACED_SECONDS) if kept.is_replaced else longest
                if now - kept.seen > limit or (at >= _MOST_ABSENT and not self.is_local):
                    del self._kept[secret]


def _copy(visit: Visit) -> Visit:
    aside = visit.set_aside and replace(visit.set_aside)
    return replace(visit, refits=dict(visit.refits), set_aside=aside)


KEEPER = Keeper()


def current_visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = KEEPER.fresh()
    return st.session_state["visit"]

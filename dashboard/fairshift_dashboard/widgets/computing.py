"""Caches of results, and the progress bars that show while they are filled.

What comes from an example is shared by all visitors. What comes from an upload is kept for its own
session alone. Fitted results and light views have separate caches, so that views evict no fit.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.frontend import Workspace
from fairshift.notices import Progress, silent
from fairshift_dashboard.visit import Visit

Result = TypeVar("Result")
_QUIET_SECONDS = 0.2  # between updates of a progress bar, so that quick work shows none
_drawing = threading.Lock()
_other_place: ContextVar[DeltaGenerator | None] = ContextVar("place", default=None)


@dataclass
class _Slot:
    """Streamlit caches the slot and not the work, so that the work can show its progress."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    is_filled: bool = False
    value: Any = None


@st.cache_resource(max_entries=60, show_spinner=False)
def _shared_result(key: str) -> _Slot:
    return _Slot()


@st.cache_resource(max_entries=12, show_spinner=False, scope="session")
def _own_result(key: str) -> _Slot:
    return _Slot()


@st.cache_resource(max_entries=300, show_spinner=False)
def _shared_view(key: str) -> _Slot:
    return _Slot()


@st.cache_resource(max_entries=30, show_spinner=False, scope="session")
def _own_view(key: str) -> _Slot:
    return _Slot()


def _filled(slot: _Slot, work: Callable[[], Result]) -> Result:
    """Return the slot's value, doing the work first if no session has done it yet."""
    with slot.lock:
        if not slot.is_filled:
            slot.value = work()
            slot.is_filled = True
        return slot.value


def progress_in(place: DeltaGenerator) -> Progress:
    """Return a callback that draws a progress bar in this place.

    Drawing also lets Streamlit stop a run that nobody waits for any more.
    """
    last_drawn = time.monotonic()

    def progress(share: float, task: str) -> None:
        nonlocal last_drawn
        if time.monotonic() - last_drawn > _QUIET_SECONDS:
            place.progress(share, task)
            last_drawn = time.monotonic()

    return progress


@contextmanager
def progress_here() -> Iterator[None]:
    """Show progress here, for a workspace that an earlier run opened and whose place is gone."""
    token = _other_place.set(st.empty())
    try:
        yield
    finally:
        _other_place.reset(token)


def workspace(visit: Visit) -> Workspace:
    """Return the visit's tables with their cache. Slow steps show their progress here."""
    own_place = st.empty()
    slots = _shared_result if visit.is_shareable else _own_result

    def memory(key: Hashable, work: Callable[[Progress], Result]) -> Result:
        slot = slots(repr(key))
        if slot.is_filled:
            return slot.value
        place = _other_place.get() or own_place
        try:
            with place, st.spinner("Working"):
                return _filled(slot, lambda: work(progress_in(place)))
        finally:
            place.empty()

    return Workspace(visit.sources, visit.files, memory)


def unseen_workspace(visit: Visit) -> Workspace:
    """Return an example's tables with the cache that all visitors share, for use with no page."""
    assert visit.is_shareable

    def memory(key: Hashable, work: Callable[[Progress], Result]) -> Result:
        return _filled(_shared_result(repr(key)), lambda: work(silent))

    return Workspace(visit.sources, visit.files, memory)


def remembered(visit: Visit, key: Hashable, work: Callable[[], Result]) -> Result:
    """Return `work()`, cached by the visit's files, its settings and `key`.

    It is for something light, such as a scene. `key` must hold all else that the work depends on.
    """
    return remembered_by_files(visit, (key, visit.settings), work)


def remembered_by_files(visit: Visit, key: Hashable, work: Callable[[], Result]) -> Result:
    """As `remembered`, for work that outlasts a change of settings. `key` has any that it reads."""
    slots = _shared_view if visit.is_shareable else _own_view
    return _filled(slots(repr((key, visit.data_key))), work)


def in_turn(work: Callable[[], Result]) -> Result:
    """Return `work()`, once no other visitor's is under way. It must fit nothing, and draw nothing.

    It is for half a second of pure Python, such as a slider's frames. Threads cannot share that
    among cores, and many at once starve every light request of Python's lock.
    """
    with _drawing:
        return work()

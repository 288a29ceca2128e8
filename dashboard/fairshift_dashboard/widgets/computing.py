"""Results are computed once: for all visitors if they come from an example, else for one."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from fairshift.analyses.settings import Settings, Sources
from fairshift.notices import Progress
from fairshift_dashboard.visit import Visit

Result = TypeVar("Result")
_QUIET_SECONDS = 0.2


@dataclass
class _Slot:
    """Streamlit caches the slot and not the work, so that the work can show its progress."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    is_filled: bool = False
    value: Any = None


@st.cache_resource(max_entries=24, show_spinner=False)
def _shared_result(key: str) -> _Slot:
    return _Slot()


@st.cache_resource(max_entries=8, show_spinner=False, scope="session")
def _own_result(key: str) -> _Slot:
    return _Slot()


@st.cache_resource(max_entries=300, show_spinner=False)
def _shared_view(key: str) -> _Slot:
    return _Slot()


@st.cache_resource(max_entries=20, show_spinner=False, scope="session")
def _own_view(key: str) -> _Slot:
    return _Slot()


def _filled(slot: _Slot, work: Callable[[], Result]) -> Result:
    with slot.lock:
        if not slot.is_filled:
            slot.value, slot.is_filled = work(), True
        return slot.value


def analysed(
    visit: Visit,
    analysis: Callable[[Sources, Settings, Progress], Result],
    settings: Settings | None = None,
) -> Result:
    """An analysis of the study's tables, under its settings unless others are given."""
    chosen = settings or visit.settings
    work = partial(analysis, visit.sources, chosen)
    return computed(visit, (analysis.__name__, chosen), work)


def computed(visit: Visit, name: Hashable, work: Callable[[Progress], Result]) -> Result:
    """Slow work on the study's tables. `name` must hold all else that the result depends on."""
    key = repr((name, visit.data_key))
    place, start = st.empty(), time.monotonic()

    def progress(share: float, task: str) -> None:
        if time.monotonic() - start > _QUIET_SECONDS:
            place.progress(share, task)

    slot = (_shared_result if visit.is_shareable else _own_result)(key)
    if slot.is_filled:
        return slot.value
    try:
        with place, st.spinner("Working"):
            return _filled(slot, lambda: work(progress))
    finally:
        place.empty()


def remembered(visit: Visit, key: Hashable, work: Callable[[], Result]) -> Result:
    """Something light, such as a scene, that follows from the study's settings and from `key`."""
    slots = _shared_view if visit.is_shareable else _own_view
    return _filled(slots(repr((key, visit.data_key, visit.settings))), work)

"""Free a visitor's uploads once they have left."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from streamlit.runtime import get_instance

from fairshift_dashboard.keeping import KEEPER


@asynccontextmanager
async def cleaning_sessions(app: st.App) -> AsyncIterator[None]:
    gc.freeze()  # the libraries' objects would make each full collection a stall for everyone
    tasks = [asyncio.create_task(job()) for job in (_sweep, _expire_visits)]
    yield
    for task in tasks:
        task.cancel()


async def _expire_visits() -> None:
    while True:
        await asyncio.sleep(st.get_option("server.disconnectedSessionTTL") / 4)
        KEEPER.sweep(get_instance().is_active_session)


async def _sweep() -> None:
    """Streamlit holds on to an expired session until other visitors displace it.

    It has no public way to let one go. Should the private names used here change, uploads are
    freed later, as Streamlit sees fit, and the log says so.
    """
    known: set[Any] = set()
    try:
        from streamlit.runtime.state import SessionState

        while True:
            await asyncio.sleep(st.get_option("server.disconnectedSessionTTL") / 4)
            present = {each.session for each in get_instance()._session_mgr.list_sessions()}
            for gone in known - present:
                gone.shutdown()
                if not isinstance(gone._session_state, SessionState):
                    raise TypeError("A session keeps its state elsewhere.")
                gone._session_state = SessionState()  # clear() would keep the widgets' callbacks
            gc.collect()
            known = present
    except (AttributeError, ImportError, TypeError):
        logging.getLogger(__name__).warning(
            "With streamlit %s, uploads cannot be freed as soon as their owner leaves.",
            st.__version__,
        )

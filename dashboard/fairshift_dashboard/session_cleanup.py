"""Free a visitor's uploads once they have left."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.state import SessionState


@asynccontextmanager
async def cleaning_sessions(app: st.App) -> AsyncIterator[None]:
    gc.freeze()  # the libraries' objects would make each full collection a stall for everyone
    task = asyncio.create_task(_sweep())
    yield
    task.cancel()


async def _sweep() -> None:
    """Streamlit holds on to an expired session until other visitors displace it.

    It has no public way to let one go. A browser test guards the private names used here.
    """
    known: set[AppSession] = set()
    while True:
        await asyncio.sleep(st.get_option("server.disconnectedSessionTTL") / 4)
        present = {each.session for each in get_instance()._session_mgr.list_sessions()}
        for gone in known - present:
            gone.shutdown()
            gone._session_state = SessionState()  # clear() would keep the widgets' callbacks
        gc.collect()
        known = present

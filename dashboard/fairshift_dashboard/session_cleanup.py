"""Free a visitor's uploads once they have left.

Streamlit has no call for this. It holds an expired session until another one closes, and the
session that it served last until it serves another, which on a quiet server may be never. So an
empty socket stands in for that other visitor. It is opened anew after each arrival, which makes it
the last to be served, and again whenever a session has expired.
"""

import asyncio
import gc
import time
from collections import deque

import streamlit as st
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairshift_dashboard.keeping import KEEPER, is_connected


class _StandIn:
    """An in-process WebSocket that sends nothing, so no page runs for it.

    It copies the ASGI scope of a real one, `like`, but for anything that identifies the visitor.
    """

    def __init__(self, app: ASGIApp, like: Scope) -> None:
        host = [header for header in like["headers"] if header[0] == b"host"]
        anonymous = {**like, "headers": host, "subprotocols": [], "query_string": b""}
        self._inbox: asyncio.Queue[Message] = asyncio.Queue()
        self._inbox.put_nowait({"type": "websocket.connect"})
        self._task = asyncio.ensure_future(app(anonymous, self._inbox.get, self._ignore))

    async def _ignore(self, message: Message) -> None:
        pass

    def leave(self) -> None:
        self._inbox.put_nowait({"type": "websocket.disconnect", "code": 1000})


class SessionCleanup:
    """ASGI middleware that sees each WebSocket open and close, and frees expired sessions."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._lifetime: float = st.get_option("server.disconnectedSessionTTL")
        self._closed: deque[tuple[float, Scope]] = deque()
        self._stand_in: _StandIn | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            gc.freeze()  # or each full collection would scan the libraries, and stall everyone
            sweeping = asyncio.create_task(self._sweep())
            try:
                await self._app(scope, receive, send)
            finally:
                sweeping.cancel()
        elif scope["type"] == "websocket":
            await self._serve_socket(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _serve_socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve a WebSocket. Renew the stand-in when it has a session, and note when it closes."""
        unrouted = dict(scope)  # routing changes the scope in place
        has_session = False

        async def watched_receive() -> Message:
            nonlocal has_session
            message = await receive()
            if message["type"] == "websocket.receive" and not has_session:
                has_session = True
                self._renew_stand_in(unrouted)
            return message

        try:
            await self._app(scope, watched_receive, send)
        finally:
            if has_session:
                self._closed.append((time.monotonic(), unrouted))

    def _renew_stand_in(self, like: Scope) -> None:
        former = self._stand_in
        self._stand_in = _StandIn(self._app, like)
        if former:
            former.leave()

    async def _sweep(self) -> None:
        """Free what has expired, four times in each lifetime of a session, until cancelled."""
        while True:
            await asyncio.sleep(self._lifetime / 4)
            KEEPER.sweep(is_connected)
            gc.collect()
            expired = None
            while self._closed:
                closed_at, scope = self._closed[0]
                if time.monotonic() - closed_at <= self._lifetime:
                    break
                self._closed.popleft()
                expired = scope
            if expired:
                self._renew_stand_in(expired)

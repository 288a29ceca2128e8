"""Let Streamlit hear one click at a time from each browser.

It answers each click in a new thread, at once, and stops the thread before. If two arrive together,
as they do on a busy server, both threads then write the widgets' values, or the first never does.
Either way a change is lost. So a click is held until the run for the last one draws something,
which it does as soon as its callbacks are over.
"""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

_LONGEST_HOLD = 10  # seconds, so that a run which never starts cannot block the page for good


class _Socket:
    """One browser's WebSocket, as Streamlit sees it."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        self._has_run_started = False
        self._is_heard = asyncio.Event()
        self._is_heard.set()

    async def receive(self) -> Message:
        message = await self._receive()
        if BackMsg.FromString(message.get("bytes") or b"").HasField("rerun_script"):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_heard.wait(), _LONGEST_HOLD)
            self._has_run_started = False
            self._is_heard.clear()
        return message

    async def send(self, message: Message) -> None:
        if not self._is_heard.is_set():
            kind = ForwardMsg.FromString(message.get("bytes") or b"").WhichOneof("type")
            self._has_run_started |= kind == "new_session"  # all before it is the last run's
            if self._has_run_started and kind in ("delta", "script_finished"):
                self._is_heard.set()
        await self._send(message)


def clicks_in_order(app: ASGIApp) -> ASGIApp:
    """Return ASGI middleware that holds each click until the one before it has been stored."""

    async def ordered(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            socket = _Socket(receive, send)
            receive, send = socket.receive, socket.send
        await app(scope, receive, send)

    return ordered

"""Streamlit looks up the public address to judge a foreign origin, so it must never see one."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from streamlit import net_util
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from fairshift_dashboard import addresses


@pytest.mark.parametrize(
    ("origin", "is_let_in"),
    [
        (None, True),
        ("https://lectern.test:8501", True),
        ("http://localhost:3000", True),
        ("http://other.test", False),
        ("http://localhost.other.test", False),
        ("http://lectern.test:9", False),
        ("null", False),
    ],
)
def test_no_websocket_makes_streamlit_look_up_an_address(monkeypatch, origin, is_let_in):
    for look_up in ("get_internal_ip", "get_external_ip"):
        monkeypatch.setattr(net_util, look_up, lambda: pytest.fail("an address was looked up"))
    host = "lectern.test:8501"
    events = []

    async def streamlit(scope, receive, send):
        events.append(_is_origin_allowed(origin, host))

    async def send(message):
        events.append(message["type"])

    headers = [(b"host", host.encode())]
    if origin:
        headers.append((b"origin", origin.encode()))
    guarded = addresses.refusing_other_names(streamlit, ["lectern.test"])
    with ThreadPoolExecutor(1) as pool:  # after a browser test, this thread has Playwright's loop
        scope = {"type": "websocket", "headers": headers}
        pool.submit(asyncio.run, guarded(scope, None, send)).result()
    assert events == [True if is_let_in else "websocket.close"]

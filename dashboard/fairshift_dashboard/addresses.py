"""The names that the server answers to, and the link that leads to it."""

import os
import socket
import threading

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import cli_util
from streamlit.web.server.server_util import get_url
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

LOOPBACKS = ("127.0.0.1", "localhost", "::1")
EVERYWHERE = ("0.0.0.0", "::")
_FURTHER_NAMES = "STREAMLIT_SERVER_ALLOWED_HOSTS"
_REFUSAL = (
    "fairshift does not answer to this name. Use the link that it printed, or start it with the "
    f"name in {_FURTHER_NAMES}.\n"
)


def own_names(address: str) -> list[str]:
    """Any other name may be a web site's, pointed here so that its scripts can read the pages."""
    if address in LOOPBACKS:
        return list(LOOPBACKS)
    short = (host := socket.gethostname()).partition(".")[0]
    # No web site's name ends in a number, so these match IPv4 addresses alone.
    numeric = [f"*.{last}" for last in range(256)] if address in EVERYWHERE else []
    return [*LOOPBACKS, address, host, short, f"{short}.local", socket.getfqdn(), *numeric]


def further_names() -> list[str]:
    """Such as a proxy's."""
    return os.environ.get(_FURTHER_NAMES, "").replace(",", " ").split()


def refusing_other_names(app: ASGIApp) -> ASGIApp:
    """Streamlit's setting guards only the socket, which would leave a page loading for ever."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = scope["type"] == "http" and not is_host_allowed(
            Headers(scope=scope).get("host")
        )
        await (PlainTextResponse(_REFUSAL, 403) if is_refused else app)(scope, receive, send)

    return guarded


def announce(query: str, *, open_browser: bool) -> None:
    """Once the port is known."""
    host = st.get_option("browser.serverAddress")
    link = get_url(f"[{host}]" if ":" in host else host) + (query and f"/?{query}")
    lead = "Only this link opens your file" if query else "fairshift is at"
    print(f"{lead}: {link}", flush=True)
    if open_browser:
        threading.Thread(target=cli_util.open_browser, args=[link], daemon=True).start()

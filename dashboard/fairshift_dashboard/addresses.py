"""The host names that the server answers to, and the link that it prints when it starts.

Checking the Host header guards against DNS rebinding, in which a web site points its own name at
this server so that its scripts can read the pages.
"""

import os
import re
import socket
import threading
import webbrowser
from collections.abc import Sequence

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACKS = ("127.0.0.1", "localhost", "::1")
EVERYWHERE = ("0.0.0.0", "::")
_FURTHER_NAMES = "STREAMLIT_SERVER_ALLOWED_HOSTS"
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?")
_REFUSAL = (
    "fairshift does not answer to this name. Use the link that it printed, or start it with the "
    f"name in {_FURTHER_NAMES}.\n"
)


def own_names(address: str) -> list[str]:
    """Return the host names under which a server that listens on this address is reached."""
    if address in LOOPBACKS:
        return list(LOOPBACKS)
    host = socket.gethostname()
    short = host.partition(".")[0]
    # No web site's name ends in a number, so these match IPv4 addresses alone.
    numeric = [f"*.{last}" for last in range(256)] if address in EVERYWHERE else []
    return [*LOOPBACKS, address, host, short, f"{short}.local", socket.getfqdn(), *numeric]


def further_names() -> list[str]:
    """Return the host names that the environment allows too, such as a proxy's."""
    return os.environ.get(_FURTHER_NAMES, "").replace(",", " ").split()


def is_among(host: str, names: Sequence[str]) -> bool:
    """Return whether a request's Host header matches one of the allowed names.

    As in Streamlit's setting, a name may be `*`, or start with `*.` to allow every subdomain.
    """
    parsed = _HOST.fullmatch(host.lower())
    if parsed is None:
        return False
    requested = (parsed["address"] or parsed["name"]).rstrip(".")
    for name in names:
        allowed = name.lower().rstrip(".")
        if allowed in ("*", requested):
            return True
        if allowed.startswith("*.") and requested.endswith(allowed[1:]):
            return True
    return False


def is_allowed_origin(origin: str | None, host: str) -> bool:
    """Return whether a page from this origin may open a WebSocket to this host.

    This is Streamlit's own rule but for its last step, which asks an outside service for this
    machine's public address in order to compare the origin with that.
    """
    if origin is None or origin.partition("://")[2] == host:
        return True
    if not st.get_option("server.enableCORS"):
        return True
    listed = [*st.get_option("server.corsAllowedOrigins"), st.get_option("browser.serverAddress")]
    names = {"localhost", "127.0.0.1", *map(_name_in, listed)} - {None}
    return _name_in(origin) in names


def _name_in(origin: str) -> str | None:
    """Return the host name of an origin, with or without its scheme, or None if it has none."""
    parsed = _HOST.fullmatch(origin.strip().lower().rpartition("://")[2].rstrip("/"))
    return parsed and (parsed["address"] or parsed["name"])


def refusing_other_names(app: ASGIApp, names: Sequence[str]) -> ASGIApp:
    """Return the app, answering 403 to an HTTP request for any other host name.

    Streamlit's own setting guards only the WebSocket, which would leave a page loading for ever.
    A WebSocket from another site is closed here, before Streamlit can look up the public address.
    """

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        responder = app
        if scope["type"] == "http":
            host = Headers(scope=scope).get("host", "")
            if not is_among(host, names):
                responder = PlainTextResponse(_REFUSAL, 403)
        elif scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if not is_allowed_origin(headers.get("origin"), headers.get("host", "")):
                responder = WebSocketClose(WS_1008_POLICY_VIOLATION)
        await responder(scope, receive, send)

    return guarded


def announce(query: str, *, open_browser: bool) -> None:
    """Print the link to the dashboard, and open it if asked. Call it once the port is known."""
    link = f"{_front_page()}/?{query}"
    print(f"Open fairshift with this link: {link}", flush=True)
    print("Its key reaches your files and autosaves. Give others the address alone.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _front_page() -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = st.get_option("browser.serverAddress")
    if ":" in host:  # IPv6
        host = f"[{host}]"
    port = st.get_option("browser.serverPort")
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{host}:{port}/{path}".rstrip("/")

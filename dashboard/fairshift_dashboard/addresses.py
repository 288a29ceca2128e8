"""The names that the server answers to, and the link that leads to it."""

import os
import re
import socket
import threading
import webbrowser
from collections.abc import Sequence

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACKS = ("127.0.0.1", "localhost", "::1")
EVERYWHERE = ("0.0.0.0", "::")
_FURTHER_NAMES = "STREAMLIT_SERVER_ALLOWED_HOSTS"
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?")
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


def is_among(host: str, names: Sequence[str]) -> bool:
    """`host` is a request's header. As in Streamlit's setting, a name may be `*` or start `*.`."""
    if not (parts := _HOST.fullmatch(host.lower())):
        return False
    asked = (parts["address"] or parts["name"]).rstrip(".")
    return any(
        name in ("*", asked) or (name.startswith("*.") and asked.endswith(name[1:]))
        for name in (each.lower().rstrip(".") for each in names)
    )


def refusing_other_names(app: ASGIApp, names: Sequence[str]) -> ASGIApp:
    """Streamlit's setting guards only the socket, which would leave a page loading for ever."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = scope["type"] == "http" and not is_among(
            Headers(scope=scope).get("host", ""), names
        )
        await (PlainTextResponse(_REFUSAL, 403) if is_refused else app)(scope, receive, send)

    return guarded


def announce(query: str, *, open_browser: bool) -> None:
    """Once the port is known."""
    link = f"{_front_page()}/?{query}"
    print(f"Open fairshift with this link: {link}", flush=True)
    print("Its key reaches your files and autosaves. Give others the address alone.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _front_page() -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host, port = st.get_option("browser.serverAddress"), st.get_option("browser.serverPort")
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}:{port}/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")

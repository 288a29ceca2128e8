"""The server. It listens as soon as Streamlit is imported, and loads the pages in the background.

The pages need pandas and scikit-learn, which take about as long to import as a browser takes to
load Streamlit. So the two happen at once, and this module imports none of the pages at its top.
"""

import gc
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fairshift import limits
from fairshift.startup import importing
from fairshift_dashboard import addresses
from fairshift_dashboard.in_order import clicks_in_order
from fairshift_dashboard.keeping import KEEPER
from fairshift_dashboard.routes import DOWNLOAD_ROUTE, LINK_PARAMETER, PLOTLY_ROUTE
from fairshift_dashboard.session_cleanup import SessionCleanup
from fairshift_dashboard.widgets.components import preload_plotly

# A slider's frames make so many objects that, at Python's 700, collecting took a fifth of the time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# A light request gives up Python's lock often, and behind a heavy one would wait 5 ms each time.
_SECONDS_BETWEEN_THREADS = 0.001
_loading = threading.Lock()  # two threads that import one package can each see it half made


def _pages() -> Callable[[], None]:
    """Return what draws the pages, waiting until they are loaded."""
    with _loading:
        return _load_pages()


@cache
def _load_pages() -> Callable[[], None]:
    with importing():
        from fairshift_dashboard import app
        from fairshift_dashboard.widgets.recovering import look_for_autosaves
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    look_for_autosaves()
    return app.show


def _prepare() -> None:
    _pages()
    if KEEPER.given is None:
        from fairshift_dashboard.views.tradeoff.page import fit_opening_example

        fit_opening_example()


def _show() -> None:
    place = st.empty()  # in every run, so that the page's own elements keep their positions
    if _loading.locked():  # the browser would be idle, and its charts will need plotly.js
        with place:
            preload_plotly("preload at the start")
    show_page = _pages()
    place.empty()
    show_page()


def _download(request: Request) -> Response:
    _pages()
    from fairshift_dashboard.widgets.downloads import serve_download

    return serve_download(request)


def _plotly(request: Request) -> Response:
    """Serve plotly.js. Its route names its version, so a browser may cache it for good."""
    from plotly.offline import get_plotlyjs

    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(get_plotlyjs(), headers=headers, media_type="text/javascript")


def serve(address: str, port: int | None, *, open_browser: bool) -> None:
    """Run the server until it is stopped. With no `port`, Streamlit chooses one."""

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        addresses.announce(f"{LINK_PARAMETER}={KEEPER.link_key}", open_browser=open_browser)
        threading.Thread(target=_prepare, daemon=True).start()
        yield

    sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
    names = [*addresses.own_names(address), *addresses.further_names()]
    config = {
        "server.address": address,
        "server.allowedHosts": names,
        # The host name in the link that `announce` prints.
        "browser.serverAddress": "localhost" if address in addresses.EVERYWHERE else address,
        "server.headless": True,
        "logger.hideWelcomeMessage": True,  # its link would lack the key
        "server.showEmailPrompt": False,
        # A full collection after every run costs more than the run, and stalls every visitor.
        "runner.postScriptGC": False,
        "server.fileWatcherType": "none",
        "server.maxUploadSize": limits.MAX_FILE_BYTES // limits.MEGABYTE,
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "viewer",
        "client.showErrorLinks": False,
        "client.disableDataExport": True,  # streamlit's own CSV would let formulas through
        "theme.light.primaryColor": "#1b6fb0",
        "theme.dark.primaryColor": "#3f97da",
    }
    if port is not None:
        config["server.port"] = port
    app = st.App(
        _show,
        lifespan=lifespan,
        routes=[Route(PLOTLY_ROUTE, _plotly), Route(DOWNLOAD_ROUTE, _download)],
        middleware=[
            Middleware(addresses.refusing_other_names, names),
            Middleware(SessionCleanup),
            Middleware(clicks_in_order),
        ],
    )
    app.run(config=config)

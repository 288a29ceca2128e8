"""The dashboard: its pages, and the server that shows them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fairshift import limits
from fairshift.render.html import plotly_script
from fairshift.render.templating import CARD_STYLES
from fairshift_dashboard import addresses, saving
from fairshift_dashboard.keeping import KEEPER
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.session_cleanup import SessionCleanup
from fairshift_dashboard.views.audit.page import audit_page
from fairshift_dashboard.views.data.page import data_page
from fairshift_dashboard.views.data.start import start_page
from fairshift_dashboard.views.lessons.page import lesson_page, lessons_page
from fairshift_dashboard.views.monitor.page import monitor_page
from fairshift_dashboard.views.review.page import review_page
from fairshift_dashboard.views.shift.page import shift_page
from fairshift_dashboard.views.tradeoff.page import tradeoff_page
from fairshift_dashboard.widgets.binding import turn_to
from fairshift_dashboard.widgets.downloads import DOWNLOAD_ROUTE, deliver, serve_download
from fairshift_dashboard.widgets.files import read_arrivals
from fairshift_dashboard.widgets.links import register_pages
from fairshift_dashboard.widgets.pinning import finish_pins_left_behind
from fairshift_dashboard.widgets.recovering import look_for_autosaves, offer_earlier_work
from fairshift_dashboard.widgets.resuming import LINK_PARAMETER, keep, resume, say_what_happened
from fairshift_dashboard.widgets.scrubber import PLOTLY_ROUTE
from fairshift_dashboard.widgets.study_controls import ask_for_data
from fairshift_dashboard.widgets.undoing import watching
from fairshift_dashboard.widgets.wording import keep_typed_words

_HERE = Path(__file__).parent
_LESSON_ROUTES = {"lessons", *(lesson.route for lesson in LESSONS)}


def show() -> None:
    """Draw the page that the address asks for. Streamlit calls this anew after every click."""
    icon = str(_HERE / "icon.svg")
    st.set_page_config("fairshift", icon, layout="wide")
    st.logo(icon)
    st.html(_HERE / "widgets" / "page.css")
    st.html(CARD_STYLES)
    page = _navigation()
    turn_to(page.url_path)
    with st.container(key="unseen"):
        visit = resume()
        if visit is None:
            return
        keep_typed_words(visit)
        finish_pins_left_behind(visit)
        keep(visit)
    if page.url_path in _LESSON_ROUTES:  # a lesson has its own address, and leaves the study alone
        with watching(visit, page.url_path):
            page.run()
        return
    is_review = page.url_path == "review"  # which needs no table
    with st.container(key="notes"):
        read_arrivals()
        is_offered = offer_earlier_work(visit, always=is_review)
        say_what_happened(visit, is_offered=is_offered)
    with st.container(), watching(visit, page.url_path):
        if visit.awaiting and not is_review:
            ask_for_data(visit)
        elif visit.is_asking and not is_review:
            start_page()
        else:
            page.run()
    with st.container(key="unseen-foot"):
        deliver()
    parameters = saving.link_parameters(visit)
    if parameters != st.query_params.to_dict():
        st.query_params.from_dict(parameters)
    keep(visit)


def _navigation() -> Any:
    """Draw the menu, and return the Streamlit page that the address asks for."""
    # The routes are public. The front page is the worked example.
    pages = {
        "data": st.Page(data_page, title="Data", url_path="data"),
        "tradeoff": st.Page(tradeoff_page, title="Trade-off", default=True),
        "audit": st.Page(audit_page, title="Audit", url_path="audit"),
        "shift": st.Page(shift_page, title="Shift", url_path="shift"),
        "monitor": st.Page(monitor_page, title="Monitor", url_path="monitor"),
        "review": st.Page(review_page, title="Review", url_path="review"),
        "lessons": st.Page(lessons_page, title="Lessons", url_path="lessons"),
    }
    for lesson in LESSONS:
        pages[lesson.route] = st.Page(
            partial(lesson_page, lesson),
            title=lesson.title,
            url_path=lesson.route,
            visibility="hidden",
        )
    # The default page has no path of its own.
    alias = st.Page(tradeoff_page, title="Trade-off", url_path="tradeoff", visibility="hidden")
    register_pages(pages.items())
    return st.navigation([*pages.values(), alias], position="top")


def _plotly(request: Request) -> Response:
    """Serve plotly.js. Its route names its version, so a browser may cache it for good."""
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(plotly_script(), headers=headers, media_type="text/javascript")


def serve(address: str, port: int | None, *, open_browser: bool) -> None:
    """Run the server until it is stopped. With no `port`, Streamlit chooses one."""

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        addresses.announce(f"{LINK_PARAMETER}={KEEPER.link_key}", open_browser=open_browser)
        yield

    names = [*addresses.own_names(address), *addresses.further_names()]
    look_for_autosaves()
    config = {
        "server.address": address,
        "server.allowedHosts": names,
        # Left unset, streamlit would ask an outside service for this machine's public address.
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
        show,
        lifespan=lifespan,
        routes=[Route(PLOTLY_ROUTE, _plotly), Route(DOWNLOAD_ROUTE, serve_download)],
        middleware=[Middleware(addresses.refusing_other_names, names), Middleware(SessionCleanup)],
    )
    app.run(config=config)

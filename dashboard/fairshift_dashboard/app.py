"""The dashboard: its menu, and what every page has around it."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from fairshift.render.templating import CARD_STYLES
from fairshift_dashboard import saving
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.views.audit.page import audit_page
from fairshift_dashboard.views.data.page import data_page
from fairshift_dashboard.views.data.start import start_page
from fairshift_dashboard.views.lessons.page import lesson_page, lessons_page
from fairshift_dashboard.views.monitor.page import monitor_page
from fairshift_dashboard.views.review.page import review_page
from fairshift_dashboard.views.shift.page import shift_page
from fairshift_dashboard.views.tradeoff.page import tradeoff_page
from fairshift_dashboard.widgets.binding import turn_to
from fairshift_dashboard.widgets.components import component, preload_plotly
from fairshift_dashboard.widgets.downloads import deliver
from fairshift_dashboard.widgets.files import read_arrivals
from fairshift_dashboard.widgets.links import register_pages
from fairshift_dashboard.widgets.pinning import finish_pins_left_behind
from fairshift_dashboard.widgets.recovering import offer_earlier_work
from fairshift_dashboard.widgets.resuming import keep, resume, say_what_happened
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
        component("presses.js")(key="presses")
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
        preload_plotly("preload")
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

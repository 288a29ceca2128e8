"""The controls that choose a table."""

import streamlit as st

from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.files import once_read, reading_settings, upload_control
from fairshift_datasets.examples import EXAMPLES, Example

_OWN_FILE, _LESSON = "own file", "lesson"


def source_controls(visit: Visit, *, stacked: bool = False) -> None:
    upload, own = visit.upload, visit.own
    titles = {key: example.title for key, example in EXAMPLES.items()}
    titles = ({_OWN_FILE: own.title} if own else {}) | titles
    current = visit.source.key if isinstance(visit.source, Example) else _OWN_FILE
    if not visit.is_example and own is not visit:
        current, titles = _LESSON, {_LESSON: visit.title} | titles

    def choose(key: str) -> None:
        if key in EXAMPLES:
            visit.open_example(EXAMPLES[key])
        elif own and key == _OWN_FILE:
            visit.become(own)

    left, right = (
        (st.container(horizontal=True, vertical_alignment="bottom"), st.container())
        if stacked
        else st.columns(2)
    )
    receive = once_read(visit.open_upload)
    with left:
        # Streamlit knows an option by its title, so another file needs another widget.
        binding = bound(f"table {list(titles.values())[:2]}", current, choose)
        st.selectbox("Table", titles, format_func=titles.__getitem__, **binding)
        if upload is not None:
            reading_settings("table", upload, receive)
    with right:
        upload_control(
            "Or upload CSV, Excel, Parquet, SPSS, SAS or Stata",
            "upload",
            receive,
            visit.forget_refused,
        )
    if upload is not None and upload.problem:
        prose.ask(upload.problem, lambda asked, value: receive(upload.answered(asked, value)))
        st.button("Forget that file", on_click=visit.forget_refused)

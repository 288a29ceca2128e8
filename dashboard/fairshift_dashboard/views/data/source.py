"""The controls that choose a table."""

import streamlit as st

from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.files import once_read, reading_settings, upload_control
from fairshift_datasets.examples import EXAMPLES, Example

# The options that stand for a table which is no example.
_OWN_FILE = "own file"
_LESSON = "lesson"


def source_controls(visit: Visit, *, stacked: bool = False) -> None:
    """Draw the list of tables and the upload box, side by side unless `stacked`."""
    upload = visit.upload
    receive = once_read(visit.open_upload)
    if stacked:
        first = st.container(horizontal=True, vertical_alignment="bottom")
        second = st.container()
    else:
        first, second = st.columns(2)
    with first:
        _table_control(visit)
        if upload is not None:
            reading_settings("table", upload, receive)
    with second:
        label = "Or upload CSV, Excel, Parquet, SPSS, SAS or Stata"
        upload_control(label, "upload", receive, on_removal=visit.forget_refused)
    if upload is not None and upload.problem:
        prose.ask(upload.problem, lambda question, value: receive(upload.answered(question, value)))
        st.button("Forget that file", on_click=visit.forget_refused)


def _table_control(visit: Visit) -> None:
    own = visit.own
    titles = {}
    if isinstance(visit.source, Example):
        current = visit.source.key
    elif own is visit:
        current = _OWN_FILE
    else:
        current = _LESSON
        titles[_LESSON] = visit.title
    if own:
        titles[_OWN_FILE] = own.title
    titles |= {key: example.title for key, example in EXAMPLES.items()}

    def choose(key: str) -> None:
        if key in EXAMPLES:
            visit.open_example(EXAMPLES[key])
        elif own and key == _OWN_FILE:
            visit.become(own)

    # Streamlit knows an option by its title, so another file needs another widget. Only the first
    # two titles can be files'.
    binding = bound(f"table {list(titles.values())[:2]}", current, choose)
    st.selectbox("Table", titles, format_func=titles.__getitem__, **binding)

"""Check on new data: the review's pins on a further table.

That table stays in this browser tab's session. It is no part of the visit, so no study, autosave or
shared cache ever holds it.
"""

from dataclasses import dataclass

import streamlit as st

from fairshift.frontend import RecheckResult, Review, read_new_data
from fairshift.render.blocks import Notices
from fairshift.text import Name, Text
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.blocks import show_blocks
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.files import reading_settings, upload_control

_STATE = "recheck"
_REMOVALS = "recheck removals"  # each gives the upload box a new key, which empties it


@dataclass
class _Check:
    """An upload, with its latest result and the review that this was for."""

    upload: Upload
    review: Review | None = None
    result: RecheckResult | None = None


def recheck_section(review: Review) -> None:
    """Draw the fold that takes a new table, and shows the pins on it beside their signed selves."""
    fold = st.expander("Check on new data", key="recheck fold", on_change="rerun")
    if not fold.open:
        return
    with fold:
        if review.amount_pins:
            prose.say("Amounts have no model to score. Audit the new file, and pin that.")
            return
        prose.say(
            "Each pin decides on a new table, at its signed threshold and with no refit.",
            "The table is not saved with the study, and changes nothing in it.",
        )
        box_key = f"recheck file {st.session_state.get(_REMOVALS, 0)}"
        upload_control("A table of new people", box_key, _receive, _forget)
        check = st.session_state.get(_STATE)
        if check:
            _show_check(check, review)


def _receive(upload: Upload) -> None:
    st.session_state[_STATE] = _Check(upload)


def _forget() -> None:
    st.session_state.pop(_STATE, None)
    st.session_state[_REMOVALS] = st.session_state.get(_REMOVALS, 0) + 1


def _show_check(check: _Check, review: Review) -> None:
    upload = check.upload
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.say(Text("New data: {file}", file=Name(upload.name)))
        with st.container(width=200):
            reading_settings("recheck", upload, _receive)
        st.button("Remove this table", on_click=_forget)
    with prose.refusals():
        if check.result is None or check.review is not review:
            with st.spinner("Scoring the new table"):
                new = read_new_data(upload.data, upload.name, upload.options)
                check.result = RecheckResult(review, new)
            check.review = review
        result = check.result
        card, *details = result.blocks()
        show_blocks("recheck", [card, Notices(result.notices), *details])
        download_button("Report of this check", "recheck.html", result.html, "description")

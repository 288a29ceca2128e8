"""Saving and reopening a study."""

import streamlit as st

from fairshift.notices import quoted
from fairshift.storage.study_file import STUDY_SUFFIX
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, show_refusal
from fairshift_dashboard.widgets.files import upload_control


def save_control(visit: Visit) -> None:
    with_data = not (visit.is_shareable or visit.awaiting) and st.checkbox(
        "Include the data", help="Anyone who gets the study file can then read every row."
    )

    def mark_saved() -> None:
        visit.saved_as = visit.fingerprint

    st.download_button(
        "Save the study",
        lambda: saving.saved(visit, with_data=with_data),
        f"study{STUDY_SUFFIX}",
        on_click=mark_saved,
        icon=":material/save:",
    )


def open_control(visit: Visit) -> None:
    upload_control(
        "Open a saved study",
        "open study",
        lambda file: attempt("open study", lambda: saving.reopen(visit, file.data)),
    )
    if visit.is_unsaved:
        prose.aside("Opening one replaces the present study, which is not saved.")
    show_refusal("open study")


def ask_for_data(visit: Visit) -> None:
    assert visit.awaiting is not None
    name = visit.awaiting.lacking()[0].mark.name
    prose.warn(
        f"This study was saved without its data. To restore every page, upload {quoted(name)}."
    )
    upload_control(
        "The study's data",
        "supply",
        lambda file: attempt("supply", lambda: saving.supply(visit, file.data)),
    )
    show_refusal("supply")
    st.button("Keep only its pins", on_click=lambda: setattr(visit, "awaiting", None))

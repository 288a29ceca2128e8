"""Saving and reopening a study."""

import streamlit as st

from fairshift.notices import quoted
from fairshift.storage.study_file import STUDY_SUFFIX
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Study
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, show_refusal
from fairshift_dashboard.widgets.files import upload_control


def save_control(study: Study) -> None:
    with_data = not (study.is_shareable or study.awaiting) and st.checkbox(
        "Include the data", help="Anyone who gets the study file can then read every row."
    )

    def mark_saved() -> None:
        study.saved_as = study.fingerprint

    st.download_button(
        "Save the study",
        lambda: saving.saved(study, with_data=with_data),
        f"study{STUDY_SUFFIX}",
        on_click=mark_saved,
        icon=":material/save:",
    )


def open_control(study: Study) -> None:
    upload_control(
        "Open a saved study",
        "open study",
        lambda file: attempt("open study", lambda: saving.reopen(study, file.data)),
    )
    if study.is_unsaved:
        prose.aside("Opening one replaces the present study, which is not saved.")
    show_refusal("open study")


def ask_for_data(study: Study) -> None:
    assert study.awaiting is not None
    name = study.awaiting.lacking()[0].mark.name
    prose.warn(
        f"This study was saved without its data. To restore every page, upload {quoted(name)}."
    )
    upload_control(
        "The study's data",
        "supply",
        lambda file: attempt("supply", lambda: saving.supply(study, file.data)),
    )
    show_refusal("supply")
    st.button("Keep only its pins", on_click=lambda: setattr(study, "awaiting", None))

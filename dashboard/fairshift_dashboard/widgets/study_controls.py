"""Saving and reopening a study."""

import streamlit as st

from fairshift.frontend import STUDY_SUFFIX, UNREAD_TREES, has_unread_trees
from fairshift.notices import listed, quoted
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, show_refusal
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.files import upload_control


def save_control(visit: Visit) -> None:
    aside, own_table = visit.set_aside, False
    if aside is not None and not visit.awaiting:
        prose.say(f"Your own table, {quoted(aside.title)}, is set aside. A study holds one table.")
        own_table = st.radio(
            "Save",
            [True, False],
            format_func=lambda own: "Your own table" if own else "The one on screen",
            horizontal=True,
        )
    saved = saving.to_save(visit, own_table=own_table)
    with_data = not (saved.is_shareable or saved.awaiting) and st.checkbox(
        "Include the data", help="Anyone who gets the study file can then read every row."
    )
    if unread := [pin.record.name for pin in saved.review.pins if has_unread_trees(pin.model)]:
        names = listed(unread, len(unread))
        prose.warn(f"The study keeps the figures of {names}, without the model. {UNREAD_TREES}")
    fingerprints = [(each, each.fingerprint) for each in (visit, saved)]

    def mark_saved() -> None:
        for each, fingerprint in fingerprints:
            each.saved_as = fingerprint

    download_button(
        "Save the study",
        f"study{STUDY_SUFFIX}",
        lambda: saving.saved(saved, with_data=with_data),
        "save",
        mark_saved,
    )


def open_control(visit: Visit) -> None:
    upload_control(
        "Open a saved study",
        "open study",
        lambda file: attempt("open study", lambda: saving.reopen(visit, file.data)),
    )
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

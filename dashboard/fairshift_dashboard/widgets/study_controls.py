"""Saving and reopening a study."""

import streamlit as st

from fairshift.frontend import STUDY_SUFFIX, UNREAD_TREES, has_unread_trees
from fairshift.text import Name, Text, listed
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, show_refusal
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.files import upload_control


def save_control(visit: Visit) -> None:
    """Draw the button that downloads the study, with the choices of what it holds."""
    saved = saving.to_save(visit, own_table=_wants_own_table(visit))
    with_data = False
    if not (saved.is_shareable or saved.awaiting):
        warning = "Anyone who gets the study file can then read every row."
        with_data = st.checkbox("Include the data", help=warning)
    unsavable = [pin.record.name for pin in saved.review.pins if has_unread_trees(pin.model)]
    if unsavable:
        pins = listed(Name, unsavable, most=len(unsavable))
        message = Text("The study keeps the figures of {pins}, without the model.", pins=pins)
        prose.warn(message, UNREAD_TREES)
    # These are taken now, since the work may change again before the file arrives.
    visit_fingerprint = visit.fingerprint
    saved_fingerprint = saved.fingerprint

    def mark_saved() -> None:
        visit.saved_as = visit_fingerprint
        saved.saved_as = saved_fingerprint

    download_button(
        "Save the study",
        f"study{STUDY_SUFFIX}",
        lambda: saving.saved(saved, with_data=with_data),
        icon="save",
        on_delivery=mark_saved,
    )


def _wants_own_table(visit: Visit) -> bool:
    """Return whether to save the table that is set aside, asking the user if there is one."""
    if visit.set_aside is None or visit.awaiting:
        return False
    template = "Your own table, {table}, is set aside. A study holds one table."
    prose.say(Text(template, table=Name(visit.set_aside.title)))
    return st.radio(
        "Save",
        [True, False],
        format_func=lambda is_own: "Your own table" if is_own else "The one on screen",
        horizontal=True,
    )


def open_control(visit: Visit) -> None:
    upload_control(
        "Open a saved study",
        "open study",
        lambda file: attempt("open study", lambda: saving.reopen(visit, file.data)),
    )
    show_refusal("open study")


def ask_for_data(visit: Visit) -> None:
    """Ask for the next file that an opened study was saved without."""
    assert visit.awaiting is not None
    name = visit.awaiting.lacking()[0].mark.name
    template = "This study was saved without its data. To restore every page, upload {file}."
    prose.warn(Text(template, file=Name(name)))
    upload_control(
        "The study's data",
        "supply",
        lambda file: attempt("supply", lambda: saving.supply(visit, file.data)),
    )
    show_refusal("supply")
    st.button("Keep only its pins", on_click=lambda: setattr(visit, "awaiting", None))

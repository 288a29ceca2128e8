"""The controls that upload a file, and that say how to read it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from fairshift.enums import DateOrder, DecimalMark
from fairshift.text import Name
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import progress_in

_SEPARATORS = {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar", "space": "Space"}
_ENCODINGS = [
    "utf-8",
    "windows-1252",
    "utf-16",
    "iso-8859-1",
    "windows-1251",
    "shift-jis",
    "gb18030",
]


def upload_control(
    label: str,
    key: str,
    receive: Callable[[Upload], None],
    on_removal: Callable[[], None] | None = None,
) -> None:
    """Draw an upload box, which passes each new file to `receive` once."""
    state = st.session_state

    def changed() -> None:
        file = state[key]
        if file is not None:
            receive(Upload(file.name, file.getvalue()))
            state[f"{key} received"] = file.file_id  # only now, as a newer run can cut this one off
        elif on_removal:
            on_removal()

    # A session's first run, as after a restart, gets the file but calls no callback.
    given = st.file_uploader(label, key=key, on_change=changed)
    if given is not None and given.file_id != state.get(f"{key} received"):
        changed()
        st.rerun()


def once_read(receive: Callable[[Upload], None]) -> Callable[[Upload], None]:
    """Return a callback that leaves the file for `read_arrivals` to read and pass to `receive`.

    A callback itself can show no progress.
    """
    return lambda upload: st.session_state.update({"arrival": (upload, receive)})


def read_arrivals() -> None:
    """Read any file that `once_read` left waiting, with a progress bar, and pass it on."""
    place = st.empty()
    arrival = st.session_state.get("arrival")
    if arrival:
        upload, receive = arrival
        upload.read(progress_in(place))
        del st.session_state["arrival"]
        receive(upload)
        place.empty()


def reading_settings(key: str, upload: Upload, receive: Callable[[Upload], None]) -> None:
    """Draw a file's reading settings. A change passes the file to `receive` again."""

    def setting(name: str) -> dict[str, Any]:
        def store(value: Any) -> None:
            receive(replace(upload, options=replace(upload.options, **{name: value})))

        return bound(f"{key} {name}", getattr(upload.options, name), store)

    def choice(label: str, options: Sequence[str], name: str, **more: Any) -> None:
        st.selectbox(label, options, index=None, placeholder="Detect", **more, **setting(name))

    with st.popover("Reading settings", width="stretch"):
        prose.aside(Name(upload.name))
        sheets = upload.sheets
        if sheets:
            st.selectbox(
                "Sheet", sheets, index=None, placeholder="The first table", **setting("sheet")
            )
        st.number_input(
            "Header row", min_value=1, value=None, placeholder="Detect", **setting("header_row")
        )
        if not sheets:
            choice(
                "Separator",
                list(dict.fromkeys([*_SEPARATORS, upload.options.separator or ","])),
                "separator",
                format_func=lambda separator: _SEPARATORS.get(separator, separator),
                accept_new_options=True,
            )
            encodings = list(dict.fromkeys([*_ENCODINGS, upload.options.encoding]))
            st.selectbox("Encoding", encodings, accept_new_options=True, **setting("encoding"))
        choice("Decimal mark", list(DecimalMark), "decimal")
        choice("Date order", list(DateOrder), "dates")

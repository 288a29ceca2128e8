"""Files coming in, and how to read them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from fairshift.enums import DateOrder, DecimalMark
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
    state = st.session_state

    def changed() -> None:
        if (file := state[key]) is not None:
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
    """A callback can show no progress, so the file waits for `read_arrivals` at the page's top."""
    return lambda upload: st.session_state.update({"arrival": (upload, receive)})


def read_arrivals() -> None:
    place = st.empty()
    if arrival := st.session_state.get("arrival"):
        upload, receive = arrival
        upload.read(progress_in(place))
        del st.session_state["arrival"]
        receive(upload)
        place.empty()


def reading_settings(key: str, upload: Upload, receive: Callable[[Upload], None]) -> None:
    def setting(name: str) -> dict[str, Any]:
        def store(value: Any) -> None:
            receive(replace(upload, options=replace(upload.options, **{name: value})))

        return bound(f"{key} {name}", getattr(upload.options, name), store)

    with st.popover("Reading settings", width="stretch"):
        prose.aside(upload.name)
        if sheets := upload.sheets:
            st.selectbox("Sheet", sheets, None, placeholder="The first table", **setting("sheet"))
        st.number_input("Header row", 1, value=None, placeholder="Find it", **setting("header_row"))
        if not sheets:
            st.selectbox(
                "Separator",
                list(dict.fromkeys([*_SEPARATORS, upload.options.separator or ","])),
                None,
                lambda separator: _SEPARATORS.get(separator, separator),
                placeholder="Find it",
                accept_new_options=True,
                **setting("separator"),
            )
            encodings = list(dict.fromkeys([*_ENCODINGS, upload.options.encoding]))
            st.selectbox("Encoding", encodings, accept_new_options=True, **setting("encoding"))
        st.selectbox(
            "Decimal mark", list(DecimalMark), None, placeholder="Find it", **setting("decimal")
        )
        st.selectbox("Date order", list(DateOrder), None, placeholder="Find it", **setting("dates"))

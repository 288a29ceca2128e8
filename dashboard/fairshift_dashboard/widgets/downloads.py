"""Downloads that are built only after the server has every edit that came before the click.

Streamlit's own download button runs beside the page, so it can miss the last words typed. Here a
click builds the file in the page's next run, and `download.js` then fetches it by a one-time token.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

import pandas as pd
import streamlit as st
from starlette.requests import Request
from starlette.responses import Response

from fairshift.notices import InputError
from fairshift.render.csv import as_csv
from fairshift_dashboard.routes import DOWNLOAD_ROUTE
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.components import component

_FAILED = "The file did not reach the browser. Try again."


@dataclass(eq=False)
class _Parcel:
    """A file that is built, and waits for the browser to fetch it."""

    name: str
    data: bytes
    on_delivery: Callable[[], None] | None
    token: str = field(default_factory=lambda: secrets.token_hex(24))


_waiting: WeakValueDictionary[str, _Parcel] = WeakValueDictionary()  # their sessions hold them


def serve_download(request: Request) -> Response:
    """Answer the browser's request for a waiting file, which is served only once."""
    parcel = _waiting.pop(request.path_params["token"], None)
    if parcel is None:
        return Response(status_code=404)
    return Response(
        parcel.data, headers={"Cache-Control": "no-store"}, media_type="application/octet-stream"
    )


def download_button(
    label: str,
    file_name: str,
    build: Callable[[], bytes],
    icon: str = "download",
    on_delivery: Callable[[], None] | None = None,
) -> None:
    """Draw a button that builds a file when clicked. `on_delivery` is called when it arrives."""
    wanted: set[str] = st.session_state.setdefault("wanted files", set())
    st.button(
        label, key=f"get {label}", on_click=wanted.add, args=[label], icon=f":material/{icon}:"
    )
    if label not in wanted:
        return
    # The request outlives a run that Streamlit cuts short, and ends only with a file or an error.
    with prose.refusals():
        try:
            parcel = _Parcel(file_name, build(), on_delivery)
        except InputError:
            wanted.discard(label)
            raise
        _waiting[parcel.token] = parcel
        _parcels()[parcel.token] = parcel
        wanted.discard(label)


def csv_button(label: str, file_name: str, sheet: Callable[[], pd.DataFrame]) -> None:
    download_button(label, file_name, lambda: as_csv(sheet()))


def deliver() -> None:
    """Have the browser fetch each waiting file.

    Call it at the foot of every page, so that a download goes on if the user moves to another.
    """

    def done(token: str) -> None:
        report = st.session_state[f"parcel-{token}"].get("done")
        parcel = _parcels().pop(token, None)
        if not (report and report["isDelivered"]):
            st.toast(_FAILED)
        elif parcel and parcel.on_delivery:
            parcel.on_delivery()

    for token, parcel in list(_parcels().items()):
        data = {"url": "." + DOWNLOAD_ROUTE.format(token=token), "name": parcel.name}
        component("download.js")(
            key=f"parcel-{token}", data=data, on_done_change=partial(done, token)
        )


def _parcels() -> dict[str, _Parcel]:
    """Return this session's waiting files, by token."""
    return st.session_state.setdefault("parcels", {})

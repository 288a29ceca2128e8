"""A slider that is live while it is dragged, and the one way in which charts reach a page."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import streamlit as st

from fairshift.reporting.charts.scene import Chart, Reel, Scene

PLOTLY_ROUTE = f"/assets/plotly-{version('plotly')}.min.js"


@cache
def _asset(name: str) -> str:
    return (Path(__file__).parent / name).read_text("utf-8")


def scrubber(
    reel: Reel, key: str, frame: int = 0, on_release: Callable[[int], None] | None = None
) -> None:
    def reported() -> dict[str, int]:
        return st.session_state.get(key, {}).get("position") or {}

    def released() -> None:
        if on_release is not None and (position := reported()):
            on_release(min(max(int(position["frame"]), 0), reel.length - 1))

    mount = st.components.v2.component(
        "fairshift_scrubber",
        js=_asset("scrubber.js"),
        css=_asset("scrubber.css"),
        isolate_styles=False,  # plotly puts its own styles in the document's head
    )
    data = {"scene": reel.json, "frame": frame, "serial": reported().get("serial")}
    mount(key=key, data=data | {"plotly": f".{PLOTLY_ROUTE}"}, on_position_change=released)


def show_charts(key: str, *charts: Chart) -> None:
    scrubber(Scene(charts).reel, key)

"""Sliders that are live while they are dragged, and the one way in which charts reach a page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

import streamlit as st

from fairshift.render.html import SCRUBBER_SCRIPTS, SCRUBBER_STYLES
from fairshift.render.scene import Chart, Scene
from fairshift.render.scene_json import scene_json
from fairshift_dashboard.widgets.binding import attempt
from fairshift_dashboard.widgets.components import component
from fairshift_dashboard.widgets.prose import audience

PLOTLY_ROUTE = f"/assets/plotly-{version('plotly')}.min.js"
_SLIDERS = ("first", "second")


@dataclass(frozen=True)
class Position:
    """A slider's value, and what to do with a new one when it is let go."""

    value: float
    on_release: Callable[[float], None]


def scrubber(scene: str, key: str, *positions: Position) -> None:
    """`scene` comes from `scene_json`."""

    def reported(name: str) -> dict[str, float]:
        return st.session_state.get(key, {}).get(name) or {}

    def released(name: str, position: Position) -> None:
        if report := reported(name):
            attempt(key, lambda: position.on_release(float(report["value"])))

    sliders = list(zip(_SLIDERS, positions, strict=False))
    data = {
        "scene": scene,
        "plotly": f".{PLOTLY_ROUTE}",
        "sliders": [
            {"value": p.value, "serial": reported(name).get("serial")} for name, p in sliders
        ],
    }
    callbacks = {f"on_{name}_change": partial(released, name, p) for name, p in sliders}
    component(*SCRUBBER_SCRIPTS, "scene.js", css=SCRUBBER_STYLES)(key=key, data=data, **callbacks)


def show_charts(key: str, *charts: Chart) -> None:
    scrubber(scene_json(Scene(charts), audience()), key)

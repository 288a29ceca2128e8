"""Draw charts, with any sliders that move them.

Every frame of a scene is sent to the browser at once, so a drag needs no server. Python hears only
where a slider is let go.
"""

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
    """Draw a scene, as `scene_json` wrote it, with a position for each of its sliders."""

    def reported(name: str) -> dict[str, float]:
        return st.session_state.get(key, {}).get(name) or {}

    def released(name: str, position: Position) -> None:
        report = reported(name)
        if report:
            attempt(key, lambda: position.on_release(float(report["value"])))

    sliders = []
    callbacks = {}
    for name, position in zip(_SLIDERS, positions, strict=False):
        # The serial tells the browser which of its reports this value answers.
        sliders.append({"value": position.value, "serial": reported(name).get("serial")})
        callbacks[f"on_{name}_change"] = partial(released, name, position)
    data = {"scene": scene, "plotly": f".{PLOTLY_ROUTE}", "sliders": sliders}
    component(*SCRUBBER_SCRIPTS, "scene.js", css=SCRUBBER_STYLES)(key=key, data=data, **callbacks)


def show_charts(key: str, *charts: Chart) -> None:
    scrubber(scene_json(Scene(charts), audience()), key)

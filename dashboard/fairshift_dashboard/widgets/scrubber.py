"""Draw charts, with any sliders that move them.

Every frame of a scene is sent to the browser at once, so a drag needs no server. Python hears only
where a slider is let go, what is typed in its box, and which button is pressed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from fairshift.render.html import SCRUBBER_SCRIPTS, SCRUBBER_STYLES
from fairshift.render.scene import Chart, Scene
from fairshift.render.scene_json import scene_json
from fairshift.text import as_markup
from fairshift_dashboard.routes import PLOTLY_ROUTE
from fairshift_dashboard.widgets.binding import attempt, take_refusal
from fairshift_dashboard.widgets.components import component
from fairshift_dashboard.widgets.prose import audience

_SLIDERS = ("first", "second")


@dataclass(frozen=True)
class EndButton:
    """A button under a slider's low end. With no `on_click` it is disabled, for the `reason`."""

    label: str
    reason: str
    on_click: Callable[[], None] | None = None


@dataclass(frozen=True)
class Position:
    """A slider's value, and what to do with a new one when it is let go.

    With `on_typed` it has a box to type in. With `on_search` the card's next step has a button,
    which moves the slider or calls that.
    """

    value: float
    on_release: Callable[[float], None]
    on_typed: Callable[[str], None] | None = None
    on_search: Callable[[], None] | None = None
    button: EndButton | None = None

    def hear(self, report: dict[str, Any]) -> None:
        """Act on what the browser reports of this slider."""
        if "value" in report:
            self.on_release(float(report["value"]))
        elif "text" in report and self.on_typed:
            self.on_typed(str(report["text"]))
        elif "search" in report and self.on_search:
            self.on_search()
        elif "pressed" in report and self.button and self.button.on_click:
            self.button.on_click()

    def for_browser(self) -> dict[str, Any]:
        state: dict[str, Any] = {
            "value": self.value,
            "takesText": self.on_typed is not None,
            "takesSteps": self.on_search is not None,
        }
        if self.button:
            state["button"] = {
                "label": self.button.label,
                "reason": self.button.reason,
                "disabled": self.button.on_click is None,
            }
        return state


def scrubber(scene: str, key: str, *positions: Position) -> None:
    """Draw a scene, as `scene_json` wrote it, with a position for each of its sliders."""

    def reported(name: str) -> dict[str, Any]:
        return st.session_state.get(key, {}).get(name) or {}

    def hear(name: str, position: Position) -> None:
        attempt(f"{key} {name}", lambda: position.hear(reported(name)))

    sliders = []
    callbacks = {}
    for name, position in zip(_SLIDERS, positions, strict=False):
        state = position.for_browser()
        state["serial"] = reported(name).get("serial")  # which of the browser's reports it answers
        state["refusal"] = str(as_markup(take_refusal(f"{key} {name}"), audience()))
        sliders.append(state)
        callbacks[f"on_{name}_change"] = partial(hear, name, position)
    data = {"scene": scene, "plotly": f".{PLOTLY_ROUTE}", "sliders": sliders}
    component(*SCRUBBER_SCRIPTS, "scene.js", css=SCRUBBER_STYLES)(key=key, data=data, **callbacks)


def show_charts(key: str, *charts: Chart) -> None:
    scrubber(scene_json(Scene(charts), audience()), key)

"""What the scrubber shows: charts and text, worked out beforehand for every slider position."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairshift.reporting.text.records import strict_json

Spec = dict[str, Any]  # a plotly trace or layout


@dataclass(frozen=True, eq=False)
class Chart:
    """`moving` holds, for each frame, the same number of scatter traces.

    A click on a point that has `customdata` moves the slider to that frame.
    """

    title: str
    layout: Spec
    still: Sequence[Spec] = ()
    moving: Sequence[Sequence[Spec]] = ()
    height: int = 300

    def figure(self, frame: int = 0) -> Spec:
        moving = self.moving[frame] if self.moving else ()
        return {"data": [*self.still, *moving], "layout": self.layout | {"height": self.height}}


@dataclass(frozen=True)
class Tile:
    label: str
    meaning: str
    value: str
    change: str = ""
    detail: str = ""
    tone: int = 0  # 1 for a change for the better, -1 for the worse


@dataclass(frozen=True)
class Frame:
    """The first row and the first column of `table` are its headings."""

    label: str = ""
    headline: str = ""
    note: str = ""
    warning: str = ""
    tiles: Sequence[Tile] = ()
    table: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Slider:
    name: str
    meaning: str
    low: str
    high: str


@dataclass(frozen=True)
class Reel:
    """A scene as the browser gets it. Unlike a scene, it is light to keep in a cache."""

    json: str
    length: int


@dataclass(frozen=True, eq=False)
class Scene:
    charts: Sequence[Chart]
    frames: Sequence[Frame] = field(default_factory=lambda: [Frame()])
    slider: Slider | None = None

    @cached_property
    def reel(self) -> Reel:
        json = strict_json(
            {
                "slider": self.slider,
                "frames": self.frames,
                "charts": [
                    {"title": chart.title, "moves": _moves(chart)} | chart.figure()
                    for chart in self.charts
                ],
            }
        )
        return Reel(json, len(self.frames))


def _moves(chart: Chart) -> list[list[Spec]]:
    """Each frame's traces, without the styling that all frames share."""
    moves = ("x", "y", "text", "hovertext", "marker")
    return [
        [{key: trace[key] for key in moves if key in trace} for trace in traces]
        for traces in chart.moving
    ]

"""What the scrubber shows: charts and text, worked out beforehand for every slider position."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from fairshift.caching import cached_property

Spec = dict[str, Any]  # a plotly trace or layout


@dataclass(frozen=True, eq=False)
class Chart:
    """`moving` holds, for each frame, the same number of scatter traces.

    A click on a point that has `customdata` moves the slider to that frame. The moving traces of an
    `overlaid` chart are drawn without plotly, which is far quicker, but knows only lines, text and
    plain marks. Charts that follow one another with `tab`s share one panel, and the nth of them
    shows when the nth slider moves.
    """

    title: str
    layout: Spec
    still: Sequence[Spec] = ()
    moving: Sequence[Sequence[Spec]] = ()
    height: int = 300
    overlaid: bool = False
    tab: str = ""
    second_range: Sequence[float] | None = None  # of the x axis, while the second slider moves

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
    """The first row and the first column of `table` are its headings.

    `card` and `card_lines` are HTML, which only `html.with_card` may write.
    """

    label: str = ""
    headline: str = ""
    note: str = ""
    warning: str = ""
    tiles: Sequence[Tile] = ()
    table: Sequence[Sequence[str]] = ()
    card: str = ""
    card_lines: str = ""


@dataclass(frozen=True)
class Slider:
    """`values` has what each of its frames stands for. By default that is the frame's number."""

    name: str
    meaning: str
    low: str
    high: str
    values: Sequence[float] = ()


@dataclass(frozen=True, eq=False)
class Scene:
    """With two sliders the frames are a cross: those along the first, then along the second.

    The frames' table is folded away under the title `fold`, if there is one.
    """

    charts: Sequence[Chart]
    frames: Sequence[Frame] = field(default_factory=lambda: [Frame()])
    slider: Slider | None = None
    second: Slider | None = None
    fold: str = ""

    @cached_property
    def json(self) -> str:
        """As the browser gets it. Unlike a scene, that is light to keep in a cache."""
        sliders = [each for each in (self.slider, self.second) if each]
        charts = [
            {
                "title": chart.title,
                "tab": chart.tab,
                "overlaid": chart.overlaid,
                "secondRange": chart.second_range,
                "moves": _moves(chart),
                **chart.figure(),
            }
            for chart in self.charts
        ]
        return strict_json(
            {"sliders": sliders, "frames": self.frames, "charts": charts, "fold": self.fold}
        )


def _moves(chart: Chart) -> list[list[Spec]]:
    """Each frame's traces, without what they share with the first frame's."""
    moves = ("x", "y", "text", "hovertext", "marker")
    varying = [
        [key for key in moves if any(each.get(key) != traces[0].get(key) for each in traces)]
        for traces in zip(*chart.moving, strict=True)
    ]
    return [
        [{key: trace[key] for key in keys} for trace, keys in zip(traces, varying, strict=True)]
        for traces in chart.moving
    ]


def strict_json(value: Any) -> str:
    """JSON has no NaN, so an undefined figure is null."""
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()


def as_plain_data(value: object) -> Any:
    """What a reader of the JSON gets."""
    return json.loads(strict_json(value))

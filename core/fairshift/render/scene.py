"""What the scrubber shows: charts and text, worked out beforehand for every slider position."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import to_json

from fairshift.render.card import Card
from fairshift.text import Part

Spec = dict[str, Any]  # a plotly trace or layout
Destination = int | Literal["search"] | None  # a step of the first slider, a search, or neither


@dataclass(frozen=True, eq=False)
class Chart:
    """`moving` holds, for each frame, the same number of scatter traces.

    A click on a point that has `customdata` moves the slider to that frame. The moving traces of an
    `overlaid` chart are drawn without plotly, which is far quicker, but knows only lines, text and
    plain marks. Charts that follow one another with `tab`s share one panel.
    """

    title: Part
    layout: Spec
    still: Sequence[Spec] = ()
    moving: Sequence[Sequence[Spec]] = ()
    height: int = 300
    overlaid: bool = False
    tab: Part = ""
    second_range: Sequence[float] | None = None  # of the x axis, while the second slider moves

    def figure(self, frame: int = 0) -> Spec:
        moving = self.moving[frame] if self.moving else ()
        return {"data": [*self.still, *moving], "layout": self.layout | {"height": self.height}}


@dataclass(frozen=True)
class Tile:
    label: Part
    meaning: Part
    value: str
    change: str = ""
    detail: Part = ""
    tone: int = 0  # 1 for a change for the better, -1 for the worse


@dataclass(frozen=True)
class Box:
    """The `text` in the box beside a slider, and the `reading` that follows it."""

    text: str
    reading: Part


@dataclass(frozen=True)
class Frame:
    """All that is shown at one position of a slider, whose `label` it gives.

    The `headline` is one sentence, which stands out from its `evidence`. The first row and the
    first column of `table` are its headings. Where a server listens, the `box` stands in for the
    label, and a button leads to the `destination` of the card's next step.
    `formula` holds the sides of an equation, in order.
    """

    label: Part = ""
    headline: Part = ""
    note: Part = ""
    warning: Part = ""
    tiles: Sequence[Tile] = ()
    table: Sequence[Sequence[Part]] = ()
    card: Card | None = None
    evidence: Part = ""
    box: Box | None = None
    destination: Destination = None
    formula: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Strip:
    """One slider's `frames`, made only if needed. Strips with equal keys have the same frames."""

    key: Hashable
    frames: Callable[[], Iterable[Frame]]


@dataclass(frozen=True)
class Slider:
    """`values` has what each of its frames stands for. By default that is the frame's number.

    The `gloss` is a few plain words under the name, and `meaning` is the name's tooltip.
    """

    name: str
    meaning: str
    low: str
    high: str
    values: Sequence[float] = ()
    gloss: str = ""


@dataclass(frozen=True, eq=False)
class Scene:
    """With two sliders the frames are a cross: those along the first, then along the second.

    The frames' table is folded away under the title `fold`, if there is one. Frames that are slow
    to make come as `strips` instead, so that those which a move leaves unchanged can be kept.
    """

    charts: Sequence[Chart]
    frames: Sequence[Frame] = field(default_factory=lambda: [Frame()])
    slider: Slider | None = None
    second: Slider | None = None
    fold: str = ""
    strips: Sequence[Strip] = ()


def strict_json(value: Any) -> str:
    """JSON has no NaN, so an undefined figure is null."""
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()


def as_plain_data(value: object) -> Any:
    """What a reader of the JSON gets."""
    return json.loads(strict_json(value))

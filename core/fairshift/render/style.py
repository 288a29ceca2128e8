"""The look that all charts share, and the traces that they are made of."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate
from fairshift.render import formats
from fairshift.render.scene import Spec
from fairshift.text import Audience, Part, as_label
from fairshift.text.audience import OWNER

# Okabe and Ito's colour-blind-safe set, in tones that show on white and on black.
BLUE, ORANGE, GREEN, PINK = "#2b83c6", "#e08a00", "#009e73", "#cc79a7"
RED, SKY, OLIVE, GREY = "#d55e00", "#56b4e9", "#a89b00", "#858b94"
VIOLET = "#9a5fd0"  # no group has it, so it suits a figure that is drawn among the groups
_GROUP_COLOURS = (ORANGE, BLUE, GREEN, PINK, RED, SKY, OLIVE)
_GRID = "rgba(133, 139, 148, 0.22)"
CLEAR = "rgba(0, 0, 0, 0)"
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "cross", "star")


def group_colour(place: int, group: str | None = "") -> str:
    return GREY if group is None else _GROUP_COLOURS[place % len(_GROUP_COLOURS)]


def distinct_colours(wanted: Sequence[str]) -> list[str]:
    """Return up to seven groups' colours, with a spare one in place of any that repeats."""
    spare = [colour for colour in _GROUP_COLOURS if colour not in wanted]
    colours: list[str] = []
    for colour in wanted:
        colours.append(spare.pop(0) if colour in colours else colour)
    return colours


class ChartText(str):
    """Text inside a chart, escaped since plotly would read it as its own dialect of HTML.

    It keeps its `part`, so that it can be written again for another audience.
    """

    part: Part
    longest: int

    def __new__(cls, part: Part, longest: int, audience: Audience = OWNER) -> "ChartText":
        text = str.__new__(cls, html.escape(cut(as_label(part, audience), longest), quote=False))
        text.part, text.longest = part, longest
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return ChartText, (self.part, self.longest)


def plain(part: Part, longest: int = 200) -> ChartText:
    """Return any text as a chart must be given it. An f-string around it would lose its part."""
    return ChartText(part, longest)


def for_audience(spec: Any, audience: Audience) -> Any:
    """Return a copy of any part of a figure, with its text as this audience reads it."""
    if isinstance(spec, ChartText):
        return str(ChartText(spec.part, spec.longest, audience))
    if isinstance(spec, dict):
        return {key: for_audience(value, audience) for key, value in spec.items()}
    if isinstance(spec, list | tuple) and spec and not isinstance(spec[0], float):
        return [for_audience(each, audience) for each in spec]
    return spec


def cut(text: str, longest: int) -> str:
    """In the middle, since long names often differ only at their ends."""
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def faded(colour: str, opacity: float = 0.18) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"


def short(values: Any) -> list[float]:
    """Numbers at a precision that a screen can show. Traces are too small to gain from numpy."""
    # An empty trace would drop out of the chart, and take the others with it when it moves.
    numbers = np.asarray(values, dtype=float).tolist() or [math.nan]
    size = max((abs(number) for number in numbers if math.isfinite(number)), default=0) or 1
    places = 5 - int(min(math.log10(size), 5))
    return [round(number, places) for number in numbers]


def span(*values: Any, pad: float = 0.06) -> list[float]:
    """An axis range that holds all these values, so that the axis need never move."""
    known = np.concatenate([np.ravel(each) for each in values]).astype(float)
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    room = pad * (high - low) or 0.01
    return [float(low - room), float(high + room)]


def share_span(*values: Any) -> list[float]:
    """Up to 1, from 0 or, where all these shares are high, from just under the lowest."""
    low = span(1, *values)[0]
    return [low, 1 + (1 - low) / 25] if low > 0.4 else [-0.02, 1.04]


def axis(title: Part, limits: Sequence[float] | None = None, **more: Any) -> Spec:
    spec = {
        "title": {"text": plain(title), "standoff": 8, "font": {"size": 14}},
        "gridcolor": _GRID,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }
    return spec | ({} if limits is None else {"range": list(limits)}) | more


def metric_axis(metric: Metric, limits: Sequence[float], title: Part = "") -> Spec:
    tickformat = "" if formats.is_ratio(metric) else ".1~%"
    return axis(title or metric.label, limits, tickformat=tickformat)


def name_axis(names: Sequence[Part], longest: int = 26) -> Spec:
    """Names down the side, the first on top, at the positions 0, 1, 2 and so on."""
    return axis(
        "",
        [len(names) - 0.5, -0.7],
        tickvals=list(range(len(names))),
        ticktext=[plain(name, longest) for name in names],
        showgrid=False,
        ticklabelstandoff=9,
    )


def layout(x: Spec, y: Spec, *, right: int = 12, legend: bool = False, **more: Any) -> Spec:
    return {
        "xaxis": x,
        "yaxis": y,
        "margin": {"l": 10, "r": right, "t": 8, "b": 10},
        "font": {"size": 14, "family": "Source Sans, system-ui, sans-serif"},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "showlegend": legend,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "bgcolor": CLEAR,
        },
        "hovermode": "closest",
        "dragmode": False,
    } | more


def _scatter(x: Any, y: Any, mode: str, more: Spec) -> Spec:
    hover = "text" if "hovertext" in more else "skip"
    trace = {"type": "scatter", "x": short(x), "y": short(y), "mode": mode, "hoverinfo": hover}
    return trace | {"showlegend": "name" in more} | more


def line(x: Any, y: Any, colour: str, dash: str = "solid", width: float = 2.5, **more: Any) -> Spec:
    stroke = {"color": colour, "dash": dash, "width": width, "simplify": False}
    return _scatter(x, y, "lines", {"line": stroke} | more)


def dots(x: Any, y: Any, colour: Any, size: Any = 11, symbol: Any = "circle", **more: Any) -> Spec:
    marker = {"color": colour, "size": size, "symbol": symbol, "line": {"width": 0}, "opacity": 1}
    mode = "markers+text" if "text" in more else "markers"
    return _scatter(x, y, mode, {"marker": marker, "cliponaxis": False} | more)


def ring(x: Any, y: Any) -> Spec:
    """Marks the current setting."""
    marker = {"size": 18, "color": CLEAR, "line": {"color": RED, "width": 3.5}}
    return _scatter([x], [y], "markers", {"marker": marker, "cliponaxis": False})


def words(x: Any, y: Any, texts: Sequence[Part], position: Any = "middle right") -> Spec:
    text = {"text": [plain(each) for each in texts], "textposition": position, "cliponaxis": False}
    return _scatter(x, y, "text", text)


def band(x: Any, estimate: Estimate, colour: str) -> Spec:
    known = np.isfinite(estimate.low) & np.isfinite(estimate.high)
    across = np.asarray(x)[known]
    outline = (
        np.append(across, across[::-1]),
        np.append(estimate.low[known], estimate.high[known][::-1]),
    )
    return line(*outline, CLEAR, width=0, fill="toself", fillcolor=faded(colour))


def whiskers(low: Any, high: Any, y: Any, colour: str = GREY, width: float = 3) -> Spec:
    """Level strokes from `low` to `high`, in one trace."""
    gaps = np.full(len(y), np.nan)
    x = np.column_stack([low, high, gaps]).ravel()
    return line(x, np.column_stack([y, y, gaps]).ravel(), colour, width=width)


def end_labels(
    x: float, heights: Floats, names: Mapping[Any, str], limits: Sequence[float], room: float
) -> Spec:
    """Names in their lines' colours, at least the share `room` of the axis apart."""
    step = room * (limits[1] - limits[0])
    placed = np.nan_to_num(np.array(heights, dtype=float), nan=limits[0] + step)
    order = np.argsort(placed)
    steps = step * np.arange(len(placed))
    lowest = np.maximum.accumulate(placed[order] - steps)
    placed[order] = np.minimum(lowest, limits[1] - step / 4 - steps[-1]) + steps
    labels = words([x] * len(names), placed, list(names))
    font = {"color": list(names.values()), "weight": 600}
    return labels | {
        "textfont": font,
        "marker": {"size": 10, "color": CLEAR},
        "mode": "markers+text",
    }

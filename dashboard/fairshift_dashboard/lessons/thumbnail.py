"""A lesson's picture in the gallery: one of its charts as a small SVG, which needs no script.

It has the chart's lines, areas, dots and free-standing words, and no axes. Its background is clear,
and its colours are the charts' own, which show on white and on black.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from fairshift.render import style
from fairshift.render.scene import Chart, Spec
from fairshift_dashboard.lessons.lesson import Lesson

_WIDTH = 280
_HEIGHT = 100
_MARGIN = 5
_SHRINK = 0.55  # of dots and lines, from their size in the full chart
_THINNEST = 2  # pixels, so that a line still shows on a projector
_ANCHORS = {"left": "end", "center": "middle", "right": "start"}  # by plotly's text position

Pixel = tuple[float, float] | None
"""A point's place in the picture. An undefined point has none, and so breaks a line."""


@cache
def thumbnail(lesson: Lesson) -> str:
    """Return the SVG of the lesson's cover, or else of its first chart as the lesson opens."""
    if lesson.cover is not None:
        return chart_svg(lesson.cover(), frame=0)
    scene = lesson.scene()
    values = scene.slider.values if scene.slider else ()
    frame = values.index(lesson.start) if values else lesson.start
    return chart_svg(scene.charts[0], frame)


def chart_svg(chart: Chart, frame: int) -> str:
    """Return one frame of a chart. Both of its axes must have a range."""
    shapes = list(_row_guides(chart.layout))
    for trace in chart.figure(frame)["data"]:
        pixels = _pixels(trace, chart.layout)
        if trace["mode"] == "lines":
            shapes.append(_line(trace, pixels))
        elif trace["mode"] == "markers":
            shapes.extend(_dots(trace, pixels))
        elif trace["mode"] == "text":
            shapes.extend(_words(trace, pixels))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        f'aria-hidden="true" font-family="system-ui, sans-serif" font-size="11">'
        f"{''.join(shapes)}</svg>"
    )


def _pixels(trace: Spec, layout: Spec) -> list[Pixel]:
    left, right = layout["xaxis"]["range"]
    bottom, top = layout["yaxis"]["range"]
    pixels: list[Pixel] = []
    for x, y in zip(trace["x"], trace["y"], strict=True):
        across = _MARGIN + (_WIDTH - 2 * _MARGIN) * (x - left) / (right - left)
        down = _MARGIN + (_HEIGHT - 2 * _MARGIN) * (top - y) / (top - bottom)
        is_undefined = math.isnan(across) or math.isnan(down)
        pixels.append(None if is_undefined else (round(across, 1), round(down, 1)))
    return pixels


def _row_guides(layout: Spec) -> Iterator[str]:
    """Yield a faint line along each named row of a chart, since the names are left out."""
    for row in layout["yaxis"].get("tickvals", ()):
        guide = style.line(layout["xaxis"]["range"], [row, row], style.faded(style.GREY), width=1)
        yield _line(guide, _pixels(guide, layout))


def _line(trace: Spec, pixels: list[Pixel]) -> str:
    path = []
    for previous, pixel in zip([None, *pixels], pixels, strict=False):
        if pixel is not None:
            command = "M" if previous is None else "L"
            path.append(f"{command}{pixel[0]} {pixel[1]}")
    width = max(_SHRINK * trace["line"]["width"], _THINNEST)
    return (
        f'<path d="{"".join(path)}" fill="{trace.get("fillcolor", "none")}" '
        f'stroke="{trace["line"]["color"]}" stroke-width="{width:.1f}"/>'
    )


def _dots(trace: Spec, pixels: list[Pixel]) -> Iterator[str]:
    """Yield a path for each colour and size. A dot is a stroke of no length, with round ends."""
    colours = np.broadcast_to(trace["marker"]["color"], len(pixels))
    sizes = np.broadcast_to(trace["marker"]["size"], len(pixels))
    strokes: dict[tuple[Any, Any], list[str]] = defaultdict(list)
    for pixel, colour, size in zip(pixels, colours, sizes, strict=True):
        if pixel is not None:
            strokes[colour, size].append(f"M{pixel[0]} {pixel[1]}h0")
    for (colour, size), path in strokes.items():
        yield (
            f'<path d="{"".join(path)}" stroke="{colour}" stroke-width="{_SHRINK * size:.1f}" '
            'stroke-linecap="round"/>'
        )


def _words(trace: Spec, pixels: list[Pixel]) -> Iterator[str]:
    """Yield the trace's texts, which `style.plain` has already escaped."""
    _, side = trace["textposition"].split()
    for pixel, text in zip(pixels, trace["text"], strict=True):
        if pixel is not None:
            yield (
                f'<text x="{pixel[0]}" y="{pixel[1]}" text-anchor="{_ANCHORS[side]}" '
                f'fill="{style.GREY}">{text}</text>'
            )

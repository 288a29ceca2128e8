"""A scene as the browser gets it. Unlike the scene itself, that is light to keep in a cache."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from markupsafe import Markup

from fairshift.render.scene import Chart, Frame, Scene, Spec, Strip, Tile, strict_json
from fairshift.render.style import for_audience
from fairshift.render.templating import card_html
from fairshift.text import Audience, as_label, as_markup
from fairshift.text.audience import OWNER

_Frames = list[dict[str, Any]]
_StripCache = Callable[[Hashable, Callable[[], _Frames]], _Frames]


def _afresh(key: Hashable, work: Callable[[], _Frames]) -> _Frames:
    return work()


def scene_json(scene: Scene, audience: Audience = OWNER, memory: _StripCache = _afresh) -> str:
    """Return the scene for this reader. `memory` may keep the frames of each strip, by a key."""

    def written(strip: Strip) -> _Frames:
        return _frames(strip.frames(), audience)

    frames = _frames(scene.frames, audience)
    for strip in scene.strips:
        frames += memory((strip.key, audience), partial(written, strip))
    return strict_json(
        {
            "sliders": [each for each in (scene.slider, scene.second) if each],
            "frames": frames,
            "charts": [_chart(each, audience) for each in scene.charts],
            "fold": scene.fold,
        }
    )


def _frames(frames: Iterable[Frame], audience: Audience) -> _Frames:
    return [_frame(each, audience) for each in frames]


def _frame(frame: Frame, audience: Audience) -> dict[str, Any]:
    """The card and the sentences are escaped HTML. The browser writes all else as text."""
    card, lines = card_html(frame.card, audience) if frame.card else ("", "")
    headline = as_markup(frame.evidence, audience)
    if frame.headline:
        verdict = as_markup(frame.headline, audience)
        headline = Markup("<strong>{}</strong> {}").format(verdict, headline)
    box = frame.box and {"text": frame.box.text, "reading": as_label(frame.box.reading, audience)}
    return {
        "label": as_label(frame.label, audience),
        "headline": headline,
        "note": as_markup(frame.note, audience),
        "warning": as_markup(frame.warning, audience),
        "formula": _equation(frame.formula) if frame.formula else "",
        "card": card,
        "card_lines": lines,
        "tiles": [_tile(each, audience) for each in frame.tiles],
        "table": [[as_label(cell, audience) for cell in row] for row in frame.table],
        "box": box,
        "destination": frame.destination,
    }


def _equation(sides: Sequence[str]) -> Markup:
    *working, result = sides
    steps = Markup().join(Markup("<span>{} =</span> ").format(side) for side in working)
    return steps + Markup("<strong>{}</strong>").format(result)


def _tile(tile: Tile, audience: Audience) -> dict[str, Any]:
    texts = ("label", "meaning", "detail")
    return vars(tile) | {name: as_label(getattr(tile, name), audience) for name in texts}


def _chart(chart: Chart, audience: Audience) -> dict[str, Any]:
    return {
        "title": as_label(chart.title, audience),
        "tab": as_label(chart.tab, audience),
        "overlaid": chart.overlaid,
        "secondRange": chart.second_range,
        **for_audience({"moves": _moves(chart), **chart.figure()}, audience),
    }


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

"""What the Trade-off page's two sliders say: their ends, their boxes, and what stands beside those.

The first slider moves along the frontier, and the second moves the cutoff.
"""

from collections.abc import Sequence
from dataclasses import replace

from fairshift.metrics.operating import CutoffKind, OperatingPoint
from fairshift.models.model_path import Point
from fairshift.notices import InputError
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.shared.frontier_words import (
    C_GLOSS,
    C_MEANING,
    C_NAME,
    GAP_CLOSED_GLOSS,
    GAP_CLOSED_MEANING,
    GAP_CLOSED_NAME,
    PAST_ZERO_MEANING,
    gap_closed,
)
from fairshift.reading.spelling import typed_number
from fairshift.render import formats
from fairshift.render.scene import Box, Slider
from fairshift.text import Cell, Text, as_plain, sentences

_SMALL_COVARIANCE = 0.01  # under this, three decimals would leave only one digit


def path_slider(points: Sequence[Point]) -> Slider:
    """Return the slider along a frontier: of c or, for models with no c, of the gap closed."""
    strictest = points[0]
    largest_c = points[-1].c
    if largest_c is None:
        low = f"{as_plain(gap_closed(strictest))}, strictest"
        high = "0%, no constraint"
        return Slider(GAP_CLOSED_NAME, GAP_CLOSED_MEANING, low, high, gloss=GAP_CLOSED_GLOSS)
    high = f"{formats.c_text(largest_c)}, no constraint"
    if strictest.c is None:
        meaning = sentences(C_MEANING, PAST_ZERO_MEANING)
        return Slider(C_NAME, meaning, "past 0, strictest", high, gloss=C_GLOSS)
    low = f"{formats.c_text(strictest.c)}, strictest"
    return Slider(C_NAME, C_MEANING, low, high, gloss=C_GLOSS)


def c_box(result: Tradeoff, at: int) -> Box | None:
    """Return the box for c at the point `at`, or None for a kind of model that has no c."""
    if not result.settings.learner.has_c:
        return None
    point = result.frontier.points[at]
    if point.c is None:
        return Box("", Text("remaining gap closed {share}", share=gap_closed(point)))
    was_typed = point.c == result.settings.exact_c
    text = f"{point.c:.10g}" if was_typed else formats.c_text(point.c)
    covariance = result.covariances[at]
    achieved = formats.decimal(covariance, 4 if covariance < _SMALL_COVARIANCE else 3)
    return Box(text, Text("held-out covariance {achieved}", achieved=achieved))


def cutoff_box(across: PathMetrics, at: int, applicants: int) -> Box:
    """Return the box for one step of the cutoff, in the unit that `typed_cutoff` reads."""
    value = float(across.values[at])
    if across.holds is CutoffKind.CAPACITY:
        reading = Text("places, for {share:.1%} of people", share=value)
        return Box(str(round(value * applicants)), reading)
    if across.holds is CutoffKind.THRESHOLD:
        selected = formats.percent(across.counts.selection_rate[at])
        return Box(f"{value:.6g}", Text("{selected} are selected", selected=selected))
    return Box(f"{100 * value:.4g}", "per cent of people")


def typed_cutoff(point: OperatingPoint, text: str) -> OperatingPoint:
    """Return the same kind of operating point, at the places, per cent or threshold typed."""
    if point.places is not None:
        places = typed_number(text, "The number of places")
        if not (places >= 0 and places.is_integer()):
            template = "The number of places must be a whole number of 0 or more, and not {typed}."
            raise InputError(Text(template, typed=Cell(text)))
        return replace(point, places=int(places))
    if point.holds_rate:
        per_cent = typed_number(text.strip().removesuffix("%"), "The selection rate")
        return replace(point, rate=OperatingPoint.of_per_cent(per_cent).rate)
    threshold = typed_number(text, "The threshold")
    if not 0 <= threshold <= 1:
        template = "The threshold is a probability, so it must lie between 0 and 1, unlike {typed}."
        raise InputError(Text(template, typed=Cell(text)))
    return replace(point, threshold=threshold)

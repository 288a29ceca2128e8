"""How figures and groups are written, everywhere."""

import math
from typing import SupportsFloat

from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate
from fairshift.people.labels import Outcome
from fairshift.text import Interval, Part, Text
from fairshift.text.parts import UNDEFINED as UNDEFINED

_RATIOS = (Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO, Metric.RATIO_TO_EVERYONE, Metric.MATTHEWS)


def percent(share: SupportsFloat) -> str:
    return UNDEFINED if math.isnan(share) else f"{float(share):.1%}"


def decimal(number: SupportsFloat, places: int = 3) -> str:
    return UNDEFINED if math.isnan(number) else f"{float(number):.{places}f}"


def is_ratio(metric: Metric) -> bool:
    return metric in _RATIOS


def metric_name(metric: Metric, outcome: Outcome | None) -> Part:
    """Return a figure's name for a tile, an axis or a heading.

    Precision and recall say which outcome they count, since it need not be the favourable one.
    """
    if outcome is None or metric not in (Metric.PRECISION, Metric.RECALL):
        return metric.label
    return Text("{metric}, of {positive}", metric=metric.label, positive=outcome.positive_label)


def value(metric: Metric, number: SupportsFloat) -> str:
    return decimal(number) if is_ratio(metric) else percent(number)


def brief(metric: Metric, number: SupportsFloat) -> str:
    return decimal(number, 2) if is_ratio(metric) else percent(number)


def signed(number: float, places: int) -> str:
    return f"{number:+z.{places}f}".replace("-", "−")


def change(metric: Metric, difference: SupportsFloat) -> str:
    if math.isnan(difference):
        return UNDEFINED
    amount = float(difference)
    return signed(amount, 3) if is_ratio(metric) else f"{signed(100 * amount, 1)} pp"


def _interval(metric: Metric, estimate: Estimate) -> Interval:
    high = "any" if math.isnan(estimate.high) else value(metric, estimate.high)
    return Interval(value(metric, estimate.low), high)


def interval(metric: Metric, estimate: Estimate) -> str:
    if math.isnan(estimate.low):
        return UNDEFINED
    ends = _interval(metric, estimate)
    return f"{ends.low} to {ends.high}"


def with_interval(metric: Metric, estimate: Estimate) -> Text:
    figure = value(metric, estimate.value)
    if math.isnan(estimate.low) or estimate.low == estimate.high:
        return Text.of(figure)
    return Text("{figure}{interval}", figure=figure, interval=_interval(metric, estimate))


def points_with_interval(gap: Estimate) -> Text:
    """Return a signed gap in percentage points, with no unit, for a column that names it."""
    if math.isnan(gap.value):
        return Text.of(UNDEFINED)
    middle, low, high = (signed(100 * float(x), 1) for x in (gap.value, gap.low, gap.high))
    return Text("{figure}{interval}", figure=middle, interval=Interval(low, high))


def is_few(share: float) -> bool:
    """Whether a whole per cent would be too coarse for this share, or for the rest."""
    return 0 < min(share, 1 - share) < 0.05


def share(of_all: float, *, fine: bool = False) -> str:
    """For a sentence, which has no use for tenths unless the share is near 0 or 1."""
    return UNDEFINED if math.isnan(of_all) else f"{of_all:.{int(fine or is_few(of_all))}%}"


def points(gap: float) -> str:
    size = f"{100 * abs(gap):.{int(abs(gap) < 0.095)}f}"
    return f"{size} pp"


def amount(number: SupportsFloat) -> str:
    """A cost, in whatever unit the user gave."""
    if math.isnan(number):
        return UNDEFINED
    return f"{float(number):,.0f}" if abs(float(number)) >= 100 else f"{float(number):.3g}"


def c_text(c: float) -> str:
    return f"{c:.3g}"


def people(number: SupportsFloat) -> str:
    return UNDEFINED if math.isnan(number) else f"{float(number):,.0f}"


def p_value(p: float) -> str:
    return "" if math.isnan(p) else "under 0.001" if p < 0.001 else f"{p:.3f}"

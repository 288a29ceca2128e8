"""How the figure that chooses a method is written: balanced accuracy or, with costs, the cost."""

import math

from fairshift.metrics.comparison import Process
from fairshift.metrics.rates import Estimate
from fairshift.questions.shift.analysis import Shift
from fairshift.render import formats
from fairshift.text import Interval, Number, Text


def criterion_name(shift: Shift) -> str:
    return "Cost for each 1,000" if shift.operating_point.costs else "Balanced accuracy"


def criterion_number(shift: Shift, result: Process) -> Number:
    figure = shift.criterion(result.counts)
    if not shift.operating_point.costs:
        return Number(figure, ".1%")
    return Number(figure, ",.0f" if figure >= 100 else ".3g")  # as `formats.amount` writes it


def change_cell(shift: Shift, result: Process) -> Text:
    """Return a method's change from the old model, for a column that names its unit."""
    change = shift.criterion_change(result)
    if math.isnan(change.value) or not shift.operating_point.costs:
        return formats.points_with_interval(change)
    value, low, high = _signed_amounts(change)
    return Text("{value}{interval}", value=value, interval=Interval(low, high))


def change_phrase(shift: Shift, result: Process) -> Text:
    """Return a method's change from the old model, with its unit and its interval."""
    change = shift.criterion_change(result)
    if math.isnan(change.value) or not shift.operating_point.costs:
        return change_in_points(change)
    value, low, high = _signed_amounts(change)
    return Text("{value} in cost (95% CI {low} to {high})", value=value, low=low, high=high)


def change_in_points(change: Estimate) -> Text:
    """Return a paired change in a share, in percentage points."""
    if math.isnan(change.value):
        return Text.of(formats.UNDEFINED)
    return Text(
        "{value:+z.1f} pp (95% CI {low:+z.1f} to {high:+z.1f})",
        value=100 * change.value,
        low=100 * change.low,
        high=100 * change.high,
    )


def _signed_amounts(change: Estimate) -> list[str]:
    """Return the value, the low end and the high end."""
    written = []
    for amount in (change.value, change.low, change.high):
        sign = "−" if amount < 0 else "+"
        written.append(sign + formats.amount(abs(amount)))
    return written

"""The sliders, figures and confusion matrix that stand above the charts."""

import math
from dataclasses import replace

from fairshift.arrays import Floats
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Costs, CutoffKind
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally
from fairshift.people.labels import Outcome
from fairshift.render import formats
from fairshift.render.phrases import RATE_MEANING, THRESHOLD_MEANING, bad_share_text, cost_text
from fairshift.render.scene import Slider, Tile
from fairshift.text import Part

_VISIBLE = 0.0005  # a smaller change is shown as 0.0 pp, and so gets no colour


def metric_tile(
    metric: Metric, estimate: Estimate, change: float | None = None, outcome: Outcome | None = None
) -> Tile:
    """Return a figure's tile. Given the `outcome`, precision and recall name what they count."""
    name = formats.metric_name(metric, outcome)
    interval = "" if math.isnan(estimate.low) else formats.interval(metric, estimate)
    tile = Tile(name, metric.meaning, formats.value(metric, estimate.value), "", interval)
    if change is None or math.isnan(change):
        return tile
    moved = int(change >= _VISIBLE) - int(change <= -_VISIBLE)
    return replace(tile, change=formats.change(metric, change), tone=metric.direction * moved)


def confusion_table(tally: Tally, outcome: Outcome) -> list[list[Part]]:
    """Outcomes go down and decisions across, with the positive side first."""
    tp, fp, fn, tn = (f"{count:,}" for count in tally.confusion)
    decisions = ["Selected", "Refused"]
    if not outcome.favourable_is_positive:
        decisions.reverse()
    return [
        ["True outcome", *decisions],
        [outcome.positive_label, tp, fn],
        [outcome.negative_label, fp, tn],
    ]


def loss_tile(now: Tally, today: Tally, loss: Estimate | None) -> Tile:
    metric = Metric.BAD_AMONG_FAVOURED
    if now.favours_unlabelled:
        return Tile(metric.label, metric.meaning, bad_share_text(now), "", "outcomes are missing")
    each = now.estimate(metric)
    tile = metric_tile(metric, each, float(each.value - today.rate(metric).value))
    if loss is None or loss.excludes_zero:
        return tile
    return replace(tile, change=f"≈ {tile.change}", tone=0)


def cost_tile(everyone: Tally, costs: Costs, before: float = math.nan) -> Tile:
    meaning = "What the errors cost for each 1,000 people, at the costs that you gave."
    tile = Tile("Cost", meaning, cost_text(everyone, costs), detail="for each 1,000")
    if everyone.favours_unlabelled or math.isnan(before):
        return tile
    cost = float(costs.per_thousand(everyone))
    change = f"{'−' if cost < before else '+'}{formats.amount(abs(cost - before))}"
    return replace(tile, change=change, tone=int(cost < before) - int(cost > before))


def cutoff_slider(holds: CutoffKind, values: Floats) -> Slider:
    if holds is CutoffKind.THRESHOLD:
        low, high = f"{values[0]:g}", f"{values[-1]:g}"
        return Slider("Decision threshold", THRESHOLD_MEANING, low, high, values.tolist())
    low, high = f"{values[0]:.0%}", f"{values[-1]:.0%}"
    return Slider(Metric.FAVOURABLE_RATE.label, RATE_MEANING, low, high, values.tolist())

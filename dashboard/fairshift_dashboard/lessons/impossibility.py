"""Where base rates differ, selection rates, error rates and precision cannot all be equal."""

from dataclasses import replace

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.render import style
from fairshift.render.scene import Frame, Scene, Slider, Tile
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import (
    COLOUR_A,
    COLOUR_B,
    dumbbell_chart,
    gap_tile,
    metric_tile,
)
from fairshift_dashboard.lessons.worked import worked
from fairshift_dashboard.lessons.worlds.base_rates import GAPS, Equal, parting_base_rates

_METRICS = (
    Metric.FAVOURABLE_RATE,
    Metric.FALSE_POSITIVE_RATE,
    Metric.FALSE_NEGATIVE_RATE,
    Metric.PRECISION,
)
_SYMBOLS = {Metric.FALSE_POSITIVE_RATE: " (FPR)", Metric.FALSE_NEGATIVE_RATE: " (FNR)"}
_MEANINGS = {
    "Gap in selection": "The difference between the groups' selection rates.",
    "Gap in errors": "The larger difference: in false-positive rates, or in false-negative rates.",
    "Gap in precision": "The difference in the share of those selected who are positive.",
}


def scene(equal: str) -> Scene:
    """Return the scene in which the groups' thresholds equalise one figure, a value of `Equal`."""
    counts = parting_base_rates(Equal(equal))
    by_group = counts.breakdowns[0]
    rates = np.stack([by_group.estimate(metric).value for metric in _METRICS])
    rates_a, rates_b = rates.T  # each by (frame, metric)
    chart = dumbbell_chart(
        "Two synthetic groups, and one imperfect score that works as well for both",
        [metric.label + _SYMBOLS.get(metric, "") for metric in _METRICS],
        {"group A": (rates_a, COLOUR_A), "group B": (rates_b, COLOUR_B)},
        style.axis("Rate", [0, 1], tickformat=".0%"),
    )
    gaps = {
        "Gap in selection": counts.estimate(Metric.PARITY_GAP).value,
        "Gap in errors": counts.estimate(Metric.ODDS_GAP).value,
        "Gap in precision": np.ptp(by_group.estimate(Metric.PRECISION).value, axis=1),
    }

    frames = []
    for index, (base_rate_a, base_rate_b) in enumerate(by_group.tally.positive_labels().value):
        widest_gap = max(gap[index] for gap in gaps.values())
        label = Text("base rate {a:.0%} in A, {b:.0%} in B", a=base_rate_a, b=base_rate_b)
        headline = Text(
            "With equal {figure}, the widest gap left is {gap:.1f} percentage points (pp).",
            figure=equal,
            gap=100 * widest_gap,
        )
        evidence = Text(
            "A group's base rate p is the share of it whose outcome is positive: here {a:.0%} of "
            "group A, and {b:.0%} of group B.",
            a=base_rate_a,
            b=base_rate_b,
        )
        tiles = [gap_tile(name, _MEANINGS[name], gap[index]) for name, gap in gaps.items()]
        precision, formula = _precision_in_b(by_group.tally[index, 1])
        tiles.append(precision)
        frames.append(Frame(label, headline, evidence=evidence, tiles=tiles, formula=formula))
    slider = Slider("Base rates", "The share of each group who are positive.", "equal", "far apart")
    return Scene([chart], frames, slider)


def _precision_in_b(tally: Tally) -> tuple[Tile, tuple[str, ...]]:
    """Return the tile of B's precision, and how it follows from B's base rate and error rates."""
    tile = replace(metric_tile(Metric.PRECISION, tally), label="Precision in B")
    p = float(tally.positive_labels().value)
    fnr = float(tally.estimate(Metric.FALSE_NEGATIVE_RATE).value)
    fpr = float(tally.estimate(Metric.FALSE_POSITIVE_RATE).value)
    in_words = "p (1 − FNR) / (p (1 − FNR) + (1 − p) FPR)"
    in_numbers = f"{p:.2f} × {1 - fnr:.4f} / ({p:.2f} × {1 - fnr:.4f} + {1 - p:.2f} × {fpr:.4f})"
    return tile, worked(tile, in_words, in_numbers)


LESSON = Lesson(
    route="lesson-impossibility",
    title="You cannot have them all",
    question="Can selection rates, error rates and precision all be equal?",
    build=scene,
    takeaway="With equal base rates all three can hold. Once base rates differ, making one equal "
    "opens gaps in both of the others, so somebody must choose.",
    formulas=(r"\text{precision} = \frac{p\,(1 - FNR)}{p\,(1 - FNR) + (1 - p)\,FPR}",),
    symbols="p is a group's base rate. FNR is the share of its positives who are refused, and FPR "
    "the share of its negatives who are selected.",
    exercises=(
        Exercise(
            "At base rates of 60% in A and 20% in B, with equal errors, what is the gap in "
            "precision?",
            "Gap in precision",
            -1,
        ),
        Exercise(
            "With equal precision instead, what is the gap in errors?",
            "Gap in errors",
            -1,
            {"equal": Equal.PRECISION.value},
        ),
    ),
    start=len(GAPS) // 2,
    controls=(
        Control("equal", "Make equal", Equal.ERRORS.value, tuple(each.value for each in Equal)),
    ),
)

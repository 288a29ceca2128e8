"""Where base rates differ, selection rates, error rates and precision cannot all be equal."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.notices import counted
from fairshift.render import style
from fairshift.render.scene import Frame, Scene, Slider
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import COLOUR_A, COLOUR_B, dumbbell_chart, share_tile
from fairshift_dashboard.lessons.worlds.base_rates import GAPS, Equal, parting_base_rates

_METRICS = (
    Metric.FAVOURABLE_RATE,
    Metric.FALSE_POSITIVE_RATE,
    Metric.FALSE_NEGATIVE_RATE,
    Metric.PRECISION,
)


def scene(equal: str) -> Scene:
    """Return the scene in which the groups' thresholds equalise one figure, a value of `Equal`."""
    counts = parting_base_rates(Equal(equal))
    by_group = counts.breakdowns[0]
    rates = np.stack([by_group.estimate(metric).value for metric in _METRICS])
    rates_a, rates_b = rates.T  # each by (frame, metric)
    chart = dumbbell_chart(
        "Two synthetic groups, and one imperfect score that works as well for both",
        [metric.label for metric in _METRICS],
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
        label = Text("base rates {a:.0%} and {b:.0%}", a=base_rate_a, b=base_rate_b)
        headline = Text(
            "With equal {figure}, the widest gap left is {gap}.",
            figure=equal,
            gap=counted(round(100 * widest_gap), "percentage point"),
        )
        tiles = [share_tile(name, gap[index]) for name, gap in gaps.items()]
        frames.append(Frame(label, headline, tiles=tiles))
    slider = Slider("Base rates", "The share of each group who are positive.", "equal", "far apart")
    return Scene([chart], frames, slider)


LESSON = Lesson(
    route="lesson-impossibility",
    title="You cannot have them all",
    question="Can selection rates, error rates and precision all be equal?",
    build=scene,
    takeaway="With equal base rates all three can hold. Once base rates differ, making one equal "
    "opens gaps in both of the others, so somebody must choose.",
    formulas=(r"\text{precision} = \frac{p\,(1 - FNR)}{p\,(1 - FNR) + (1 - p)\,FPR}",),
    symbols="p is a group's base rate. FNR is the share of its positives who are missed, and FPR "
    "the share of its negatives who are selected.",
    exercises=(
        Exercise(
            "At base rates of 60% and 20%, with equal errors, what is the gap in precision?",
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

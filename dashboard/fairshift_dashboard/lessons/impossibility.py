"""You cannot have them all."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.notices import counted
from fairshift.render import style
from fairshift.render.scene import Frame, Scene, Slider
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import A, B, paired_rows, share_tile
from fairshift_dashboard.lessons.worlds.base_rates import GAPS, Equal, parting_base_rates

_FIGURES = (
    Metric.FAVOURABLE_RATE,
    Metric.FALSE_POSITIVE_RATE,
    Metric.FALSE_NEGATIVE_RATE,
    Metric.PRECISION,
)


def scene(equal: str) -> Scene:
    counts = parting_base_rates(Equal(equal))
    part = counts.breakdowns[0]
    a, b = np.stack([part.estimate(metric).value for metric in _FIGURES]).T
    chart = paired_rows(
        "Two synthetic groups, and one imperfect score that works as well for both",
        ["Selected", *(metric.label for metric in _FIGURES[1:])],
        {"group A": (a, A), "group B": (b, B)},
        style.axis("Rate", [0, 1], tickformat=".0%"),
    )
    gaps = {
        "Gap in selection": counts.estimate(Metric.PARITY_GAP).value,
        "Gap in errors": counts.estimate(Metric.ODDS_GAP).value,
        "Gap in precision": np.ptp(part.estimate(Metric.PRECISION).value, axis=1),
    }
    frames = [
        Frame(
            f"base rates {high:.0%} and {low:.0%}",
            f"With equal {equal}, the widest gap left is "
            f"{counted(round(100 * max(each[at] for each in gaps.values())), 'point')}.",
            tiles=[share_tile(name, each[at]) for name, each in gaps.items()],
        )
        for at, (high, low) in enumerate(part.tally.positive_labels().value)
    ]
    return Scene(
        [chart],
        frames,
        Slider("Base rates", "The share of each group who are positive.", "equal", "far apart"),
    )


LESSON = Lesson(
    "lesson-impossibility",
    "You cannot have them all",
    "Can selection, errors and precision all be equal?",
    scene,
    "With equal base rates all three can hold. Once base rates part, making one equal opens gaps "
    "in both of the others, so somebody must choose.",
    (r"\text{precision} = \frac{p\,(1 - FNR)}{p\,(1 - FNR) + (1 - p)\,FPR}",),
    "p is a group's base rate. FNR is the share of its positives who are missed, and FPR the "
    "share of its negatives who are selected.",
    (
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

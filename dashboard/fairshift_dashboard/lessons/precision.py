"""Precision against recall."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.render import style
from fairshift.render.formats import percent
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, hidden_axis, share_tile, tile
from fairshift_dashboard.lessons.worlds.screening import confusion

_MOST, _ACROSS = 150, 25
_FIGURES = (Metric.PRECISION, Metric.RECALL, Metric.F1)


def _crowd(people: int, left: float, top: float, colour: str, symbol: str) -> Spec:
    down, across = np.divmod(np.arange(people), _ACROSS)
    return style.dots(left + across, top - 1.2 - down, colour, 8, symbol)


def scene(tp: int, fn: int, fp: int, positive: str) -> Scene:
    passes = np.arange(_MOST + 1)
    tallies = confusion(tp, fn, fp, passes)
    tallies = tallies if positive == "drunk" else tallies.for_other_class()
    names = ["drunk, stopped", "drunk, let go", "sober, stopped", "sober, let go"]
    crowd = Chart(
        "Synthetic drivers at a breath test",
        style.layout(hidden_axis(-1, 53), hidden_axis(-0.5, 17)),
        [
            style.words([-0.5, 27.5] * 2, [16, 16, 7, 7], names),
            _crowd(tp, 0, 16, style.BLUE, "diamond"),
            _crowd(fn, 28, 16, style.RED, "diamond"),
            _crowd(fp, 0, 7, style.RED, "circle"),
        ],
        [[_crowd(int(tn), 28, 7, style.BLUE, "circle")] for tn in passes],
        HEIGHT,
    )
    precision, recall, f1 = (tallies.estimate(metric).value for metric in _FIGURES)
    values, rows = np.column_stack([precision, recall, f1, (precision + recall) / 2]), np.arange(4)
    colours = [style.GREEN, style.PINK, style.RED, style.GREY]
    scale = Chart(
        f"Detecting the {positive}",
        style.layout(
            style.axis("Share", [0, 1.02], tickformat=".0%"),
            style.name_axis([*(f.label for f in _FIGURES), "Plain mean"]),
        ),
        moving=[
            [style.whiskers(0 * now, now, rows), style.dots(now, rows, colours, 18)]
            for now in values
        ],
        height=HEIGHT,
    )
    frames = [
        Frame(
            f"{tn} sober drivers let go",
            f"For the {positive}, precision is {percent(precision[tn])} and recall "
            f"{percent(recall[tn])}, so F1 is {percent(f1[tn])}.",
            tiles=[
                *(tile(f, tallies[tn]) for f in _FIGURES),
                share_tile("Plain mean", values[tn, 3]),
                tile(Metric.ACCURACY, tallies[tn]),
            ],
        )
        for tn in passes
    ]
    return Scene(
        [crowd, scale],
        frames,
        Slider("Sober, let go (TN)", "The fourth cell of the matrix.", "0", str(_MOST)),
    )


LESSON = Lesson(
    "lesson-precision",
    "Precision against recall",
    "What does F1 see, and what does it ignore?",
    scene,
    "F1 never rises above the plain mean, and stays near the lower of precision and recall. It "
    "ignores true negatives, so it depends on which class you call positive.",
    (r"F_1 = \frac{2\,TP}{2\,TP + FP + FN}",),
    "TP counts the positives that are found, FN those that are missed, and FP the false alarms.",
    (
        Exercise("With TP 5, FN 15, FP 20 and TN 60, what is F1?", "F1", 60),
        Exercise("And with TP 15 and FN 5?", "F1", 60, {"tp": 15, "fn": 5}),
    ),
    start=60,
    controls=(
        Control("tp", "Drunk, stopped (TP)", 5, most=_MOST, examples=(5, 15)),
        Control("fn", "Drunk, let go (FN)", 15, most=_MOST, examples=(5, 15)),
        Control("fp", "Sober, stopped (FP)", 20, most=_MOST, examples=(5, 20)),
        Control("positive", "Positive class", "drunk", ("drunk", "sober")),
    ),
)

"""99% accurate, and useless."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.render import style
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, hidden_axis, tile
from fairshift_dashboard.lessons.worlds.screening import (
    SCREENED,
    SICK,
    idle_scanner,
    ranking_scanner,
)

_ACROSS = 50
_IDLE, _RANKING = "always says “healthy”", "flags as many as are sick"


def scene(scanner: str) -> Scene:
    tallies = idle_scanner() if scanner == _IDLE else ranking_scanner()
    y, x = np.divmod(np.random.default_rng(0).permutation(SCREENED), _ACROSS)

    def marked(found: int, flagged: int, sick: int) -> list[Spec]:
        kinds = [(slice(found, sick), style.RED, "x", "sick, and missed")]
        if scanner == _RANKING:
            kinds += [
                (slice(found), style.GREEN, "diamond", "sick, and found"),
                (slice(sick, sick + flagged), style.ORANGE, "circle", "healthy, but flagged"),
            ]
        return [
            style.dots(x[who], y[who], colour, 13, mark, name=name)
            for who, colour, mark, name in kinds
        ]

    tp, fp, _, _ = tallies.confusion
    crowd = Chart(
        f"{SCREENED:,} synthetic patients, and a scanner that {scanner}",
        style.layout(hidden_axis(-1, _ACROSS), hidden_axis(-1, SCREENED / _ACROSS), legend=True),
        [style.dots(x, y, style.faded(style.BLUE, 0.45), 6, name="healthy")],
        [marked(*each) for each in zip(tp, fp, SICK, strict=True)],
        HEIGHT - 30,
    )
    metrics = (Metric.ACCURACY, Metric.RECALL, Metric.PRECISION, Metric.BALANCED_ACCURACY)
    frames = []
    for at, sick in enumerate(SICK):
        tiles = [tile(metric, tallies[at]) for metric in metrics]
        headline = (
            f"The scanner is {tiles[0].value} accurate, and finds {tp[at]} of the {sick} sick."
        )
        frames.append(Frame(f"{sick} in {SCREENED:,} are sick", headline, tiles=tiles))
    return Scene([crowd], frames, Slider("Disease", "How many are sick.", "common", "rare"))


LESSON = Lesson(
    "lesson-accuracy",
    "99% accurate, and useless",
    "How good is a scanner that always says “healthy”?",
    scene,
    "The rarer the disease, the better doing nothing looks, and it treats every group alike too. "
    "The way out is to hold the rate: make the scanner flag as many as are sick, and see whom it "
    "finds.",
    (r"\text{accuracy} = \frac{TP + TN}{n} = 1 - \text{prevalence}",),
    "TP counts the sick who are found, TN the healthy who are cleared, and n everyone. Prevalence "
    "is the share who are sick.",
    (
        Exercise("What is its accuracy when 5 in 1,000 are sick?", "Accuracy", SICK.index(5)),
        Exercise("And its balanced accuracy?", "Balanced accuracy", SICK.index(5)),
    ),
    start=SICK.index(10),
    controls=(Control("scanner", "The scanner", _IDLE, (_IDLE, _RANKING)),),
)

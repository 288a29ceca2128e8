"""99% accurate, and useless."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.reporting.charts import style
from fairshift.reporting.charts.scene import Chart, Frame, Scene, Slider
from fairshift.simulations.screening import SCREENED, SICK, idle_scanner
from fairshift_dashboard.lessons.lesson import Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, hidden_axis, tile

_ACROSS = 50


def scene() -> Scene:
    tallies = idle_scanner()
    y, x = np.divmod(np.random.default_rng(0).permutation(SCREENED), _ACROSS)
    crowd = Chart(
        f"{SCREENED:,} synthetic patients, all told “healthy”",
        style.layout(hidden_axis(-1, _ACROSS), hidden_axis(-1, SCREENED / _ACROSS), legend=True),
        [style.dots(x, y, style.faded(style.BLUE, 0.45), 6, name="healthy")],
        [
            [style.dots(x[:sick], y[:sick], style.RED, 13, "x", name="sick, and missed")]
            for sick in SICK
        ],
        HEIGHT,
    )
    metrics = (Metric.ACCURACY, Metric.RECALL, Metric.PRECISION, Metric.BALANCED_ACCURACY)
    frames = []
    for at, sick in enumerate(SICK):
        tiles = [tile(metric, tallies[at]) for metric in metrics]
        headline = (
            f"The scanner is {tiles[0].value} accurate, and finds none of the sick: 0 of {sick}."
        )
        frames.append(Frame(f"{sick} in {SCREENED:,} are sick", headline, tiles=tiles))
    return Scene([crowd], frames, Slider("Disease", "How many are sick.", "common", "rare"))


LESSON = Lesson(
    "lesson-accuracy",
    "99% accurate, and useless",
    "How good is a scanner that always says “healthy”?",
    scene,
    "The rarer the disease, the better doing nothing looks. Compare accuracy with the majority "
    "guess, and ask for recall.",
    r"\text{accuracy} = \frac{TP + TN}{n} = 1 - \text{prevalence}",
    (
        Exercise("What is its accuracy when 5 in 1,000 are sick?", "Accuracy", SICK.index(5)),
        Exercise("And its balanced accuracy?", "Balanced accuracy", SICK.index(5)),
    ),
    start=SICK.index(10),
)

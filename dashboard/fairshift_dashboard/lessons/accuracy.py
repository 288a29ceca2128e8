"""The accuracy paradox: for a rare disease, a scanner that flags nobody is nearly always right."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.render import style
from fairshift.render.formats import percent
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, hidden_axis, metric_tile
from fairshift_dashboard.lessons.worked import worked
from fairshift_dashboard.lessons.worlds.screening import (
    SCREENED,
    SICK,
    idle_scanner,
    ranking_scanner,
)

_DOTS_PER_ROW = 50
_IDLE = "calls everyone healthy"
_RANKING = "flags as many as are sick"
_METRICS = (Metric.ACCURACY, Metric.RECALL, Metric.PRECISION, Metric.BALANCED_ACCURACY)


def scene(scanner: str) -> Scene:
    tallies = idle_scanner() if scanner == _IDLE else ranking_scanner()
    accuracy = tallies.estimate(Metric.ACCURACY).value
    true_positives, _, _, true_negatives = tallies.confusion
    frames = []
    for index, sick in enumerate(SICK):
        label = Text("{sick} in {screened} are sick", sick=sick, screened=SCREENED)
        headline = Text(
            "The scanner is {accuracy} accurate, and finds {found} of the {sick} sick.",
            accuracy=percent(accuracy[index]),
            found=true_positives[index],
            sick=sick,
        )
        tiles = [metric_tile(metric, tallies[index]) for metric in _METRICS]
        formula = worked(
            tiles[0],
            "(sick who are found + healthy who are cleared) / everyone",
            f"({true_positives[index]} + {true_negatives[index]}) / {SCREENED:,}",
        )
        frames.append(Frame(label, headline, tiles=tiles, formula=formula))
    slider = Slider("Disease", "How many are sick.", "common", "rare")
    return Scene([_patients_chart(scanner, tallies)], frames, slider)


def _patients_chart(scanner: str, tallies: Tally) -> Chart:
    """Return a grid with a dot for each patient, which marks the sick and the flagged."""
    places = np.random.default_rng(0).permutation(SCREENED)
    y, x = np.divmod(places, _DOTS_PER_ROW)

    def marks(patients: slice, colour: str, symbol: str, name: str) -> Spec:
        return style.dots(x[patients], y[patients], colour, 13, symbol, name=name)

    # The patients are numbered in this order: found, missed, wrongly flagged, and the rest.
    true_positives, false_positives, _, _ = tallies.confusion
    moving = []
    for found, false_alarms, sick in zip(true_positives, false_positives, SICK, strict=True):
        traces = [marks(slice(found, sick), style.RED, "x", "sick, and missed")]
        if scanner == _RANKING:
            wrongly_flagged = slice(sick, sick + false_alarms)
            traces.append(marks(slice(found), style.GREEN, "diamond", "sick, and found"))
            traces.append(marks(wrongly_flagged, style.ORANGE, "circle", "healthy, but flagged"))
        moving.append(traces)

    title = Text("{n} synthetic patients, and a scanner that {acts}", n=SCREENED, acts=scanner)
    x_axis = hidden_axis(-1, _DOTS_PER_ROW)
    y_axis = hidden_axis(-1, SCREENED / _DOTS_PER_ROW)
    everyone = style.dots(x, y, style.faded(style.BLUE, 0.45), 6, name="healthy")
    return Chart(title, style.layout(x_axis, y_axis, legend=True), [everyone], moving, HEIGHT - 20)


LESSON = Lesson(
    route="lesson-accuracy",
    title="99% accurate, and useless",
    question="How good is a scanner that calls everyone healthy?",
    build=scene,
    takeaway="The rarer the disease, the better doing nothing looks, and it treats every group "
    "alike too. The way out is to match the base rate: make the scanner flag as many as are sick, "
    "and see whom it finds.",
    formulas=(r"\text{accuracy} = \frac{TP + TN}{n} = 1 - \text{prevalence}",),
    symbols="TP counts the sick who are found, TN the healthy who are cleared, and n everyone. "
    "Prevalence is the share who are sick.",
    exercises=(
        Exercise("What is its accuracy when 5 in 1,000 are sick?", "Accuracy", SICK.index(5)),
        Exercise(
            "And the balanced accuracy of a scanner that flags as many as are sick?",
            "Balanced accuracy",
            SICK.index(5),
            {"scanner": _RANKING},
        ),
    ),
    start=SICK.index(10),
    controls=(Control("scanner", "The scanner", _IDLE, (_IDLE, _RANKING)),),
)

"""Precision, recall and their harmonic mean F1, which ignores true negatives."""

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.definitions import Metric
from fairshift.render import style
from fairshift.render.formats import percent
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson, Opening
from fairshift_dashboard.lessons.pictures import HEIGHT, hidden_axis, metric_tile, share_tile
from fairshift_dashboard.lessons.worked import worked
from fairshift_dashboard.lessons.worlds.screening import confusion

_DOTS_PER_ROW = 25
_MOST = 150  # drivers in a cell of the matrix, which has room for six rows of dots
_TRUE_NEGATIVES = np.arange(_MOST + 1)  # the slider's values, which are also its frames' numbers
_METRICS = (Metric.PRECISION, Metric.RECALL, Metric.F1)
_MEAN = "Arithmetic mean"


def scene(tp: int, fn: int, fp: int, positive: str) -> Scene:
    """Return the scene for three cells of a confusion matrix. The slider sets the fourth.

    The cells are named as if drunk were the positive class, whichever `positive` is.
    """
    tallies = confusion(tp, fn, fp, _TRUE_NEGATIVES)
    if positive != "drunk":
        tallies = tallies.for_other_class()
    precision, recall, f1 = (tallies.estimate(metric).value for metric in _METRICS)
    mean = (precision + recall) / 2

    frames = []
    for tn in _TRUE_NEGATIVES:
        headline = Text(
            "For {positive} drivers, precision is {precision} and recall {recall}, so F1 is {f1}.",
            positive=positive,
            precision=percent(precision[tn]),
            recall=percent(recall[tn]),
            f1=percent(f1[tn]),
        )
        tiles = [metric_tile(metric, tallies[tn]) for metric in _METRICS]
        tiles.append(share_tile(_MEAN, mean[tn]))
        tiles.append(metric_tile(Metric.ACCURACY, tallies[tn]))
        f1_tile = tiles[_METRICS.index(Metric.F1)]
        if positive == "drunk":
            in_words = "2 × TP / (2 × TP + FP + FN)"
            in_numbers = f"2 × {tp} / (2 × {tp} + {fp} + {fn})"
        else:
            in_words = "2 × TN / (2 × TN + FN + FP)"
            in_numbers = f"2 × {tn} / (2 × {tn} + {fn} + {fp})"
        formula = worked(f1_tile, in_words, in_numbers)
        label = Text("{tn} sober drivers let go", tn=tn)
        frames.append(Frame(label, headline, tiles=tiles, formula=formula))

    figures = np.column_stack([precision, recall, f1, mean])
    charts = [_matrix_chart(tp, fn, fp), _figures_chart(figures, positive)]
    slider = Slider("Sober, let go (TN)", "The fourth cell of the matrix.", "0", str(_MOST))
    return Scene(charts, frames, slider)


def _matrix_chart(tp: int, fn: int, fp: int) -> Chart:
    """Return the confusion matrix as a dot for each driver. Errors are red."""
    left, right = 0, 28
    top, bottom = 16, 7
    names = ["drunk, stopped", "drunk, let go", "sober, stopped", "sober, let go"]
    still = [
        style.words([left - 0.5, right - 0.5] * 2, [top, top, bottom, bottom], names),
        _drivers(tp, left, top, style.BLUE, "diamond"),
        _drivers(fn, right, top, style.RED, "diamond"),
        _drivers(fp, left, bottom, style.RED, "circle"),
    ]
    moving = [[_drivers(int(tn), right, bottom, style.BLUE, "circle")] for tn in _TRUE_NEGATIVES]
    layout = style.layout(hidden_axis(-1, 53), hidden_axis(-0.5, 17))
    return Chart("Synthetic drivers at a breath test", layout, still, moving, HEIGHT)


def _drivers(count: int, left: float, top: float, colour: str, symbol: str) -> Spec:
    """Return so many dots, in rows under the heading at (left, top)."""
    row, column = np.divmod(np.arange(count), _DOTS_PER_ROW)
    return style.dots(left + column, top - 1.2 - row, colour, 8, symbol)


def _figures_chart(figures: Floats, positive: str) -> Chart:
    """Return a row each for precision, recall, F1 and the mean. `figures` is by (frame, row)."""
    names = [*(metric.label for metric in _METRICS), _MEAN]
    rows = np.arange(len(names))
    colours = [style.GREEN, style.PINK, style.RED, style.GREY]
    moving = [
        [style.whiskers(0 * values, values, rows), style.dots(values, rows, colours, 18)]
        for values in figures
    ]
    layout = style.layout(style.axis("Share", [0, 1.02], tickformat=".0%"), style.name_axis(names))
    title = Text("Detecting {positive} drivers", positive=positive)
    return Chart(title, layout, moving=moving, height=HEIGHT)


LESSON = Lesson(
    route="lesson-precision",
    title="Precision against recall",
    question="What does F1 see, and what does it ignore?",
    build=scene,
    takeaway="F1 never rises above the arithmetic mean, and stays near the lower of precision and "
    "recall. It ignores true negatives, so it depends on which class you call positive.",
    formulas=(r"F_1 = \frac{2\,TP}{2\,TP + FP + FN}",),
    symbols="TP counts the positives that are found, FN those that are missed, and FP the false "
    "alarms.",
    exercises=(
        Exercise("With TP 5, FN 15, FP 20 and TN 60, what is F1?", "F1", 60),
        Exercise("And with TP 15 and FN 5?", "F1", 60, {"tp": 15, "fn": 5}),
    ),
    start=60,
    homework=Opening(60, (("fp", 5),)),  # F1 ignores the slider, so a control must differ
    controls=(
        Control("tp", "Drunk, stopped (TP)", 5, most=_MOST, examples=(5, 15)),
        Control("fn", "Drunk, let go (FN)", 15, most=_MOST, examples=(5, 15)),
        Control("fp", "Sober, stopped (FP)", 20, most=_MOST, examples=(5, 20)),
        Control("positive", "Positive class", "drunk", ("drunk", "sober")),
    ),
)

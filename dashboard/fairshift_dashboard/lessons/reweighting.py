"""Importance weighting under covariate shift, and how it fails as two populations move apart."""

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.render import style
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec, Tile
from fairshift.shift.weights import Reweighting
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Extra, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, share_tile
from fairshift_dashboard.lessons.worlds.drifting import (
    DISTANCES,
    EACH,
    RACE_STEPS,
    moving_apart,
    race,
)
from fairshift_datasets.examples import GAUSSIANS
from fairshift_datasets.synthetic import two_populations

_ROWS_DRAWN = 110  # of each population
_NEAREST_DRAWN = 8  # further old rows: those nearest the new population, which get the weight


def scene() -> Scene:
    steps = moving_apart()
    first_old, _, _ = steps[0]
    nearest_to_new = np.argsort(-first_old[:, 0])[:_NEAREST_DRAWN]
    old_drawn = np.union1d(np.arange(_ROWS_DRAWN), nearest_to_new)

    moving = []
    frames = []
    for distance, (old, new, reweighting) in zip(DISTANCES, steps, strict=True):
        moving.append(_populations(old, new, reweighting.weights, old_drawn))
        frames.append(_frame(distance, reweighting))
    layout = style.layout(style.axis("x1", [-3.5, 9]), style.axis("x2", [-3.5, 3.5]), legend=True)
    chart = Chart("Some rows of two synthetic populations", layout, moving=moving, height=HEIGHT)
    slider = Slider("Distance", "How far the new population has moved.", "same", "far apart")
    return Scene([chart], frames, slider)


def _populations(old: Floats, new: Floats, weights: Floats, old_drawn: Ints) -> list[Spec]:
    """Return dots for some new rows, and for some old rows with areas that follow their weights."""
    diameters = np.maximum(8 * np.sqrt(weights[old_drawn]), 2.5).round(1).tolist()
    new_x, new_y = new[:_ROWS_DRAWN].T
    old_x, old_y = old[old_drawn].T
    faded_blue = style.faded(style.BLUE, 0.55)
    return [
        style.dots(new_x, new_y, style.ORANGE, 7, "x", name="new"),
        style.dots(old_x, old_y, faded_blue, diameters, name="old, with area by weight"),
    ]


def _frame(distance: float, reweighting: Reweighting) -> Frame:
    effective_size = f"{reweighting.effective_sample_size:,.0f}"
    auc = f"{reweighting.auc:.2f}"
    tiles = [
        Tile(
            "Effective sample size", "How many equal rows would be as informative.", effective_size
        ),
        share_tile("New rows with no counterpart", reweighting.unmatched),
        Tile("Discriminator's AUC", "0.5 is no detectable shift.", auc),
    ]
    label = Text("{distance:.2f} standard deviations", distance=distance)
    if not reweighting.overlaps:
        return Frame(
            label,
            "The populations no longer overlap enough.",
            evidence="No weights can stand in for people who are not there.",
            tiles=tiles,
        )
    headline = Text(
        "Weighted to resemble the new rows, the {rows} old rows are worth {effective_size}.",
        rows=EACH,
        effective_size=effective_size,
    )
    return Frame(label, headline, tiles=tiles)


def race_scene() -> Scene:
    """Return how near gradient descent gets to the best model, by each way of using weights."""
    by_scaling, by_sampling = race()
    steps = np.arange(0, RACE_STEPS, 20)
    lines = [
        style.line(steps, by_scaling[steps], style.RED, "dash", name="scale each step"),
        style.line(steps, by_sampling[steps], style.BLUE, "solid", name="draw rows by weight"),
    ]
    y_axis = style.axis("Distance from the best model", rangemode="tozero")
    layout = style.layout(style.axis("Steps"), y_axis, legend=True)
    return Scene([Chart("The mean of 100 runs", layout, lines)])


LESSON = Lesson(
    route="lesson-reweighting",
    title="Reweighting",
    question="Can old rows be made to stand in for a new population?",
    build=scene,
    takeaway="Weights move the old rows' influence to where the new people are. The further that "
    "is, the fewer rows carry it, until there are none to carry it at all.",
    formulas=(
        r"w(x) = \frac{1}{\hat p(\text{old} \mid x)} - 1",
        r"n_{\text{eff}} = \frac{(\sum w)^2}{\sum w^2}",
    ),
    symbols="w(x) is the weight of an old row x, and p̂(old | x) the estimated probability that "
    "such a row is an old one. The second formula gives the effective sample size: the number of "
    "equal rows that the weighted ones are worth.",
    exercises=(
        Exercise(
            "At a distance of 1, what are the 1,000 old rows worth?", "Effective sample size", 4
        ),
        Exercise(
            "At a distance of 5, what share of new rows has no counterpart?",
            "New rows with no counterpart",
            20,
        ),
    ),
    start=4,
    case=Case(
        table=lambda position: two_populations(0, EACH, DISTANCES[position]),
        roles=GAUSSIANS.roles,
        route="shift",
    ),
    folded=Extra(
        title="Two ways to give weights to stochastic gradient descent",
        text="Both have the right gradient on average. Drawing rows by weight is steadier, because "
        "no single heavy row throws the model off.",
        build=race_scene,
    ),
)

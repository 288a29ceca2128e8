"""Reweighting."""

import numpy as np

from fairshift.render import style
from fairshift.render.scene import Chart, Frame, Scene, Slider, Tile
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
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

_DRAWN = 110


def scene() -> Scene:
    steps = moving_apart()
    # The rows nearest the new population end up with the weight, so they must be among those drawn.
    shown = np.union1d(np.arange(_DRAWN), np.argsort(-steps[0][0][:, 0])[:8])
    moving, frames = [], []
    for distance, (old, new, found) in zip(DISTANCES, steps, strict=True):
        sizes = np.maximum(8 * np.sqrt(found.weights[shown]), 2.5).round(1).tolist()
        moving.append(
            [
                style.dots(new[:_DRAWN, 0], new[:_DRAWN, 1], style.ORANGE, 7, "x", name="new"),
                style.dots(
                    old[shown, 0],
                    old[shown, 1],
                    style.faded(style.BLUE, 0.55),
                    sizes,
                    name="old, with area by weight",
                ),
            ]
        )
        worth = f"{found.effective_sample_size:,.0f}"
        headline = f"Weighted to resemble the new, {EACH:,} old rows are worth {worth}."
        if not found.overlaps:
            headline = (
                "The populations no longer overlap enough. No weights can stand in for people "
                "who are not there."
            )
        tiles = [
            Tile("Effective sample size", "How many equal rows would be as informative.", worth),
            share_tile("New rows with no counterpart", found.unmatched),
            Tile("Discriminator's AUC", "0.5 is no detectable shift.", f"{found.auc:.2f}"),
        ]
        frames.append(Frame(f"{distance:.2f} standard deviations", headline, tiles=tiles))
    axes = style.axis("x1", [-3.5, 9]), style.axis("x2", [-3.5, 3.5])
    chart = Chart(
        "Some rows of two synthetic populations",
        style.layout(*axes, legend=True),
        moving=moving,
        height=HEIGHT,
    )
    return Scene(
        [chart],
        frames,
        Slider("Distance", "How far the new population has moved.", "same", "far apart"),
    )


def race_scene() -> Scene:
    steps = np.arange(0, RACE_STEPS, 20)
    looks = ((style.RED, "dash", "scale each step"), (style.BLUE, "solid", "draw rows by weight"))
    lines = [
        style.line(steps, each[steps], colour, dash, name=name)
        for each, (colour, dash, name) in zip(race(), looks, strict=True)
    ]
    axes = style.axis("Steps"), style.axis("Distance from the best model", rangemode="tozero")
    return Scene([Chart("The mean of 100 runs", style.layout(*axes, legend=True), lines)])


LESSON = Lesson(
    "lesson-reweighting",
    "Reweighting",
    "Can old rows be made to stand in for a new population?",
    scene,
    "Weights move the old rows' influence to where the new people are. The further that is, the "
    "fewer rows carry it, until there are none to carry it at all.",
    (
        r"w(x) = \frac{1}{\hat p(\text{old} \mid x)} - 1",
        r"n_{\text{eff}} = \frac{(\sum w)^2}{\sum w^2}",
    ),
    "w(x) is the weight of an old row x, and p̂(old | x) the estimated chance that such a row is "
    "an old one. The second formula gives the number of equal rows that the weighted ones are "
    "worth.",
    (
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
    case=Case(lambda at: two_populations(0, EACH, DISTANCES[at]), GAUSSIANS.roles, "shift"),
    folded=(
        "Two ways to give weights to stochastic gradient descent",
        "Both have the right gradient on average. Drawing rows by weight is steadier, because no "
        "single heavy row throws the model off.",
        race_scene,
    ),
)

"""Importance weighting under covariate shift, and how it fails as two populations move apart."""

from collections.abc import Sequence

import numpy as np

from fairshift.render import style
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec, Tile
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Extra, Lesson, Opening
from fairshift_dashboard.lessons.pictures import HEIGHT, share_tile, sweep_chart
from fairshift_dashboard.lessons.worked import worked
from fairshift_dashboard.lessons.worlds.drifting import (
    DISTANCES,
    EACH,
    RACE_STEPS,
    Step,
    moving_apart,
    race,
    step_at,
)
from fairshift_datasets.examples import GAUSSIANS
from fairshift_datasets.synthetic import two_populations

_ROWS_DRAWN = 110  # of each population
_NEAREST_DRAWN = 8  # further old rows: those nearest the new population, which get the weight
_MARKED_NEAR = (1.8, 0.0)  # an old row here is rare among the old, and common among the new
_START = 4  # the frame at a distance of 1


def scene() -> Scene:
    steps = moving_apart()
    frames = [_frame(distance, step) for distance, step in zip(DISTANCES, steps, strict=True)]
    lines = {
        "reweighted": (np.array([step.accuracy_after for step in steps]), style.GREEN),
        "unweighted": (np.array([step.accuracy_before for step in steps]), style.BLUE),
        "always no": (np.array([step.accuracy_of_no for step in steps]), style.GREY),
    }
    x_axis = style.axis("Distance, in standard deviations", style.span(DISTANCES, pad=0.02))
    title = "Accuracy on the new people"
    accuracy = sweep_chart(title, DISTANCES, lines, x_axis, "Accuracy", [0, 1.05])
    slider = Slider("Distance", "How far the new population has moved.", "same", "far apart")
    return Scene([_populations_chart(steps), accuracy], frames, slider)


def _marked_row(step: Step) -> int:
    """Return the old row whose weight is worked through."""
    return int(np.linalg.norm(step.old - _MARKED_NEAR, axis=1).argmin())


def _populations_chart(steps: Sequence[Step]) -> Chart:
    """Return dots for some new rows, and for some old rows with areas that follow their weights."""
    old = steps[0].old
    marked = _marked_row(steps[0])
    nearest_to_new = np.argsort(-old[:, 0])[:_NEAREST_DRAWN]
    old_drawn = np.union1d(np.arange(_ROWS_DRAWN), [*nearest_to_new, marked])
    old_x, old_y = old[old_drawn].T
    faded_blue = style.faded(style.BLUE, 0.55)
    ring: Spec = style.ring(*old[marked]) | {"name": "the ringed row", "showlegend": True}
    ring["marker"] |= {"size": 24, "line": {"color": style.GREEN, "width": 4}}  # not the new's hue

    moving = []
    for step in steps:
        weights = step.reweighting.weights[old_drawn]
        diameters = np.maximum(8 * np.sqrt(weights), 2.5).round(1).tolist()
        new_x, new_y = step.new[:_ROWS_DRAWN].T
        traces = [
            style.dots(new_x, new_y, style.ORANGE, 7, "x", name="new"),
            style.dots(old_x, old_y, faded_blue, diameters, name="old, with area by weight"),
            ring,
        ]
        moving.append(traces)
    layout = style.layout(style.axis("x1", [-3.5, 9]), style.axis("x2", [-3.5, 3.5]), legend=True)
    return Chart("Some rows of two synthetic populations", layout, moving=moving, height=HEIGHT)


def _frame(distance: float, step: Step) -> Frame:
    reweighting = step.reweighting
    effective_size = f"{reweighting.effective_sample_size:,.0f}"
    p_old = step.p_old[_marked_row(step)]
    weight = Tile(
        "Ringed row's weight",
        "How many times as common such a row is among the new as among the old.",
        f"{1 / p_old - 1:.2f}",
    )
    formula = worked(weight, "1 / p(old | x) − 1", f"1 / {p_old:.4f} − 1")
    tiles = [
        Tile(
            "Ringed row's p(old | x)",
            "The discriminator's probability that a row at this place is an old one.",
            f"{p_old:.4f}",
        ),
        weight,
        Tile(
            "Effective sample size", "How many equal rows would be as informative.", effective_size
        ),
        share_tile("New rows with no counterpart", reweighting.unmatched),
        share_tile("Accuracy, unweighted", step.accuracy_before),
        share_tile("Accuracy, reweighted", step.accuracy_after),
    ]
    if reweighting.overlaps:
        headline = Text(
            "Accuracy on the new people is {before:.1%} before reweighting, and {after:.1%} after.",
            before=step.accuracy_before,
            after=step.accuracy_after,
        )
        evidence = Text(
            "Once weighted, the {rows} old rows are worth {effective_size}.",
            rows=EACH,
            effective_size=effective_size,
        )
    else:
        headline = Text("The populations no longer overlap enough to trust the weights.")
        evidence = Text(
            "A high accuracy proves little here: answering no for everyone scores {accuracy:.1%}.",
            accuracy=step.accuracy_of_no,
        )
    label = Text("{distance:.2f} standard deviations", distance=distance)
    return Frame(label, headline, evidence=evidence, tiles=tiles, formula=formula)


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
    "such a row is an old one. For training, the weights are capped and scaled to a mean of 1. "
    "The second formula gives the effective sample size: the number of "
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
    start=_START,
    homework=Opening(2),
    cover=lambda: _populations_chart([step_at(DISTANCES[_START])]),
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

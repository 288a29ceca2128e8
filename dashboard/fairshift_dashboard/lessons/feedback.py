"""Bias feeds itself."""

import numpy as np

from fairshift.render import style
from fairshift.render.scene import Chart, Frame, Scene, Slider, Tile
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, share_tile
from fairshift_dashboard.lessons.worlds.feedback import (
    ROUNDS,
    TOPICS,
    shares_shown,
    variety,
    wanted,
)


def scene(explore: int) -> Scene:
    shares, rows = shares_shown(explore / 100), np.arange(len(TOPICS))
    chart = Chart(
        "What a synthetic recommender shows, against what people would click if shown everything",
        style.layout(
            style.axis("Share", [0, 1], tickformat=".0%"), style.name_axis(TOPICS), legend=True
        ),
        moving=[
            [
                style.whiskers(0 * now, now, rows, style.BLUE, 18)
                | {"name": "shown", "showlegend": True},
                style.dots(wanted(), rows, style.ORANGE, 12, "diamond", name="wanted"),
            ]
            for now in shares
        ],
        height=HEIGHT,
    )
    frames = [
        Frame(
            f"round {at}",
            f"In round {at}, {TOPICS[now.argmax()]} fills {now.max():.0%} of the feed. Shown "
            f"evenly, it would earn {wanted()[now.argmax()]:.0%} of the clicks.",
            tiles=[
                Tile(
                    "Variety, in topics",
                    "How many equally shown topics would be as varied.",
                    f"{variety(now):.1f}",
                ),
                share_tile("Most shown", now.max()),
                share_tile("Least shown", now.min()),
            ],
        )
        for at, now in enumerate(shares)
    ]
    return Scene(
        [chart],
        frames,
        Slider("Round", "Each round retrains on the last one's clicks.", "0", str(ROUNDS)),
    )


LESSON = Lesson(
    "lesson-feedback",
    "Bias feeds itself",
    "What happens when a model learns from the clicks that it caused?",
    scene,
    "A slight preference, fed back round after round, crowds out the rest. Showing some topics at "
    "random slows that, and caps it.",
    (
        r"s_{t+1,k} = (1 - \varepsilon)\,\frac{s_{t,k}\,a_k}{\sum_j s_{t,j}\,a_j}"
        r" + \frac{\varepsilon}{K}",
    ),
    "s is the share of the feed that topic k has in round t, and a is how often it is clicked "
    "when shown. j runs over all K topics, and ε is the share that is shown at random.",
    (
        Exercise(
            "With no exploration, how much variety is left in round 40?", "Variety, in topics", -1
        ),
        Exercise("And with 10% exploration?", "Variety, in topics", -1, {"explore": 10}),
    ),
    start=10,
    controls=(
        Control("explore", "Shown at random, in %", 0, most=50, examples=(0, 5, 10, 20, 50)),
    ),
)

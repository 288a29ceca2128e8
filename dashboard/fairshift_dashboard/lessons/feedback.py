"""A feedback loop: a recommender that is retrained on its own clicks narrows what it shows."""

import numpy as np

from fairshift.arrays import Floats
from fairshift.render import style
from fairshift.render.scene import Chart, Frame, Scene, Slider, Tile
from fairshift.text import Name, Text
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, share_tile
from fairshift_dashboard.lessons.worked import worked
from fairshift_dashboard.lessons.worlds.feedback import (
    ROUNDS,
    TOPICS,
    recommend,
    variety,
    wanted,
)


def scene(explore: int) -> Scene:
    """Return the scene in which `explore` per cent of the feed is shown at random."""
    exploration = explore / 100
    feeds, clicks = recommend(exploration)
    frames = []
    for number, feed in enumerate(feeds):
        most_shown = feed.argmax()
        headline = Text(
            "In round {number}, the topic {topic} fills {share:.0%} of the feed.",
            number=number,
            topic=Name(TOPICS[most_shown]),
            share=feed[most_shown],
        )
        evidence = Text(
            "If all topics were shown equally, it would earn {share:.0%} of the clicks.",
            share=wanted()[most_shown],
        )
        largest = share_tile("Most shown", feed.max())
        tiles = [
            Tile(
                "Variety, in topics",
                "How many equally shown topics would be as varied (the perplexity).",
                f"{variety(feed):.1f}",
            ),
            largest,
            share_tile("Least shown", feed.min()),
        ]
        if number == 0:
            formula = worked(largest, "1 / topics", f"1 / {len(TOPICS)}")
        else:
            last_clicks = clicks[number - 1]
            formula = worked(
                largest,
                "(1 − random share) × its clicks / all clicks + random share / topics",
                f"{1 - exploration:.2f} × {last_clicks[most_shown]:,} / {last_clicks.sum():,}"
                f" + {exploration:.2f} / {len(TOPICS)}",
            )
        label = Text("round {number}", number=number)
        frames.append(Frame(label, headline, evidence=evidence, tiles=tiles, formula=formula))
    slider = Slider("Round", "Each round retrains on the last one's clicks.", "0", str(ROUNDS))
    return Scene([_feed_chart(feeds)], frames, slider)


def _feed_chart(feeds: Floats) -> Chart:
    """Return a bar for each topic's share of the feed. `feeds` is indexed by (round, topic)."""
    rows = np.arange(len(TOPICS))
    moving = []
    for feed in feeds:
        bars = style.whiskers(np.zeros_like(feed), feed, rows, style.BLUE, 18)
        bars |= {"name": "shown", "showlegend": True}
        wishes = style.dots(wanted(), rows, style.ORANGE, 12, "diamond", name="wanted")
        moving.append([bars, wishes])
    share_axis = style.axis("Share", [0, 1], tickformat=".0%")
    return Chart(
        "What a synthetic recommender shows, against what people would click if shown everything",
        style.layout(share_axis, style.name_axis(TOPICS), legend=True),
        moving=moving,
        height=HEIGHT,
    )


LESSON = Lesson(
    route="lesson-feedback",
    title="Bias feeds itself",
    question="What happens when a model is trained on the clicks that it caused?",
    build=scene,
    takeaway="A slight preference, fed back round after round, crowds out the rest. Showing some "
    "topics at random (exploration) slows that, and caps it.",
    formulas=(
        r"s_{t+1,k} = (1 - \varepsilon)\,\frac{s_{t,k}\,a_k}{\sum_j s_{t,j}\,a_j}"
        r" + \frac{\varepsilon}{K}",
    ),
    symbols="s is the share of the feed that topic k has in round t, and a is how often it is "
    "clicked when shown. j runs over all K topics, and ε is the share that is shown at random.",
    exercises=(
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

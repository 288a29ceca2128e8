"""Three copies of every feature."""

import numpy as np

from fairshift.people.roles import Roles, Where
from fairshift.render import style
from fairshift.render.scene import Frame, Scene, Slider
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import paired_rows, share_tile, sweep_chart
from fairshift_dashboard.lessons.worlds.words import LABELS, NAMED, labels_arriving, review_table


def scene() -> Scene:
    world = labels_arriving()
    words = paired_rows(
        "What the augmented model learns from synthetic reviews",
        NAMED,
        {"of a film": (world.on_old, style.GREY), "of a kettle": (world.on_new, style.GREEN)},
        style.axis(
            "Disliked ← effect → liked", [-2.6, 2.6], zeroline=True, zerolinecolor=style.GREY
        ),
    )
    lines = {
        "Augmented": (world.augmented, style.GREEN),
        "Pooled": (world.union, style.PINK),
        "Kettles only": (world.new_only, style.ORANGE),
    }
    axis = style.axis(
        "Labelled kettle reviews", [0.95, 3.05], tickvals=[1, 2, 3], ticktext=["10", "100", "1,000"]
    )
    frames = [
        Frame(
            f"{labels:,} kettle labels",
            f"With {labels:,} kettle labels, augmentation is right for {world.augmented[at]:.0%}, "
            f"pooling for {world.union[at]:.0%}, and kettles alone for {world.new_only[at]:.0%}.",
            tiles=[share_tile(name, values[at]) for name, (values, _) in lines.items()],
        )
        for at, labels in enumerate(LABELS)
    ]
    accuracy = sweep_chart("Accuracy on kettles", np.log10(LABELS), lines, axis, "Accuracy")
    return Scene(
        [words, accuracy],
        frames,
        Slider("New labels", "Kettle reviews with a label.", "10", "1,000"),
    )


LESSON = Lesson(
    "lesson-augmentation",
    "Three copies of every feature",
    "“Unpredictable” praises a film and damns a kettle. Can one model learn both?",
    scene,
    "A shared copy borrows what carries over, and a copy for each domain learns what flips. With a "
    "moderate number of new labels, that beats both pooling and starting afresh.",
    (r"x_{\text{old}} \mapsto [x, x, 0]", r"x_{\text{new}} \mapsto [x, 0, x]"),
    "x is a review's words. Its three places hold the shared copy, the old domain's and the new "
    "domain's, and 0 is an empty copy.",
    (
        Exercise(
            "With 100 kettle labels, how accurate is augmentation?", "Augmented", LABELS.index(100)
        ),
        Exercise("And a model of those 100 alone?", "Kettles only", LABELS.index(100)),
    ),
    start=LABELS.index(100),
    case=Case(
        lambda at: review_table(LABELS[at]),
        Roles("liked", ("yes",), "yes", new_where=Where("subject", ("kettles",))),
        "shift",
    ),
)

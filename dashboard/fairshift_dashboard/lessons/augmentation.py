"""Feature augmentation (Daumé III, 2007), against pooling two domains or using the new alone."""

import numpy as np

from fairshift.people.roles import Roles, Where
from fairshift.render import style
from fairshift.render.scene import Frame, Scene, Slider
from fairshift.text import Name, Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import dumbbell_chart, share_tile, sweep_chart
from fairshift_dashboard.lessons.worlds.words import LABELS, NAMED, labels_arriving, review_table


def scene() -> Scene:
    world = labels_arriving()
    word_effects = dumbbell_chart(
        "Each word's effect in the augmented model, on synthetic reviews",
        NAMED,
        {"of a film": (world.on_old, style.GREY), "of a kettle": (world.on_new, style.GREEN)},
        style.axis(
            "Disliked ← effect → liked", [-2.6, 2.6], zeroline=True, zerolinecolor=style.GREY
        ),
    )
    methods = {
        "Augmented": (world.augmented, style.GREEN),
        "Pooled": (world.union, style.PINK),
        "Kettles only": (world.new_only, style.ORANGE),
    }
    log_axis = style.axis(
        "Labelled kettle reviews", [0.95, 3.05], tickvals=[1, 2, 3], ticktext=["10", "100", "1,000"]
    )
    accuracy = sweep_chart("Accuracy on kettles", np.log10(LABELS), methods, log_axis, "Accuracy")

    frames = []
    for index, labels in enumerate(LABELS):
        headline = Text(
            "With {labels} kettle labels, accuracy is {augmented:.0%} with augmentation, "
            "{pooled:.0%} with all reviews pooled, and {new_only:.0%} with kettles only.",
            labels=labels,
            augmented=world.augmented[index],
            pooled=world.union[index],
            new_only=world.new_only[index],
        )
        tiles = [share_tile(name, values[index]) for name, (values, _) in methods.items()]
        frames.append(Frame(Text("{labels} kettle labels", labels=labels), headline, tiles=tiles))
    slider = Slider("New labels", "Kettle reviews with a label.", "10", "1,000")
    return Scene([word_effects, accuracy], frames, slider)


LESSON = Lesson(
    route="lesson-augmentation",
    title="Three copies of every feature",
    question=Text(
        "The word {word} praises a film and damns a kettle. Can one model learn both?",
        word=Name("unpredictable"),
    ),
    build=scene,
    takeaway="A shared copy borrows what carries over, and a copy for each domain learns what "
    "flips. With a moderate number of new labels, that beats both pooling and starting afresh.",
    formulas=(r"x_{\text{old}} \mapsto [x, x, 0]", r"x_{\text{new}} \mapsto [x, 0, x]"),
    symbols="x is a review's words. Its three places hold the shared copy, the old domain's and "
    "the new domain's, and 0 is an empty copy.",
    exercises=(
        Exercise(
            "With 100 kettle labels, how accurate is augmentation?", "Augmented", LABELS.index(100)
        ),
        Exercise("And a model of those 100 alone?", "Kettles only", LABELS.index(100)),
    ),
    start=LABELS.index(100),
    case=Case(
        table=lambda position: review_table(LABELS[position]),
        roles=Roles("liked", ("yes",), "yes", new_where=Where("subject", ("kettles",))),
        route="shift",
    ),
)

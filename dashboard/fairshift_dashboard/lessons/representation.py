"""Representation bias: a test set that is drawn like the training set hides a rare kind of case."""

from fairshift.render import style
from fairshift.render.scene import Frame, Scene, Slider
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import share_tile, sweep_chart
from fairshift_dashboard.lessons.worked import worked
from fairshift_dashboard.lessons.worlds.representation import (
    SHARES,
    photographs,
    shrinking_share,
    voices,
)

# For each case: what draws its rows, the chart's title, and who the minority are.
_CASES = {
    "voices": (voices, "A synthetic voice recogniser", "speakers with an accent"),
    "photographs": (
        photographs,
        "Synthetic photographs: most birds are blurred, and most cats sharp",
        "sharp birds and blurred cats",
    ),
}


def scene(case: str) -> Scene:
    world, title, minority = _CASES[case]
    accuracies = shrinking_share(world)
    lines = {
        "the test set": (accuracies.test_set, style.BLUE),
        "the minority": (accuracies.minority, style.RED),
    }
    x_title = Text("Share of {minority}", minority=minority)
    x_axis = style.axis(x_title, [0.51, 0], tickformat=".0%")
    chart = sweep_chart(title, SHARES, lines, x_axis, "Accuracy")

    frames = []
    for index, share in enumerate(SHARES):
        on_test = accuracies.test_set[index]
        on_majority = accuracies.majority[index]
        on_minority = accuracies.minority[index]
        label = Text("{share:.0%} of the training rows", share=share)
        headline = Text("Accuracy on the test set is {accuracy:.0%}.", accuracy=on_test)
        evidence = Text(
            "For {minority}, it is {accuracy:.0%}.", minority=minority, accuracy=on_minority
        )
        tiles = [
            share_tile("On the test set", on_test),
            share_tile("For the minority", on_minority),
        ]
        formula = worked(
            tiles[0],
            "majority's share × its accuracy + minority's share × its accuracy",
            f"{1 - share:.2f} × {on_majority:.2%} + {share:.2f} × {on_minority:.2%}",
        )
        frames.append(Frame(label, headline, evidence=evidence, tiles=tiles, formula=formula))
    meaning = Text("The share of {minority} in training and test rows.", minority=minority)
    return Scene([chart], frames, Slider("Their share", meaning, "half", "1%"))


LESSON = Lesson(
    route="lesson-representation",
    title="Who was in the training data?",
    question="Why can a model pass its test, and fail the people it meets?",
    build=scene,
    takeaway="A test set drawn like the training set shares its blind spot. As a kind of case gets "
    "rarer it is served worse, while the overall figure looks better.",
    formulas=(
        r"\text{accuracy} = (1 - s)\,\text{accuracy}_{\text{many}}"
        r" + s\,\text{accuracy}_{\text{few}}",
    ),
    symbols="s is the share of the test set that the few, the minority, make up.",
    exercises=(
        Exercise("With 1% accented speakers, what accuracy do they get?", "For the minority", -1),
        Exercise(
            "With 1% of photographs against the pattern, what does the test set say?",
            "On the test set",
            -1,
            {"case": "photographs"},
        ),
    ),
    start=6,
    controls=(Control("case", "Case", "voices", tuple(_CASES)),),
)

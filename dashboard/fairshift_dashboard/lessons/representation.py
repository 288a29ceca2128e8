"""Who was in the training data?"""

from fairshift.render import style
from fairshift.render.scene import Frame, Scene, Slider
from fairshift_dashboard.lessons.lesson import Control, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import share_tile, sweep_chart
from fairshift_dashboard.lessons.worlds.representation import (
    SHARES,
    photographs,
    shrinking_share,
    voices,
)

_CASES = {
    "voices": (voices, "A synthetic voice recogniser", "speakers with an accent"),
    "photographs": (
        photographs,
        "Synthetic photographs: most birds are blurred, and most cats sharp",
        "sharp birds and blurred cats",
    ),
}


def scene(case: str) -> Scene:
    world, title, who = _CASES[case]
    same_mix, left_out = shrinking_share(world)
    chart = sweep_chart(
        title,
        SHARES,
        {"the test set": (same_mix, style.BLUE), "the few": (left_out, style.RED)},
        style.axis(f"Share of {who}", [0.51, 0], tickformat=".0%"),
        "Accuracy",
    )
    frames = [
        Frame(
            f"{share:.0%} of the training rows",
            f"The test set says {same_mix[at]:.0%} accurate. For {who}, it is {left_out[at]:.0%}.",
            tiles=[
                share_tile("On the test set", same_mix[at]),
                share_tile("For the few", left_out[at]),
            ],
        )
        for at, share in enumerate(SHARES)
    ]
    return Scene(
        [chart],
        frames,
        Slider("Their share", f"The share of {who} in training and test rows.", "half", "1%"),
    )


LESSON = Lesson(
    "lesson-representation",
    "Who was in the training data?",
    "Why can a model pass its test, and fail the people it meets?",
    scene,
    "A test set drawn like the training set shares its blind spot. As a kind of case gets rarer it "
    "is served worse, while the overall figure looks better.",
    (
        r"\text{accuracy} = (1 - s)\,\text{accuracy}_{\text{many}}"
        r" + s\,\text{accuracy}_{\text{few}}",
    ),
    "s is the share of the test set that the few make up.",
    (
        Exercise("With 1% accented speakers, what accuracy do they get?", "For the few", -1),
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

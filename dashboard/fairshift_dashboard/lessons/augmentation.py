"""Feature augmentation (Daumé III, 2007), against pooling two domains or using the new alone."""

from collections.abc import Sequence

import numpy as np

from fairshift.people.roles import Roles, Where
from fairshift.render import style
from fairshift.render.formats import signed
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec, Tile
from fairshift.shift.augmentation import augment
from fairshift.text import Name, Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import (
    HEIGHT,
    dumbbell_chart,
    hidden_axis,
    share_tile,
    sweep_chart,
)
from fairshift_dashboard.lessons.worked import term, worked
from fairshift_dashboard.lessons.worlds.words import (
    LABELS,
    NAMED,
    Arriving,
    labels_arriving,
    review_table,
)

_WORD = "unpredictable"  # which the lesson follows
_FOLLOWED = NAMED.index(_WORD)
_LEAST_EFFECT = 0.1  # log-odds; an effect that has only just crossed 0 is not called learnt
_COPIES = {"shared": style.BLUE, "old": style.GREY, "new": style.GREEN}
_HALF_BLOCK = 0.45  # of the distance between blocks, which leaves a gap
_LARGE = {"size": 20}


def scene() -> Scene:
    world = labels_arriving()
    word_effects = dumbbell_chart(
        "Each word's effect, in synthetic reviews",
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

    frames = [_frame(world, index) for index in range(len(LABELS))]
    slider = Slider("New labels", "Kettle reviews with a label.", "10", "1,000")
    return Scene([_copies_chart(world), word_effects, accuracy], frames, slider)


def _frame(world: Arriving, index: int) -> Frame:
    on_film = world.on_old[index, _FOLLOWED]
    on_kettle = world.on_new[index, _FOLLOWED]
    headline = Text(
        "In one model, {word} counts {on_film} for a film and {on_kettle} for a kettle.",
        word=Name(_WORD),
        on_film=signed(on_film, 2),
        on_kettle=signed(on_kettle, 2),
    )
    if on_kettle <= -_LEAST_EFFECT:
        evidence = "It has learnt both meanings: the kettles' own copy outweighs the shared one."
    else:
        evidence = "With so few kettle labels, it has not yet learnt that the word damns a kettle."
    effect = Tile(
        "Its effect for a kettle",
        "The word's contribution to the score, in log-odds that the kettle is liked.",
        signed(on_kettle, 2),
    )
    tiles = [
        effect,
        share_tile("Accuracy, augmented", world.augmented[index]),
        share_tile("Accuracy, pooled", world.union[index]),
        share_tile("Accuracy, kettles only", world.new_only[index]),
    ]
    shared, _, new = _coefficients(world, index)
    in_numbers = f"{term(shared, 2)} + {term(new, 2)}"
    formula = worked(effect, "shared coefficient + new coefficient", in_numbers)
    label = Text("{labels} kettle labels", labels=LABELS[index])
    return Frame(label, headline, evidence=evidence, tiles=tiles, formula=formula)


def _coefficients(world: Arriving, index: int) -> list[float]:
    """Return the followed word's shared, old and new coefficients."""
    blocks = world.coefficients
    return [copy[index, _FOLLOWED] for copy in (blocks.shared, blocks.old_only, blocks.new_only)]


def _copies_chart(world: Arriving) -> Chart:
    """Return the block matrix, with the followed word's coefficient under each copy."""
    moving = []
    for index in range(len(LABELS)):
        texts = [signed(coefficient, 2) for coefficient in _coefficients(world, index)]
        moving.append([_centred(texts, row=2) | {"textfont": _LARGE}])
    names = style.name_axis(["old rows: films", "new rows: kettles", "coefficient"])
    layout = style.layout(hidden_axis(-0.5, 2.5), names | {"range": [2.4, -1]})
    title = Text("The three copies of {word}", word=Name(_WORD))
    return Chart(title, layout, _block_matrix(), moving, HEIGHT)


def _block_matrix() -> list[Spec]:
    """Return a row of blocks for each domain, as `augment` fills them, under the copies' names."""
    traces = []
    for row, domain in enumerate(("old", "new")):
        is_filled = np.ravel(augment(np.ones((1, 1)), domain=domain)) > 0
        for column, colour in enumerate(_COPIES.values()):
            x = column + _HALF_BLOCK * np.array([-1, 1, 1, -1, -1])
            y = row + _HALF_BLOCK * np.array([-1, -1, 1, 1, -1])
            fill = style.faded(colour, 0.3) if is_filled[column] else style.CLEAR
            edge = colour if is_filled[column] else style.faded(style.GREY, 0.4)
            traces.append(style.line(x, y, edge, width=1.5, fill="toself", fillcolor=fill))
        entries = ["x" if filled else "0" for filled in is_filled]
        traces.append(_centred(entries, row) | {"textfont": _LARGE})
    traces.append(_centred(list(_COPIES), row=-0.75))
    return traces


def _centred(texts: Sequence[str], row: float) -> Spec:
    """Return a text for each of the three columns."""
    return style.words([0, 1, 2], [row] * 3, texts, "middle center")


def _cover() -> Chart:
    layout = style.layout(hidden_axis(-0.5, 2.5), hidden_axis(1.5, -1))
    return Chart("The three copies", layout, _block_matrix())


LESSON = Lesson(
    route="lesson-augmentation",
    title="Three copies of every feature",
    question=Text(
        "The word {word} praises a film and damns a kettle. Can one model learn both?",
        word=Name(_WORD),
    ),
    build=scene,
    takeaway="A shared copy borrows what carries over, and each domain's own copy learns what "
    "flips. From about 100 to 300 new labels, that clearly beats both pooling and starting afresh.",
    formulas=(r"x_{\text{old}} \mapsto [x, x, 0]", r"x_{\text{new}} \mapsto [x, 0, x]"),
    symbols="x is a review's words. Its three places hold the shared copy, the old domain's and "
    "the new domain's, and 0 is an empty copy.",
    exercises=(
        Exercise(
            "With 100 kettle labels, how accurate is augmentation?",
            "Accuracy, augmented",
            LABELS.index(100),
        ),
        Exercise("And a model of those 100 alone?", "Accuracy, kettles only", LABELS.index(100)),
    ),
    start=LABELS.index(500),  # the fewest labels with which the word has clearly changed sides
    cover=_cover,
    case=Case(
        table=lambda position: review_table(LABELS[position]),
        roles=Roles("liked", ("yes",), "yes", new_where=Where("subject", ("kettles",))),
        route="shift",
    ),
)

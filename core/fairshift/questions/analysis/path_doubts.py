"""What could withdraw the pass of each point of a frontier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairshift.arrays import Mask, Matrix
from fairshift.cohort.doubts import left_out_readings, misreading, unread_readings
from fairshift.metrics.comparison import Doubts, Reading
from fairshift.metrics.counts import People
from fairshift.metrics.finding import Doubt
from fairshift.models.linear import LinearFit
from fairshift.models.scored_path import ScoredPath
from fairshift.notices import Notice
from fairshift.text import Text

NOT_ITS_FIGURES = Doubt(
    Text("the model to be saved does not decide as the held-out models that were scored")
)
_LEAK = Doubt(Text("a column gives the outcome away, so the error rates are too good to be true"))
_OTHER_COUNT = 0.15  # of the people who get the rarer decision
_FEW_PEOPLE = 5


def are_astray(frontier: ScoredPath, scored_inputs: Matrix) -> Mask:
    """The points whose figures are not those of the saved model, on its `scored_inputs`."""
    fit, points, people = frontier.final.fit, frontier.points, frontier.people
    least = fit.least if isinstance(fit, LinearFit) else 0
    is_astray = np.array([point.c is not None and point.c < least for point in points])
    if len(frontier.folds) == 1:  # the model that was scored is the one that is saved
        return is_astray
    decisions = frontier.saved_decisions(scored_inputs)
    saved = replace(people, attributes=()).as_independent().count_each(decisions).everyone
    scored = frontier.counts.everyone
    now, reported = (each.cells[..., 1].sum(axis=-1) for each in (saved, scored))
    rarer = np.minimum(reported, scored.n - reported)
    is_astray |= np.abs(now - reported) > np.maximum(_FEW_PEOPLE, _OTHER_COUNT * rarer)
    return is_astray | frontier.strays(decisions)


def path_doubts(
    frontier: ScoredPath,
    is_astray: Mask,
    notices: Sequence[Notice],
    is_assumed: bool,
    undecided: People | None,
) -> list[Doubts]:
    """The saved model will decide about the `undecided` too, though it was not scored on them."""
    people, misread = frontier.people, misreading(notices)
    has_leak = any(each.code == "label_leak" and each.warning for each in notices)
    doubts = []
    for at in range(len(frontier.points)):
        readings: list[Reading] = []
        if people.unread is not None or people.unread_groups is not None:
            decisions = frontier.decisions(at).astype(int)
            readings += unread_readings(people, decisions, np.zeros(len(people), bool))
        if undecided is not None:
            readings += left_out_readings(people, frontier.decisions(at).astype(int), undecided)
        always = misread or (NOT_ITS_FIGURES if is_astray[at] else None)
        doubts.append(
            Doubts(always, tuple(readings), None, _LEAK if has_leak else None, is_assumed)
        )
    return doubts

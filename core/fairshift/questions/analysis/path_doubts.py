"""What could turn a pass into "cannot tell", for each model on a frontier.

The main check is that the model to be saved, which is refitted on all rows, decides as the
cross-validated models did. Only then do their held-out figures describe it.
"""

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
    Text("the saved model decides differently from the cross-validated models that were scored")
)
# The warnings that the error rates are too good to be true, by their codes.
_TOO_GOOD = {
    "label_leak": Doubt(
        Text("a column leaks the outcome, so the error rates are too good to be true")
    ),
    "model_memorised": Doubt(
        Text("your model seems to have been trained on these rows, so its errors here are too few"),
        Text("Use rows that it never saw."),
    ),
}
# The saved model's count of positive decisions may differ from the folds' by this share of those
# who get the rarer decision or, where that comes to very few, by this many people.
_TOLERATED_SHARE = 0.15
_TOLERATED_PEOPLE = 5


def points_unlike_saved(frontier: ScoredPath, scored_inputs: Matrix) -> Mask:
    """Return, by point, whether the held-out figures fail to describe the saved model.

    That is so if its c is below the end of the fitted path, or if it differs from the folds' models
    in accuracy or in how many it predicts positive. `scored_inputs` are its inputs for the rows
    that the folds scored.
    """
    fit = frontier.final.fit
    least_c = fit.least if isinstance(fit, LinearFit) else 0
    is_past_end = np.array([point.c is not None and point.c < least_c for point in frontier.points])
    if len(frontier.folds) == 1:  # the model that was scored is the one that is saved
        return is_past_end

    saved_decisions = frontier.saved_decisions(scored_inputs)
    ungrouped = replace(frontier.people, attributes=()).as_independent()
    saved = ungrouped.count_each(saved_decisions).everyone
    reported = frontier.counts.everyone
    # `cells` is indexed by (point, label, decision).
    saved_positives = saved.cells[..., 1].sum(axis=-1)
    reported_positives = reported.cells[..., 1].sum(axis=-1)
    with_rarer_decision = np.minimum(reported_positives, reported.n - reported_positives)
    tolerated = np.maximum(_TOLERATED_PEOPLE, _TOLERATED_SHARE * with_rarer_decision)
    differs_in_count = np.abs(saved_positives - reported_positives) > tolerated
    differs_in_accuracy = frontier.strays(saved_decisions)
    return is_past_end | differs_in_count | differs_in_accuracy


def path_doubts(
    frontier: ScoredPath,
    differs_from_saved: Mask,
    notices: Sequence[Notice],
    is_assumed: bool,
    undecided: People | None,
) -> list[Doubts]:
    """Return, by point, the doubts that a pass must survive.

    `differs_from_saved` comes from `points_unlike_saved`. `notices` are those of reading and
    fitting, which tell of
    a misread table or a leak. `is_assumed` says that nobody stated which outcome is favourable.
    `undecided` are people who were not scored, but whom the saved model will decide about.
    """
    people = frontier.people
    misread = misreading(notices)
    warned_of = (notice.code for notice in notices if notice.warning)
    too_good = next((_TOO_GOOD[code] for code in warned_of if code in _TOO_GOOD), None)
    has_unread_cells = people.unread is not None or people.unread_groups is not None

    doubts = []
    for point in range(len(frontier.points)):
        readings: list[Reading] = []
        if has_unread_cells:
            decisions = frontier.decisions(point).astype(int)
            readings += unread_readings(people, decisions, np.zeros(len(people), bool))
        if undecided is not None:
            decisions = frontier.decisions(point).astype(int)
            readings += left_out_readings(people, decisions, undecided)
        always = misread
        if not always and differs_from_saved[point]:
            always = NOT_ITS_FIGURES
        doubts.append(Doubts(always, tuple(readings), by_outcomes=too_good, is_assumed=is_assumed))
    return doubts

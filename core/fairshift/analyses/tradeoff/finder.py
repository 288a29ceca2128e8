"""Find me a setting: chosen on validation rows, and reported on others."""

from dataclasses import dataclass

import numpy as np

from fairshift.analyses.split import Scoring
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.arrays import Mask
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.models.scored_path import DEFAULT_THRESHOLD
from fairshift.models.search import Choice, Goal, Reach, search
from fairshift.notices import InputError, Progress, silent
from fairshift.tables.labels import UNKNOWN


@dataclass(frozen=True, eq=False)
class Found:
    """`counts` are held out. `missed` has the requirements that they do not meet.

    In a small table every row is scored, so each fold searches for itself (`by_fold`), and the
    counts are of that procedure, where `choice` is made on all rows.
    """

    goal: Goal
    choice: Choice
    decisions: Mask
    counts: Counts
    missed: tuple[Metric, ...]
    by_fold: bool
    free_accuracy: float  # the unconstrained model's, before the search moved the threshold

    @property
    def is_met(self) -> bool:
        return not self.missed and self.choice.reach is not Reach.OUT_OF_REACH

    @property
    def is_worth_having(self) -> bool:
        return self.is_met and self.counts.everyone.beats_guessing


def find_setting(result: Tradeoff, goal: Goal, progress: Progress = silent) -> Found:
    frontier, scored = result.frontier, len(result.frontier.people)
    choices = []
    for fold in range(len(result.families)):
        progress(fold / len(result.families), "Searching on validation rows")
        validation = result.validation(fold)
        if np.all(validation.people.labels == UNKNOWN):
            raise InputError(
                "Finding a setting needs labels on some of the new rows. Add some, or choose a "
                "setting by hand."
            )
        choices.append(search(validation, goal, scored))
    decisions = [
        scorer(each.point) >= each.threshold
        for scorer, each in zip(frontier.scorers, choices, strict=True)
    ]
    decided = np.concatenate(decisions)
    counts = frontier.people.count(decided)
    free = frontier.at_threshold(goal.threshold or DEFAULT_THRESHOLD)[-1].estimate(Metric.ACCURACY)
    missed = tuple(
        metric
        for metric, level in goal.requirements(float(free.value)).items()
        if not metric.direction * (counts.estimate(metric).value - level) >= 0
    )
    by_fold = result.split.scoring is Scoring.OUT_OF_FOLD
    return Found(
        goal,
        search(frontier, goal, scored) if by_fold else choices[0],
        decided,
        counts,
        missed,
        by_fold,
        float(free.value),
    )

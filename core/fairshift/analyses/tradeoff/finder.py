"""Find me a setting: chosen on validation rows, and judged on others."""

from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.split import Scoring
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.arrays import Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Costs, has_collapsed
from fairshift.models.search import Choice, Goal, search, walk_stricter
from fairshift.notices import Progress, silent

_LEAST_SCORED = 0.4  # a tiny test file must not rule out every setting


@dataclass(frozen=True, eq=False)
class Found:
    """With no `choice`, no setting is worth having. `missed` is what its held-out figures miss."""

    goal: Goal
    result: Tradeoff
    choice: Choice | None
    missed: tuple[Metric, ...] = ()
    was_tightened: bool = False

    @property
    def is_met(self) -> bool:
        return self.choice is not None and not self.missed

    @property
    def chose_on_scored_rows(self) -> bool:
        """In a small table every row is scored, out of fold, so none is left to choose on."""
        return self.was_tightened or self.result.split.scoring is Scoring.OUT_OF_FOLD


def find_setting(result: Tradeoff, goal: Goal, progress: Progress = silent) -> Found:
    """Never a setting that has collapsed, or that does no better than picking at random."""
    frontier, metrics, nothing = result.frontier, result.metrics, Found(goal, result, None)
    today, baseline = result.cohort.today, result.today
    if nothing.chose_on_scored_rows:
        counts, usable, to_come = metrics.counts, ~metrics.is_useless, np.inf
    else:
        progress(0.1, "Searching on validation rows")
        counts, to_come = result.validation_counts, len(frontier.people)
        skill, rows = counts.everyone.skill(), counts.everyone.n
        doubt = (skill.value - skill.low) * np.sqrt(
            rows / np.maximum(to_come, _LEAST_SCORED * rows)
        )
        usable = ((skill.value > doubt) & (skill.low > 0)) | counts.everyone.hides_refused
        usable &= ~has_collapsed(counts.everyone, metrics.expected)
        # The scored rows can rule out a setting that is plainly useless.
        held_out = metrics.counts.everyone
        usable &= ~metrics.has_collapsed & (~(held_out.skill().value <= 0) | held_out.hides_refused)
        if today:
            validated = result.validation[0]
            baseline = result.cohort.people.take(validated).count(today.decisions[validated])
    choice = search(
        counts,
        usable,
        goal,
        metrics.costs or Costs(),
        to_come,
        baseline.everyone if baseline else None,
    )
    if choice is None:
        return nothing
    at = shown_to_meet(result, goal, choice.point, usable)
    return Found(
        goal, result, replace(choice, point=at), _missed(result, goal, at), at != choice.point
    )


def shown_to_meet(result: Tradeoff, goal: Goal, start: int, usable: Mask) -> int:
    """Where the scored rows do not show that `start` meets a ratio, a stricter point may do."""
    if not goal.ratio:
        return start
    scored = result.metrics.counts.everyone
    return walk_stricter(start, scored, usable, lambda at: not _missed(result, goal, at))


def _missed(result: Tradeoff, goal: Goal, at: int) -> tuple[Metric, ...]:
    curve = result.metrics
    free = float((result.today or curve.counts[-1]).estimate(Metric.ACCURACY).value)
    passes = curve.finding(at, goal.ratio or 0).passes(result.settings.roles.beyond_chance)
    return goal.missed(curve.counts[at], free, passes)

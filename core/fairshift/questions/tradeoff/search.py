"""The search of one frontier for the setting that best meets a goal.

It walks from the unconstrained model towards the strictest, and stops at the first whose held-out
figures meet the goal with a margin for sampling error. Because the points are tried in a fixed
order, the choice costs that margin little of its validity.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.comparison import paired_cost
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import ALPHA
from fairshift.metrics.skill import SKILL_KEPT
from fairshift.metrics.standard import Criterion
from fairshift.notices import InputError, Progress
from fairshift.questions.analysis.frontier import Tradeoff, trace
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.tradeoff.goal import Goal

_JUST_UNDER_ZERO = -1e-9  # a margin that counts as a miss, but ranks as the nearest of misses
# A search stops right at its bound, and the final model differs a little from those that were
# scored. So it allows half of the risk that a verdict does. For two groups, that is to clear the
# whole 95% interval.
_RISK = ALPHA / 2


class Reach(Enum):
    """How well the chosen point meets the goal."""

    CLEAR = auto()  # even allowing for sampling error
    WITHIN_NOISE = auto()  # only by its point estimates
    OUT_OF_REACH = auto()  # not at all


@dataclass(frozen=True)
class Choice:
    point: int
    reach: Reach


@dataclass(frozen=True, eq=False)
class Prospects:
    """How each point of a frontier stands to a goal. The arrays are indexed by point.

    `slack` is the least margin by which its point estimates clear the goal's targets and floors,
    and is negative for a miss. `room` is the same after allowing for sampling error. A point is
    `usable` unless it gives nearly everyone one decision, has too little predictive skill, or has
    figures that do not describe the saved model.
    """

    slack: Floats
    room: Floats
    usable: Mask

    @classmethod
    def of(cls, result: Tradeoff, goal: Goal) -> "Prospects":
        curve = result.metrics
        slack = np.full(len(curve.points), np.inf)
        room = np.full(len(curve.points), np.inf)
        for metric, floor in goal.floors(_baseline(result)).items():
            estimate = curve.estimates[metric]
            # A loss of accuracy is a difference on the same rows, far surer than accuracy itself.
            lower_bound = estimate.value if metric is Metric.ACCURACY else estimate.low
            slack = np.minimum(slack, estimate.value - floor)
            room = np.minimum(room, lower_bound - floor)
        if goal.seeks_target:
            for criterion in goal.standard.criteria:
                criterion_slack, criterion_room = _margins(curve, criterion)
                slack = np.minimum(slack, criterion_slack)
                room = np.minimum(room, np.minimum(criterion_slack, criterion_room))

        usable = ~curve.is_useless & ~result.differs_from_saved & np.isfinite(slack)
        reaches_goal = usable & (slack >= 0)
        return cls(slack, room, usable & ~_is_needlessly_weak(curve, reaches_goal))


def _baseline(result: Tradeoff) -> Counts:
    """Return the counts of the current process, or else of the unconstrained model."""
    return result.today or result.metrics.counts[-1]


def _is_needlessly_weak(curve: PathMetrics, reaches_goal: Mask) -> Mask:
    """Return, by point, whether it reaches the goal with far less skill than another that does."""
    nowhere = np.zeros(len(reaches_goal), bool)
    if not reaches_goal.any():
        return nowhere
    everyone = curve.counts.everyone
    skill = everyone.skill().value
    # Skill cannot be measured where the refused have no outcomes.
    is_weak = (skill < SKILL_KEPT * skill[reaches_goal].max()) & ~everyone.has_selective_labels
    if not (reaches_goal & ~is_weak).any():
        return nowhere
    return reaches_goal & is_weak


def _margins(curve: PathMetrics, criterion: Criterion) -> tuple[Floats, Floats]:
    """Return each point's slack and room on one criterion, as `Prospects` defines them.

    They start from the main groups' figure and its interval. Where that figure clears the target,
    the point's verdict has the last word, since it also weighs the small groups, and the risk that
    any pair of groups misses.
    """
    estimate = curve.estimates[criterion.metric]
    slack = criterion.margin(estimate.value.round(12))  # an exact tie must survive rounding error
    worse_end = estimate.low if criterion.is_ratio else estimate.high
    room = criterion.margin(worse_end)
    for at in np.flatnonzero(slack >= 0).tolist():
        finding = curve.judged(criterion)[at]
        if not finding.passes(beyond_chance=True):  # not even by the lenient rule
            pair = finding.lead
            pair_margin = criterion.margin(pair.estimate(criterion).value) if pair else 0
            slack[at] = min(float(pair_margin), _JUST_UNDER_ZERO)
            continue
        spare_risk = _RISK - finding.miss_probability
        if finding.passes() and spare_risk >= 0:
            room[at] = max(room[at], 0)
        else:
            room[at] = min(spare_risk, _JUST_UNDER_ZERO)
    return slack, room


def choose(result: Tradeoff, goal: Goal) -> Choice | None:
    """Return the point that best meets the goal, or None if no point is usable.

    For a target, that is the loosest point that surely meets it, unless a stricter one has a
    significantly lower cost. If none is sure it is the likeliest, and if no estimate reaches the
    target, the nearest. For a budget of accuracy, it is the fairest point within the budget.
    """
    if not result.metrics.counts.everyone[0].has_labels:
        raise InputError(
            "Finding a setting needs labels on some of the new rows. Add some, or choose a "
            "setting by hand."
        )
    prospects = Prospects.of(result, goal)
    if not prospects.usable.any():
        return None
    estimate_meets = prospects.usable & (prospects.slack >= 0)
    surely_meets = prospects.usable & (prospects.room >= 0)
    if not estimate_meets.any():
        return Choice(_loosest_best(prospects.usable, prospects.slack), Reach.OUT_OF_REACH)

    if not goal.seeks_target:
        fairness = goal.metric.direction * result.metrics.estimates[goal.metric].value
        if surely_meets.any():
            return Choice(_loosest_best(surely_meets, fairness), Reach.CLEAR)
        return Choice(_loosest_best(estimate_meets, fairness), Reach.WITHIN_NOISE)
    if surely_meets.any():
        return Choice(_loosest_unbeaten(result, surely_meets), Reach.CLEAR)
    return Choice(_loosest_best(estimate_meets, prospects.room), Reach.WITHIN_NOISE)


def _loosest_best(allowed: Mask, score: Floats) -> int:
    """Return the allowed point with the highest `score`. A tie goes to the loosest."""
    loosest_first = np.flatnonzero(allowed)[::-1]
    scores = np.nan_to_num(score[loosest_first], nan=-np.inf)
    return int(loosest_first[scores.argmax()])


def _loosest_unbeaten(result: Tradeoff, allowed: Mask) -> int:
    """Return the loosest allowed point whose cost is not significantly above the lowest."""
    frontier = result.frontier
    costs = result.metrics.costs or Costs()
    cost_by_point, _ = result.metrics.cost
    cheapest_decisions = frontier.decisions(_loosest_best(allowed, -cost_by_point))

    def is_beaten(at: int) -> bool:
        extra_cost = paired_cost(costs, frontier.people, frontier.decisions(at), cheapest_decisions)
        return bool(extra_cost.low > 0)

    loosest_first = np.flatnonzero(allowed)[::-1].tolist()
    return next(at for at in loosest_first if not is_beaten(at))


@dataclass(frozen=True, eq=False)
class Search:
    """The result of searching the frontier in `result` for a `goal`.

    `choice` is None if no point is usable. `missed` has the figures on which the choice misses.
    """

    goal: Goal
    result: Tradeoff
    choice: Choice | None
    missed: tuple[Metric, ...] = ()

    @property
    def is_met(self) -> bool:
        return self.choice is not None and not self.missed


def search_frontier(work: Workspace, result: Tradeoff, goal: Goal) -> Search:
    """Return the search of a frontier, from the workspace's cache if it is there.

    The frontier is first extended past c = 0, where the best settings often lie.
    """
    if result.settings.learner.has_c and not result.settings.close_gap:
        result = trace(work, replace(result.settings, close_gap=True), like=result)

    def find(progress: Progress) -> Search:
        progress(0.1, "Searching the frontier")
        return find_setting(result, goal)

    return work.kept("search", (result.settings, goal), find)


def find_setting(result: Tradeoff, goal: Goal) -> Search:
    """Return the best point of the frontier as it stands, with whatever it misses of the goal."""
    choice = choose(result, goal)
    if choice is None:
        return Search(goal, result, None)
    curve = result.metrics
    finding = curve.finding(choice.point, goal.standard, with_others=False)
    is_lenient = result.settings.roles.beyond_chance
    missed = goal.missed(curve.counts[choice.point], _baseline(result), finding, is_lenient)
    return Search(goal, result, choice, missed)

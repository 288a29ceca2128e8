"""The search of one frontier for the setting that best meets a goal."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.comparison import paired_cost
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

_HAIR = 1e-9
# A walk stops right at its bound, and a refit strays a little further. So a search leaves half of
# the risk that a verdict allows. For two groups, that is to clear the whole 95% interval.
_RISK = ALPHA / 2


class Reach(Enum):
    CLEAR = auto()
    WITHIN_NOISE = auto()
    OUT_OF_REACH = auto()


@dataclass(frozen=True)
class Choice:
    point: int
    reach: Reach


@dataclass(frozen=True, eq=False)
class Prospects:
    """For each point of a frontier, how it stands to a goal.

    `slack` is by how much its estimates clear the goal, and `room` by how much they do once chance
    is allowed for. It is `usable` unless it has collapsed, has no skill, or has figures that are
    not its own.
    """

    slack: Floats
    room: Floats
    usable: Mask

    @classmethod
    def of(cls, result: Tradeoff, goal: Goal) -> "Prospects":
        curve, baseline = result.metrics, result.today or result.metrics.counts[-1]
        slack, room = np.full((2, len(curve.points)), np.inf)
        for metric, level in goal.floors(baseline).items():
            each = curve.estimates[metric]
            # A loss of accuracy is a difference on the same rows, far surer than accuracy itself.
            surely = each.value if metric is Metric.ACCURACY else each.low
            slack, room = np.minimum(slack, each.value - level), np.minimum(room, surely - level)
        for criterion in goal.standard.criteria if goal.seeks_target else ():
            spare, spare_after = _to_spare(curve, criterion)
            slack, room = np.minimum(slack, spare), np.minimum(room, np.minimum(spare, spare_after))
        usable = ~curve.is_useless & ~result.is_astray & np.isfinite(slack)
        if (reaches := usable & (slack >= 0)).any():
            everyone = curve.counts.everyone
            skill = everyone.skill().value
            is_weak = (skill < SKILL_KEPT * skill[reaches].max()) & ~everyone.hides_refused
            usable &= ~(reaches & is_weak) if (reaches & ~is_weak).any() else True
        return cls(slack, room, usable)


def _to_spare(curve: PathMetrics, criterion: Criterion) -> tuple[Floats, Floats]:
    """Each point's slack and room on one criterion.

    Where the main groups' estimate clears it, the finding has the last word: it adds the small
    groups, and every pair's risk.
    """
    each = curve.estimates[criterion.metric]
    slack = criterion.margin(each.value.round(12))
    room = criterion.margin(each.low if criterion.is_ratio else each.high)
    for at in np.flatnonzero(slack >= 0).tolist():
        finding = curve.judged(criterion)[at]
        if not finding.passes(beyond_chance=True):
            pair = finding.lead
            miss = criterion.margin(pair.estimate(criterion).value) if pair else 0
            slack[at] = min(float(miss), -_HAIR)
        else:
            spare = _RISK - finding.miss_probability
            room[at] = max(room[at], 0) if finding.passes() and spare >= 0 else min(spare, -_HAIR)
    return slack, room


def choose(result: Tradeoff, goal: Goal) -> Choice | None:
    """Walk from the loosest point, and stop at the first that surely meets the goal.

    One choice along an ordered path costs a bound little of its validity. The walk goes on only
    where a stricter point is clearly cheaper too. If none is sure it takes the likeliest, and if
    none reaches the goal, the nearest.
    """
    if not result.metrics.counts.everyone[0].has_labels:
        raise InputError(
            "Finding a setting needs labels on some of the new rows. Add some, or choose a "
            "setting by hand."
        )
    found = Prospects.of(result, goal)
    reaches, sure = (found.usable & (each >= 0) for each in (found.slack, found.room))
    if not found.usable.any():
        return None
    if not reaches.any():
        return Choice(_loosest_best(found.usable, found.slack), Reach.OUT_OF_REACH)
    reach = Reach.CLEAR if sure.any() else Reach.WITHIN_NOISE
    if not goal.seeks_target:
        fairness = goal.metric.direction * result.metrics.estimates[goal.metric].value
        return Choice(_loosest_best(sure if sure.any() else reaches, fairness), reach)
    if not sure.any():
        return Choice(_loosest_best(reaches, found.room), reach)
    frontier, costs = result.frontier, result.metrics.costs or Costs()
    cheapest = frontier.decisions(_loosest_best(sure, -result.metrics.cost[0]))

    def is_beaten(at: int) -> bool:
        dearer = paired_cost(costs, frontier.people, frontier.decisions(at), cheapest)
        return bool(dearer.low > 0)

    return Choice(
        next(at for at in np.flatnonzero(sure)[::-1].tolist() if not is_beaten(at)), reach
    )


def _loosest_best(allowed: Mask, by: Floats) -> int:
    points = np.flatnonzero(allowed)[::-1]
    return int(points[np.nan_to_num(by[points], nan=-np.inf).argmax()])


@dataclass(frozen=True, eq=False)
class Search:
    """With no `choice`, no setting is worth having. `missed` is what its held-out figures miss."""

    goal: Goal
    result: Tradeoff
    choice: Choice | None
    missed: tuple[Metric, ...] = ()

    @property
    def is_met(self) -> bool:
        return self.choice is not None and not self.missed


def search_frontier(work: Workspace, result: Tradeoff, goal: Goal) -> Search:
    """It always goes on past c = 0, where the best settings often lie."""
    if result.settings.learner.has_c and not result.settings.close_gap:
        result = trace(work, replace(result.settings, close_gap=True), like=result)

    def find(progress: Progress) -> Search:
        progress(0.1, "Searching the frontier")
        return find_setting(result, goal)

    return work.kept("search", (result.settings, goal), find)


def find_setting(result: Tradeoff, goal: Goal) -> Search:
    if (choice := choose(result, goal)) is None:
        return Search(goal, result, None)
    curve, at = result.metrics, choice.point
    finding = curve.finding(at, goal.standard, with_others=False)
    lenient = result.settings.roles.beyond_chance
    missed = goal.missed(curve.counts[at], result.today or curve.counts[-1], finding, lenient)
    return Search(goal, result, choice, missed)

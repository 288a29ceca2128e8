"""The search of one frontier for the setting that best meets a goal."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.enums import Notion
from fairshift.metrics.comparison import paired_cost
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FAIRNESS, FOUR_FIFTHS, NOTION_GAPS, Metric, notion_metric
from fairshift.metrics.finding import Finding, check_ratio
from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import ALPHA
from fairshift.metrics.skill import SKILL_KEPT
from fairshift.notices import InputError, Progress
from fairshift.options import Keywords
from fairshift.questions.tradeoff.frontier import Tradeoff, trace
from fairshift.questions.tradeoff.options import FindOptions
from fairshift.questions.tradeoff.path_metrics import PathMetrics
from fairshift.questions.workspace import Workspace

USUAL_GAP = 0.05
_HAIR = 1e-9
# A walk stops right at its bound, and a refit strays a little further. So a search leaves half of
# the risk that a verdict allows. For two groups, that is to clear the whole 95% interval.
_RISK = ALPHA / 2


@dataclass(frozen=True)
class Goal:
    """Reach `level` of a fairness metric; or, with no level, be as fair as `accuracy_loss` buys.

    A `cautious` goal leaves a margin for chance.
    """

    metric: Metric = Metric.IMPACT_RATIO
    level: float | None = FOUR_FIFTHS
    precision: float | None = None
    recall: float | None = None
    accuracy_loss: float = 0.01
    cautious: bool = True

    def __post_init__(self) -> None:
        amounts = (self.level, self.precision, self.recall, self.accuracy_loss)
        if self.metric not in FAIRNESS or not all(x is None or 0 <= x <= 1 for x in amounts):
            raise InputError("A target, a floor or a loss of accuracy must lie between 0 and 1.")

    @classmethod
    def asked(cls, wanted: FindOptions, notion: Notion) -> "Goal":
        ratio, gap, loss = wanted.min_impact_ratio, wanted.max_gap, wanted.max_accuracy_loss
        if sum(each is not None for each in (ratio, gap, loss)) != 1:
            raise InputError("A search needs one target for fairness.", "min_impact_ratio")
        check_ratio(ratio)
        floors = wanted.min_precision, wanted.min_recall
        if loss is not None:
            return cls(notion_metric(notion), None, *floors, loss)
        if gap is not None:
            return cls(NOTION_GAPS[notion], gap, *floors)
        return cls(Metric.IMPACT_RATIO, ratio, *floors)

    def keywords(self, notion: Notion) -> Keywords | None:
        """Those that ask for it, if any can."""
        first = {"min_impact_ratio" if self.ratio is not None else "max_gap": self.level}
        first = {"max_accuracy_loss": self.accuracy_loss} if self.level is None else first
        wanted = FindOptions(**first, min_precision=self.precision, min_recall=self.recall)
        return wanted.stated() if Goal.asked(wanted, notion).metric is self.metric else None

    def requirements(self, baseline: Counts) -> dict[Metric, float]:
        first = (
            (Metric.ACCURACY, float(baseline.estimate(Metric.ACCURACY).value) - self.accuracy_loss)
            if self.level is None
            else (self.metric, self.level)
        )
        stated = [first, (Metric.PRECISION, self.precision), (Metric.RECALL, self.recall)]
        return {metric: level for metric, level in stated if level is not None}

    @property
    def ratio(self) -> float | None:
        """The impact ratio that it asks for."""
        return self.level if self.metric is Metric.IMPACT_RATIO else None

    def missed(
        self, counts: Counts, baseline: Counts, finding: Finding, beyond_chance: bool = False
    ) -> tuple[Metric, ...]:
        """Fairness must be shown to hold, a ratio by its `finding`. A floor's estimate will do."""

        def is_met(metric: Metric, level: float) -> bool:
            if metric is Metric.IMPACT_RATIO:
                return finding.passes(beyond_chance)
            must_be_sure = metric in FAIRNESS and self.cautious and not beyond_chance
            is_unsure = must_be_sure and counts.estimate(metric).high > level
            return counts.reaches(metric, level) and not is_unsure

        return tuple(m for m, level in self.requirements(baseline).items() if not is_met(m, level))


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
    is allowed for. It is `usable` unless it has collapsed or has no skill.
    """

    slack: Floats
    room: Floats
    usable: Mask

    @classmethod
    def of(cls, result: Tradeoff, goal: Goal) -> "Prospects":
        curve, baseline = result.metrics, result.today or result.metrics.counts[-1]
        slack, room = np.full((2, len(curve.points)), np.inf)
        for metric, level in goal.requirements(baseline).items():
            each = curve.estimates[metric]
            spare = metric.direction * (each.value - level)
            doubt = each.value - each.low if metric.direction > 0 else each.high - each.value
            # A loss of accuracy is a difference on the same rows, far surer than accuracy itself.
            spare_after = spare if metric is Metric.ACCURACY else spare - goal.cautious * doubt
            if metric is Metric.IMPACT_RATIO:
                spare, spare_after = _as_found(curve, level, spare, spare_after, goal.cautious)
            elif metric in FAIRNESS:
                misses = [
                    s >= 0 and not curve.counts[at].reaches(metric, level)
                    for at, s in enumerate(spare)
                ]
                spare = np.where(misses, -_HAIR, spare)
            slack, room = np.minimum(slack, spare), np.minimum(room, np.minimum(spare, spare_after))
        usable = ~curve.is_useless & np.isfinite(slack)
        if (reaches := usable & (slack >= 0)).any():
            everyone = curve.counts.everyone
            skill = everyone.skill().value
            is_weak = (skill < SKILL_KEPT * skill[reaches].max()) & ~everyone.hides_refused
            usable &= ~(reaches & is_weak) if (reaches & ~is_weak).any() else True
        return cls(slack, room, usable)


def _as_found(
    curve: PathMetrics, target: float, slack: Floats, room: Floats, cautious: bool
) -> tuple[Floats, Floats]:
    """The finding has the last word on a ratio: it adds the small groups, and every pair's risk."""
    slack, room = slack.copy(), room.copy()
    for at in np.flatnonzero(slack >= 0).tolist():
        finding = curve.finding(at, target)
        if not finding.passes(beyond_chance=True):
            failing = finding.lead or finding.withheld
            slack[at] = min(failing.ratio - target if failing else 0, -_HAIR)
        elif cautious:
            spare = _RISK - finding.risk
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
    if goal.level is None:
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


def goal_for(notion: Notion, ratio: float = FOUR_FIFTHS) -> Goal:
    """What to aim at, where the user has not said."""
    metric = notion_metric(notion)
    return Goal(metric, ratio if metric is Metric.IMPACT_RATIO else USUAL_GAP)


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
    finding, lenient = curve.finding(at, goal.ratio or 0), result.settings.roles.beyond_chance
    missed = goal.missed(curve.counts[at], result.today or curve.counts[-1], finding, lenient)
    return Search(goal, result, choice, missed)

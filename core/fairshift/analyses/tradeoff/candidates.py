"""The alternatives to today's process that are tried, and the settings of each that stand out.

They are chosen on validation rows. The scored rows only tighten one that must meet a ratio.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from enum import Enum, auto

import numpy as np

from fairshift.analyses.cohort import Cohort
from fairshift.analyses.settings import Settings
from fairshift.analyses.split import Scoring
from fairshift.analyses.tradeoff.analysis import Tradeoff, trace_frontier
from fairshift.analyses.tradeoff.finder import shown_to_meet
from fairshift.analyses.tradeoff.fitting import fit_split
from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Counts, LabelsAndGroups
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.operating import Costs, has_collapsed, lacks_skill
from fairshift.metrics.paired import gap_change, paired_difference
from fairshift.metrics.rates import Estimate
from fairshift.models.model_path import Point, Reads
from fairshift.models.search import Goal, Reach, search
from fairshift.tables.suspects import tells

MOST_DROPPED = 40
_LEAST_GAIN = {Metric.IMPACT_RATIO: 0.03}  # less is not worth a change of process
_LEAST_NARROWING = 0.01


class Aim(Enum):
    """Why a setting was picked from its path."""

    AS_GOOD = auto()  # the fairest that seems to do as well as today
    TARGET = auto()  # the cheapest that meets the target
    FAIRER = auto()  # the cheapest that is fairer at all
    PLAIN = auto()  # no constraint


@dataclass(frozen=True, eq=False)
class Alternative:
    """One setting. `gain` in fairness and `loss` are from today, on validation rows.

    `counts`, `held_out_loss` and `narrowing` are on the scored rows, and the last two are paired.
    """

    settings: Settings
    index: int
    point: Point
    aims: frozenset[Aim]
    dropped: str | None
    gain: float
    loss: float
    counts: Counts
    held_out_loss: Estimate
    narrowing: Estimate

    @property
    def kind(self) -> str:
        return "without" if self.dropped else str(self.settings.model)


def fairness_gain(metric: Metric, counts: Counts, today: Counts) -> Floats:
    return metric.direction * (counts.estimate(metric).value - today.estimate(metric).value)


def least_gain(metric: Metric) -> float:
    return _LEAST_GAIN.get(metric, _LEAST_NARROWING)


def validation_of(result: Tradeoff) -> tuple[LabelsAndGroups, Sequence[Mask], Mask]:
    """The people to choose on, each point's decisions, and today's.

    A small table has no rows to spare, so there they are the scored rows.
    """
    frontier, today = result.frontier, result.cohort.today
    assert today is not None
    if result.split.scoring is Scoring.OUT_OF_FOLD:
        rows, decisions = (
            result.split.scored,
            list(map(frontier.decisions, range(len(frontier.points)))),
        )
    else:
        rows, decisions = result.validation
    return result.cohort.people.take(rows), decisions, today.decisions[rows]


def picks(
    result: Tradeoff, goal: Goal, tolerance: float, must_meet: bool, dropped: str | None = None
) -> list[Alternative]:
    people, decisions, today = validation_of(result)
    counts, before, frontier = people.count_each(decisions), people.count(today), result.frontier
    gains = fairness_gain(goal.metric, counts, before)
    losses = [paired_difference(Metric.BAD_AMONG_FAVOURED, people, d, today) for d in decisions]
    loss, low, high = np.array([astuple(each) for each in losses], float).T
    usable = ~has_collapsed(counts.everyone, frontier.cutoff.value) & ~lacks_skill(counts.everyone)
    fairer = usable & (gains >= least_gain(goal.metric)) & np.isfinite(loss)
    # The scored rows are fewer, so their interval will be wider by the root of that.
    reach = (high - loss) * np.sqrt(max(len(people) / len(frontier.people), 1))
    as_good = (
        fairer & (low <= 0) & (loss + reach <= tolerance) & ~counts.everyone.favours_unlabelled
    )
    aims: dict[int, set[Aim]] = defaultdict(set)
    if as_good.any():
        aims[int(np.where(as_good, gains, -np.inf).argmax())].add(Aim.AS_GOOD)
    elif fairer.any():
        aims[int(np.where(fairer, loss, np.inf).argmin())].add(Aim.FAIRER)
    if goal.level is not None and not before.reaches(goal.metric, goal.level):
        choice = search(counts, usable, goal, Costs(), len(frontier.people), before.everyone)
        if choice and choice.reach is not Reach.OUT_OF_REACH:
            at = shown_to_meet(result, goal, choice.point, usable) if must_meet else choice.point
            aims[at].add(Aim.TARGET)
    if not aims or Reads.TODAY not in result.settings.learner.reads:
        aims[len(decisions) - 1].add(Aim.PLAIN)
    gap, scored, found = NOTION_GAPS[result.settings.notion], frontier.people, []
    for at, reasons in sorted(aims.items()):
        decided, point = frontier.decisions(at), frontier.points[at]
        found.append(
            Alternative(
                result.settings,
                -1 if point.is_unconstrained else at,
                point,
                frozenset(reasons),
                dropped,
                float(gains[at]),
                float(loss[at]),
                scored.count(decided),
                paired_difference(
                    Metric.BAD_AMONG_FAVOURED, scored, decided, result.baseline_decisions
                ),
                gap_change(scored, decided, result.baseline_decisions, gap),
            )
        )
    return found


def columns_to_drop(cohort: Cohort, rows: Ints) -> list[str]:
    """Each column or, where there are too many, those that best tell the first attribute."""
    columns = list(cohort.features)
    if len(columns) <= MOST_DROPPED:
        return columns if len(columns) > 1 else []
    codes = cohort.people.attributes[0].codes[rows]
    member = codes == np.bincount(codes).argmax()
    telling = {c: tells(cohort.frame[c].iloc[rows], cohort.features[c], member) for c in columns}
    return sorted(columns, key=lambda column: -telling[column])[:MOST_DROPPED]


def plain_trees(like: Tradeoff, settings: Settings) -> Tradeoff:
    """The unconstrained end of a frontier of trees, without the models of the groups."""
    ignored = settings.roles.ignore
    features = {c: kind for c, kind in like.cohort.features.items() if c not in ignored}
    cohort = replace(like.cohort, roles=settings.roles, features=features)
    blind = replace(cohort, people=replace(cohort.people, attributes=()))
    result = trace_frontier(
        replace(fit_split(blind, like.split, settings), cohort=cohort), settings
    )
    return replace(result, frontier=result.frontier.unconstrained())

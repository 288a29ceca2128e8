"""Is there a fairer process that does as well as today's?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from fairshift.analyses.settings import Settings
from fairshift.analyses.split import Scoring
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.candidates import (
    Aim,
    Alternative,
    columns_to_drop,
    fairness_gain,
    picks,
    plain_trees,
    validation_of,
)
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import judge, judge_setting
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.tally import Tally
from fairshift.models.search import Goal
from fairshift.notices import InputError, Progress
from fairshift.options import ModelKind
from fairshift.tables.labels import Outcome

_CORRECT_IN_100 = 0.01
_SHARE_OF_SKILL = 0.25
_TOO_WIDE = 0.3


class Verdict(StrEnum):
    AS_GOOD = "does_as_well"
    COSTS = "costs"
    TOO_FEW = "too_few"
    NONE = "none_found"


@dataclass(frozen=True)
class Brief:
    """What to search for. Only a goal that `is_required` is put before doing as well.

    `tolerance` is the rise in the share of the favoured who turn out badly that counts as no loss.
    """

    goal: Goal
    is_required: bool = False
    tolerance: float | None = None
    may_infer_groups: bool = True

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 <= self.tolerance <= 1:
            raise InputError(
                "The tolerance is a share between 0 and 1, such as 0.005.", "tolerance"
            )


@dataclass(frozen=True, eq=False)
class Alternatives:
    """`paths` has the held-out figures of every setting of each kind that has a whole frontier."""

    brief: Brief
    tolerance: float
    outcome: Outcome
    today: Counts
    tried: tuple[Alternative, ...]
    paths: Mapping[str, Counts]
    best: Alternative | None
    chose_on_scored_rows: bool

    @property
    def best_first(self) -> list[Alternative]:
        return sorted(self.tried, key=lambda each: each is not self.best)

    @property
    def off_paths(self) -> list[Alternative]:
        """Those that were tried alone, and not as one setting of a whole frontier."""
        return [a for a in self.tried if a.dropped or a.settings.learner.name not in self.paths]

    @property
    def verdict(self) -> Verdict:
        best, metric = self.best, self.brief.goal.metric
        if best is None:
            return Verdict.TOO_FEW if _cannot_judge(self.today, metric) else Verdict.NONE
        if not fairness_gain(metric, best.counts, self.today) > 0:
            return Verdict.NONE
        if best.counts.everyone.favours_unlabelled or not best.narrowing.high < 0:
            return Verdict.TOO_FEW
        if best.held_out_loss.low > 0:
            return Verdict.COSTS
        return Verdict.AS_GOOD if best.held_out_loss.high <= self.tolerance else Verdict.TOO_FEW

    @property
    def missed(self) -> tuple[Metric, ...]:
        """What the chosen one's held-out figures miss of the goal or, with none, today's."""
        best, goal = self.best, self.brief.goal
        if best is None or self.verdict is Verdict.NONE:
            return goal.missed(self.today, 1, judge(self.today, goal.ratio or 0).passes())
        finding = judge_setting(best.counts, goal.ratio or 0)
        return goal.missed(best.counts, 1, finding.passes(best.settings.roles.beyond_chance))


def find_alternatives(
    trace: Callable[[Settings], Tradeoff], settings: Settings, brief: Brief, progress: Progress
) -> Alternatives:
    today = settings.roles.today
    if today is None:
        raise InputError(
            "Alternatives are measured from today's process. Name its column.", "today"
        )
    costs = settings.operating_point.costs
    base = replace(
        settings, exact_c=None, operating_point=OperatingPoint(rate="today", costs=costs)
    )
    trees = replace(base, model=ModelKind.TREES, close_gap=False)
    kinds = [replace(base, model=ModelKind.LOGISTIC, close_gap=True)]
    if brief.may_infer_groups:
        kinds += [trees] + [replace(trees, model=ModelKind.ADJUSTED)] * today.is_score
    results = []
    for at, each in enumerate(kinds):
        progress(0.1 * at, f"Trying {each.learner.name.lower()}")
        results.append(trace(each))
    first = results[0]
    assert first.today is not None
    people, _, decided = validation_of(first)
    before = people.count(decided)
    tolerance = _default_tolerance(before.everyone) if brief.tolerance is None else brief.tolerance
    tried = [
        pick
        for result in results
        for pick in picks(result, brief.goal, tolerance, brief.is_required)
    ]
    columns: list[str | None] = [None] * (not brief.may_infer_groups)
    columns += columns_to_drop(first.cohort, first.split.final)
    for at, column in enumerate(columns):
        progress(0.3 + 0.7 * at / len(columns), f"Leaving out column {at + 1} of {len(columns)}")
        ignore = (*trees.roles.ignore, *filter(None, [column]))
        fewer = replace(trees, roles=replace(trees.roles, ignore=ignore))
        if first.cohort.has_new:
            whole = trace(fewer)
            result = replace(whole, frontier=whole.frontier.unconstrained())
        else:
            result = plain_trees(first, fewer)
        tried += picks(result, brief.goal, tolerance, brief.is_required, column)
    has_gap = before.estimate(NOTION_GAPS[settings.notion]).excludes_zero
    return Alternatives(
        brief,
        tolerance,
        first.cohort.outcome,
        first.today,
        tuple(tried),
        {each.settings.learner.name: each.frontier.counts for each in results},
        _best(tried, brief) if has_gap else None,
        first.split.scoring is Scoring.OUT_OF_FOLD,
    )


def _best(tried: Sequence[Alternative], brief: Brief) -> Alternative | None:
    order = [Aim.TARGET, Aim.AS_GOOD] if brief.is_required else [Aim.AS_GOOD, Aim.TARGET]
    for aim in (*order, Aim.FAIRER):
        if found := [each for each in tried if aim in each.aims]:
            return min(found, key=lambda each: -each.gain if aim is Aim.AS_GOOD else each.loss)
    return None


def _default_tolerance(today: Tally) -> float:
    """One correct decision in 100 or, if that is less, a quarter of today's lead over chance.

    At a held rate r, each wrongly favoured person displaces a rightly favoured one, so a rise of
    d among the favoured costs 2 r d of accuracy.
    """
    rate, bad = (today.rate(m).value for m in (Metric.FAVOURABLE_RATE, Metric.BAD_AMONG_FAVOURED))
    lead = np.nan if today.hides_refused else 1 - today.favourable_labels().value - bad
    tolerance = np.fmin(
        _CORRECT_IN_100 / (2 * rate), _SHARE_OF_SKILL * lead if lead > 0 else np.nan
    )
    return max(round(float(tolerance), 3), 0.001)


def _cannot_judge(today: Counts, metric: Metric) -> bool:
    """Whether so few people leave it open how fair today's process is."""
    found = today.estimate(metric)
    return not found.high - found.low < _TOO_WIDE

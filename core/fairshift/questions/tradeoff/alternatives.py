"""Is there a fairer process that does as well as today's?"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from enum import Enum, StrEnum, auto

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.cohort.cohort import Cohort
from fairshift.cohort.plan import Scoring
from fairshift.cohort.settings import Settings
from fairshift.metrics.comparison import gap_change, paired_difference
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import judge, judge_setting
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.skill import has_collapsed, lacks_skill
from fairshift.metrics.tally import Tally
from fairshift.models.model_path import Inputs, Point
from fairshift.notices import InputError, Progress
from fairshift.options import ModelKind
from fairshift.people.labels import Outcome
from fairshift.people.left_out import tells
from fairshift.questions.tradeoff.frontier import Tradeoff, fit_split, trace_frontier
from fairshift.questions.tradeoff.search import Goal, Reach, search, shown_to_meet

MOST_DROPPED = 40
_LEAST_GAIN = {Metric.IMPACT_RATIO: 0.03}  # less is not worth a change of process
_LEAST_NARROWING = 0.01
_CORRECT_IN_100 = 0.01
_SHARE_OF_SKILL = 0.25
_TOO_WIDE = 0.3


class Merit(Enum):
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
    aims: frozenset[Merit]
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


def validation_of(result: Tradeoff) -> tuple[People, Sequence[Mask], Mask]:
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
    aims: dict[int, set[Merit]] = defaultdict(set)
    if as_good.any():
        aims[int(np.where(as_good, gains, -np.inf).argmax())].add(Merit.AS_GOOD)
    elif fairer.any():
        aims[int(np.where(fairer, loss, np.inf).argmin())].add(Merit.FAIRER)
    if goal.level is not None and not before.reaches(goal.metric, goal.level):
        choice = search(counts, usable, goal, Costs(), len(frontier.people), before.everyone)
        if choice and choice.reach is not Reach.OUT_OF_REACH:
            at = shown_to_meet(result, goal, choice.point, usable) if must_meet else choice.point
            aims[at].add(Merit.TARGET)
    if not aims or Inputs.TODAY not in result.settings.learner.reads:
        aims[len(decisions) - 1].add(Merit.PLAIN)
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


class SearchVerdict(StrEnum):
    AS_GOOD = "does_as_well"
    COSTS = "costs"
    TOO_FEW = "too_few"
    NONE = "none_found"


@dataclass(frozen=True)
class SearchTerms:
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

    brief: SearchTerms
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
    def verdict(self) -> SearchVerdict:
        best, metric = self.best, self.brief.goal.metric
        if best is None:
            return (
                SearchVerdict.TOO_FEW if _cannot_judge(self.today, metric) else SearchVerdict.NONE
            )
        if not fairness_gain(metric, best.counts, self.today) > 0:
            return SearchVerdict.NONE
        if best.counts.everyone.favours_unlabelled or not best.narrowing.high < 0:
            return SearchVerdict.TOO_FEW
        if best.held_out_loss.low > 0:
            return SearchVerdict.COSTS
        return (
            SearchVerdict.AS_GOOD
            if best.held_out_loss.high <= self.tolerance
            else SearchVerdict.TOO_FEW
        )

    @property
    def missed(self) -> tuple[Metric, ...]:
        """What the chosen one's held-out figures miss of the goal or, with none, today's."""
        best, goal = self.best, self.brief.goal
        if best is None or self.verdict is SearchVerdict.NONE:
            return goal.missed(self.today, 1, judge(self.today, goal.ratio or 0).passes())
        finding = judge_setting(best.counts, goal.ratio or 0)
        return goal.missed(best.counts, 1, finding.passes(best.settings.roles.beyond_chance))


def find_alternatives(
    trace: Callable[[Settings], Tradeoff],
    settings: Settings,
    brief: SearchTerms,
    progress: Progress,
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


def _best(tried: Sequence[Alternative], brief: SearchTerms) -> Alternative | None:
    order = [Merit.TARGET, Merit.AS_GOOD] if brief.is_required else [Merit.AS_GOOD, Merit.TARGET]
    for aim in (*order, Merit.FAIRER):
        if found := [each for each in tried if aim in each.aims]:
            return min(found, key=lambda each: -each.gain if aim is Merit.AS_GOOD else each.loss)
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

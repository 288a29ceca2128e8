"""The search of one frontier for the setting that best meets a goal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from scipy.ndimage import uniform_filter1d

from fairshift.arrays import Floats, Mask
from fairshift.cohort.plan import Scoring
from fairshift.enums import Notion
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import FAIRNESS, FOUR_FIFTHS, NOTION_GAPS, Metric, notion_metric
from fairshift.metrics.finding import check_ratio
from fairshift.metrics.operating import Costs, CutoffKind
from fairshift.metrics.pooling import pooled
from fairshift.metrics.rates import critical_value
from fairshift.metrics.skill import SKILL_KEPT, has_collapsed
from fairshift.metrics.tally import Tally
from fairshift.notices import InputError, Notice, Progress, listed
from fairshift.options import Keywords
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import search_title
from fairshift.questions.tradeoff.frontier import Tradeoff, trace
from fairshift.questions.tradeoff.options import FindOptions
from fairshift.questions.tradeoff.words import columns_used, point_aim, point_label, price
from fairshift.questions.workspace import Workspace
from fairshift.render import formats
from fairshift.render.blocks import Block, Command, Heading, Say, Sheet
from fairshift.render.comparison import figures_sheet
from fairshift.render.finding import mentions, verdict_sentence

USUAL_GAP = 0.05
_ONE_SIDED = 1.645
_NEIGHBOURS = 3
_SKILL_KEPT_AGAINST_TODAY = 0.97  # and next to none, where it must rival a working process
_AS_CLOSE = 0.002
_LEAST_SCORED = 0.4  # a tiny test file must not rule out every setting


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

    def requirements(self, free_accuracy: float) -> dict[Metric, float]:
        first = (
            (Metric.ACCURACY, free_accuracy - self.accuracy_loss)
            if self.level is None
            else (self.metric, self.level)
        )
        stated = [first, (Metric.PRECISION, self.precision), (Metric.RECALL, self.recall)]
        return {metric: level for metric, level in stated if level is not None}

    @property
    def ratio(self) -> float | None:
        """The impact ratio that it asks for."""
        return self.level if self.metric is Metric.IMPACT_RATIO else None

    def missed(self, counts: Counts, baseline: Counts, ratio_passes: bool) -> tuple[Metric, ...]:
        """The finding has the say on the impact ratio, and the estimates on the rest."""
        required = self.requirements(float(baseline.estimate(Metric.ACCURACY).value))
        return tuple(
            metric
            for metric, level in required.items()
            if not (
                ratio_passes if metric is Metric.IMPACT_RATIO else counts.reaches(metric, level)
            )
        )


class Reach(Enum):
    CLEAR = auto()
    WITHIN_NOISE = auto()
    OUT_OF_REACH = auto()


@dataclass(frozen=True)
class Choice:
    point: int
    reach: Reach


def search(
    counts: Counts,
    usable: Mask,
    goal: Goal,
    costs: Costs,
    scored_rows: float,
    today: Tally | None = None,
) -> Choice | None:
    """The cheapest `usable` point that meets the goal or, failing that, the nearest to it.

    `counts` is indexed by point. The margin allows for chance both in those rows and in the
    `scored_rows` to come: 1.645 standard errors, times √(1 + rows here / rows to come). Accuracy is
    given up from `today`, or else from the last point.
    """
    everyone = counts.everyone
    caution = goal.cautious * _ONE_SIDED / critical_value()
    caution *= np.sqrt(1 + everyone.n[0] / scored_rows)
    accuracy = (today or everyone[-1]).rate(Metric.ACCURACY).value
    slack, safe_slack = np.full((2, len(usable)), np.inf)
    for metric, level in goal.requirements(float(accuracy)).items():
        each = counts.estimate(metric)
        spare = metric.direction * (each.value - level)
        spare = np.minimum(spare, _smoothed(spare))
        doubt = each.value - each.low if metric.direction > 0 else each.high - each.value
        # A loss of accuracy is a difference on the same rows, and far surer than accuracy itself.
        doubt = doubt * caution * (metric is not Metric.ACCURACY)
        slack, safe_slack = np.minimum(slack, spare), np.minimum(safe_slack, spare - doubt)

    if goal.level is None:
        merit = _smoothed(goal.metric.direction * counts.estimate(goal.metric).value)
    else:
        mean_cost = (costs.false_positive + costs.false_negative) / 2 or 1
        merit = _smoothed(-costs.per_thousand(everyone) / (1000 * mean_cost))
    usable = usable & np.isfinite(slack + merit)
    if not usable.any():
        return None
    meets = usable & (slack >= 0)
    if not meets.any():
        nearest = usable & (slack >= slack[usable].max() - _AS_CLOSE)
        return Choice(_best(nearest, merit), Reach.OUT_OF_REACH)
    skill = everyone.skill().value
    kept = SKILL_KEPT if today is None else _SKILL_KEPT_AGAINST_TODAY
    worthwhile = meets & ((skill >= kept * skill[meets].max()) | everyone.hides_refused)
    worthwhile = worthwhile if worthwhile.any() else meets
    if (safe := worthwhile & (safe_slack >= 0)).any():
        return Choice(_best(safe, merit), Reach.CLEAR)
    return Choice(_best(worthwhile, merit + np.nan_to_num(safe_slack)), Reach.WITHIN_NOISE)


def walk_stricter(start: int, scored: Tally, usable: Mask, meets: Callable[[int], bool]) -> int:
    """The first point from `start` that `meets` on the scored rows or, with none, `start`.

    One choice along an ordered path costs a bound little of its validity.
    """
    skill = scored.skill().value
    worthwhile = usable & ((skill >= SKILL_KEPT * skill[start]) | scored.hides_refused)
    return next((at for at in range(start, -1, -1) if worthwhile[at] and meets(at)), start)


def _best(allowed: Mask, by: Floats) -> int:
    return int(np.where(allowed, by, -np.inf).argmax())


def _smoothed(values: Floats) -> Floats:
    """Some points look good by luck, which their neighbours do not share."""
    known = np.isfinite(values)
    total, count = (
        uniform_filter1d(x, _NEIGHBOURS, mode="nearest")
        for x in (np.where(known, values, 0), known * 1.0)
    )
    return np.where(known, total / np.maximum(count, 1e-9), np.nan)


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
    was_tightened: bool = False

    @property
    def is_met(self) -> bool:
        return self.choice is not None and not self.missed

    @property
    def chose_on_scored_rows(self) -> bool:
        """In a small table every row is scored, out of fold, so none is left to choose on."""
        return self.was_tightened or self.result.split.scoring is Scoring.OUT_OF_FOLD


@dataclass(frozen=True, eq=False)
class Validation:
    """The people whom a search chooses on, and each point's decisions about them.

    A small table has no rows to spare, so there they are the scored rows. A point is not `usable`
    if it has collapsed, or does no better than picking at random.
    """

    people: People
    decisions: Sequence[Mask]
    today: Mask | None
    counts: Counts
    usable: Mask
    rows_to_come: float

    @classmethod
    def of(cls, result: Tradeoff) -> "Validation":
        frontier, metrics, today = result.frontier, result.metrics, result.cohort.today
        if result.split.scoring is Scoring.OUT_OF_FOLD:
            decisions = list(map(frontier.decisions, range(len(frontier.points))))
            before = today.decisions[result.split.scored] if today else None
            return cls(
                frontier.people, decisions, before, metrics.counts, ~metrics.is_useless, np.inf
            )
        (rows, decisions), to_come = result.validation, len(frontier.people)
        everyone = result.validation_counts.everyone
        skill, fewest = everyone.skill(), np.maximum(to_come, _LEAST_SCORED * everyone.n)
        doubt = (skill.value - skill.low) * np.sqrt(everyone.n / fewest)
        usable = ((skill.value > doubt) & (skill.low > 0)) | everyone.hides_refused
        usable &= ~has_collapsed(everyone, metrics.expected)
        people, before = result.cohort.people.take(rows), today.decisions[rows] if today else None
        return cls(people, decisions, before, result.validation_counts, usable, to_come)


def search_frontier(work: Workspace, result: Tradeoff, goal: Goal) -> Search:
    """It always goes on past c = 0, where the best settings often lie."""
    if result.settings.learner.has_c and not result.settings.close_gap:
        result = trace(work, replace(result.settings, close_gap=True), like=result)

    def find(progress: Progress) -> Search:
        progress(0.1, "Searching on validation rows")
        return find_setting(result, goal, Validation.of(result))

    return work.kept("search", (result.settings, goal), find)


def find_setting(result: Tradeoff, goal: Goal, tried: Validation, *, strict: bool = True) -> Search:
    """Only if `strict` have the scored rows a say.

    They then rule out a point that is plainly useless, and move the choice on to a stricter one
    where they show only that to meet.
    """
    scored, usable = result.metrics.counts.everyone, tried.usable
    if strict:
        has_skill = ~(scored.skill().value <= 0) | scored.hides_refused
        usable = usable & has_skill & ~result.metrics.has_collapsed
    today = None if tried.today is None else tried.people.count(tried.today).everyone
    costs = result.metrics.costs or Costs()
    choice = search(tried.counts, usable, goal, costs, tried.rows_to_come, today)
    if choice is None:
        return Search(goal, result, None)

    def missed(at: int) -> tuple[Metric, ...]:
        curve, lenient = result.metrics, result.settings.roles.beyond_chance
        passes = curve.finding(at, goal.ratio or 0).passes(lenient)
        return goal.missed(curve.counts[at], result.today or curve.counts[-1], passes)

    at = choice.point
    if strict and goal.ratio:
        at = walk_stricter(at, scored, usable, lambda point: not missed(point))
    return Search(goal, result, replace(choice, point=at), missed(at), at != choice.point)


def search_statement(found: Search) -> str:
    result, goal, choice = found.result, found.goal, found.choice
    if choice is None:
        return (
            "No setting is offered: each gives nearly everyone one decision, does no better than "
            "picking at random, or cannot be judged on these rows."
        )
    curve, at = result.metrics, choice.point
    metrics = dict.fromkeys([goal.metric, *goal.requirements(1)])
    measured = " and ".join(
        f"{m.label.lower()} {formats.with_interval(m, curve.estimates[m][at])}" for m in metrics
    )
    rows = "the rows that also chose it" if found.chose_on_scored_rows else "held-out rows"
    gives = f"({point_aim(curve.points[at])}) has {measured} on {rows}."
    finding = curve.finding(at, goal.ratio or 0)
    if finding.cause and set(found.missed) <= {Metric.IMPACT_RATIO} and goal.ratio:
        statement = f"{verdict_sentence(finding)} The best setting {gives}"
    elif found.missed:
        missed = " and ".join(metric.label.lower() for metric in found.missed)
        statement = f"Target missed for {missed}: the nearest useful setting {gives}"
    else:
        is_sure = goal.ratio or choice.reach is Reach.CLEAR
        doubt = "" if is_sure else ", though chance could undo that"
        statement = f"Target met{doubt}: this setting {gives}"
    return " ".join([statement, price(curve, at), *mentions(finding)])


def search_notice(found: Search) -> Notice:
    stuck = not found.is_met and found.result.metrics.holds is CutoffKind.THRESHOLD
    remedy = ("rate=labels",) if stuck and found.result.metrics.has_collapsed.any() else ()
    advice = " Holding the share who are favoured may do better." * len(remedy)
    return Notice("search", search_statement(found) + advice, not found.is_met, remedy)


def search_record(work: Workspace, found: Search, pin: str) -> list[Block]:
    """For a report, which can then be filed as the record of the search."""
    result, settings = found.result, found.result.settings
    wanted, points = found.goal.keywords(settings.notion), result.frontier.points
    shown = [Metric.ACCURACY, Metric.PRECISION, Metric.RECALL, found.goal.metric]
    tried = {point_label(p): pooled(result.metrics.counts[at]) for at, p in enumerate(points)}
    return [
        Heading(search_title(pin)),
        Say(f"With {listed(settings.roles.protected)} protected.", search_statement(found)),
        Say(f"{len(points)} settings were tried.", columns_used(result.cohort)),
        Sheet(figures_sheet("Setting", tried, shown)),
        Command(Repeat.of_search(work, result, settings, wanted).command() if wanted else ""),
    ]

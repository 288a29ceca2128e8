"""Is there a fairer process that does as well as today's?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from fairshift.arrays import Ints
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.cohort import Cohort
from fairshift.enums import CONSTRAINTS, ModelKind
from fairshift.metrics.comparison import Process
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding, on_standard
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally
from fairshift.models.model_path import Inputs
from fairshift.notices import InputError, Progress, quoted
from fairshift.people.labels import Outcome
from fairshift.people.left_out import tells
from fairshift.questions.analysis.frontier import Tradeoff, fit_split, trace, trace_frontier
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.shared.frontier_words import point_aim
from fairshift.questions.tradeoff.contest import Contest, Merit
from fairshift.questions.tradeoff.goal import Goal

MOST_DROPPED = 40
_CORRECT_IN_100 = 0.01
_SHARE_OF_SKILL = 0.25
_TOO_WIDE = 0.3


@dataclass(frozen=True, eq=False)
class Alternative:
    """One setting that stands out. Its `process` is on the scored rows, beside today's."""

    settings: AnalysisSettings
    index: int
    merits: frozenset[Merit]
    dropped: str | None
    is_fairer: bool
    process: Process

    @property
    def kind(self) -> str:
        return "without" if self.dropped else str(self.settings.model)

    @property
    def counts(self) -> Counts:
        return self.process.counts

    @property
    def is_surely_fairer(self) -> bool:
        return bool(self.process.gap_change(NOTION_GAPS[self.settings.notion]).high < 0)


def setting_name(result: Tradeoff, at: int, dropped: str | None = None) -> str:
    model = result.settings.learner.name
    if dropped:
        return f"{model} without {quoted(dropped)}"
    return f"{model}, {point_aim(result.frontier.points[at])}"


def columns_to_drop(cohort: Cohort, rows: Ints) -> list[str]:
    """Each column or, where there are too many, those that best tell the first attribute."""
    columns = list(cohort.inputs)
    if len(columns) <= MOST_DROPPED:
        return columns if len(columns) > 1 else []
    codes = cohort.people.attributes[0].take(rows).likeliest().codes
    member = codes == np.bincount(codes).argmax()
    telling = {c: tells(cohort.frame[c].iloc[rows], cohort.features[c], member) for c in columns}
    return sorted(columns, key=lambda column: -telling[column])[:MOST_DROPPED]


def plain_trees(like: Tradeoff, settings: AnalysisSettings) -> Tradeoff:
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
    """What to search for. A goal that `is_required` is also a gate.

    `tolerance` is the rise in the share of the favoured who turn out badly that counts as no loss.
    """

    goal: Goal
    is_required: bool = False
    tolerance: float | None = None
    may_infer_groups: bool = False

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 <= self.tolerance <= 1:
            raise InputError(
                "The tolerance is a share between 0 and 1, such as 0.005.", "tolerance"
            )


@dataclass(frozen=True, eq=False)
class Alternatives:
    """`paths` has the whole frontier of each kind of model that has one, by its name.

    `stability` is how often the best one's model wins when the people are resampled, and `flattery`
    how much too low the choice makes its loss.
    """

    terms: SearchTerms
    tolerance: float
    outcome: Outcome
    today: Counts
    tried: tuple[Alternative, ...]
    paths: Mapping[str, Tradeoff]
    best: Alternative | None
    stability: float
    flattery: float

    @property
    def best_first(self) -> list[Alternative]:
        return sorted(self.tried, key=lambda each: each is not self.best)

    @property
    def off_paths(self) -> list[Alternative]:
        """Those that were tried alone, and not as one setting of a whole frontier."""
        return [a for a in self.tried if a.dropped or a.settings.learner.name not in self.paths]

    @property
    def verdict(self) -> SearchVerdict:
        if self.best:
            return self.verdict_on(self.best)
        is_open = _cannot_judge(self.today, self.terms.goal.metric)
        return SearchVerdict.TOO_FEW if is_open else SearchVerdict.NONE

    def verdict_on(self, each: Alternative) -> SearchVerdict:
        """The headline and every row of the table read this."""
        if not each.is_fairer:
            return SearchVerdict.NONE
        if each.counts.everyone.favours_unlabelled or not each.is_surely_fairer:
            return SearchVerdict.TOO_FEW
        if (loss := self.loss_of(each)).low > 0:
            return SearchVerdict.COSTS
        return SearchVerdict.AS_GOOD if loss.high <= self.tolerance else SearchVerdict.TOO_FEW

    def loss_of(self, each: Alternative) -> Estimate:
        """The rise in bad outcomes among the favoured. Its interval allows for the choosing."""
        loss = each.process.change(Metric.BAD_AMONG_FAVOURED)
        return replace(loss, high=loss.high + self.flattery)

    @property
    def todays_finding(self) -> Finding:
        """On the scored rows."""
        judge = partial(judge_decisions, self.today)
        return on_standard(self.terms.goal.standard, judge, with_others=False)

    @property
    def missed(self) -> tuple[Metric, ...]:
        """What the best one's held-out figures miss of the goal or, with none, today's."""
        best, goal = self.best, self.terms.goal
        if best is None:
            return goal.missed(self.today, self.today, self.todays_finding)
        finding, lenient = best.process.finding(goal.standard), best.settings.roles.beyond_chance
        return goal.missed(best.counts, self.today, finding, lenient)


def find_alternatives(
    work: Workspace, settings: AnalysisSettings, terms: SearchTerms
) -> Alternatives:
    if terms.goal.standard.notion not in CONSTRAINTS:
        raise InputError("No model can be constrained to equal precision. Choose another notion.")
    point = OperatingPoint(rate="today", costs=settings.operating_point.costs)
    model = settings.model if settings.learner.has_c else ModelKind.ADDITIVE
    base = replace(settings, model=model, close_gap=True, exact_c=None)
    base = replace(base, operating_point=point)
    return work.kept("alternatives", (base, terms), partial(_search, work, base, terms))


def _search(
    work: Workspace, settings: AnalysisSettings, terms: SearchTerms, progress: Progress
) -> Alternatives:
    if settings.roles.today is None:
        raise InputError(
            "Alternatives are measured from today's process. Name its column.", "today"
        )
    results, dropped = zip(*_plainest_first(work, settings, terms, progress), strict=True)
    progress(0.9, "Choosing, and choosing again among resampled people")
    first, goal = results[0], terms.goal
    assert first.today is not None
    tolerance = (
        _default_tolerance(first.today.everyone) if terms.tolerance is None else terms.tolerance
    )
    contest = Contest(results, goal, tolerance)
    has_gap = first.today.estimate(NOTION_GAPS[settings.notion]).excludes_zero
    winner, stability, flattery = contest.decide() if has_gap else (None, np.nan, 0.0)
    merits, fairer = defaultdict[int, set[Merit]](set), contest.is_fairer() & has_gap
    for model, result in enumerate(results):
        own = contest.model == model
        picks = [contest.pick(own), contest.pick(own, for_target=False)]
        if not any(picks) or Inputs.TODAY not in result.settings.learner.reads:
            picks.append((int(np.flatnonzero(own)[-1]), Merit.PLAIN))
        for entry, merit in filter(None, [*picks, winner]):
            merits[entry].add(merit)

    def alternative(entry: int) -> Alternative:
        model, at = contest.model[entry], int(contest.point[entry])
        result, column = results[model], dropped[model]
        index = -1 if result.frontier.points[at].is_unconstrained else at
        process = result.process(at, setting_name(result, at, column))
        return Alternative(
            result.settings, index, frozenset(merits[entry]), column, bool(fairer[entry]), process
        )

    tried = {entry: alternative(entry) for entry in sorted(merits)}
    return Alternatives(
        terms,
        tolerance,
        first.cohort.outcome,
        first.today,
        tuple(tried.values()),
        {each.settings.learner.name: each for each in results if len(each.frontier.points) > 1},
        tried[winner[0]] if winner else None,
        stability,
        flattery,
    )


def _plainest_first(
    work: Workspace, settings: AnalysisSettings, terms: SearchTerms, progress: Progress
) -> Iterator[tuple[Tradeoff, str | None]]:
    """Each model that is tried, and any column that it lacks. Those that infer groups come last."""
    progress(0, f"Trying: {settings.learner.name.lower()}")
    yield (first := trace(work, settings)), None
    trees = replace(settings, model=ModelKind.TREES, close_gap=False)
    columns: list[str | None] = [] if terms.may_infer_groups else [None]
    columns += columns_to_drop(first.cohort, first.split.final)
    for at, column in enumerate(columns):
        progress(0.1 + 0.6 * at / len(columns), f"Trying trees, {at + 1} of {len(columns)}")
        ignore = (*trees.roles.ignore, *filter(None, [column]))
        fewer = replace(trees, roles=replace(trees.roles, ignore=ignore))
        if first.cohort.has_new:
            whole = trace(work, fewer)
            yield replace(whole, frontier=whole.frontier.unconstrained()), column
        else:
            yield plain_trees(first, fewer), column
    if terms.may_infer_groups:
        progress(0.7, "Trying models that infer groups")
        if settings.roles.today and settings.roles.today.is_score:
            yield trace(work, replace(trees, model=ModelKind.ADJUSTED)), None
        yield trace(work, trees), None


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

"""Is there a fairer process that does as well as today's?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from enum import Enum, StrEnum, auto
from functools import partial

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.cohort.cohort import Cohort
from fairshift.cohort.plan import Scoring
from fairshift.cohort.settings import Settings
from fairshift.enums import ModelKind
from fairshift.metrics.comparison import Process, paired_difference
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import judge
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally
from fairshift.models.model_path import Inputs
from fairshift.notices import InputError, Progress, quoted
from fairshift.people.labels import Outcome
from fairshift.people.left_out import tells
from fairshift.questions.tradeoff.frontier import Tradeoff, fit_split, trace, trace_frontier
from fairshift.questions.tradeoff.search import Goal, Reach, Validation, find_setting
from fairshift.questions.tradeoff.words import point_aim
from fairshift.questions.workspace import Workspace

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

    Its `process` is on the scored rows, beside today's.
    """

    settings: Settings
    index: int
    merits: frozenset[Merit]
    dropped: str | None
    gain: float
    loss: float
    process: Process

    @property
    def kind(self) -> str:
        return "without" if self.dropped else str(self.settings.model)

    @property
    def counts(self) -> Counts:
        return self.process.counts

    @property
    def held_out_loss(self) -> Estimate:
        return self.process.change(Metric.BAD_AMONG_FAVOURED)

    @property
    def is_surely_fairer(self) -> bool:
        return bool(self.process.gap_change(NOTION_GAPS[self.settings.notion]).high < 0)


def fairness_gain(metric: Metric, counts: Counts, today: Counts) -> Floats:
    return metric.direction * (counts.estimate(metric).value - today.estimate(metric).value)


def candidates_on(
    result: Tradeoff, terms: "SearchTerms", tolerance: float, dropped: str | None = None
) -> list[Alternative]:
    """The settings of one frontier that stand out."""
    tried, goal = Validation.of(result), terms.goal
    assert tried.today is not None
    before, merits = tried.people.count(tried.today), defaultdict[int, set[Merit]](set)
    gains = fairness_gain(goal.metric, tried.counts, before)
    losses = (
        paired_difference(Metric.BAD_AMONG_FAVOURED, tried.people, decided, tried.today)
        for decided in tried.decisions
    )
    loss, low, high = np.array([astuple(each) for each in losses], float).T
    fairer = tried.usable & (gains >= _LEAST_GAIN.get(goal.metric, _LEAST_NARROWING))
    fairer &= np.isfinite(loss)
    # The scored rows are fewer, so their interval will be wider by the root of that.
    reach = (high - loss) * np.sqrt(max(len(tried.people) / len(result.frontier.people), 1))
    as_good = fairer & (low <= 0) & (loss + reach <= tolerance)
    as_good &= ~tried.counts.everyone.favours_unlabelled
    if as_good.any():
        merits[int(np.where(as_good, gains, -np.inf).argmax())].add(Merit.AS_GOOD)
    elif fairer.any():
        merits[int(np.where(fairer, loss, np.inf).argmin())].add(Merit.FAIRER)
    if goal.level is not None and not before.reaches(goal.metric, goal.level):
        choice = find_setting(result, goal, tried, strict=terms.is_required).choice
        if choice and choice.reach is not Reach.OUT_OF_REACH:
            merits[choice.point].add(Merit.TARGET)
    if not merits or Inputs.TODAY not in result.settings.learner.reads:
        merits[len(loss) - 1].add(Merit.PLAIN)
    return [
        Alternative(
            result.settings,
            -1 if result.frontier.points[at].is_unconstrained else at,
            frozenset(reasons),
            dropped,
            float(gains[at]),
            float(loss[at]),
            result.process(at, setting_name(result, at, dropped)),
        )
        for at, reasons in sorted(merits.items())
    ]


def setting_name(result: Tradeoff, at: int, dropped: str | None = None) -> str:
    model = result.settings.learner.name
    if dropped:
        return f"{model} without {quoted(dropped)}"
    return f"{model}, {point_aim(result.frontier.points[at])}"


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
    """`paths` has the whole frontier of each kind of model that has one, by its name."""

    terms: SearchTerms
    tolerance: float
    outcome: Outcome
    today: Counts
    tried: tuple[Alternative, ...]
    paths: Mapping[str, Tradeoff]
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
        best, metric = self.best, self.terms.goal.metric
        if best is None:
            return (
                SearchVerdict.TOO_FEW if _cannot_judge(self.today, metric) else SearchVerdict.NONE
            )
        if not fairness_gain(metric, best.counts, self.today) > 0:
            return SearchVerdict.NONE
        if best.counts.everyone.favours_unlabelled or not best.is_surely_fairer:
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
        """What the best one's held-out figures miss of the goal or, with none, today's."""
        best, goal = self.best, self.terms.goal
        if best is None or self.verdict is SearchVerdict.NONE:
            return goal.missed(self.today, self.today, judge(self.today, goal.ratio or 0).passes())
        passes = best.process.finding(goal.ratio or 0).passes(best.settings.roles.beyond_chance)
        return goal.missed(best.counts, self.today, passes)


def find_alternatives(work: Workspace, settings: Settings, terms: SearchTerms) -> Alternatives:
    point = OperatingPoint(rate="today", costs=settings.operating_point.costs)
    base = replace(settings, model=ModelKind.LOGISTIC, close_gap=True, exact_c=None)
    base = replace(base, operating_point=point)
    return work.kept("alternatives", (base, terms), partial(_search, work, base, terms))


def _search(
    work: Workspace, settings: Settings, terms: SearchTerms, progress: Progress
) -> Alternatives:
    today = settings.roles.today
    if today is None:
        raise InputError(
            "Alternatives are measured from today's process. Name its column.", "today"
        )
    trees, kinds = replace(settings, model=ModelKind.TREES, close_gap=False), [settings]
    if terms.may_infer_groups:
        kinds += [trees] + [replace(trees, model=ModelKind.ADJUSTED)] * today.is_score
    results = []
    for at, each in enumerate(kinds):
        progress(0.1 * at, f"Trying {each.learner.name.lower()}")
        results.append(trace(work, each))
    first = results[0]
    validation = Validation.of(first)
    assert first.today is not None
    assert validation.today is not None
    before = validation.people.count(validation.today)
    tolerance = _default_tolerance(before.everyone) if terms.tolerance is None else terms.tolerance
    tried = [each for result in results for each in candidates_on(result, terms, tolerance)]
    columns: list[str | None] = [None] * (not terms.may_infer_groups)
    columns += columns_to_drop(first.cohort, first.split.final)
    for at, column in enumerate(columns):
        progress(0.3 + 0.7 * at / len(columns), f"Leaving out column {at + 1} of {len(columns)}")
        ignore = (*trees.roles.ignore, *filter(None, [column]))
        fewer = replace(trees, roles=replace(trees.roles, ignore=ignore))
        if first.cohort.has_new:
            whole = trace(work, fewer)
            result = replace(whole, frontier=whole.frontier.unconstrained())
        else:
            result = plain_trees(first, fewer)
        tried += candidates_on(result, terms, tolerance, column)
    has_gap = before.estimate(NOTION_GAPS[settings.notion]).excludes_zero
    return Alternatives(
        terms,
        tolerance,
        first.cohort.outcome,
        first.today,
        tuple(tried),
        {each.settings.learner.name: each for each in results},
        _best(tried, terms) if has_gap else None,
        first.split.scoring is Scoring.OUT_OF_FOLD,
    )


def _best(tried: Sequence[Alternative], terms: SearchTerms) -> Alternative | None:
    order = [Merit.TARGET, Merit.AS_GOOD] if terms.is_required else [Merit.AS_GOOD, Merit.TARGET]
    for merit in (*order, Merit.FAIRER):
        if found := [each for each in tried if merit in each.merits]:
            return min(found, key=lambda each: -each.gain if merit is Merit.AS_GOOD else each.loss)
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

"""The search for a less discriminatory alternative to the user's current process.

Several kinds of model are trained, and each is made to select as many people as the current process
does. A candidate's *loss* is then the rise in the share of those selected who have the bad outcome,
measured on the same held-out people. `contest.py` chooses among the candidates. In this code the
current process is called `today`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from fairshift.arrays import Ints
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.cohort import Cohort
from fairshift.enums import CONSTRAINTS, Method, ModelKind
from fairshift.metrics.comparison import Process
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding, on_standard
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally
from fairshift.models.model_path import Inputs
from fairshift.notices import InputError, Progress
from fairshift.people.labels import Outcome
from fairshift.people.left_out import single_column_auc
from fairshift.questions.analysis.frontier import Tradeoff, fit_split, trace, trace_frontier
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.shared.frontier_words import constraint_phrase
from fairshift.questions.tradeoff.contest import Contest, Merit, Pick
from fairshift.questions.tradeoff.goal import Goal
from fairshift.text import Column, Text
from fairshift.threads import boosting_in_parallel, only_here

MOST_DROPPED = 40  # columns that are left out in turn; each needs trees of its own to be fitted
# The default tolerance is the lesser of two losses: one that costs this much accuracy, and this
# share of the current process's lead over selecting at random.
_TOLERATED_ACCURACY = 0.01
_TOLERATED_SHARE_OF_LEAD = 0.25
_LEAST_TOLERANCE = 0.001  # it is rounded to three places, and must not come to 0
_UNINFORMATIVE_WIDTH = 0.3  # an interval this wide leaves open how fair the current process is


@dataclass(frozen=True, eq=False)
class Alternative:
    """One candidate that the search lists.

    It is the point `index` of the frontier that has these `settings`, and -1 if unconstrained.
    `merits` say why it is listed, and `dropped` is any column that it was trained without.
    `is_fairer` says that its estimate gains enough to matter. Its `process` has its decisions on
    the scored rows, beside those of the current process.
    """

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
        """Whether its gap is narrower than the current process's, with statistical significance."""
        change_in_gap = self.process.gap_change(NOTION_GAPS[self.settings.notion])
        return bool(change_in_gap.high < 0)


def setting_name(result: Tradeoff, at: int, dropped: str | None = None) -> Text:
    """Return a candidate's name: its kind of model, with its constraint or its `dropped` column."""
    model = result.settings.learner.name
    if dropped:
        return Text("{model} without {column}", model=model, column=Column(dropped))
    return Text(
        "{model}, {constraint}",
        model=model,
        constraint=constraint_phrase(result.frontier.points[at]),
    )


def columns_to_drop(cohort: Cohort, rows: Ints) -> list[str]:
    """Return the columns to leave out, one at a time.

    That is all of them or, if there are too many, the strongest proxies on these `rows` for the
    largest group of the first protected attribute.
    """
    columns = list(cohort.inputs)
    if len(columns) <= 1:
        return []
    if len(columns) <= MOST_DROPPED:
        return columns
    group_codes = cohort.people.attributes[0].take(rows).likeliest().codes
    is_in_largest_group = group_codes == np.bincount(group_codes).argmax()

    def proxy_strength(column: str) -> float:
        cells = cohort.frame[column].iloc[rows]
        return single_column_auc(cells, cohort.features[column], is_in_largest_group)

    return sorted(columns, key=lambda column: -proxy_strength(column))[:MOST_DROPPED]


def plain_trees(like: Tradeoff, settings: AnalysisSettings) -> Tradeoff:
    """Return a frontier of one point, unconstrained trees, on the same rows and split as `like`.

    The groups are hidden during the fit, which saves fitting the models that would infer them.
    """
    ignored = settings.roles.ignore
    features = {name: kind for name, kind in like.cohort.features.items() if name not in ignored}
    cohort = replace(like.cohort, roles=settings.roles, features=features)
    without_groups = replace(cohort, people=replace(cohort.people, attributes=()))
    fits = fit_split(without_groups, like.split, settings)
    result = trace_frontier(replace(fits, cohort=cohort), settings)
    return _only_unconstrained(result)


def _only_unconstrained(result: Tradeoff) -> Tradeoff:
    return replace(result, frontier=result.frontier.unconstrained())


class SearchVerdict(StrEnum):
    """How a candidate compares with the current process."""

    AS_GOOD = "does_as_well"  # it is fairer, and its loss is within the tolerance
    COSTS = "costs"  # it is fairer, with a statistically significant loss
    TOO_FEW = "too_few"  # there are too few people or outcomes to tell
    NONE = "none_found"  # it is not fairer


@dataclass(frozen=True)
class SearchTerms:
    """What to search for. If the goal `is_required`, missing it fails the command.

    `tolerance` is the rise in the bad-outcome rate of those selected that still counts as
    performing as well. `may_infer_groups` admits models that estimate each person's group.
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
    """The result of a search.

    Attributes
    ----------
    today
        The current process's counts on the scored rows.
    tried, best
        The candidates that are listed, and the one that the search recommends, if any.
    paths
        By its name, the whole frontier of each kind of model that has one.
    stability
        The share of bootstrap resamples in which the best candidate's model wins again.
    flattery
        The selection bias: by how much choosing the best of many understates its loss.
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
        return sorted(self.tried, key=lambda candidate: candidate is not self.best)

    @property
    def off_paths(self) -> list[Alternative]:
        """The candidates that were tried alone, and not as one point of a whole frontier."""
        return [
            candidate
            for candidate in self.tried
            if candidate.dropped or candidate.settings.learner.name not in self.paths
        ]

    @property
    def verdict(self) -> SearchVerdict:
        """The verdict on the best candidate or, with none, whether the search could have told."""
        if self.best:
            return self.verdict_on(self.best)
        fairness = self.today.estimate(self.terms.goal.metric)
        if fairness.high - fairness.low < _UNINFORMATIVE_WIDTH:
            return SearchVerdict.NONE
        return SearchVerdict.TOO_FEW  # also if the interval is undefined

    def verdict_on(self, candidate: Alternative) -> SearchVerdict:
        """Return how one candidate compares with the current process."""
        if not candidate.is_fairer:
            return SearchVerdict.NONE
        if candidate.counts.everyone.favours_unlabelled or not candidate.is_surely_fairer:
            return SearchVerdict.TOO_FEW
        loss = self.loss_of(candidate)
        if loss.low > 0:
            return SearchVerdict.COSTS
        if loss.high <= self.tolerance:
            return SearchVerdict.AS_GOOD
        return SearchVerdict.TOO_FEW

    def loss_of(self, candidate: Alternative) -> Estimate:
        """Return the rise in the bad-outcome rate. Its upper end allows for selection bias."""
        loss = candidate.process.change(Metric.BAD_AMONG_FAVOURED)
        return replace(loss, high=loss.high + self.flattery)

    @property
    def todays_finding(self) -> Finding:
        """The verdict on the current process, on the scored rows."""
        judge = partial(judge_decisions, self.today)
        return on_standard(self.terms.goal.standard, judge, with_others=False)

    @property
    def missed(self) -> tuple[Metric, ...]:
        """The figures on which the best candidate misses the goal, or else the current process."""
        goal = self.terms.goal
        if self.best is None:
            return goal.missed(self.today, self.today, self.todays_finding)
        finding = self.best.process.finding(goal.standard)
        only_if_significant = self.best.settings.roles.beyond_chance
        return goal.missed(self.best.counts, self.today, finding, only_if_significant)


def find_alternatives(
    work: Workspace, settings: AnalysisSettings, terms: SearchTerms
) -> Alternatives:
    """Return the result of the search, from the workspace's cache if it is there.

    Whatever the settings' own operating point, every model takes the current selection rate.
    """
    if terms.goal.standard.notion not in CONSTRAINTS:
        raise InputError("No model can be constrained to equal precision. Choose another notion.")
    search_settings = replace(
        settings,
        model=settings.model if settings.learner.has_c else ModelKind.ADDITIVE,
        close_gap=True,
        exact_c=None,
        operating_point=OperatingPoint(rate="today", costs=settings.operating_point.costs),
    )
    search = partial(_search, work, search_settings, terms)
    return work.kept("alternatives", (search_settings, terms), search)


def _search(
    work: Workspace, settings: AnalysisSettings, terms: SearchTerms, progress: Progress
) -> Alternatives:
    """Train every model, choose the best candidate, and list each model's notable points."""
    if settings.roles.today is None:
        raise InputError(
            "Alternatives are compared with the current process. Name its column.", "today"
        )
    results, dropped_columns = zip(*_simplest_first(work, settings, terms, progress), strict=True)
    progress(0.9, "Choosing a model, and checking the choice by bootstrap")
    first = results[0]
    assert first.today is not None
    tolerance = terms.tolerance
    if tolerance is None:
        tolerance = _default_tolerance(first.today.everyone)

    contest = Contest(results, terms.goal, tolerance)
    # Unless the current gap is statistically significant, no candidate counts as fairer.
    has_gap = first.today.estimate(NOTION_GAPS[settings.notion]).excludes_zero
    winner, stability, selection_bias = contest.decide() if has_gap else (None, np.nan, 0.0)
    is_fairer = contest.is_fairer() & has_gap

    tried = {}
    for entry, merits in sorted(_entries_to_list(contest, results, winner).items()):
        result = results[contest.model[entry]]
        dropped = dropped_columns[contest.model[entry]]
        point = int(contest.point[entry])
        tried[entry] = Alternative(
            settings=result.settings,
            index=-1 if result.frontier.points[point].is_unconstrained else point,
            merits=frozenset(merits),
            dropped=dropped,
            is_fairer=bool(is_fairer[entry]),
            process=result.process(point, setting_name(result, point, dropped)),
        )
    whole_frontiers = [result for result in results if len(result.frontier.points) > 1]
    return Alternatives(
        terms=terms,
        tolerance=tolerance,
        outcome=first.cohort.outcome,
        today=first.today,
        tried=tuple(tried.values()),
        paths={result.settings.learner.name: result for result in whole_frontiers},
        best=tried[winner.entry] if winner else None,
        stability=stability,
        flattery=selection_bias,
    )


def _entries_to_list(
    contest: Contest, results: Sequence[Tradeoff], winner: Pick | None
) -> dict[int, set[Merit]]:
    """Return the contest's entries that are worth listing, each with the reasons why.

    They are the winner and, for each model, its best with and without regard to the target, and
    its unconstrained point.
    """
    picks = [winner]
    for model, result in enumerate(results):
        is_of_model = contest.model == model
        model_picks = [contest.pick(is_of_model), contest.pick(is_of_model, for_target=False)]
        # Unconstrained, a model that adjusts the current score only repeats the current process.
        adjusts_current_score = Inputs.TODAY in result.settings.learner.reads
        if not any(model_picks) or not adjusts_current_score:
            unconstrained = int(np.flatnonzero(is_of_model)[-1])
            model_picks.append(Pick(unconstrained, Merit.PLAIN))
        picks += model_picks

    merits = defaultdict[int, set[Merit]](set)
    for entry, merit in filter(None, picks):
        merits[entry].add(merit)
    return merits


def _simplest_first(
    work: Workspace, settings: AnalysisSettings, terms: SearchTerms, progress: Progress
) -> Iterator[tuple[Tradeoff, str | None]]:
    """Yield the frontier of each model to try, with any column that it was trained without.

    The order is that of preference: the additive or logistic model, unconstrained trees, such
    trees without each column, and last any models that infer groups.
    """
    progress(0, Text("Trying: {model}", model=settings.learner.name))
    first = trace(work, settings)
    yield first, None

    trees = replace(settings, model=ModelKind.TREES, close_gap=False)
    # None stands for trees with every column. A whole frontier of trees would include those.
    to_drop: list[str | None] = [] if terms.may_infer_groups else [None]
    to_drop += columns_to_drop(first.cohort, first.split.final)
    report = only_here(progress)

    def without(done: int, column: str | None) -> Tradeoff:
        task = Text("Trying trees, {number} of {total}", number=done + 1, total=len(to_drop))
        report(0.1 + 0.6 * done / len(to_drop), task)
        reduced = trees
        if column:
            ignored = (*trees.roles.ignore, column)
            reduced = replace(trees, roles=replace(trees.roles, ignore=ignored))
        if first.cohort.has_new:  # `plain_trees` does not adapt to a new population
            return _only_unconstrained(trace(work, reduced))
        return plain_trees(first, reduced)

    jobs = [partial(without, done, column) for done, column in enumerate(to_drop)]
    if first.cohort.has_new:  # these use the workspace, which belongs to the caller's thread
        results = [job() for job in jobs]
    else:
        results = boosting_in_parallel(jobs, len(first.cohort))
    yield from zip(results, to_drop, strict=True)

    if terms.may_infer_groups:
        progress(0.7, "Trying models that infer groups")
        if settings.roles.today and settings.roles.today.is_score:
            adjusted = replace(trees, model=ModelKind.ADJUSTED)
            if settings.adaptation.method in (Method.AUGMENTED, Method.COMBINED):
                adjusted = adjusted.with_method(None)  # a score has no features to augment
            yield trace(work, adjusted), None
        yield trace(work, trees), None


def _default_tolerance(today: Tally) -> float:
    """Return the rise in the bad-outcome rate that is tolerated if the user states none.

    It costs one correct decision in 100 or, if that is less, a quarter of the current process's
    lead over selecting at random. At a fixed selection rate r, each wrongly selected person
    displaces a rightly selected one, so a rise of d costs 2 r d of accuracy.
    """
    selection_rate = today.rate(Metric.FAVOURABLE_RATE).value
    tolerance = _TOLERATED_ACCURACY / (2 * selection_rate)
    if not today.has_selective_labels:  # the lead is known only if the refused have outcomes too
        bad_rate_at_random = 1 - today.favourable_labels().value
        lead = bad_rate_at_random - today.rate(Metric.BAD_AMONG_FAVOURED).value
        if lead > 0:
            tolerance = np.fmin(tolerance, _TOLERATED_SHARE_OF_LEAD * lead)
    return max(round(float(tolerance), 3), _LEAST_TOLERANCE)

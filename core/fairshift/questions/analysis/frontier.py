"""The fairness-accuracy frontier: a path of models from the strictest to the unconstrained.

Each model on the path is a `Point`. Additive and logistic models bound the covariance between the
margin and each group by a threshold c (Zafar and others, 2017), and can go on past c = 0 to close
the gap that remains in the groups' rates. Other models ("tilted" ones) have their scores adjusted
to close a share of that gap.

The work has two steps, so that a change of operating point repeats only the quick one:

1. `fit_split` or `fit_adapted` gives the `Fits`, which are slow to make.
2. `trace_frontier` turns them into a `Tradeoff` at one operating point, scored on held-out rows.

`trace` does both, through a workspace's cache.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy.special import expit
from sklearn.frozen import FrozenEstimator

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.cohort import Cohort, RowCounts
from fairshift.cohort.own_model import memorised_notices
from fairshift.cohort.plan import Plan, make_plan
from fairshift.cohort.suspect_features import suspect_features
from fairshift.enums import Method, Notion
from fairshift.metrics.cautions import collapse_caution, group_cautions
from fairshift.metrics.comparison import Doubts, Process
from fairshift.metrics.counts import Counts, People, stack_counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import CutoffKind, OperatingPoint
from fairshift.metrics.pairs import Pair
from fairshift.metrics.standard import Standard
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.agreement import spread_over_agreeing
from fairshift.models.effects import Inside, Probe
from fairshift.models.exported import ExportedModel
from fairshift.models.linear import POINTS_PAST_ZERO, LinearFit
from fairshift.models.model_path import Fit, ModelPath, Point
from fairshift.models.reasons import Typical, just_passed
from fairshift.models.scored_path import Part, ScoredPath
from fairshift.models.tilted import INFERS_GROUPS, READS_AND_INFERS_GROUPS, TiltedFit
from fairshift.models.training import Training
from fairshift.notices import Notice, Progress, silent
from fairshift.people.labels import NEGATIVE, POSITIVE
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.adaptation import DomainAdaptation, adaptation_for
from fairshift.questions.analysis.path_covariance import held_out_covariances
from fairshift.questions.analysis.path_doubts import path_doubts, points_unlike_saved
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.analysis.shift_cautions import shift_cautions
from fairshift.questions.analysis.workspace import Workspace
from fairshift.text import Text, sentences
from fairshift.threads import in_parallel, only_here

_Value = TypeVar("_Value")
_ROWS_FOR_TYPICAL = 3000  # the most rows that are scored to find those who were only just selected
# The shares predicted positive along a precision-recall curve. They lie closer together at the
# ends, where a rare label's curve is.
_RANKED_SHARES = expit(np.linspace(-4, 4.5, 30))
_CONSTANT_SCORE_RANGE = 1e-6  # scores within this range differ only by numerical error
_NOTABLE_WIDENING = 0.02  # a held-out gap that grows by more than this past c = 0 gets a warning


@dataclass(frozen=True, eq=False)
class Fits:
    """All the fitting that does not depend on the operating point.

    `final` is the fit that a user exports. `folds` has each fold's fit, with its inputs for the
    rows that it scores. `method` is how they were adapted to a new population, where there is one.
    `rankings` caches `Tradeoff.rankings` for the models that no operating point changes.
    """

    cohort: Cohort
    split: Plan
    final: Fit
    folds: tuple[tuple[Fit, Matrix], ...]
    notices: tuple[Notice, ...]
    method: Method | None = None
    rankings: dict[Point, Counts] = field(default_factory=dict, init=False)

    @cached_property
    def applicants(self) -> Matrix:
        """The final fit's inputs for everyone who competes for a fixed number of places."""
        rows = self.split.applicants(self.cohort)
        return self.final.inputs(self.final.training.features[rows])

    @cached_property
    def scored(self) -> Matrix:
        """The final fit's inputs for the scored (held-out) rows."""
        if self.split.is_cross_fitted:
            return self.final.inputs(self.final.training.features[self.split.scored])
        _, inputs = self.folds[0]  # the only fold's fit is the final fit
        return inputs

    @cached_property
    def probe(self) -> Probe:
        return Probe(self.final)

    @cached_property
    def of_fitted_path(self) -> dict[Hashable, Any]:
        """The cache of `Tradeoff._of_path`."""
        return {}


def fit_split(
    cohort: Cohort, split: Plan, settings: AnalysisSettings, progress: Progress = silent
) -> Fits:
    """Return the fits for one population, whose rows `split` divides into training and scored."""
    progress(0, "Encoding the columns")
    training = cohort.training(split.final, settings)
    return _fit(cohort, split, training, settings, progress)


def fit_adapted(
    adaptation: DomainAdaptation,
    method: Method,
    settings: AnalysisSettings,
    progress: Progress = silent,
) -> Fits:
    """Return the fits adapted to a new population by `method`, and constrained on its people."""
    training = replace(
        adaptation.training(method),
        fair_to=adaptation.fair_to(settings.notion),
        notion=settings.notion,
        per_group=settings.per_group,
        exact_c=settings.exact_c,
        directions=dict(settings.directions),
    )
    fits = _fit(adaptation.cohort, adaptation.split, training, settings, progress)
    return replace(fits, method=method, notices=(*shift_cautions(adaptation), *fits.notices))


def _fit(
    cohort: Cohort, split: Plan, training: Training, settings: AnalysisSettings, progress: Progress
) -> Fits:
    """Return the final fit, and for each fold a fit that was not trained on its scored rows."""
    learner = settings.learner
    rows_by_fold = [fold.scored for fold in split.folds]
    left_out = rows_by_fold if split.is_cross_fitted else []
    final, *fold_fits = learner.fit(training, left_out, progress)
    # With a single held-out set, the final fit never saw the scored rows, and scores them itself.
    fits_and_rows = zip(fold_fits or [final], rows_by_fold, strict=True)
    folds = tuple((fit, fit.inputs(training.features[rows])) for fit, rows in fits_and_rows)
    feature_warnings = [notice for _, notice in suspect_features(cohort)]
    cautions = learner.cautions
    if cohort.own and cohort.own.reads_protected:
        cautions = (READS_AND_INFERS_GROUPS,)
    memorised = memorised_notices(final) if isinstance(settings.model, FrozenEstimator) else []
    notices = (*memorised, *split.notices, *feature_warnings, *cautions)
    return Fits(cohort, split, final, folds, notices)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """A path of models at one operating point, with their figures on held-out rows.

    An argument called `point` is an index into `frontier.points`: 0 is the strictest model, and -1
    the unconstrained one. A model's *baseline* is what its changes are measured from: the user's
    current process if they named one (`cohort.today`), and otherwise the unconstrained model.
    """

    fits: Fits
    settings: AnalysisSettings
    frontier: ScoredPath

    @property
    def cohort(self) -> Cohort:
        return self.fits.cohort

    @property
    def split(self) -> Plan:
        return self.fits.split

    @property
    def rows(self) -> RowCounts:
        return self.split.row_counts(self.cohort)

    @cached_property
    def metrics(self) -> PathMetrics:
        """Every model's figures at the present operating point, indexed by point."""
        frontier = self.frontier
        n_points = len(frontier.points)
        cutoff_values = np.full(n_points, frontier.cutoff.value)

        def unconstrained_counts() -> Counts:
            return frontier.counts[[-1] * n_points]

        curve = self._metrics(frontier.points, cutoff_values, frontier.counts, unconstrained_counts)
        curve = replace(curve, doubts=self._doubts)
        if not (curve.costs or self.cohort.today):
            return curve

        # The paired changes are for everyone together, so the groups need not be counted.
        ungrouped = replace(frontier.people, attributes=())
        processes = [
            Process.of("", ungrouped, frontier.decisions(point), self._baseline(point, curve))
            for point in range(n_points)
        ]
        return curve.paired_by(processes)

    @cached_property
    def covariances(self) -> Floats:
        """By point, the covariance that c limits, as achieved on held-out rows. NaN with no c."""
        has_c = [point.c is not None for point in self.frontier.points]
        measure = partial(held_out_covariances, self.frontier, self.settings)
        return np.where(has_c, self._of_path("covariances", measure), np.nan)

    def _of_path(self, key: Hashable, work: Callable[[], _Value]) -> _Value:
        """Return `work()`, which must read the models but not the cutoff.

        It is cached on the fits, unless some model itself changes with the cutoff.
        """
        if any(point.follows_cutoff for point in self.frontier.points):
            return work()
        cache = self.fits.of_fitted_path
        if key not in cache:
            cache[key] = work()
        return cache[key]

    @cached_property
    def differs_from_saved(self) -> Mask:
        """By point, whether the held-out figures fail to describe the model that would be saved."""
        return points_unlike_saved(self.frontier, self.fits.scored)

    @cached_property
    def _doubts(self) -> list[Doubts]:
        """By point, what could turn a pass into "cannot tell"."""
        cohort = self.cohort
        return path_doubts(
            self.frontier,
            self.differs_from_saved,
            self.fits.notices + cohort.notices,
            cohort.outcome.is_assumed,
            cohort.undecided_like(self.split.scored),
        )

    def baseline_at(self, point: int) -> Mask:
        """Return the decisions of this point's baseline on the scored rows."""
        curve = None if self.cohort.today else self.metrics
        return self._baseline(point, curve)

    def _baseline(self, point: int, curve: PathMetrics | None) -> Mask:
        """As `baseline_at`, but given the `curve`, so that `metrics` itself can call it."""
        current_process = self.cohort.today
        if current_process:
            return current_process.decisions[self.split.scored]
        if curve and curve.at_same_rate[point]:
            return self.frontier.scores(-1) >= self._matched[point]
        return self.frontier.decisions(-1)

    def process(self, point: int, name: str = "") -> Process:
        """Return one model's decisions, counted person by person against its baseline's."""
        process = Process.of(
            name,
            self.frontier.people,
            self.frontier.decisions(point),
            self.baseline_at(point),
            is_ours=True,
            expected_rate=self.metrics.expected_at(point),
        )
        return replace(process, doubts=self._doubts[point])

    @cached_property
    def today(self) -> Counts | None:
        """The current process's counts on the scored rows, if the user named one."""
        if not self.cohort.today:
            return None
        return self.frontier.people.count(self.baseline_at(-1))

    @property
    def applicants(self) -> int:
        """The number of people who compete for a fixed number of places."""
        return len(self.split.applicants(self.cohort))

    def along_cutoff(self, point: int) -> PathMetrics:
        """Return one model's figures at each step of the threshold, or of the selection rate."""
        steps = self.frontier.cutoff.steps()
        same_point = (self.frontier.points[point],) * len(steps)
        counts = self.frontier.sweep(point, steps)
        # A copy has none of the original's caches, which would change a digest of the result.
        curve = self._metrics(same_point, steps, counts, lambda: self._free_sweep[:])
        return replace(curve, doubts=[self._doubts[point]] * len(steps))

    @cached_property
    def rankings(self) -> Counts:
        """Counts for precision-recall curves, by (point, share of people predicted positive)."""
        points = range(len(self.frontier.points))
        return stack_counts(in_parallel([partial(self._ranking, point) for point in points]))

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (
            *path_cautions(self.frontier, self.metrics, self.settings.notion),
            *self.fits.notices,
            *group_cautions(self.frontier.counts[0]),
            *self.cohort.notices,
        )

    @cached_property
    def insides(self) -> list[Inside]:
        """By point, each column's contribution to the score of the model that would be saved.

        The gap in scores is split by column too, for the pair of groups that the unconstrained
        model's verdict is about, unless either of them is small.
        """
        standard = Standard(self.settings.notion)
        pair = self.metrics.finding(-1, standard, with_others=False).lead
        return self._of_path(("insides", pair and pair.key), partial(self._insides, pair))

    def _insides(self, pair: Pair | None) -> list[Inside]:
        probe = self.fits.probe
        path = self.frontier.final.path
        if pair is not None:
            memberships = self._memberships(pair, probe.rows)
            if memberships.sum(axis=1).min() >= LEAST_GROUP:
                names = (pair.attribute, pair.group, pair.against)
                return [replace(inside, pair=names) for inside in probe.along(path, *memberships)]
        nobody = np.zeros(len(probe.rows))
        return probe.along(path, nobody, nobody)

    def _memberships(self, pair: Pair, rows: Ints) -> Floats:
        """Return each row's weight in the pair's lower group and in its higher, by (group, row).

        Under any notion but parity, only people with the favourable outcome have a weight.
        """
        people = self.cohort.people.take(rows)
        memberships = np.zeros((2, len(rows)))
        for attribute in people.attributes:
            if attribute.name != pair.attribute:
                continue
            codes = [attribute.groups.index(group) for group in (pair.group, pair.against)]
            if attribute.is_estimated:
                memberships[:] = people.memberships(attribute).regression.T[codes]
            else:
                memberships[:] = np.equal.outer(codes, attribute.codes)
        if self.settings.notion is not Notion.PARITY:
            favourable_label = POSITIVE if people.favourable_is_positive else NEGATIVE
            memberships *= people.labels == favourable_label
        return memberships

    def notices_at(self, point: int) -> tuple[Notice, ...]:
        """Return the notices that apply to one model. The unconstrained one infers no groups."""
        if self.frontier.points[point].is_unconstrained:
            return tuple(notice for notice in self.notices if notice.code != INFERS_GROUPS.code)
        return self.notices

    def point_for(self, c: float) -> int:
        """Return the loosest point whose covariance threshold is at most `c`, and not past 0."""
        return max(
            index
            for index, point in enumerate(self.frontier.points)
            if not point.is_past_zero and (point.c or 0) <= c
        )

    @property
    def can_go_past_zero(self) -> bool:
        """Whether `close_gap` gives this frontier any points past c = 0."""
        fit = self.fits.final
        return isinstance(fit, LinearFit) and fit.can_go_past_zero

    def point_after_switching(self, point: int) -> int:
        """Return a model's index once the points past c = 0 are added or, if present, removed.

        A model that is itself removed gives way to the strictest that remains.
        """
        if self.frontier.points[0].is_past_zero:
            return max(point - POINTS_PAST_ZERO, 0)
        return point + POINTS_PAST_ZERO

    def leading_point(self, standard: Standard) -> int:
        """Return the point to show when the user has chosen none.

        That is the loosest that meets the standard or, if none does, the nearest to meeting it.
        """
        if self.settings.exact_c is not None:
            return self.point_for(self.settings.exact_c)
        curve = self.metrics
        passing_points = np.flatnonzero(curve.meeting(standard))
        if len(passing_points):
            return int(passing_points[-1])

        margins = [each.margin(curve.estimates[each.metric].value) for each in standard.criteria]
        worst_margin = np.nan_to_num(np.min(margins, axis=0), nan=-np.inf)
        # Within the target, more constraint buys nothing that the estimate can show.
        nearness = worst_margin.clip(max=0)
        nearness[curve.is_useless | self.differs_from_saved] = -np.inf
        steps_from_loosest = int(nearness[::-1].argmax())  # so that a tie goes to the loosest
        return len(nearness) - 1 - steps_from_loosest

    def exported(self, point: int, part: Part | None = None) -> ExportedModel:
        """Return the final model at this point or, given a fold's `part`, that fold's model.

        It carries the baseline that the reasons for a refusal are measured against.
        """
        part = part or self.frontier.final
        path = part.path.only(point)
        training = part.fit.training
        outcome = self.cohort.outcome
        threshold = self.frontier.threshold_of(part, point)

        stride = 1 + len(training.fair_to.rows) // _ROWS_FOR_TYPICAL
        sample = training.fair_to.rows[::stride]
        scores = path.scores(path.inputs(training.features[sample]), 0)
        reference_rows = sample[just_passed(scores, threshold, outcome.favourable_is_positive)]
        if len(np.unique(self.cohort.person_ids[reference_rows])) < LEAST_PEOPLE:
            reference_rows = sample  # so few people's values would disclose them
        selection_rate = float(np.mean((scores >= threshold) == outcome.favourable_is_positive))
        frame = self.cohort.frame
        typical = Typical.of(path, frame.iloc[sample], frame.iloc[reference_rows], selection_rate)
        return ExportedModel(path, threshold, outcome, self.settings.operating_point, typical)

    @cached_property
    def _free_sweep(self) -> Counts:
        """The unconstrained model's counts at each step of the cutoff."""
        return self.frontier.sweep(-1, self.frontier.cutoff.steps())

    @cached_property
    def _matched(self) -> Floats:
        """By point, the threshold at which the unconstrained model selects as many people."""
        return self._thresholds_matching(self.frontier.counts)

    def _thresholds_matching(self, counts: Counts) -> Floats:
        """Return the unconstrained model's threshold for each selection rate in `counts`."""
        people = self.frontier.people
        selection_rates = counts.everyone.rate(Metric.FAVOURABLE_RATE).value
        return thresholds_for_rates(
            self.frontier.scores(-1),
            selection_rates,
            people.favourable_is_positive,
            people.sampling.masses,
        )

    def _ranking(self, index: int) -> Counts:
        """Return one model's counts with each of `_RANKED_SHARES` predicted positive."""
        frontier = self.frontier
        point = frontier.points[index]
        # Where the folds have thresholds of their own, their scores are lined up at those.
        is_lined_up = len(frontier.folds) > 1 and frontier.cutoff.holds is not CutoffKind.THRESHOLD
        depends_on_cutoff = point.follows_cutoff or is_lined_up
        cache = {} if depends_on_cutoff else self.fits.rankings
        if point not in cache:
            scores = frontier.scores(index)
            # numpy sorts several times quicker than it selects thirty quantiles.
            positions = (1 - _RANKED_SHARES) * (len(scores) - 1)
            thresholds = np.sort(scores)[np.ceil(positions).astype(int)]
            cache[point] = self._independent_people.count_at(scores, thresholds)
        return cache[point]

    @cached_property
    def _independent_people(self) -> People:
        return self.frontier.people.as_independent()

    def _metrics(
        self,
        points: tuple[Point, ...],
        values: Floats,
        counts: Counts,
        unconstrained: Callable[[], Counts],
    ) -> PathMetrics:
        """Return the figures of some settings, each beside its baseline.

        Setting i is the model `points[i]` at the cutoff `values[i]`, and has `counts[i]`.
        `unconstrained` gives the unconstrained model's counts at the same `values`. It is called
        only if they are the baseline.
        """
        frontier = self.frontier
        operating_point = self.settings.operating_point
        n_settings = len(values)
        holds_threshold = frontier.cutoff.holds is CutoffKind.THRESHOLD

        expected_rates = values
        if holds_threshold:
            expected_rate = self.split.expected_rate(self.cohort, frontier.cutoff)
            expected_rates = np.full(n_settings, expected_rate, float)

        # Away from the best threshold, a constraint can look good merely by changing how many are
        # selected. There the unconstrained model is made to select as many.
        at_same_rate = np.zeros(n_settings, bool)
        if holds_threshold and self.today is None:
            at_same_rate = values != operating_point.best_threshold

        if self.today is not None:
            baseline = self.today[None][[0] * n_settings]  # the same counts for every setting
        elif at_same_rate.any():
            thresholds = np.where(at_same_rate, self._thresholds_matching(counts), values)
            baseline = frontier.people.count_at(frontier.scores(-1), thresholds)
        else:
            baseline = unconstrained()

        return PathMetrics(
            points=points,
            holds=frontier.cutoff.holds,
            values=values,
            expected=expected_rates,
            costs=operating_point.costs,
            outcome=self.cohort.outcome,
            counts=counts,
            baseline=baseline,
            at_same_rate=at_same_rate,
            is_against_today=self.today is not None,
        )


def trace_frontier(fits: Fits, settings: AnalysisSettings, progress: Progress = silent) -> Tradeoff:
    """Return the frontier at the settings' operating point, scored on held-out rows.

    Only the steps that close gaps in rates are made here. Neither the path of c nor a booster is
    refitted.
    """
    operating_point = settings.operating_point
    people = fits.cohort.people.take(fits.split.scored)
    costs = operating_point.costs
    if costs and costs.are_by_row:
        scored_rows = fits.cohort.frame.iloc[fits.split.scored]
        people = replace(people, row_costs=costs.row_costs(scored_rows))
        probabilities = np.concatenate(
            [fit.unconstrained_scores(inputs) for fit, inputs in fits.folds]
        )
        operating_point = replace(
            operating_point, costs=costs.for_probabilities(probabilities, people)
        )
    settings = replace(settings, operating_point=operating_point)
    cutoff = fits.split.cutoff(fits.cohort, operating_point)

    progress = only_here(progress)

    def fold_part(final_path: ModelPath, fold: int) -> Part:
        """Return one fold's counterpart of the final models, with its held-out rows."""
        progress((fold + 1) / (len(fits.folds) + 1), "Closing the gaps at this operating point")
        fit, inputs = fits.folds[fold]
        if fit is fits.final:
            return Part(fit, final_path, inputs)
        return Part(fit, fit.path(cutoff, settings.close_gap, final_path), inputs)

    def score(final_path: ModelPath) -> ScoredPath:
        jobs = [partial(fold_part, final_path, fold) for fold in range(len(fits.folds))]
        folds = in_parallel(jobs)
        applicants = fits.applicants if cutoff.holds is CutoffKind.CAPACITY else None
        return ScoredPath(people, tuple(folds), Part(fits.final, final_path, applicants), cutoff)

    frontier = score(fits.final.path(cutoff, settings.close_gap))
    if isinstance(fits.final, TiltedFit) and fits.split.is_cross_fitted:
        # Keep to the points at which the final model agrees with the folds' models. A path of c was
        # cut short when it was fitted. A tilted path is made anew for each operating point, and can
        # disagree for a stretch and then agree again.
        disagrees = frontier.strays(frontier.saved_decisions(fits.scored))
        if disagrees.any():
            shares = [frontier.points[index].share for index in spread_over_agreeing(disagrees)]
            frontier = score(fits.final.path_at(np.array(shares), cutoff))
    return Tradeoff(fits, settings.with_method(fits.method), frontier)


def path_cautions(frontier: ScoredPath, metrics: PathMetrics, notion: Notion) -> Iterator[Notice]:
    """Yield the notices that are about the frontier as a whole."""
    yield from _collapse_cautions(frontier, metrics)
    yield from _constant_model_cautions(frontier)
    yield from _early_end_cautions(frontier)
    yield from _overfitting_cautions(frontier, metrics, notion)


def _collapse_cautions(frontier: ScoredPath, metrics: PathMetrics) -> Iterator[Notice]:
    """Warn if, at a fixed threshold, some models give nearly everyone the same decision."""
    n_collapsed = int(metrics.has_collapsed.sum())
    if not n_collapsed or frontier.cutoff.holds is not CutoffKind.THRESHOLD:
        return
    template = "{collapsed} of the {total} settings give"
    if n_collapsed == 1:
        template = "{collapsed} of the {total} settings gives"
    who = Text(template, collapsed=n_collapsed, total=len(frontier.points))
    yield collapse_caution(who, frontier.cutoff.value)


def _constant_model_cautions(frontier: ScoredPath) -> Iterator[Notice]:
    """Warn if the strictest model's scores are constant, though the unconstrained one's vary."""
    fold = frontier.folds[0]
    if np.ptp(fold.scores(0)) < _CONSTANT_SCORE_RANGE < np.ptp(fold.scores(-1)):
        message = Text(
            "At c = 0 the model can meet the constraints only by giving everyone the same score. "
            "Protect fewer groups, or add columns."
        )
        yield Notice("constant_model", message, warning=True)


def _early_end_cautions(frontier: ScoredPath) -> Iterator[Notice]:
    """Say why the frontier stops short of c = 0, or of closing the whole gap, if it does."""
    fit = frontier.final.fit
    noise = Text(
        "A stricter constraint would fit sampling noise, and its held-out figures would not "
        "describe the saved model."
    )
    gap_allowed = frontier.points[0].share
    if isinstance(fit, TiltedFit) and gap_allowed:
        end = Text("The frontier ends with {closed:.0%} of the gap closed.", closed=1 - gap_allowed)
        yield Notice("ends_sooner", sentences(end, noise))
    elif isinstance(fit, LinearFit) and fit.ends_apart:
        end = Text("The frontier ends at c = {c:.3g}.", c=fit.least)
        yield Notice("ends_sooner", sentences(end, noise))
    elif isinstance(fit, LinearFit) and fit.least:
        message = Text(
            "The frontier ends at c = {c:.3g}. While every numeric column keeps the direction of "
            "its effect, a stricter model has no predictive skill left. To go further, free a "
            "column's direction, and accept that its effect may be reversed.",
            c=fit.least,
        )
        yield Notice("ends_sooner", message, warning=True, settings=("direction",))


def _overfitting_cautions(
    frontier: ScoredPath, metrics: PathMetrics, notion: Notion
) -> Iterator[Notice]:
    """Warn if the points past c = 0, which narrow the training gap, widen the held-out gap."""
    metric = NOTION_GAPS[notion]
    index_of_zero = sum(point.is_past_zero for point in frontier.points)
    gaps = metrics.estimates[metric].value[: index_of_zero + 1]
    gap_at_zero = gaps[-1]
    widest_gap = gaps.max()
    if widest_gap > gap_at_zero + _NOTABLE_WIDENING:
        message = Text(
            "Past c = 0 the gap closes on the training rows, but on held-out rows it widens from "
            "{at_zero:.1f} to as much as {widest:.1f} percentage points. With so few people, some "
            "of those settings overfit.",
            at_zero=100 * gap_at_zero,
            widest=100 * widest_gap,
        )
        yield Notice("stretch_overfits", message, warning=True)


def refit_cautions(result: Tradeoff, index: int) -> list[Notice]:
    """Return a warning if this point's final model decides unlike the folds' models."""
    if not result.differs_from_saved[index]:
        return []
    message = Text(
        "The saved model is refitted on all rows, and at this setting it decides differently from "
        "the cross-validated models. These figures do not describe it, so it cannot meet a "
        "standard. Choose a looser constraint, or fix the selection rate."
    )
    return [Notice("refit_differs", message, warning=True)]


def trace(work: Workspace, settings: AnalysisSettings, like: Tradeoff | None = None) -> Tradeoff:
    """Return the frontier under these settings, from the workspace's cache if it is there.

    If another frontier is given as `like`, its fits are reused.
    """
    if like:
        fits = like.fits
    else:
        settings, fits = _cached_fits(work, settings.at_todays_rate())
    return work.kept("frontier", settings, partial(trace_frontier, fits, settings))


def opening(work: Workspace, settings: AnalysisSettings) -> AnalysisSettings:
    """Return the settings with a default operating point, if the user stated none.

    The default is the current process's selection rate. With no such process it is a threshold of
    0.5, unless some model would then give nearly everyone one decision: then it is the base rate.
    """
    if settings.operating_point.is_stated or settings.roles.today:
        return settings.at_todays_rate()
    if not trace(work, settings).metrics.has_collapsed.any():
        return settings
    return replace(settings, operating_point=OperatingPoint(rate="labels"))


def _cached_fits(work: Workspace, settings: AnalysisSettings) -> tuple[AnalysisSettings, Fits]:
    """Return the settings, completed with any method of adaptation, and their fits."""
    if work.sources.new is None and not settings.roles.marks_new:
        return _cached_plain_fits(work, settings)
    return _cached_adapted_fits(work, settings)


def _cached_plain_fits(
    work: Workspace, settings: AnalysisSettings
) -> tuple[AnalysisSettings, Fits]:
    """As `_cached_fits`, where there is no new population to adapt to."""
    settings = settings.with_method(None)
    fit_settings = settings.before_operating_point()

    def fit(progress: Progress) -> Fits:
        cohort = build_cohort_to_fit(work.sources, fit_settings)
        return fit_split(cohort, make_plan(cohort, fit_settings.seed), fit_settings, progress)

    return settings, work.kept("fits", fit_settings, fit)


def _cached_adapted_fits(
    work: Workspace, settings: AnalysisSettings
) -> tuple[AnalysisSettings, Fits]:
    """As `_cached_fits`, for a new population. With no method stated, use the recommended one."""
    adaptation = adaptation_for(work, settings)
    operating_point = settings.operating_point
    costs = operating_point.costs
    if costs:
        row_costs = costs.row_costs(adaptation.cohort.frame.iloc[adaptation.split.scored])
        operating_point = replace(operating_point, costs=costs.on_average(row_costs))

    method = settings.adaptation.method
    if not method:
        key = (adaptation.settings, operating_point)
        method = work.kept("method", key, lambda _: adaptation.recommended(operating_point))
    settings = settings.with_method(method)
    fit_settings = settings.before_operating_point()
    fit = partial(fit_adapted, adaptation, method, fit_settings)
    return settings, work.kept("fits", fit_settings, fit)

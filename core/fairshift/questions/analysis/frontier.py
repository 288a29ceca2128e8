"""A frontier: the slow fits, and the path of models that they give at one operating point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.cohort import Cohort, RowCounts
from fairshift.cohort.plan import Plan, make_plan
from fairshift.cohort.suspect_features import suspect_features
from fairshift.enums import Method, Notion
from fairshift.metrics.cautions import collapse_caution, group_cautions
from fairshift.metrics.comparison import Doubts, Process
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import CutoffKind, OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.agreement import spread_over_agreeing
from fairshift.models.effects import Inside, Probe
from fairshift.models.exported import ExportedModel
from fairshift.models.linear import LinearFit
from fairshift.models.model_path import Fit, ModelPath, Point
from fairshift.models.reasons import Typical, just_passed
from fairshift.models.scored_path import Part, ScoredPath
from fairshift.models.tilted import INFERS_GROUPS, TiltedFit
from fairshift.models.training import Training
from fairshift.notices import Notice, Progress, silent
from fairshift.people.labels import NEGATIVE, POSITIVE
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.adaptation import DomainAdaptation, adaptation_for
from fairshift.questions.analysis.path_doubts import are_astray, path_doubts
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.analysis.shift_cautions import shift_cautions
from fairshift.questions.analysis.workspace import Workspace

_ROWS_FOR_TYPICAL = 3000
_RANKED_SHARES = expit(np.linspace(-4, 4.5, 30))  # closer at the ends, where rare labels lie
_ONE_SCORE = 1e-6
_WIDER = 0.02


@dataclass(frozen=True, eq=False)
class Fits:
    """`final` is the fit that a user takes away. `folds` has each fold's, and its scored inputs.

    `method` is how they were trained for the new population, where there is one. `rankings` keeps
    the counts along each model's scores, for those that no operating point changes.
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
        """The final fit's inputs for everyone who could get a place."""
        return self.final.inputs(self.final.training.features[self.split.applicants(self.cohort)])

    @cached_property
    def scored(self) -> Matrix:
        """The final fit's inputs for the scored rows."""
        if not self.split.is_cross_fitted:
            return self.folds[0][1]
        return self.final.inputs(self.final.training.features[self.split.scored])

    @cached_property
    def probe(self) -> Probe:
        return Probe(self.final)


def fit_split(
    cohort: Cohort, split: Plan, settings: AnalysisSettings, progress: Progress = silent
) -> Fits:
    """Fit on one population."""
    progress(0, "Encoding the columns")
    return _fit(cohort, split, cohort.training(split.final, settings), settings, progress)


def fit_adapted(
    adaptation: DomainAdaptation,
    method: Method,
    settings: AnalysisSettings,
    progress: Progress = silent,
) -> Fits:
    """Fit for a new population, and be fair to it."""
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
    learner, scored = settings.learner, [fold.scored for fold in split.folds]
    final, *refits = learner.fit(training, scored if split.is_cross_fitted else (), progress)
    pairs = zip(refits or [final], scored, strict=True)
    folds = [(fit, fit.inputs(training.features[rows])) for fit, rows in pairs]
    notices = [*split.notices, *(notice for _, notice in suspect_features(cohort))]
    notices += learner.cautions
    return Fits(cohort, split, final, tuple(folds), tuple(notices))


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """A path of models from the strictest to the unconstrained, and their held-out figures."""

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
        """Indexed by point."""
        frontier, points = self.frontier, range(len(self.frontier.points))
        values = np.full(len(points), frontier.cutoff.value)
        found = self._metrics(
            frontier.points, values, frontier.counts, lambda: frontier.counts[[-1] * len(values)]
        )
        found = replace(found, doubts=self._doubts)
        people, costs = frontier.people, found.costs
        if not (costs or self.cohort.today):
            return found
        alone = replace(people, attributes=())
        steps = [
            Process.of("", alone, frontier.decisions(at), self._baseline(at, found))
            for at in points
        ]
        return found.paired_by(steps)

    @cached_property
    def is_astray(self) -> Mask:
        """By point, whether its figures are not those of the model that would be saved."""
        return are_astray(self.frontier, self.fits.scored)

    @cached_property
    def _doubts(self) -> list[Doubts]:
        cohort = self.cohort
        return path_doubts(
            self.frontier,
            self.is_astray,
            self.fits.notices + cohort.notices,
            cohort.outcome.is_assumed,
            cohort.undecided_like(self.split.scored),
        )

    def baseline_at(self, point: int) -> Mask:
        """On the scored rows: today's decisions, or else those of the unconstrained model."""
        return self._baseline(point, None if self.cohort.today else self.metrics)

    def _baseline(self, point: int, curve: PathMetrics | None) -> Mask:
        if today := self.cohort.today:
            return today.decisions[self.split.scored]
        if curve and curve.at_same_rate[point]:
            return self.frontier.scores(-1) >= self._matched[point]
        return self.frontier.decisions(-1)

    def process(self, point: int, name: str = "") -> Process:
        decisions, expected = self.frontier.decisions(point), self.metrics.expected_at(point)
        people, before = self.frontier.people, self.baseline_at(point)
        process = Process.of(name, people, decisions, before, is_ours=True, expected_rate=expected)
        return replace(process, doubts=self._doubts[point])

    @cached_property
    def today(self) -> Counts | None:
        return self.frontier.people.count(self.baseline_at(-1)) if self.cohort.today else None

    @property
    def applicants(self) -> int:
        """The people among whom places are shared out."""
        return len(self.split.applicants(self.cohort))

    def along_cutoff(self, point: int) -> PathMetrics:
        """One point's figures, indexed by the steps of the operating point."""
        steps = self.frontier.cutoff.steps()
        points = (self.frontier.points[point],) * len(steps)
        counts = self.frontier.sweep(point, steps)
        found = self._metrics(points, steps, counts, lambda: self._free_sweep)
        return replace(found, doubts=[self._doubts[point]] * len(steps))

    @cached_property
    def rankings(self) -> Counts:
        """Indexed by (point, step), as ever more people are decided positive."""
        return stack_counts([self._ranking(at) for at in range(len(self.frontier.points))])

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
        """The model to take away at each point. Its pair leads the unconstrained finding."""
        probe, standard = self.fits.probe, Standard(self.settings.notion)
        pair = self.metrics.finding(-1, standard, with_others=False).lead
        people, path = self.cohort.people.take(probe.rows), self.frontier.final.path
        sides = np.zeros((2, len(probe.rows)))
        for each in people.attributes if pair else ():
            if pair and each.name == pair.attribute:
                places = [each.groups.index(group) for group in (pair.group, pair.against)]
                is_estimated = each.is_estimated
                sides[:] = (
                    people.memberships(each).regression.T[places]
                    if is_estimated
                    else np.equal.outer(places, each.codes)
                )
        if self.settings.notion is not Notion.PARITY:
            sides *= people.labels == (POSITIVE if people.favourable_is_positive else NEGATIVE)
        if pair is None or sides.sum(axis=1).min() < LEAST_GROUP:
            return probe.along(path, *0 * sides)
        names = pair.attribute, pair.group, pair.against
        return [replace(each, pair=names) for each in probe.along(path, *sides)]

    def notices_at(self, point: int) -> tuple[Notice, ...]:
        """An unconstrained model infers no one's group, though the rest of its frontier does."""
        is_plain = self.frontier.points[point].is_unconstrained
        return tuple(each for each in self.notices if not (is_plain and each == INFERS_GROUPS))

    def point_for(self, c: float) -> int:
        """The loosest point that meets this c."""
        return max(
            at
            for at, point in enumerate(self.frontier.points)
            if point.share >= 0 and (point.c or 0) <= c
        )

    def leading_point(self, standard: Standard) -> int:
        """With nothing chosen: the loosest point that meets the standard, or else the nearest."""
        if self.settings.exact_c is not None:
            return self.point_for(self.settings.exact_c)
        curve = self.metrics
        if len(meeting := np.flatnonzero(curve.meeting(standard))):
            return int(meeting[-1])
        margins = [each.margin(curve.estimates[each.metric].value) for each in standard.criteria]
        # Within the target, more constraint buys nothing that the estimate can show.
        nearness = np.nan_to_num(np.min(margins, axis=0), nan=-np.inf).clip(max=0)
        nearness[curve.is_useless | self.is_astray] = -np.inf
        return len(nearness) - 1 - int(nearness[::-1].argmax())

    def exported(self, point: int, part: Part | None = None) -> ExportedModel:
        """The model that a user takes away, or one fold's."""
        part = part or self.frontier.final
        path, outcome, training = part.path.only(point), self.cohort.outcome, part.fit.training
        rows = training.fair_to.rows[:: 1 + len(training.fair_to.rows) // _ROWS_FOR_TYPICAL]
        scores = path.scores(path.inputs(training.features[rows]), 0)
        threshold = self.frontier.threshold_of(part, point)
        near = rows[just_passed(scores, threshold, outcome.favourable_is_positive)]
        are_many = len(np.unique(self.cohort.person_ids[near])) >= LEAST_PEOPLE
        typical = Typical.of(path, self.cohort.frame.iloc[near if are_many else rows])
        return ExportedModel(path, threshold, outcome, self.settings.operating_point, typical)

    @cached_property
    def _free_sweep(self) -> Counts:
        return self.frontier.sweep(-1, self.frontier.cutoff.steps())

    @cached_property
    def _matched(self) -> Floats:
        return self._favouring_as_many(self.frontier.counts)

    def _favouring_as_many(self, counts: Counts) -> Floats:
        """The unconstrained model's threshold for each of these settings' rates."""
        people, rates = self.frontier.people, counts.everyone.rate(Metric.FAVOURABLE_RATE).value
        wanted, masses = people.favourable_is_positive, people.sampling.masses
        return thresholds_for_rates(self.frontier.scores(-1), rates, wanted, masses)

    def _ranking(self, at: int) -> Counts:
        frontier, point = self.frontier, self.frontier.points[at]
        # Several folds' scores are lined up at the operating point, and so change with it.
        kept = {} if point.follows_cutoff or len(frontier.folds) > 1 else self.fits.rankings
        if point not in kept:
            scores = frontier.scores(at)
            cuts = np.quantile(scores, 1 - _RANKED_SHARES)
            kept[point] = frontier.people.as_independent().count_at(scores, cuts)
        return kept[point]

    def _metrics(
        self,
        points: tuple[Point, ...],
        values: Floats,
        counts: Counts,
        unconstrained: Callable[[], Counts],
    ) -> PathMetrics:
        """`unconstrained` gives that model's counts at the same `values` of the cutoff."""
        frontier, operating = self.frontier, self.settings.operating_point
        expected, at_same_rate = values, np.zeros(len(values), bool)
        if frontier.cutoff.holds is CutoffKind.THRESHOLD:
            expected = 0 * values + self.split.expected_rate(self.cohort, frontier.cutoff)
            at_same_rate = values != operating.best_threshold
        if self.today is not None:
            free, at_same_rate = self.today[None][[0] * len(values)], np.zeros(len(values), bool)
        elif not at_same_rate.any():
            free = unconstrained()
        else:  # there the unconstrained model would be an unfair comparison
            cuts = np.where(at_same_rate, self._favouring_as_many(counts), values)
            free = frontier.people.count_at(frontier.scores(-1), cuts)
        return PathMetrics(
            points,
            frontier.cutoff.holds,
            values,
            expected,
            operating.costs,
            self.cohort.outcome,
            counts,
            free,
            at_same_rate,
            self.today is not None,
        )


def trace_frontier(fits: Fits, settings: AnalysisSettings, progress: Progress = silent) -> Tradeoff:
    """Close the gaps at the operating point. Neither the path of c nor a booster is refitted."""
    point, scored = settings.operating_point, fits.split.scored
    people = fits.cohort.people.take(scored)
    if point.costs and point.costs.are_by_row:
        people = replace(people, row_costs=point.costs.row_costs(fits.cohort.frame.iloc[scored]))
        chances = np.concatenate([fit.plain_scores(inputs) for fit, inputs in fits.folds])
        point = replace(point, costs=point.costs.for_chances(chances, people))
    settings, cutoff = (
        replace(settings, operating_point=point),
        fits.split.cutoff(fits.cohort, point),
    )

    def scored_along(path: ModelPath) -> ScoredPath:
        folds = []
        for at, (fit, inputs) in enumerate(fits.folds, start=1):
            progress(at / (len(fits.folds) + 1), "Closing the gaps at this operating point")
            own = path if fit is fits.final else fit.path(cutoff, settings.close_gap, path)
            folds.append(Part(fit, own, inputs))
        applicants = fits.applicants if cutoff.holds is CutoffKind.CAPACITY else None
        return ScoredPath(people, tuple(folds), Part(fits.final, path, applicants), cutoff)

    frontier = scored_along(fits.final.path(cutoff, settings.close_gap))
    if isinstance(fits.final, TiltedFit) and fits.split.is_cross_fitted:
        # A path of c was ended when it was fitted. This one is made anew for each operating point,
        # and can stray for a stretch and then agree again.
        is_astray = frontier.strays(frontier.saved_decisions(fits.scored))
        if is_astray.any():
            shares = [frontier.points[at].share for at in spread_over_agreeing(is_astray)]
            frontier = scored_along(fits.final.path_at(np.array(shares), cutoff))
    return Tradeoff(fits, settings.with_method(fits.method), frontier)


def path_cautions(frontier: ScoredPath, metrics: PathMetrics, notion: Notion) -> Iterator[Notice]:
    first = frontier.folds[0]
    collapsed = int(metrics.has_collapsed.sum())
    if collapsed and frontier.cutoff.holds is CutoffKind.THRESHOLD:
        who = f"{collapsed} of the {len(frontier.points)} settings give{'s' * (collapsed == 1)}"
        yield collapse_caution(who, frontier.cutoff.value)
    if np.ptp(first.scores(0)) < _ONE_SCORE < np.ptp(first.scores(-1)):
        message = (
            "At c = 0 the constraints leave the columns no freedom, so the model gives "
            "everyone one score. Protect fewer groups, or add columns."
        )
        yield Notice("constant_model", message, warning=True)
    fit = frontier.final.fit
    end = ""
    if isinstance(fit, LinearFit) and fit.ends_apart:
        end = f"c = {fit.least:.3g}"
    elif isinstance(fit, TiltedFit) and (share := frontier.points[0].share):
        end = f"{share:.0%} of the unconstrained model's gap"
    if end:
        message = (
            f"The frontier ends at {end}. Past that the constraint follows sampling noise, and "
            "held-out figures would not be those of the saved model."
        )
        yield Notice("ends_sooner", message)
    elif least := fit.least if isinstance(fit, LinearFit) else 0:
        message = (
            f"The frontier ends at c = {least:.3g}. With every number kept to its "
            "direction, a stricter model has no skill left. To go further, free a number, and "
            "accept that it may be turned round."
        )
        yield Notice("ends_sooner", message, warning=True, settings=("direction",))
    metric = NOTION_GAPS[notion]
    at_zero = sum(point.is_past_zero for point in frontier.points)
    gaps = metrics.estimates[metric].value[: at_zero + 1]
    widest, before = gaps.max(), gaps[-1]
    if widest > before + _WIDER:
        message = (
            f"Past c = 0 the {metric.label.lower()} closes on the training rows, but on "
            f"held-out rows it goes from {before:.1%} to as much as {widest:.1%}. With this "
            "few people, that stretch follows noise in places."
        )
        yield Notice("stretch_overfits", message, warning=True)


def refit_cautions(result: Tradeoff, index: int) -> list[Notice]:
    """The exported model is a refit, whose scores can sit elsewhere than the folds'."""
    if not result.is_astray[index]:
        return []
    message = (
        "The model to take away is refitted on all rows, and here it decides unlike the models "
        "that were scored. These figures are not its own, so it cannot meet a standard. Choose a "
        "looser setting, or hold a rate."
    )
    return [Notice("refit_differs", message, warning=True)]


def trace(work: Workspace, settings: AnalysisSettings, like: Tradeoff | None = None) -> Tradeoff:
    """The frontier under these settings, with the fits of one that is `like` it if given."""
    settings, fits = (settings, like.fits) if like else _kept_fits(work, settings.at_todays_rate())
    return work.kept("frontier", settings, partial(trace_frontier, fits, settings))


def opening(work: Workspace, settings: AnalysisSettings) -> AnalysisSettings:
    """With no operating point: today's rate, or the labels' if 0.5 would collapse a model."""
    if settings.operating_point.is_stated or settings.roles.today:
        return settings.at_todays_rate()
    if not trace(work, settings).metrics.has_collapsed.any():
        return settings
    return replace(settings, operating_point=OperatingPoint(rate="labels"))


def _kept_fits(work: Workspace, settings: AnalysisSettings) -> tuple[AnalysisSettings, Fits]:
    """The settings, with the method that was used for any new population, and their fits."""
    if work.sources.new is None and not settings.roles.marks_new:
        settings = settings.with_method(None)
        slow = settings.before_operating_point()

        def fit(progress: Progress) -> Fits:
            cohort = build_cohort_to_fit(work.sources, slow)
            return fit_split(cohort, make_plan(cohort, slow.seed), slow, progress)

        return settings, work.kept("fits", slow, fit)
    adaptation, point = adaptation_for(work, settings), settings.operating_point
    if point.costs:
        row_costs = point.costs.row_costs(adaptation.cohort.frame.iloc[adaptation.split.scored])
        point = replace(point, costs=point.costs.on_average(row_costs))
    method = settings.adaptation.method or work.kept(
        "method", (adaptation.settings, point), lambda _: adaptation.recommended(point)
    )
    settings = settings.with_method(method)
    slow = settings.before_operating_point()
    return settings, work.kept("fits", slow, partial(fit_adapted, adaptation, method, slow))

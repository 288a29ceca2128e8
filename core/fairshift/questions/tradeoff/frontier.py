"""A frontier: the slow fits, and the path of models that they give at one operating point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.cohort.cohort import Cohort, RowCounts
from fairshift.cohort.plan import Plan, Scoring
from fairshift.cohort.settings import Settings
from fairshift.cohort.suspect_features import suspect_features
from fairshift.metrics.cautions import collapse_caution, group_cautions
from fairshift.metrics.comparison import paired_difference
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.operating import CutoffKind
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.exported import ExportedModel
from fairshift.models.model_path import Fit, Point
from fairshift.models.reasons import Typical
from fairshift.models.scored_path import Part, ScoredPath
from fairshift.models.tilted import INFERS_GROUPS
from fairshift.models.training import Training
from fairshift.notices import InputError, Notice, Progress, silent
from fairshift.options import Method, Notion
from fairshift.people.groups import Attribute
from fairshift.people.labels import UNKNOWN
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.shift.adaptation import DomainAdaptation
from fairshift.questions.shift.cautions import shift_cautions
from fairshift.questions.tradeoff.path_metrics import PathMetrics

_FIRST_SHARE = 0.15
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


def fit_split(cohort: Cohort, split: Plan, settings: Settings, progress: Progress = silent) -> Fits:
    """Fit on one population."""
    progress(0, "Encoding the columns")
    return _fit(cohort, split, cohort.training(split.final, settings), settings, progress)


def fit_adapted(
    adaptation: DomainAdaptation, method: Method, settings: Settings, progress: Progress = silent
) -> Fits:
    """Fit for a new population, and be fair to it."""
    training = replace(
        adaptation.training(method),
        fair_to=adaptation.fair_to(settings.notion),
        notion=settings.notion,
        per_group=settings.per_group,
        exact_c=settings.exact_c,
    )
    fits = _fit(adaptation.cohort, adaptation.split, training, settings, progress)
    return replace(fits, method=method, notices=(*shift_cautions(adaptation), *fits.notices))


def _fit(
    cohort: Cohort, split: Plan, training: Training, settings: Settings, progress: Progress
) -> Fits:
    learner = settings.learner
    refits = len(split.folds) if split.scoring is Scoring.OUT_OF_FOLD else 0

    def part(at: int) -> Progress:
        return lambda share, task: progress((at + share) / (refits + 1), task)

    final, folds = learner.fit(training, None, part(0)), []
    for at, fold in enumerate(split.folds, start=1):
        fit = learner.fit(cohort.training(fold.fit, settings), final, part(at)) if refits else final
        folds.append((fit, fit.inputs(fit.training.features[fold.scored])))
    notices = [*split.notices, *(notice for _, notice in suspect_features(cohort))]
    notices += learner.cautions
    return Fits(cohort, split, final, tuple(folds), tuple(notices))


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """A path of models from the strictest to the unconstrained, and their held-out figures."""

    fits: Fits
    settings: Settings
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
        if self.cohort.today is None:
            return found
        people, today = frontier.people, self.baseline_decisions
        losses = [
            paired_difference(Metric.BAD_AMONG_FAVOURED, people, frontier.decisions(at), today)
            for at in points
        ]
        return replace(found, losses=losses)

    @cached_property
    def baseline_decisions(self) -> Mask:
        """On the scored rows: today's, or else the unconstrained model's."""
        today = self.cohort.today
        return today.decisions[self.split.scored] if today else self.frontier.decisions(-1)

    @cached_property
    def today(self) -> Counts | None:
        return self.frontier.people.count(self.baseline_decisions) if self.cohort.today else None

    def along_cutoff(self, point: int) -> PathMetrics:
        """One point's figures, indexed by the steps of the operating point."""
        steps = self.frontier.cutoff.steps()
        points = (self.frontier.points[point],) * len(steps)
        return self._metrics(
            points, steps, self.frontier.sweep(point, steps), lambda: self._free_sweep
        )

    @cached_property
    def rankings(self) -> Counts:
        """Indexed by (point, step), as ever more people are decided positive."""
        return stack_counts([self._ranking(at) for at in range(len(self.frontier.points))])

    @cached_property
    def validation(self) -> tuple[Ints, list[Mask]]:
        """Training rows, and each point's decisions on them out of fold."""
        final = self.frontier.final
        rows, decisions = final.fit.validation(final.path, self.frontier.cutoff)
        if np.all(self.cohort.people.labels[rows] == UNKNOWN):
            raise InputError(
                "Finding a setting needs labels on some of the new rows. Add some, or choose a "
                "setting by hand."
            )
        return rows, decisions

    @cached_property
    def validation_counts(self) -> Counts:
        """Indexed by point."""
        rows, decisions = self.validation
        return self.cohort.people.take(rows).count_each(decisions)

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (
            *path_cautions(self.frontier, self.metrics, self.settings.notion),
            *self.fits.notices,
            *group_cautions(self.frontier.counts[0]),
            *self.cohort.notices,
        )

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

    def opening_point(self) -> int:
        """The exact c or, with none, a point that has some skill and shows a trade-off at work."""
        if self.settings.exact_c is not None:
            return self.point_for(self.settings.exact_c)
        points = self.frontier.points
        first = max(at for at, each in enumerate(points) if not at or each.share <= _FIRST_SHARE)
        return first + int(np.argmin(self.metrics.is_useless[first:]))

    def exported(self, point: int, part: Part | None = None) -> ExportedModel:
        """The model that a user takes away, or one fold's."""
        part, threshold = part or self.frontier.final, float(self.frontier.thresholds[point])
        path, outcome, training = part.path.only(point), self.cohort.outcome, part.fit.training
        rows = training.fair_to.rows[:: 1 + len(training.fair_to.rows) // _ROWS_FOR_TYPICAL]
        positive = path.scores(path.inputs(training.features[rows]), 0) >= threshold
        favoured = rows[positive == outcome.favourable_is_positive]
        are_many = len(np.unique(self.cohort.person_ids[favoured])) >= LEAST_PEOPLE
        typical = Typical.of(path, 0, self.cohort.frame.iloc[favoured if are_many else rows])
        return ExportedModel(path, threshold, outcome, self.settings.operating_point, typical)

    @cached_property
    def _free_sweep(self) -> Counts:
        return self.frontier.sweep(-1, self.frontier.cutoff.steps())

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
            scores, rates = frontier.scores(-1), counts.everyone.rate(Metric.FAVOURABLE_RATE).value
            people = frontier.people
            wanted, masses = people.favourable_is_positive, people.sampling.masses
            matched = thresholds_for_rates(scores, rates, wanted, masses)
            free = frontier.people.count_at(scores, np.where(at_same_rate, matched, values))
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


def trace_frontier(fits: Fits, settings: Settings, progress: Progress = silent) -> Tradeoff:
    """Close the gaps at the operating point. Neither the path of c nor a booster is refitted."""
    cutoff = fits.split.cutoff(fits.cohort, settings.operating_point)
    path, folds = fits.final.path(cutoff, settings.close_gap), []
    for at, (fit, inputs) in enumerate(fits.folds, start=1):
        progress(at / (len(fits.folds) + 1), "Closing the gaps at this operating point")
        own = path if fit is fits.final else fit.path(cutoff, settings.close_gap)
        folds.append(Part(fit, own, inputs))
    final = Part(fits.final, path, fits.applicants if cutoff.holds is CutoffKind.CAPACITY else None)
    people = fits.cohort.people.take(fits.split.scored)
    return Tradeoff(
        fits, settings.with_method(fits.method), ScoredPath(people, tuple(folds), final, cutoff)
    )


def path_cautions(frontier: ScoredPath, metrics: PathMetrics, notion: Notion) -> Iterator[Notice]:
    first = frontier.folds[0]
    collapsed = int(metrics.has_collapsed.sum())
    if collapsed and frontier.cutoff.holds is CutoffKind.THRESHOLD:
        who = f"{collapsed} of the {len(frontier.points)} settings give{'s' * (collapsed == 1)}"
        yield collapse_caution(who, frontier.cutoff.value)
    if np.ptp(first.scores(0)) < _ONE_SCORE < np.ptp(first.scores(-1)):
        message = (
            "At c = 0 the constraints leave the features no freedom, so the model gives "
            "everyone one score. Protect fewer groups, or add columns."
        )
        yield Notice("constant_model", message, warning=True)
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


def changes_by_group(result: Tradeoff, point: int) -> pd.DataFrame:
    """Among the scored people. The first row is everyone."""
    people, (now, before) = result.frontier.people, _favoured(result, point)
    moves = {"people": np.ones(len(now), bool), "gain": now & ~before, "lose": before & ~now}
    everyone = Attribute.everyone(len(now), "Everyone")
    parts = [
        pd.DataFrame(
            {"attribute": each.name, "group": each.groups}
            | {
                k: np.bincount(each.codes, v, len(each.groups)).astype(int)
                for k, v in moves.items()
            }
        )
        for each in (everyone, *people.attributes)
    ]
    return pd.concat(parts, ignore_index=True)


def changed_rows(result: Tradeoff, point: int) -> pd.Series:
    """“gains” or “loses”, by row of the file, for the scored rows whose decision changes."""
    now, before = _favoured(result, point)
    numbers = result.cohort.frame.index[result.split.scored]
    moves = pd.Series(np.where(now, "gains", "loses"), numbers, name="fairshift_change")
    return moves[now != before].sort_index(kind="stable")


def _favoured(result: Tradeoff, point: int) -> tuple[Mask, Mask]:
    wanted = result.frontier.people.favourable_is_positive
    return result.frontier.decisions(point) == wanted, result.baseline_decisions == wanted

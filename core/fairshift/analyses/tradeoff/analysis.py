"""A frontier at one operating point."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairshift.analyses.cautions import collapse_caution
from fairshift.analyses.cohort import Cohort, RowCounts
from fairshift.analyses.group_cautions import group_cautions
from fairshift.analyses.settings import Settings
from fairshift.analyses.split import Split
from fairshift.analyses.tradeoff.fitting import Fits
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.arrays import Floats
from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.operating import Holds
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.exported import ExportedModel
from fairshift.models.model_path import Point
from fairshift.models.scored_path import Part, ScoredPath
from fairshift.notices import InputError, Notice, Progress, silent
from fairshift.tables.labels import UNKNOWN

_ONE_SCORE = 1e-6
_WIDER = 0.02
_FIRST_SHARE = 0.15
_RANKED_SHARES = expit(np.linspace(-4, 4.5, 30))  # closer at the ends, where rare labels lie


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
    def split(self) -> Split:
        return self.fits.split

    @property
    def rows(self) -> RowCounts:
        return self.split.row_counts(self.cohort)

    @cached_property
    def metrics(self) -> PathMetrics:
        """Indexed by point."""
        frontier = self.frontier
        values = np.full(len(frontier.points), frontier.cutoff.value)
        return self._metrics(
            frontier.points, values, frontier.counts, frontier.counts[[-1] * len(values)]
        )

    def along_cutoff(self, point: int) -> PathMetrics:
        """One point's figures, indexed by the steps of the operating point."""
        steps = self.frontier.cutoff.steps()
        points = (self.frontier.points[point],) * len(steps)
        return self._metrics(points, steps, self.frontier.sweep(point, steps), self._free_sweep)

    @cached_property
    def rankings(self) -> Counts:
        """Indexed by (point, step), as ever more people are decided positive."""
        return stack_counts([self._ranking(at) for at in range(len(self.frontier.points))])

    @cached_property
    def validation_counts(self) -> Counts:
        """Indexed by point, on training rows that are scored out of fold."""
        final = self.frontier.final
        rows, decisions = final.fit.validation(final.path, self.frontier.cutoff)
        people = self.cohort.people.take(rows)
        if np.all(people.labels == UNKNOWN):
            raise InputError(
                "Finding a setting needs labels on some of the new rows. Add some, or choose a "
                "setting by hand."
            )
        return people.count_each(decisions)

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (
            *self._path_cautions(),
            *self.fits.notices,
            *group_cautions(self.frontier.counts[0]),
            *self.cohort.notices,
        )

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

    def exported(self, point: int) -> ExportedModel:
        frontier = self.frontier
        return ExportedModel(
            frontier.final.path.only(point),
            float(frontier.thresholds[point]),
            self.cohort.outcome,
            self.settings.operating_point,
        )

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
        self, points: tuple[Point, ...], values: Floats, counts: Counts, free: Counts
    ) -> PathMetrics:
        """`free` is the unconstrained model at the same `values` of the cutoff."""
        frontier, operating = self.frontier, self.settings.operating_point
        expected, at_same_rate = values, np.zeros(len(values), bool)
        if frontier.cutoff.holds is Holds.THRESHOLD:
            expected = 0 * values + self.split.expected_rate(self.cohort, frontier.cutoff)
            at_same_rate = values != operating.best_threshold
        if at_same_rate.any():  # there the unconstrained model would be an unfair comparison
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
        )

    def _path_cautions(self) -> Iterator[Notice]:
        frontier, first = self.frontier, self.frontier.folds[0]
        collapsed = int(self.metrics.has_collapsed.sum())
        if collapsed and frontier.cutoff.holds is Holds.THRESHOLD:
            who = f"{collapsed} of the {len(frontier.points)} settings give{'s' * (collapsed == 1)}"
            yield collapse_caution(who, frontier.cutoff.value)
        if np.ptp(first.scores(0)) < _ONE_SCORE < np.ptp(first.scores(-1)):
            message = (
                "At c = 0 the constraints leave the features no freedom, so the model gives "
                "everyone one score. Protect fewer groups, or add columns."
            )
            yield Notice("constant_model", message, warning=True)
        metric = NOTION_GAPS[self.settings.notion]
        at_zero = sum(point.is_past_zero for point in frontier.points)
        gaps = self.metrics.estimates[metric].value[: at_zero + 1]
        widest, before = gaps.max(), gaps[-1]
        if widest > before + _WIDER:
            message = (
                f"Past c = 0 the {metric.label.lower()} closes on the training rows, but on "
                f"held-out rows it goes from {before:.1%} to as much as {widest:.1%}. With this "
                "few people, that stretch follows noise in places."
            )
            yield Notice("stretch_overfits", message, warning=True)


def trace_frontier(fits: Fits, settings: Settings, progress: Progress = silent) -> Tradeoff:
    """Close the gaps at the operating point. Neither the path of c nor a booster is refitted."""
    cutoff = fits.split.cutoff(fits.cohort, settings.operating_point)
    path, folds = fits.final.path(cutoff, settings.close_gap), []
    for at, (fit, inputs) in enumerate(fits.folds, start=1):
        progress(at / (len(fits.folds) + 1), "Closing the gaps at this operating point")
        own = path if fit is fits.final else fit.path(cutoff, settings.close_gap)
        folds.append(Part(fit, own, inputs))
    final = Part(fits.final, path, fits.applicants if cutoff.holds is Holds.CAPACITY else None)
    people = fits.cohort.people.take(fits.split.scored)
    return Tradeoff(
        fits, settings.with_method(fits.method), ScoredPath(people, tuple(folds), final, cutoff)
    )

"""What does making the model fair cost?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from fairshift.analyses.cautions import group_cautions
from fairshift.analyses.cohort import Cohort, Origin, RowCounts, gather, suspect_features
from fairshift.analyses.settings import Method, Settings, Sources
from fairshift.analyses.shift.adaptation import DomainAdaptation
from fairshift.analyses.shift.cautions import shift_cautions
from fairshift.analyses.split import Scoring, Split, make_split
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.arrays import Ints
from fairshift.metrics.definitions import Metric
from fairshift.models.fitting import fit_family, validation_frontier
from fairshift.models.model_path import ModelPath
from fairshift.models.scored_path import DEFAULT_THRESHOLD, ScoredPath
from fairshift.models.training import ModelKind, Training
from fairshift.notices import InputError, Notice, Progress, silent

_ONE_SCORE = 1e-6
_WIDER = 0.02
INFERS_GROUPS = Notice(
    "infers_groups",
    "Constrained trees never read a protected column, but they estimate it from the other columns "
    "and act on that estimate. Some laws forbid this.",
    warning=True,
)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """`final` holds the models that a user takes away, one for each of the frontier's points.

    `families` holds those that scored each fold. `method` is how they were trained for the new
    population, where there is one. `validation` gives a fold's frontier on rows to choose on.
    """

    cohort: Cohort
    split: Split
    frontier: ScoredPath
    families: tuple[ModelPath, ...]
    final: ModelPath
    validation: Callable[[int], ScoredPath]
    notices: tuple[Notice, ...]
    method: Method | None = None

    @property
    def rows(self) -> RowCounts:
        return self.split.row_counts(self.cohort)

    @property
    def applicants(self) -> int:
        """The people among whom places are shared out. The scored rows stand for them."""
        is_sample = self.split.scoring in (Scoring.HELD_OUT, Scoring.NEW_HELD_OUT)
        origin = Origin.NEW if self.cohort.has_new else Origin.MAIN
        return len(self.cohort.rows_from(origin) if is_sample else self.split.scored)

    def curve(self, threshold: float, places: int | None = None) -> PathMetrics:
        """With `places`, each point gets the threshold that fills them."""
        if places is None:
            return PathMetrics.of(self.frontier, threshold, self.cohort.outcome)
        thresholds, counts = self.frontier.filling(places / self.applicants)
        return PathMetrics.of_counts(self.frontier.points, thresholds, counts, self.cohort.outcome)

    def point_for(self, c: float) -> int:
        """The loosest point that meets this c."""
        return max(
            at
            for at, point in enumerate(self.frontier.points)
            if point.share >= 0 and (point.c or 0) <= c
        )


def analyse_tradeoff(sources: Sources, settings: Settings, progress: Progress = silent) -> Tradeoff:
    if not settings.roles.protected and settings.roles.label:
        raise InputError(
            "Choose a protected attribute (--protected): a column such as sex or age, whose "
            "groups are to be compared."
        )
    return analyse_models(sources, settings, progress)


def analyse_models(sources: Sources, settings: Settings, progress: Progress = silent) -> Tradeoff:
    """With no protected attribute, every point is the unconstrained model."""
    cohort = gather(sources, settings.roles)
    if cohort.has_new:
        progress(0.05, "Comparing the populations")
        adaptation = DomainAdaptation(cohort, settings)
        method = settings.adaptation.method or adaptation.recommended
        progress(0.6, "Fitting the frontier")
        result = trace_transfer(adaptation, method, settings)
    else:
        result = trace_plan(cohort, make_split(cohort, settings.seed), settings, progress)
    notices = [*result.notices, *(notice for _, notice in suspect_features(cohort))]
    if np.ptp(result.frontier.scorers[0](0)) < _ONE_SCORE < np.ptp(result.frontier.scorers[0](-1)):
        message = (
            "At c = 0 the constraints leave the features no freedom, so the model gives everyone "
            "one score. Protect fewer groups, or add columns."
        )
        notices.append(Notice("constant_model", message, warning=True))
    notices += _stretch_cautions(result.frontier, settings.notion.gap)
    if settings.model is ModelKind.TREES:
        notices.append(INFERS_GROUPS)
    notices += [*group_cautions(result.frontier.table[0, 0]), *cohort.notices]
    return replace(result, notices=tuple(notices))


def _stretch_cautions(frontier: ScoredPath, metric: Metric) -> list[Notice]:
    at_zero = sum(point.is_past_zero for point in frontier.points)
    gaps = frontier.at_threshold(DEFAULT_THRESHOLD)[[0, at_zero]].estimate(metric).value
    if not gaps[0] > gaps[1] + _WIDER:
        return []
    message = (
        f"Past c = 0 the {metric.label.lower()} closes on the training rows, but on held-out "
        f"rows it goes from {gaps[1]:.1%} to {gaps[0]:.1%}. With this few people, that stretch "
        "follows noise."
    )
    return [Notice("stretch_overfits", message, warning=True)]


def trace_plan(cohort: Cohort, split: Split, settings: Settings, progress: Progress) -> Tradeoff:
    def training(rows: Ints) -> Training:
        return Training.on(cohort.encode(rows), rows, settings.seed)

    return _trace(cohort, split, training, settings, progress)


def trace_transfer(adaptation: DomainAdaptation, method: Method, settings: Settings) -> Tradeoff:
    training = replace(adaptation.training(method), fair_to=adaptation.fair_to(settings.notion))
    result = _trace(adaptation.cohort, adaptation.split, lambda _: training, settings, silent)
    return replace(result, method=method, notices=(*shift_cautions(adaptation), *result.notices))


def _trace(
    cohort: Cohort,
    split: Split,
    training_on: Callable[[Ints], Training],
    settings: Settings,
    progress: Progress,
) -> Tradeoff:
    fit = partial(fit_family, kind=settings.model, constraint=settings.constraint)
    refits = len(split.folds) if split.scoring is Scoring.OUT_OF_FOLD else 0
    progress(0.05, "Fitting the frontier")
    training = training_on(split.final)
    family = final = fit(
        training, progress=lambda share, task: progress(share / (refits + 1), task)
    )
    families, scorers = [], []
    for at, fold in enumerate(split.folds, start=1):
        progress(0.95 * at / len(split.folds), "Scoring rows that were held out")
        if refits:
            training = training_on(fold.fit)
            family = fit(training, like=final)
        families.append(family)
        scorers.append(family.scorer(training.data.X[fold.scored]))
    frontier = ScoredPath(final.points, cohort.people.take(split.scored), scorers)

    @cache
    def validation(fold: int) -> ScoredPath:
        return validation_frontier(
            training_on(split.folds[fold].fit), settings.constraint, families[fold]
        )

    return Tradeoff(
        cohort, split, frontier, tuple(families), final, validation, tuple(split.notices)
    )

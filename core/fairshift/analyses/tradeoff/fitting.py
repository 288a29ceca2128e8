"""The slow part of a trade-off: every fit that does not depend on the operating point."""

from dataclasses import dataclass, field, replace

from fairshift.analyses.cohort import Cohort
from fairshift.analyses.settings import Settings
from fairshift.analyses.shift.adaptation import DomainAdaptation
from fairshift.analyses.shift.cautions import shift_cautions
from fairshift.analyses.split import Scoring, Split
from fairshift.analyses.suspect_features import suspect_features
from fairshift.arrays import Matrix
from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts
from fairshift.models.model_path import Fit, Point
from fairshift.models.training import Training
from fairshift.notices import Notice, Progress, silent
from fairshift.options import Method


@dataclass(frozen=True, eq=False)
class Fits:
    """`final` is the fit that a user takes away. `folds` has each fold's, and its scored inputs.

    `method` is how they were trained for the new population, where there is one. `rankings` keeps
    the counts along each model's scores, for those that no operating point changes.
    """

    cohort: Cohort
    split: Split
    final: Fit
    folds: tuple[tuple[Fit, Matrix], ...]
    notices: tuple[Notice, ...]
    method: Method | None = None
    rankings: dict[Point, Counts] = field(default_factory=dict, init=False)

    @cached_property
    def applicants(self) -> Matrix:
        """The final fit's inputs for everyone who could get a place."""
        return self.final.inputs(self.final.training.features[self.split.applicants(self.cohort)])


def fit_split(
    cohort: Cohort, split: Split, settings: Settings, progress: Progress = silent
) -> Fits:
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
    cohort: Cohort, split: Split, training: Training, settings: Settings, progress: Progress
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

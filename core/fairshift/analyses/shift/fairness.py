"""Does fairness that was built on the old rows hold on the new?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from fairshift.analyses.cohort import Origin
from fairshift.analyses.settings import Method, Settings
from fairshift.analyses.shift.analysis import Shift
from fairshift.analyses.split import split_within
from fairshift.analyses.tradeoff.analysis import trace_plan, trace_transfer
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.fairness.constraint import constraint_rows, notion_contrasts
from fairshift.models.scored_path import DEFAULT_THRESHOLD, ScoredPath
from fairshift.notices import Progress, silent


@dataclass(frozen=True, eq=False)
class Stage:
    """`covariance` is the largest that c = 0 leaves on the scored rows, if the models have a c."""

    curve: PathMetrics
    covariance: float | None


@dataclass(frozen=True, eq=False)
class FairnessUnderShift:
    method: Method
    promised: Stage
    found: Stage
    corrected: Stage

    @property
    def stages(self) -> tuple[Stage, Stage, Stage]:
        return self.promised, self.found, self.corrected


def analyse_fairness_under_shift(
    shift: Shift, settings: Settings, progress: Progress = silent
) -> FairnessUnderShift:
    adaptation = shift.adaptation
    cohort, scored = adaptation.cohort, adaptation.split.scored
    split = split_within(cohort, cohort.rows_from(Origin.MAIN), settings.seed)
    on_old = trace_plan(cohort, split, settings, lambda share, task: progress(share / 2, task))
    X = on_old.final.encoder.transform(cohort.feature_frame(scored))
    found = replace(
        on_old.frontier, people=cohort.people.take(scored), scorers=[on_old.final.scorer(X)]
    )
    progress(0.6, "Building the constraint on the new population")
    method = settings.adaptation.method or shift.recommended
    corrected = trace_transfer(adaptation, method, settings).frontier

    def stage(frontier: ScoredPath) -> Stage:
        curve = PathMetrics.of(frontier, DEFAULT_THRESHOLD, cohort.outcome)
        at_zero = next((at for at, point in enumerate(frontier.points) if point.c == 0), None)
        if at_zero is None:
            return Stage(curve, None)
        margin = logit(np.clip(frontier.scores(at_zero), 1e-15, 1 - 1e-15))
        contrasts = notion_contrasts(frontier.people, np.ones(len(margin)), settings.notion)
        covariances = constraint_rows(margin[:, None], contrasts, per_group=settings.per_group)
        return Stage(curve, float(np.abs(covariances).max()) if len(covariances) else np.nan)

    return FairnessUnderShift(method, stage(on_old.frontier), stage(found), stage(corrected))

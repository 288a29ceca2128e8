"""Does fairness that was built on the old rows hold on the new?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from fairshift.analyses.cohort import Origin
from fairshift.analyses.split import split_within
from fairshift.analyses.tradeoff.analysis import Tradeoff, trace_frontier
from fairshift.analyses.tradeoff.fitting import fit_split
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.analyses.useless import Flaw, flaw_of, strictest_useful
from fairshift.fairness.constraint import constraint_rows, notion_contrasts
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import Progress, silent
from fairshift.options import Method


@dataclass(frozen=True, eq=False)
class Stage:
    """`point` is the strictest that is of any use where the frontier was built.

    `covariance` is the largest that it leaves on the scored rows, if the models have a c.
    """

    metrics: PathMetrics
    point: int
    covariance: float | None

    @property
    def flaw(self) -> Flaw | None:
        metrics = self.metrics
        return flaw_of(metrics.counts.everyone[self.point], metrics.expected[self.point])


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
    corrected: Tradeoff, progress: Progress = silent
) -> FairnessUnderShift:
    """`corrected` is the frontier that was built for the new population."""
    cohort, settings, method = corrected.cohort, corrected.settings, corrected.fits.method
    assert method is not None
    split = split_within(cohort, cohort.rows_from(Origin.MAIN), settings.seed)
    # Both populations are held to the one rate, so that only the people differ.
    if settings.operating_point.holds_rate:
        rate = float(np.clip(corrected.frontier.cutoff.value, 0.001, 0.999))
        settings = replace(settings, operating_point=OperatingPoint(rate=rate))
    promised = trace_frontier(fit_split(cohort, split, settings, progress), settings)
    final, scored = promised.frontier.final, corrected.split.scored
    served = replace(final, inputs=final.fit.inputs(final.fit.training.features[scored]))
    moved = replace(promised.frontier, people=cohort.people.take(scored), folds=(served,))
    found = replace(promised, frontier=moved)
    on_old, on_new = (
        strictest_useful(m.counts.everyone, m.expected)
        for m in (promised.metrics, corrected.metrics)
    )
    return FairnessUnderShift(
        method, _stage(promised, on_old), _stage(found, on_old), _stage(corrected, on_new)
    )


def _stage(result: Tradeoff, point: int) -> Stage:
    frontier, settings = result.frontier, result.settings
    if not any(each.c == 0 for each in frontier.points):
        return Stage(result.metrics, point, None)
    margin = logit(np.clip(frontier.scores(point), 1e-15, 1 - 1e-15))
    contrasts = notion_contrasts(
        frontier.people, frontier.people.sampling.masses_of(len(margin)), settings.notion
    )
    covariances = constraint_rows(margin[:, None], contrasts, per_group=settings.per_group)
    largest = float(np.abs(covariances).max()) if len(covariances) else np.nan
    return Stage(result.metrics, point, largest)

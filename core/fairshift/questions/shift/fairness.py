"""Does fairness that was built on the old rows hold on the new?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from fairshift.cohort.cohort import Origin
from fairshift.cohort.plan import plan_within
from fairshift.enums import Method
from fairshift.fairness.constraint import constraint_rows, notion_contrasts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.skill import FLAW_WORDS, Flaw, flaw_of, strictest_useful, with_flaw
from fairshift.notices import Progress, silent
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.shift.adaptation import METHOD_NAMES
from fairshift.questions.tradeoff.frontier import Tradeoff, fit_split, trace_frontier
from fairshift.questions.tradeoff.path_metrics import PathMetrics
from fairshift.render import formats

STAGE_NAMES = ("promised, on old rows", "found, on new rows", "corrected, on new rows")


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
    stages: tuple[Stage, Stage, Stage]  # as in STAGE_NAMES


def analyse_fairness_under_shift(
    corrected: Tradeoff, progress: Progress = silent
) -> FairnessUnderShift:
    """`corrected` is the frontier that was built for the new population."""
    cohort, settings, method = corrected.cohort, corrected.settings, corrected.fits.method
    assert method is not None
    split = plan_within(cohort, cohort.rows_from(Origin.MAIN), settings.seed)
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
    stages = _stage(promised, on_old), _stage(found, on_old), _stage(corrected, on_new)
    return FairnessUnderShift(method, stages)


def _stage(result: Tradeoff, point: int) -> Stage:
    frontier, settings = result.frontier, result.settings
    if not settings.learner.has_c:
        return Stage(result.metrics, point, None)
    margin = logit(np.clip(frontier.scores(point), 1e-15, 1 - 1e-15))
    masses = frontier.people.sampling.masses_of(len(margin))
    contrasts = notion_contrasts(frontier.people, masses, settings.notion)
    covariances = constraint_rows(margin[:, None], contrasts, per_group=settings.per_group)
    largest = float(np.abs(covariances).max()) if len(covariances) else np.nan
    return Stage(result.metrics, point, largest)


def under_shift_sentence(fairness: FairnessUnderShift) -> str:
    """A useless model's ratio is left to the sheet, where it is marked."""
    promised, found, corrected = fairness.stages
    if promised.flaw:
        said = f"There is no promise: on old rows even the plain model {FLAW_WORDS[promised.flaw]}."
    else:
        said = f"Our strictest useful model promises {_ratio(promised)} on old rows."
    if found.metrics.finding(found.point).lead is None:
        return (
            f"{said} The scored new rows cannot check fairness: they lack two groups of "
            f"{LEAST_GROUP} people."
        )
    if not promised.flaw:
        does = FLAW_WORDS[found.flaw] if found.flaw else f"gives {_ratio(found)}"
        said += f" On new rows it {does}."
    built = f"Built for the new population ({METHOD_NAMES[fairness.method].lower()})"
    if corrected.flaw:
        return f"{said} {built}, even the plain model {FLAW_WORDS[corrected.flaw]}."
    return f"{said} {built}, the strictest useful model gives {_ratio(corrected)}."


def _ratio(stage: Stage) -> str:
    ratio = stage.metrics.estimates[Metric.IMPACT_RATIO][stage.point]
    return f"an impact ratio of {formats.with_interval(Metric.IMPACT_RATIO, ratio)}"


def _rates(stage: Stage) -> str:
    pair = stage.metrics.finding(stage.point).lead
    if pair is None or min(pair.people) < LEAST_PEOPLE:
        return "too few people to compare"
    return ", ".join(
        f"{formats.group_name(pair.attribute, group)} {formats.percent(rate)}"
        for group, rate in zip((pair.group, pair.against), pair.rates, strict=True)
    )


def under_shift_sheet(fairness: FairnessUnderShift) -> pd.DataFrame:
    rows = []
    for name, stage in zip(STAGE_NAMES, fairness.stages, strict=True):
        row = {"Strictest useful model": with_flaw(name, stage.flaw)}
        if stage.covariance is not None:
            row["Covariance left"] = formats.decimal(stage.covariance)
        for metric in (Metric.ACCURACY, Metric.IMPACT_RATIO):
            estimate = stage.metrics.estimates[metric][stage.point]
            row[metric.label] = formats.with_interval(metric, estimate)
        rows.append(row | {"Share favoured": _rates(stage)})
    return pd.DataFrame(rows)

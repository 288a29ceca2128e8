"""Does fairness that was built on the old rows hold on the new?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from fairshift.cohort.cohort import Origin
from fairshift.cohort.plan import plan_within
from fairshift.enums import Method
from fairshift.fairness.constraint import constraint_rows, notion_contrasts
from fairshift.metrics.cell_suppression import pooled
from fairshift.metrics.definitions import Metric
from fairshift.metrics.disclosure import as_shown
from fairshift.metrics.finding import Finding, Verdict
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.skill import Flaw, flaw_of, strictest_useful, with_flaw
from fairshift.metrics.standard import Standard
from fairshift.notices import Progress, silent
from fairshift.questions.analysis.adaptation import METHOD_NAMES
from fairshift.questions.analysis.frontier import Tradeoff, fit_split, trace_frontier
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.render import formats
from fairshift.render.card import Card
from fairshift.render.finding import figure_text, pair_measure, verdict_word
from fairshift.render.finding_card import finding_card, verdict_chip
from fairshift.render.standards import figure_name, standard_name
from fairshift.text import as_plain

STAGE_NAMES = ("promised, on old rows", "found, on new rows", "corrected, on new rows")


@dataclass(frozen=True, eq=False)
class Stage:
    """`point` is the strictest that is of any use where the frontier was built.

    `covariance` is the largest that it leaves on the scored rows, if the models have a c.
    """

    metrics: PathMetrics
    point: int
    covariance: float | None

    def finding(self, standard: Standard) -> Finding:
        return self.metrics.finding(self.point, standard)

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


def under_shift_card(fairness: FairnessUnderShift, standard: Standard) -> Card:
    """On the model that was built for the old people, as it fares on the new."""
    promised, found, corrected = fairness.stages
    finding, outcome = found.finding(standard), found.metrics.outcome
    subject = "Our strictest useful model for the old rows, on the new rows"
    step = "Check it again as the population changes."
    if finding.verdict is not Verdict.MEETS:
        step = "Choose a setting for the new population, on Trade-off."
    card = finding_card(finding, found.metrics.counts[found.point], outcome, outcome, subject, step)
    built = f"Built for the new rows ({METHOD_NAMES[fairness.method].lower()})"
    chips = [
        verdict_chip("On the old rows", promised.finding(standard)),
        verdict_chip(built, corrected.finding(standard)),
    ]
    return replace(card, chips=(("Compare", chips), *card.chips))


def under_shift_sheet(fairness: FairnessUnderShift, standard: Standard) -> pd.DataFrame:
    """A report keeps it, so it shows no small group."""
    rows = []
    for name, stage in zip(STAGE_NAMES, fairness.stages, strict=True):
        row = {"Strictest useful model": with_flaw(name, stage.flaw)}
        if stage.covariance is not None:
            row["Covariance left"] = formats.decimal(stage.covariance)
        accuracy = stage.metrics.estimates[Metric.ACCURACY][stage.point]
        row[Metric.ACCURACY.label] = formats.with_interval(Metric.ACCURACY, accuracy)
        finding = as_shown(stage.finding(standard), pooled(stage.metrics.counts[stage.point]))
        row[f"By {standard_name(standard)}"] = verdict_word(finding)
        row[figure_name(finding.criterion)] = formats.UNDEFINED
        if pair := finding.lead:
            row["Compares"] = as_plain(pair_measure(pair, finding.criterion))
            row["Rates"] = " and ".join(map(formats.percent, pair.rates))
            row[figure_name(finding.criterion)] = as_plain(figure_text(pair, finding.criterion))
        rows.append(row)
    return pd.DataFrame(rows).fillna("")

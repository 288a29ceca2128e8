"""Fairness under shift: does a model that was made fair on the old rows stay fair on the new?

Three fairness-accuracy frontiers are compared, each at its strictest useful model: one built and
scored on the old rows, the same one scored on the new rows, and one built for the new rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from fairshift.cohort.cohort import Origin
from fairshift.cohort.plan import Fold, plan_within
from fairshift.enums import Method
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
from fairshift.questions.analysis.path_covariance import held_out_covariances
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.render import formats
from fairshift.render.blocks import Cells, Sheet
from fairshift.render.card import Card
from fairshift.render.finding import figure_text, pair_measure, verdict_word
from fairshift.render.finding_card import finding_card, verdict_chip
from fairshift.render.standards import figure_name, standard_name
from fairshift.text import Name, Text, joined

STAGE_NAMES = ("old model, old rows", "old model, new rows", "adapted model, new rows")
_COVARIANCE_HEADING = "Remaining covariance"


@dataclass(frozen=True, eq=False)
class Stage:
    """One frontier's figures on one population.

    `point` indexes the strictest model that was useful where the frontier was built. `covariance`
    is the largest between group and log-odds that this model leaves on the scored rows. It is None
    for models that have no covariance threshold.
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
    adapted: Tradeoff, progress: Progress = silent
) -> FairnessUnderShift:
    """Return the three stages, given the frontier that was `adapted` to the new population."""
    method = adapted.fits.method
    assert method is not None
    old_on_old = _frontier_on_old_rows(adapted, progress)
    old_on_new = _scored_on_new_rows(old_on_old, adapted)
    old_point = _strictest_point(old_on_old)
    stages = (
        _stage(old_on_old, old_point),
        _stage(old_on_new, old_point),
        _stage(adapted, _strictest_point(adapted)),
    )
    return FairnessUnderShift(method, stages)


def _frontier_on_old_rows(adapted: Tradeoff, progress: Progress) -> Tradeoff:
    """Return a frontier with the same settings, trained and scored on the old rows alone."""
    cohort = adapted.cohort
    settings = adapted.settings
    split = plan_within(cohort, cohort.rows_from(Origin.MAIN), settings.seed)
    if settings.operating_point.holds_rate:
        # Both populations are held to one selection rate, so that only the people differ.
        rate = float(np.clip(adapted.frontier.cutoff.value, 0.001, 0.999))
        settings = replace(settings, operating_point=OperatingPoint(rate=rate))
    return trace_frontier(fit_split(cohort, split, settings, progress), settings)


def _scored_on_new_rows(old: Tradeoff, adapted: Tradeoff) -> Tradeoff:
    """Return the `old` frontier's final models, scored on the `adapted` one's held-out rows."""
    rows = adapted.split.scored
    final = old.frontier.final
    inputs = final.fit.inputs(final.fit.training.features[rows])
    frontier = replace(
        old.frontier,
        people=adapted.cohort.people.take(rows),
        folds=(replace(final, inputs=inputs),),
    )
    # The split says whose current decisions are the baseline, so it must follow the people.
    split = replace(adapted.split, folds=(Fold(old.split.final, rows),), final=old.split.final)
    fits = replace(old.fits, split=split, folds=((final.fit, inputs),))
    return replace(old, fits=fits, frontier=frontier)


def _strictest_point(result: Tradeoff) -> int:
    return strictest_useful(result.metrics.counts.everyone, result.metrics.expected)


def _stage(result: Tradeoff, point: int) -> Stage:
    """Return the frontier at one point, with the largest covariance left on its scored rows."""
    if not result.settings.learner.has_c:
        return Stage(result.metrics, point, None)
    covariances = held_out_covariances(result.frontier, result.settings)
    return Stage(result.metrics, point, float(covariances[point]))


def under_shift_card(fairness: FairnessUnderShift, standard: Standard) -> Card:
    """Return the verdict on the old model on the new rows, with the other two stages as chips."""
    old_on_old, old_on_new, adapted = fairness.stages
    finding = old_on_new.finding(standard)
    counts = old_on_new.metrics.counts[old_on_new.point]
    outcome = old_on_new.metrics.outcome
    subject = "Our strictest useful model, trained on the old rows and scored on the new"
    if finding.verdict is Verdict.MEETS:
        step = "Check it again as the population changes."
    else:
        step = "Choose a setting for the new population, on Trade-off."
    card = finding_card(finding, counts, outcome, outcome, subject, step)

    method = Name(METHOD_NAMES[fairness.method])
    adapted_name = Text("Built for the new rows ({method})", method=method)
    chips = [
        verdict_chip("On the old rows", old_on_old.finding(standard)),
        verdict_chip(adapted_name, adapted.finding(standard)),
    ]
    return replace(card, chips=(("Compare", chips), *card.chips))


def under_shift_sheet(fairness: FairnessUnderShift, standard: Standard) -> Sheet:
    """Return a row for each stage. A report keeps it, so groups of under five are suppressed."""
    verdict_heading = Text("By {standard}", standard=standard_name(standard))
    rows = []
    for name, stage in zip(STAGE_NAMES, fairness.stages, strict=True):
        row: Cells = {"Strictest useful model": with_flaw(name, stage.flaw)}
        if stage.covariance is not None:
            row[_COVARIANCE_HEADING] = formats.decimal(stage.covariance)
        accuracy = stage.metrics.estimates[Metric.ACCURACY][stage.point]
        row[Metric.ACCURACY.label] = formats.with_interval(Metric.ACCURACY, accuracy)

        suppressed = pooled(stage.metrics.counts[stage.point])
        finding = as_shown(stage.finding(standard), suppressed)
        row[verdict_heading] = verdict_word(finding)
        figure_heading = figure_name(finding.criterion)
        row[figure_heading] = formats.UNDEFINED
        if pair := finding.lead:
            row[figure_heading] = figure_text(pair, finding.criterion)
            row["Compares"] = pair_measure(pair, finding.criterion)
            row["Rates"] = joined(map(formats.percent, pair.rates), " and ")
        rows.append(row)
    return Sheet(rows, details=[_COVARIANCE_HEADING])

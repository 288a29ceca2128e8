"""How a frontier's models are named and their costs stated, and the frontier as a table.

A model is named by its covariance threshold c. One that has no c, such as boosted trees, is named
by how much of the unconstrained model's gap it is set to close.
"""

import math
from dataclasses import replace

import pandas as pd

from fairshift.cohort.cohort import Cohort
from fairshift.cohort.plan import Plan, Scoring
from fairshift.metrics.definitions import Metric
from fairshift.metrics.pairs import Pair
from fairshift.metrics.standard import Standard
from fairshift.models.model_path import Point
from fairshift.notices import Notice
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.render import formats
from fairshift.render.blocks import Cells, Sheet
from fairshift.render.finding import pair_groups, verdict_word
from fairshift.render.phrases import among_favoured, cost_text, in_costs
from fairshift.render.standards import figure, figure_name
from fairshift.text import Column, Number, Text, listed, sentences
from fairshift.text.labels import MISSING_GROUP

C_NAME = "Covariance threshold c"
C_GLOSS = "how far scores may follow the group"
C_MEANING = (
    "The threshold c limits the covariance between the model's score (log-odds) and membership of "
    "each group. At c = 0 the groups' average scores are equal, though their rates may differ."
)
PAST_ZERO_MEANING = "Past c = 0, the model closes the remaining gap in rates on the training rows."
GAP_CLOSED_NAME = "Gap closed"
GAP_CLOSED_GLOSS = "how much of the groups' gap is removed"
GAP_CLOSED_MEANING = (
    "Gap closed is how much of the unconstrained model's gap between groups is removed on the "
    "training rows. At 100% the groups' rates are equal there."
)
REFIT = "The final model is trained on every row. Its figures come from cross-validation."
CHANGES = (
    "Changes are from the same model with no constraint. If you moved the decision threshold, the "
    "two are compared at the same selection rate."
)
CHANGES_FROM_TODAY = "Changes are from the current process, on the same people."
UNDER_CURRENT_PROCESS = "under the current process"
COST_NAME = "Cost for each 1,000"

_LEAST_SHOWN_LOSS = 0.0005  # a smaller loss of accuracy would be written as 0.0 pp
_TABLE_STRIDE = 5  # every fifth of a path's 51 or more points fits on a screen
_TABLE_METRICS = (Metric.ACCURACY, Metric.PRECISION, Metric.RECALL)
_SCORED_ROWS = {
    Scoring.HELD_OUT: "Figures are for {rows} held-out rows, with 95% confidence intervals.",
    Scoring.NEW_HELD_OUT: "Figures are for {rows} held-out rows of the new population, with 95% "
    "confidence intervals.",
    Scoring.LATEST: "Figures are for the {rows} latest rows, which were held out, with 95% "
    "confidence intervals.",
    Scoring.TEST_FILE: "Figures are for the {rows} rows of the test file, with 95% confidence "
    "intervals.",
}


def gap_closed(point: Point) -> Number:
    """Return the share of the gap that a model with no c is set to close, as a percentage.

    Past c = 0 it is a share of the gap that remained at c = 0.
    """
    closed = -point.share if point.is_past_zero else 1 - point.share
    rounds_to_an_end = 0 < min(closed, 1 - closed) < 0.01  # it must not read as 0% or 100%
    return Number(closed, ".1%" if rounds_to_an_end else ".0%")


def point_label(point: Point) -> Text:
    """Return a model's place on its frontier, for a slider or a table."""
    if point.is_unconstrained:
        return Text("no constraint")
    if point.c is not None:
        return Text("c = {c}", c=formats.c_text(point.c))
    if point.is_past_zero:
        return Text("c = 0, remaining gap closed {share}", share=gap_closed(point))
    return Text("gap closed {share}", share=gap_closed(point))


def constraint_phrase(point: Point) -> Text:
    """Return how a model is constrained, to follow its name and a comma: "at c = 0.02"."""
    if point.is_unconstrained:
        return Text("with no constraint")
    if point.c is None and not point.is_past_zero:
        return point_label(point)
    return Text("fairness constraint {label}", label=point_label(point))


def cautions_naming_point(curve: PathMetrics, at: int) -> list[Notice]:
    """Return one setting's warnings, each saying which model it is about."""
    constraint = constraint_phrase(curve.points[at])
    named = []
    for caution in curve.cautions[at]:
        message = Text(
            "For our model, {constraint}: {message}", constraint=constraint, message=caution.message
        )
        named.append(replace(caution, message=message))
    return named


def price(curve: PathMetrics, at: int) -> Text:
    """Return what one setting costs against its baseline, to follow the heading "Cost".

    It is in the user's own costs if they gave any, and otherwise in bad outcomes or in accuracy.
    """
    accuracy = float(curve.estimates[Metric.ACCURACY].value[at])
    if math.isnan(accuracy):
        return Text("No scored row has an outcome, so the cost is unknown.")
    if curve.has_collapsed[at]:
        return Text("Nearly everyone gets the same decision.")
    if curve.is_own_baseline(at):
        return _unconstrained_price(curve, at, accuracy)

    tally = curve.counts.everyone[at]
    baseline_tally = curve.baseline.everyone[at]
    baseline = _baseline_words(curve, at)
    if curve.costs:
        cost_change = curve.dearer[at] if curve.dearer else None
        return in_costs(tally, baseline_tally, curve.costs, baseline, cost_change)
    if curve.is_against_today or tally.favours_unlabelled:
        loss = curve.losses[at] if curve.losses else None
        return among_favoured(tally, baseline_tally, curve.outcome, baseline, loss)
    return _accuracy_price(curve, at)


def _unconstrained_price(curve: PathMetrics, at: int, accuracy: float) -> Text:
    if curve.costs:
        cost = cost_text(curve.counts.everyone[at], curve.costs)
        return Text("Errors cost {cost} for each 1,000 people.", cost=cost)
    template = "None, as there is no constraint. Accuracy is {accuracy}."
    return Text(template, accuracy=formats.share(accuracy))


def _baseline_words(curve: PathMetrics, at: int) -> str:
    """Return the words that follow the baseline's figure, as in "against 21% ..."."""
    if curve.is_against_today:
        return UNDER_CURRENT_PROCESS
    if curve.at_same_rate[at]:
        return "with no constraint at the same selection rate"
    return "with no constraint"


def _accuracy_price(curve: PathMetrics, at: int) -> Text:
    change = float(curve.changes[Metric.ACCURACY][at])
    at_same_rate = curve.at_same_rate[at]
    if change > -_LEAST_SHOWN_LOSS:
        if at_same_rate:
            return Text("No loss of accuracy at the same selection rate.")
        return Text("No loss of accuracy.")
    template = "{loss} at the same selection rate." if at_same_rate else "{loss}."
    return Text(template, loss=accuracy_cost(change))


def accuracy_cost(change: float) -> Text:
    """Return a change in accuracy as a cost. A constraint's gain is noise, and is not claimed."""
    if change > -_LEAST_SHOWN_LOSS:
        return Text("no loss of accuracy")
    return Text("{loss:.1f} percentage points of accuracy", loss=-100 * change)


def scoring_sentence(split: Plan) -> Text:
    """Return which rows the figures come from, and what accuracy cannot show."""
    if not split.is_cross_fitted:
        template = _SCORED_ROWS[split.scoring]
    elif split.scoring is Scoring.NEW_HELD_OUT:
        template = (
            "Figures are cross-validated on {rows} rows of the new population, with 95% "
            "confidence intervals."
        )
    else:
        template = "Figures are cross-validated on {rows} rows, with 95% confidence intervals."
    return sentences(
        Text(template, rows=len(split.scored)),
        "If the outcome is itself a past decision, accuracy only measures agreement with it.",
    )


def frontier_sheet(result: Tradeoff) -> pd.DataFrame:
    """Return every figure of every point, one row a point, for a CSV file."""
    curve = result.metrics
    columns: dict[str, object] = {
        "c": [point.c for point in curve.points],
        "share_allowed": [point.share for point in curve.points],
        "threshold": result.frontier.thresholds,
    }
    columns.update(zip(("tp", "fp", "fn", "tn"), curve.counts.everyone.confusion, strict=True))
    for metric, estimate in curve.estimates.items():
        columns[f"{metric}"] = estimate.value
        columns[f"{metric}_low"] = estimate.low
        columns[f"{metric}_high"] = estimate.high
    if curve.costs:
        columns["cost"], _ = curve.cost
    for breakdown in curve.counts.breakdowns:
        rates = breakdown.tally.rate(Metric.FAVOURABLE_RATE).value  # by (point, group)
        for index, group in enumerate(breakdown.groups):
            heading = f"favourable_rate: {breakdown.attribute} = {group or MISSING_GROUP}"
            columns[heading] = rates[:, index]
    columns["covariance"] = result.covariances
    return pd.DataFrame(columns)


def path_for_reading(curve: PathMetrics, marked: int, standard: Standard) -> Sheet:
    """Return a short table of the frontier: every fifth point, the `marked` one and the last."""
    last = len(curve.points) - 1
    rows = []
    for at in sorted({*range(0, last, _TABLE_STRIDE), marked, last}):
        label = point_label(curve.points[at])
        if at == marked:
            label = Text("→ {label}", label=label)
        row: Cells = {"Constraint": label}
        for metric in _TABLE_METRICS:
            heading = formats.metric_name(metric, curve.outcome)
            row[heading] = formats.value(metric, curve.estimates[metric].value[at])
        finding = curve.finding(at, standard, with_others=False)
        if finding.lead:
            value = float(finding.lead.estimate(finding.criterion).value)
            row[figure_name(finding.criterion)] = figure(finding.criterion, value)
            row |= compared_groups(finding.lead)
        row["Verdict"] = verdict_word(finding)
        if curve.costs:
            row[COST_NAME] = cost_text(curve.counts.everyone[at], curve.costs)
        rows.append(row)
    return Sheet(rows)


def compared_groups(pair: Pair | None) -> Cells:
    """Return a table's cells for the two groups that a figure compares, the worse off first."""
    lower, higher = pair_groups(pair) if pair else ("", "")
    return {"Group": lower, "Against": higher}


def columns_used(cohort: Cohort) -> Text:
    columns = listed(Column, cohort.inputs, most=len(cohort.inputs))
    return Text("The models were trained on {columns}.", columns=columns)

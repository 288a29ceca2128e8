"""The trade-off, in sentences and sheets."""

import math
from dataclasses import replace

import pandas as pd

from fairshift.cohort.cohort import Cohort
from fairshift.cohort.plan import Plan, Scoring
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.standard import Standard
from fairshift.models.model_path import Point
from fairshift.notices import Notice, listed
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.render import formats
from fairshift.render.finding import pair_groups, verdict_word
from fairshift.render.phrases import among_favoured, cost_text, in_costs
from fairshift.render.standards import figure, figure_name
from fairshift.text import as_label, as_plain

C_MEANING = (
    "c caps how far the groups' average scores may differ. It is the covariance between the "
    "model's margin and each group. At 0 the averages are equal, though the rates may still differ."
)
STRICTNESS = "Strictness runs from 0, with no constraint, to 100, where the groups' rates meet."
STRICTNESS_OF_C = f"{STRICTNESS} Up to 80 it lowers c. {C_MEANING}"
_AT_ZERO = 80  # the strictness at c = 0
REFIT = "The final model learns from every row. Its figures come from models that held rows out."
CHANGES = (
    "Each change is from the same model with no constraint. Where you moved the threshold, that "
    "model is made to favour as many people, so that the change is the constraint's alone."
)
CHANGES_FROM_TODAY = "Each change is from today's process, on the same people."
_NOISE = 0.0005
_EVERY = 5


def strictness(point: Point) -> float:
    """One scale for every model. Those with a c need its last part, past c = 0, to close a gap."""
    if point.is_past_zero:
        return _AT_ZERO - (100 - _AT_ZERO) * point.share
    return (100 if point.c is None else _AT_ZERO) * (1 - point.share)


def point_label(point: Point) -> str:
    """For a slider or a table. A sentence uses `point_aim`."""
    level = strictness(point)
    places = int(0 < min(level, 100 - level) < 3)
    c = "" if point.c is None else f" (c = {formats.c_text(point.c)})"
    return f"Strictness {level:.{places}f} of 100{c}{' (past c = 0)' * point.is_past_zero}"


def point_aim(point: Point) -> str:
    """What a model was asked to do. It can follow the model's name and a comma."""
    if point.is_unconstrained:
        return "with no constraint"
    return f"at {point_label(point).lower().partition(' (')[0]}"


def cautions_naming_point(curve: PathMetrics, at: int) -> list[Notice]:
    setting = f"For our model, {point_aim(curve.points[at])}"
    return [replace(each, message=f"{setting}: {each.message}") for each in curve.cautions[at]]


def price(curve: PathMetrics, at: int) -> str:
    """What the constraint costs, in the user's costs if they gave any."""
    accuracy = float(curve.estimates[Metric.ACCURACY].value[at])
    if math.isnan(accuracy):
        return "No scored row has an outcome, so the cost is unknown."
    if curve.has_collapsed[at]:
        return "Nearly everyone gets the same decision."
    now, before = curve.counts.everyone[at], curve.baseline.everyone[at]
    dearer = curve.dearer[at] if curve.dearer else None
    if curve.is_against_today:
        if curve.costs:
            return in_costs(now, before, curve.costs, "today", dearer)
        loss = curve.losses[at] if curve.losses else None
        return among_favoured(now, before, curve.outcome, "today", loss)
    if curve.points[at].is_unconstrained:
        if curve.costs:
            return f"Its errors cost {cost_text(now, curve.costs)} for each 1,000 people."
        return f"None, with no constraint. It is right {formats.share(accuracy)} of the time."
    where = " at the same rate" if curve.at_same_rate[at] else ""
    if curve.costs:
        return in_costs(now, before, curve.costs, f"with no constraint{where}", dearer)
    if now.favours_unlabelled:
        return among_favoured(now, before, curve.outcome, f"with no constraint{where}")
    return f"{accuracy_cost(float(curve.changes[Metric.ACCURACY][at])).capitalize()}{where}."


def accuracy_cost(change: float) -> str:
    """A constraint can gain only by the luck of the rows, which is no finding."""
    if change > -_NOISE:
        return "no loss of accuracy"
    return f"{-100 * change:.1f} pp of accuracy"


def scoring_sentence(split: Plan) -> str:
    rows = f"{len(split.scored):,}"
    how = {
        Scoring.HELD_OUT: f"{rows} held-out rows that the model was not fitted on",
        Scoring.NEW_HELD_OUT: f"{rows} held-out rows of the new population",
        Scoring.LATEST: f"the {rows} latest rows, which the model was not fitted on",
        Scoring.TEST_FILE: f"the {rows} rows of the test file",
    }[split.scoring]
    if split.is_cross_fitted:
        new = "new " if split.scoring is Scoring.NEW_HELD_OUT else ""
        how = f"{rows} {new}rows, each scored by a model fitted without it"
    return (
        f"Figures come from {how}, with 95% intervals. If the outcome is itself a past decision, "
        "being right only means agreeing with it."
    )


def frontier_sheet(result: Tradeoff) -> pd.DataFrame:
    curve = result.metrics
    columns: dict[str, object] = {
        "c": [point.c for point in curve.points],
        "share_allowed": [point.share for point in curve.points],
        "threshold": result.frontier.thresholds,
    }
    columns |= dict(zip(("tp", "fp", "fn", "tn"), curve.counts.everyone.confusion, strict=True))
    for metric, each in curve.estimates.items():
        columns |= {f"{metric}": each.value, f"{metric}_low": each.low, f"{metric}_high": each.high}
    columns |= {"cost": curve.cost[0]} if curve.costs else {}
    for part in curve.counts.breakdowns:
        rates = part.tally.rate(Metric.FAVOURABLE_RATE).value
        for at, group in enumerate(part.groups):
            name = f"favourable_rate: {part.attribute} = {group or formats.MISSING_GROUP}"
            columns[name] = rates[:, at]
    return pd.DataFrame(columns)


def path_for_reading(curve: PathMetrics, marked: int, standard: Standard) -> pd.DataFrame:
    """Every fifth point, the marked one and the last."""
    last, rows = len(curve.points) - 1, []
    for at in sorted({*range(0, last, _EVERY), marked, last}):
        setting = point_label(curve.points[at]).removeprefix("Strictness ")
        row = {"Strictness": f"{'→ ' * (at == marked)}{setting}"}
        row |= {m.label: formats.value(m, curve.estimates[m].value[at]) for m in QUALITY[:3]}
        finding = curve.finding(at, standard, with_others=False)
        if pair := finding.lead:
            value = float(pair.estimate(finding.criterion).value)
            row[figure_name(finding.criterion)] = as_plain(figure(finding.criterion, value))
            row["Groups"] = " against ".join(map(as_label, pair_groups(pair)))
        row["Verdict"] = verdict_word(finding)
        if curve.costs:
            row["Cost for each 1,000"] = cost_text(curve.counts.everyone[at], curve.costs)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def columns_used(cohort: Cohort) -> str:
    return f"The models learnt from {listed(cohort.inputs, len(cohort.inputs))}."

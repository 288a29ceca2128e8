"""The trade-off, in sentences and sheets."""

import math
from dataclasses import replace

import pandas as pd

from fairshift.cohort.cohort import Cohort
from fairshift.cohort.plan import Plan, Scoring
from fairshift.enums import Notion
from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.metrics.finding import Finding
from fairshift.models.model_path import Point
from fairshift.notices import Notice, listed, quoted
from fairshift.questions.tradeoff.frontier import Tradeoff
from fairshift.questions.tradeoff.path_metrics import PathMetrics
from fairshift.render import formats
from fairshift.render.finding import mentions, pair_names, rarer_side, verdict_sentence, who_gets
from fairshift.render.formats import in_100
from fairshift.render.phrases import among_favoured, cost_text, in_costs

C_MEANING = (
    "c limits how far the groups' average scores may differ: it caps the covariance between the "
    "model's margin and each group. At 0 the averages are equal, though the rates may still differ."
)
GAP_MEANING = (
    "How much of the unconstrained model's gap is left, as measured on the rows that tune it."
)
REFIT = (
    "The model is a refit on all the rows, so its figures are those of like models, out of fold."
)
NOTION_NAMES = {
    Notion.PARITY: "Parity",
    Notion.OPPORTUNITY: "Equal opportunity",
    Notion.ODDS: "Equalised odds",
}
NOTION_GAP_WORDS = {
    Notion.PARITY: "who is favoured",
    Notion.OPPORTUNITY: "who is wrongly refused",
    Notion.ODDS: "both kinds of error",
}
NOTION_GUIDE = {
    Notion.PARITY: "Every group gets the favourable decision equally often. Choose it when the "
    "labels may be biased or missing, or a rule asks for even rates.",
    Notion.OPPORTUNITY: "Among people whose label is favourable, every group gets the favourable "
    "decision equally often. Choose it when you trust the labels, and a wrong refusal is the harm "
    "that matters.",
    Notion.ODDS: "Both kinds of error are equally common in every group. Choose it when you trust "
    "the labels, and both errors do harm. It is the hardest to meet.",
}
CHANGES = (
    "Each change is from the model with no constraint. That model favours as many people, unless "
    "the threshold is already the best one for it."
)
CHANGES_FROM_TODAY = "Each change is from today's process, on the same people."
_NOISE = 0.0005
_EVERY = 5


def point_label(point: Point) -> str:
    """For a slider or a table. A sentence uses `aim`."""
    if point.is_past_zero:
        return f"past c = 0, closing {-point.share:.0%} of what is left"
    allowed = "unconstrained" if point.is_unconstrained else f"{point.share:.0%} of the gap allowed"
    return allowed if point.c is None else f"c = {formats.c_text(point.c)}, {allowed}"


def point_aim(point: Point) -> str:
    """What a model was asked to do. It can follow the model's name and a comma."""
    if point.is_unconstrained:
        return "with no fairness constraint"
    if point.is_past_zero:
        closed = _share_closed(-point.share)
        return f"set to even out the scores and close {closed} of the gap still left"
    gap = "the gap" if point.c is None else "the gap in scores"
    return f"set to close {_share_closed(1 - point.share)} of {gap}"


def _share_closed(share: float) -> str:
    if share == 1:
        return "all"
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.1%}"


def _where(curve: PathMetrics, at: int) -> str:
    if curve.points[at].is_unconstrained:
        return "With no fairness constraint"
    is_strictest = at == 0 and curve.points[0] != curve.points[-1]
    return "At its strictest" if is_strictest else "At this setting"


def cautions_naming_point(curve: PathMetrics, at: int) -> list[Notice]:
    setting = f"For our model, {point_aim(curve.points[at])}"
    return [replace(each, message=f"{setting}: {each.message}") for each in curve.cautions[at]]


def setting_headline(curve: PathMetrics, at: int, finding: Finding) -> str:
    overall = float(curve.estimates[Metric.FAVOURABLE_RATE].value[at])
    who, decision = who_gets(finding.lead, overall), quoted(curve.outcome.favourable_name)
    predicts = f"{_where(curve, at)}, our model predicts {decision} for {who}."
    return f"{verdict_sentence(finding)} {predicts} {price(curve, at)}"


def price(curve: PathMetrics, at: int) -> str:
    """What the constraint costs, in the user's costs if they gave any."""
    accuracy = float(curve.estimates[Metric.ACCURACY].value[at])
    if math.isnan(accuracy):
        return "No scored row has a label, so the cost is unknown."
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
        return f"It is right {in_100(accuracy).replace(' in', ' times in')}."
    where = " at the same rate" if curve.at_same_rate[at] else ""
    if curve.costs:
        return in_costs(now, before, curve.costs, f"unconstrained{where}", dearer)
    if now.favours_unlabelled:
        return among_favoured(now, before, curve.outcome, f"unconstrained{where}")
    return f"{accuracy_cost(float(curve.changes[Metric.ACCURACY][at]))}{where}."


def accuracy_cost(change: float) -> str:
    """A constraint can gain only by the luck of the rows, which is no finding."""
    if change > -_NOISE:
        return "That costs no accuracy"
    return f"That costs {-100 * change:.1f} correct decisions in 100"


def movement(curve: PathMetrics, at: int, finding: Finding) -> str:
    """Whether the leading pair's gap closed by lifting one group or by lowering the other."""
    if (pair := finding.lead) is None:
        return ""
    overall = float(curve.estimates[Metric.FAVOURABLE_RATE].value[at])
    parts = [*mentions(finding), rarer_side(pair, overall, curve.outcome, "are rated")]
    if curve.is_against_today or not curve.points[at].is_unconstrained:
        before = pair.rates_in(curve.baseline[at])
        moves = map(_move, pair_names(pair), pair.rates, before, pair.people)
        baseline = "today" if curve.is_against_today else "the unconstrained model"
        parts.append(f"Against {baseline}, {' and '.join(moves)}.")
    gaps = f"Their gap is {100 * (pair.rates[1] - pair.rates[0]):.1f} points in the decisions"
    low, high = pair.rates_in(curve.counts[at], of_labels=True)
    if not math.isnan(high - low):
        way = " the other way" * (high < low)
        gaps += f" and {100 * abs(high - low):.1f}{way} in the true outcomes"
    return " ".join(filter(None, [*parts, f"{gaps}."]))


def _move(name: str, rate: float, before: float, people: int) -> str:
    if (change := abs(rate - before)) < _NOISE:
        return f"{name} is unchanged"
    moved, verb = round(change * people), "lifted" if rate > before else "lowered"
    whom = f"{moved:,} {'person' if moved == 1 else 'people'}"
    return f"{name} is {verb} by {100 * change:.1f} points ({whom})"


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


def path_for_reading(curve: PathMetrics, marked: int) -> pd.DataFrame:
    """Every fifth point, the marked one and the last."""
    last, rows = len(curve.points) - 1, []
    for at in sorted({*range(0, last, _EVERY), marked, last}):
        row = {"": "→" if at == marked else "", "Setting": point_label(curve.points[at])}
        row |= {
            m.label: formats.value(m, curve.estimates[m].value[at]) for m in (*QUALITY, *FAIRNESS)
        }
        rows.append(
            row
            | (
                {"Cost per 1,000": cost_text(curve.counts.everyone[at], curve.costs)}
                if curve.costs
                else {}
            )
        )
    return pd.DataFrame(rows)


def columns_used(cohort: Cohort) -> str:
    return f"The models learnt from {listed(cohort.features, len(cohort.features))}."

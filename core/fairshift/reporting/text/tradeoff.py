"""The trade-off, in sentences."""

import math
from dataclasses import replace

from fairshift.analyses.extremes import GroupRate
from fairshift.analyses.split import Scoring, Split
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.metrics.definitions import Metric
from fairshift.models.model_path import Point
from fairshift.notices import Notice, quoted
from fairshift.options import Notion
from fairshift.reporting.text import formats
from fairshift.reporting.text.comparison import rarer_side, who_gets
from fairshift.reporting.text.costs import among_favoured, cost_text, in_costs
from fairshift.reporting.text.formats import in_100, quoted_group

C_MEANING = (
    "c caps the covariance between the model's margin and each group. At 0 every group has the "
    "same mean margin, which need not mean the same rate."
)
GAP_MEANING = "How much of the unconstrained model's gap is left, as measured on validation rows."
NOTION_NAMES = {
    Notion.PARITY: "Parity",
    Notion.OPPORTUNITY: "Equal opportunity",
    Notion.ODDS: "Equalised odds",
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
    "Each change is from the unconstrained model at the same rate or, where the threshold is its "
    "best one, at that threshold."
)
CHANGES_FROM_TODAY = "Each change is from today's process, on the same people."
_NOISE = 0.0005


def point_label(point: Point) -> str:
    if point.is_past_zero:
        return f"past c = 0, {-point.share:.0%} of training gap closed"
    if point.c is None:
        return (
            "unconstrained" if point.is_unconstrained else f"{point.share:.0%} of the gap allowed"
        )
    allowed = "" if point.is_unconstrained else f"{point.share:.0%} of "
    return f"c = {formats.c_text(point.c)}, {allowed}unconstrained"


def _setting(point: Point) -> str:
    if point.is_unconstrained:
        return "With no constraint"
    if point.c is None:
        return "Past c = 0" if point.is_past_zero else f"With {point_label(point)}"
    return f"At c = {formats.c_text(point.c)}"


def cautions_naming_point(curve: PathMetrics, at: int) -> list[Notice]:
    setting = _setting(curve.points[at])
    return [replace(each, message=f"{setting}: {each.message}") for each in curve.cautions[at]]


def headline(curve: PathMetrics, at: int) -> str:
    overall = float(curve.estimates[Metric.FAVOURABLE_RATE].value[at])
    who = who_gets(curve.extremes[at], overall)
    decision = f"the favourable decision, {quoted(curve.outcome.favourable_name)}"
    return f"{_setting(curve.points[at])}, {who} get {decision}. {price(curve, at)}"


def price(curve: PathMetrics, at: int) -> str:
    """What the constraint costs, in the user's costs if they gave any."""
    accuracy = float(curve.estimates[Metric.ACCURACY].value[at])
    if math.isnan(accuracy):
        return "No scored row has a label, so the cost is unknown."
    if curve.has_collapsed[at]:
        return "Hardly anyone is told apart."
    now, before = curve.counts.everyone[at], curve.baseline.everyone[at]
    if curve.is_against_today:
        if curve.costs:
            return in_costs(now, before, curve.costs, "today")
        loss = curve.losses[at] if curve.losses else None
        return among_favoured(now, before, curve.outcome, "today", loss)
    if curve.points[at].is_unconstrained:
        if curve.costs:
            return f"Its errors cost {cost_text(now, curve.costs)} for each 1,000 people."
        return f"The model is right {in_100(accuracy).replace(' in', ' times in')}."
    where = " at the same rate" if curve.at_same_rate[at] else ""
    if curve.costs:
        return in_costs(now, before, curve.costs, f"unconstrained{where}")
    if now.favours_unlabelled:
        return among_favoured(now, before, curve.outcome, f"unconstrained{where}")
    return f"{_cost(float(curve.changes[Metric.ACCURACY][at]))}{where}."


def _cost(change: float) -> str:
    """A constraint can gain only by the luck of the rows, which is no finding."""
    if change > -_NOISE:
        return "That costs no accuracy"
    return f"That costs {-100 * change:.1f} correct decisions in 100"


def movement(curve: PathMetrics, at: int) -> str:
    """Whether a gap closed by lifting one group or by lowering the other."""
    extremes = curve.extremes[at]
    if extremes is None:
        return ""
    gap = curve.estimates[Metric.PARITY_GAP].value[at]
    gaps = f"The parity gap is {formats.percent(gap)} in the decisions"
    if not math.isnan(curve.label_gap):
        gaps += f" and {formats.percent(curve.label_gap)} in the labels"
    overall = float(curve.estimates[Metric.FAVOURABLE_RATE].value[at])
    rarer = rarer_side(extremes, overall, curve.outcome)
    if curve.points[at].is_unconstrained and not curve.is_against_today:
        return f"{rarer} {gaps}.".strip()
    moves = " and ".join(_move(each) for each in extremes)
    baseline = "today" if curve.is_against_today else "the unconstrained model"
    return f"{rarer} Against {baseline}, {moves}. {gaps}.".strip()


def _move(group: GroupRate) -> str:
    name = quoted_group(group.attribute, group.group)
    if abs(group.change) < _NOISE:
        return f"{name} is unchanged"
    verb = "lifted" if group.change > 0 else "lowered"
    return f"{name} is {verb} by {abs(100 * group.change):.1f} points ({_people(group)})"


def _people(group: GroupRate) -> str:
    moved = round(abs(group.change) * group.people)
    return f"{moved:,} {'person' if moved == 1 else 'people'}"


def scoring(split: Split) -> str:
    rows = f"{len(split.scored):,}"
    how = {
        Scoring.HELD_OUT: f"{rows} held-out rows that the model was not fitted on",
        Scoring.OUT_OF_FOLD: f"all {rows} rows, each scored by a model fitted without it",
        Scoring.NEW_HELD_OUT: f"{rows} held-out rows of the new population",
        Scoring.LATEST: f"the {rows} latest rows, which the model was not fitted on",
        Scoring.TEST_FILE: f"the {rows} rows of the test file",
    }[split.scoring]
    return (
        f"Figures come from {how}, with 95% intervals. If the label is a past decision, accuracy "
        "only means agreement with it."
    )

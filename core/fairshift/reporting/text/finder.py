"""The outcome of a search for a setting, in one statement."""

from fairshift.analyses.tradeoff.finder import Found
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Holds
from fairshift.models.search import Reach
from fairshift.notices import Notice
from fairshift.reporting.text import formats
from fairshift.reporting.text.finding import mentions
from fairshift.reporting.text.finding import verdict as finding_verdict
from fairshift.reporting.text.tradeoff import aim, price


def verdict(found: Found) -> str:
    result, goal, choice = found.result, found.goal, found.choice
    if choice is None:
        return (
            "No setting is offered: each gives nearly everyone one decision, does no better than "
            "picking at random, or cannot be judged on these rows."
        )
    curve, at = result.metrics, choice.point
    metrics = dict.fromkeys([goal.metric, *goal.requirements(1)])
    measured = " and ".join(
        f"{m.label.lower()} {formats.with_interval(m, curve.estimates[m][at])}" for m in metrics
    )
    rows = "the rows that also chose it" if found.chose_on_scored_rows else "held-out rows"
    gives = f"({aim(curve.points[at])}) has {measured} on {rows}."
    finding = curve.finding(at, goal.ratio or 0)
    if finding.cause and set(found.missed) <= {Metric.IMPACT_RATIO} and goal.ratio:
        statement = f"{finding_verdict(finding)} The likeliest setting {gives}"
    elif found.missed:
        missed = " and ".join(metric.label.lower() for metric in found.missed)
        statement = f"Target missed for {missed}: the nearest useful setting {gives}"
    else:
        is_sure = goal.ratio or choice.reach is Reach.CLEAR
        doubt = "" if is_sure else ", though chance could undo that"
        statement = f"Target met{doubt}: this setting {gives}"
    return " ".join([statement, price(curve, at), *mentions(finding)])


def search_notice(found: Found) -> Notice:
    stuck = not found.is_met and found.result.metrics.holds is Holds.THRESHOLD
    remedy = ("rate=labels",) if stuck and found.result.metrics.has_collapsed.any() else ()
    advice = " Holding the share who are favoured may do better." * len(remedy)
    return Notice("search", verdict(found) + advice, not found.is_met, remedy)

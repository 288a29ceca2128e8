"""One setting's card: its verdict, what the constraint changed, its cost, and where to go."""

from collections.abc import Mapping

import numpy as np

from fairshift.arrays import Mask
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Cause, Finding, Verdict
from fairshift.metrics.judging import judge_model
from fairshift.metrics.pairs import Pair
from fairshift.models.model_path import Point
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.shared.frontier_words import point_aim, price, strictness
from fairshift.render import formats
from fairshift.render.card import Card
from fairshift.render.finding import next_step
from fairshift.render.finding_card import Fact, change_facts, finding_card
from fairshift.text import Group, Number, Option, Part, Text, joined


def setting_card(curve: PathMetrics, at: int, finding: Finding, meeting: Mask | None) -> Card:
    """`meeting` marks the points that meet the standard, where the curve is a frontier."""
    now, before, outcome = curve.counts.settings[at], curve.baseline.settings[at], curve.outcome
    subject = Text(
        "Our model, {aim}, on {people} held-out people",
        aim=point_aim(curve.points[at]),
        people=Number(float(now.everyone.n), ",.0f"),
    )
    card = finding_card(
        finding, now, outcome, outcome, subject, _advice(curve, at, finding, meeting)
    )
    if curve.is_against_today or not curve.points[at].is_unconstrained:
        baseline = "today" if curve.is_against_today else "no constraint"
        widest = curve.judged(finding.criterion, of_baseline=True)[at].lead
        card = card.with_facts(*_change(finding, now, before, widest, baseline))
    return card.with_facts(("Cost", price(curve, at)))


def baseline_facts(finding: Finding, now: Counts, before: Counts, baseline: str) -> list[Fact]:
    """The change in the widest gap, and whether it lifted one group or lowered the other."""
    return _change(finding, now, before, judge_model(before, finding.criterion).lead, baseline)


def _change(
    finding: Finding, now: Counts, before: Counts, widest: Pair | None, baseline: str
) -> list[Fact]:
    facts = change_facts(finding, now, before, widest, f"From {baseline}")
    pair = widest if widest and widest.misses else finding.lead
    return [*facts, ("People selected", _moves(pair, now, before) if pair and facts else "")]


def _moves(pair: Pair, now: Counts, before: Counts) -> Text:
    more: Mapping[str, int] = {
        group: _selected(now, pair.attribute, group) - _selected(before, pair.attribute, group)
        for group in (pair.group, pair.against)
    }
    moves = [
        Text("{group} {change}", group=Group(pair.attribute, group), change=Number(change, "+,"))
        for group, change in more.items()
    ]
    return Text("{moves}.", moves=joined(moves))


def _selected(counts: Counts, attribute: str, group: str) -> int:
    part = counts.breakdown(attribute)
    cells = part.tally.cells[part.groups.index(group)]
    return int(cells[:, int(part.tally.favourable_is_positive)].sum())


def _advice(curve: PathMetrics, at: int, finding: Finding, meeting: Mask | None) -> Part:
    if finding.verdict is Verdict.MEETS:
        if curve.points[at].is_unconstrained and not curve.is_against_today:
            return "No constraint is needed. Look inside the model before you use it."
        return "Look inside the model, and weigh its cost in a review."
    if finding.cause is Cause.DIRECTION_UNKNOWN:
        return next_step(finding, "")
    if meeting is not None and meeting.any() and not meeting[at]:
        points = np.flatnonzero(meeting)
        nearest = int(points[np.abs(points - at).argmin()])
        return _way_to(curve.points[nearest], is_stricter=nearest < at)
    search = Option("min_impact_ratio" if finding.is_ratio else "max_gap")
    remedy = Text("Search for a setting that meets the target{search}.", search=search)
    if meeting is not None and (curve.points[0].is_past_zero or curve.points[-1].c is None):
        remedy = Text("No strictness is shown to meet the target. Try another model, or rate.")
    if finding.cause in (Cause.COULD_BE_CHANCE, Cause.TOO_FEW_PEOPLE):
        return Text("This is no pass yet. {remedy} More people would help too.", remedy=remedy)
    return next_step(finding, remedy)


def _way_to(point: Point, *, is_stricter: bool) -> str:
    if point.c is None:
        verb = "Raise" if is_stricter else "Lower"
        return f"{verb} the strictness to {strictness(point):.0f} to meet the target."
    verb = "Lower" if is_stricter else "Raise"
    return f"{verb} c to {formats.c_text(point.c)} to meet the target."

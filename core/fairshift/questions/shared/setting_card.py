"""One setting's card: its verdict, what the constraint changed, its cost, and the next step."""

import numpy as np

from fairshift.arrays import Mask
from fairshift.enums import CONSTRAINTS
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Cause, Finding, Verdict
from fairshift.metrics.judging import judge_model
from fairshift.metrics.pairs import Pair
from fairshift.models.model_path import Point
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.shared.frontier_words import constraint_phrase, gap_closed, price
from fairshift.render import formats
from fairshift.render.card import Card
from fairshift.render.finding import next_step
from fairshift.render.finding_card import Fact, change_facts, finding_card
from fairshift.render.scene import Destination
from fairshift.text import Group, Option, Part, Text, joined, sentences

CURRENT_PROCESS = "the current process"
PLAIN_MODEL = "the model trained for accuracy alone"
_FOR_WANT_OF_PEOPLE = (Cause.COULD_BE_CHANCE, Cause.TOO_FEW_PEOPLE)


def setting_card(curve: PathMetrics, at: int, finding: Finding, meeting: Mask | None) -> Card:
    """Return the card of the setting `at`, whose verdict is `finding`.

    `meeting` marks the settings that meet the standard, so that the advice can point to one. It is
    None if the `curve` is not a frontier, or no such advice is wanted.
    """
    counts = curve.counts.settings[at]
    template = "Our model, {aim}, on {people:,.0f} held-out people"
    if curve.points[at].c and not curve.points[at].is_unconstrained:
        template = "Our model, {aim} (0 is strictest), on {people:,.0f} held-out people"
    subject = Text(
        template,
        aim=constraint_phrase(curve.points[at]),
        people=float(counts.everyone.n),
    )
    advice = _advice(curve, at, finding, meeting)
    card = finding_card(finding, counts, curve.outcome, curve.outcome, subject, advice)

    if not curve.is_own_baseline(at):
        baseline = CURRENT_PROCESS if curve.is_against_today else PLAIN_MODEL
        baseline_counts = curve.baseline.settings[at]
        baseline_pair = curve.judged(finding.criterion, of_baseline=True)[at].lead
        card = card.with_facts(*_changes(finding, counts, baseline_counts, baseline_pair, baseline))
    return card.with_facts(("Cost", price(curve, at)))


def baseline_facts(finding: Finding, now: Counts, before: Counts, baseline: Part) -> list[Fact]:
    """Return a card's lines on the change from a baseline, which has the counts `before`."""
    baseline_pair = judge_model(before, finding.criterion).lead
    return _changes(finding, now, before, baseline_pair, baseline)


def _changes(
    finding: Finding, now: Counts, before: Counts, baseline_pair: Pair | None, baseline: Part
) -> list[Fact]:
    """Return how the gap has changed, and whether by lifting one group or lowering the other.

    `baseline_pair` is the pair of groups that the baseline's own verdict is about.
    """
    heading = Text("Against {baseline}", baseline=baseline)
    facts = change_facts(finding, now, before, baseline_pair, heading)
    pair = finding.lead
    if baseline_pair and baseline_pair.misses:
        pair = baseline_pair
    if facts and pair:
        facts.append(("People selected", _changes_in_selected(pair, now, before)))
    return facts


def _changes_in_selected(pair: Pair, now: Counts, before: Counts) -> Text:
    """Return how many more or fewer people are selected in each of the two groups."""
    changes = []
    for group in (pair.group, pair.against):
        selected_now = _n_selected(now, pair.attribute, group)
        selected_before = _n_selected(before, pair.attribute, group)
        change = Text(
            "{group} {change:+,}",
            group=Group(pair.attribute, group),
            change=selected_now - selected_before,
        )
        changes.append(change)
    return Text("{changes}.", changes=joined(changes))


def _n_selected(counts: Counts, attribute: str, group: str) -> int:
    breakdown = counts.breakdown(attribute)
    cells = breakdown.tally.cells[breakdown.groups.index(group)]  # by (label, decision)
    favourable_decision = int(breakdown.tally.favourable_is_positive)
    return int(cells[:, favourable_decision].sum())


def destination(curve: PathMetrics, at: int, finding: Finding, meeting: Mask | None) -> Destination:
    """Return where the card's next step leads: to another setting, to a search, or to neither.

    The arguments are those of `setting_card`.
    """
    if finding.verdict is Verdict.MEETS or finding.cause is Cause.DIRECTION_UNKNOWN:
        return None
    nearest = _nearest_meeting(at, meeting)
    if nearest is not None:
        return nearest
    advises_remedy = finding.verdict is Verdict.FAILS or finding.cause in _FOR_WANT_OF_PEOPLE
    can_search = finding.criterion.notion in CONSTRAINTS and _could_search_help(curve, meeting)
    return "search" if advises_remedy and can_search else None


def _nearest_meeting(at: int, meeting: Mask | None) -> int | None:
    """Return the nearest other setting that meets the standard, if this one does not."""
    if meeting is None or meeting[at] or not meeting.any():
        return None
    passing = np.flatnonzero(meeting)
    return int(passing[np.abs(passing - at).argmin()])


def _could_search_help(curve: PathMetrics, meeting: Mask | None) -> bool:
    """A search adds the points past c = 0, and so can help only a frontier that lacks them."""
    has_no_c = curve.points[-1].c is None  # as with trees, which have no such points to add
    is_whole_frontier = curve.points[0].is_past_zero or has_no_c
    return meeting is None or not is_whole_frontier


def _advice(curve: PathMetrics, at: int, finding: Finding, meeting: Mask | None) -> Part:
    """Return the next step. Where another setting meets the target, it is to go to the nearest.

    The arguments are those of `setting_card`. `next_step` gives the remedy that is passed to it for
    a failure, and has its own advice for each cause of "cannot tell".
    """
    if finding.verdict is Verdict.MEETS:
        if curve.is_own_baseline(at):
            return "No constraint is needed. Check which columns the model relies on before use."
        return "Check which columns the model relies on, and weigh its cost in a review."
    if finding.cause is Cause.DIRECTION_UNKNOWN:
        return next_step(finding, "")
    nearest = _nearest_meeting(at, meeting)
    if nearest is not None:
        return _way_to(curve.points[nearest], is_stricter=nearest < at)

    if not _could_search_help(curve, meeting):
        remedy = Text(
            "No setting is shown to meet the target. Try another model, or another selection rate."
        )
    else:
        search = Option("min_impact_ratio" if finding.is_ratio else "max_gap")
        remedy = Text("Search for a setting that meets the target{search}.", search=search)
    if finding.cause in _FOR_WANT_OF_PEOPLE:
        return sentences("Do not take this for a pass.", remedy, "More people would help too.")
    return next_step(finding, remedy)


def _way_to(point: Point, *, is_stricter: bool) -> Text:
    """Return the advice to move to a `point`, which is stricter or looser than the present one."""
    if point.is_unconstrained:
        return Text("Remove the constraint to meet the target.")
    if point.c is not None:
        template = "Loosen the fairness constraint to c = {c} (0 is strictest) to meet the target."
        if is_stricter:
            template = (
                "Tighten the fairness constraint to c = {c} (0 is strictest) to meet the target."
            )
        return Text(template, c=formats.c_text(point.c))
    if point.is_past_zero:
        template = "Go past c = 0, and close {share} of the remaining gap, to meet the target."
        if not is_stricter:
            template = "Close only {share} of the remaining gap to meet the target."
    elif is_stricter:
        template = "Close {share} of the gap to meet the target."
    else:
        template = "Close only {share} of the gap to meet the target."
    return Text(template, share=gap_closed(point))

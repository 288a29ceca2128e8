"""The search for a setting, in sentences and as a record."""

from collections.abc import Iterator

import numpy as np

from fairshift.metrics.cell_suppression import pooled
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.operating import CutoffKind
from fairshift.metrics.skill import FLAW_WORDS, flaw_of
from fairshift.notices import Notice, listed
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import search_title
from fairshift.questions.shared.frontier_words import columns_used, point_aim, point_label, price
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.search import Prospects, Reach, Search
from fairshift.render import formats
from fairshift.render.blocks import Block, Command, Heading, Say
from fairshift.render.comparison import figures_sheet
from fairshift.render.finding import figure_text, pair_measure, verdict_sentence
from fairshift.render.standards import standard_name
from fairshift.text import as_plain


def search_statement(found: Search) -> str:
    result, goal, choice = found.result, found.goal, found.choice
    if choice is None:
        return (
            "No setting is offered: each gives nearly everyone one decision, does no better than "
            "picking at random, or cannot be judged on these rows."
        )
    curve, at = result.metrics, choice.point
    finding, gives = curve.finding(at, goal.standard, with_others=False), _figures(found, at)
    is_near = choice.reach is not Reach.OUT_OF_REACH
    missed = " and ".join(metric.label.lower() for metric in found.missed)
    if found.missed and finding.cause and is_near:
        statement = f"{verdict_sentence(finding)} The likeliest setting {gives}."
    elif found.missed:
        statement = f"Target missed for {missed}: the nearest useful setting {gives}."
    elif not goal.seeks_target:
        statement = f"The fairest setting within that loss of accuracy {gives}."
    elif finding.estimated:
        statement = f"Let through, though the groups are only estimated: this setting {gives}."
    elif finding.cause:
        statement = f"Let through, though too few people show it: this setting {gives}."
    else:
        statement = f"Target met: this setting {gives}."
    obstacles = () if is_near else _obstacles(found, at, finding)
    return " ".join([statement, f"Cost: {price(curve, at)}", *obstacles])


def _figures(found: Search, at: int) -> str:
    """It follows a setting's name, and gives each figure that the goal is about."""
    curve, goal, figures = found.result.metrics, found.goal, []
    for each in curve.finding(at, goal.standard, with_others=False).required:
        if pair := each.lead:
            measure = as_plain(pair_measure(pair, each.criterion))
            value = as_plain(figure_text(pair, each.criterion))
            figures.append(f"{measure[0].lower()}{measure[1:]}, of {value}")
    for metric in goal.floors(curve.counts[at]):
        figures.append(
            f"{metric.label.lower()} {formats.with_interval(metric, curve.estimates[metric][at])}"
        )
    measured = " and ".join(figures) or "no two groups to compare"
    return f"({point_aim(curve.points[at])}) has {measured} on held-out rows"


def _obstacles(found: Search, at: int, finding: Finding) -> Iterator[str]:
    """Which group stood in the way, and at what price the target for fairness can be had."""
    curve, goal = found.result.metrics, found.goal
    if (pair := finding.lead) and pair.fails and pair.minor:
        group = formats.quoted_group(pair.attribute, pair.minor)
        yield f"Too few are in {group} to steer the model."
    if not goal.seeks_target:
        return
    fair = np.flatnonzero(Prospects.of(found.result, Goal(goal.standard)).slack >= 0)
    if not len(fair):
        yield "No setting of this model reaches the target, at any cost."
    elif (other := int(fair[-1])) != at:
        flaw = flaw_of(curve.counts.everyone[other], curve.expected[other])
        cost = f"But it {FLAW_WORDS[flaw]}." if flaw else f"Cost: {price(curve, other)}"
        yield f"The first that is fair enough {_figures(found, other)}. {cost}"


def search_notice(found: Search) -> Notice:
    stuck = not found.is_met and found.result.metrics.holds is CutoffKind.THRESHOLD
    remedy = ("rate=labels",) if stuck and found.result.metrics.has_collapsed.any() else ()
    advice = " Holding the share who are favoured may do better." * len(remedy)
    return Notice("search", search_statement(found) + advice, not found.is_met, remedy)


def search_record(work: Workspace, found: Search, pin: str) -> list[Block]:
    """For a report, which can then be filed as the record of the search."""
    result, settings = found.result, found.result.settings
    wanted, points = found.goal.keywords(settings.notion), result.frontier.points
    shown = [Metric.ACCURACY, Metric.PRECISION, Metric.RECALL, found.goal.metric]
    tried = {point_label(p): pooled(result.metrics.counts[at]) for at, p in enumerate(points)}
    aim = "The search was for the fairest setting"
    if found.goal.seeks_target:
        aim = f"The search was for {standard_name(found.goal.standard)}"
    return [
        Heading(search_title(pin)),
        Say(f"{aim}, with {listed(settings.roles.protected)} protected.", search_statement(found)),
        Say(f"{len(points)} settings were tried.", columns_used(result.cohort)),
        figures_sheet("Setting", tried, shown),
        Command(Repeat.of_search(work, result, settings, wanted).command() if wanted else ""),
    ]

"""The search for a setting, in sentences and as a record."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import CutoffKind
from fairshift.metrics.pooling import pooled
from fairshift.metrics.skill import FLAW_WORDS, flaw_of
from fairshift.notices import Notice, listed
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import search_title
from fairshift.questions.tradeoff.search import Prospects, Reach, Search
from fairshift.questions.tradeoff.words import columns_used, point_aim, point_label, price
from fairshift.questions.workspace import Workspace
from fairshift.render import formats
from fairshift.render.blocks import Block, Command, Heading, Say, Sheet
from fairshift.render.comparison import figures_sheet
from fairshift.render.finding import mentions, pair_names, verdict_sentence


def search_statement(found: Search) -> str:
    result, goal, choice = found.result, found.goal, found.choice
    if choice is None:
        return (
            "No setting is offered: each gives nearly everyone one decision, does no better than "
            "picking at random, or cannot be judged on these rows."
        )
    curve, at = result.metrics, choice.point
    finding, gives = curve.finding(at, goal.ratio or 0), _figures(found, at)
    is_near = choice.reach is not Reach.OUT_OF_REACH
    level, figure = goal.level or 0, goal.metric.label.lower()
    steering_reach = goal.metric.direction * (curve.estimates[goal.metric].value[at] - level) >= 0
    if finding.cause and set(found.missed) <= {Metric.IMPACT_RATIO} and goal.ratio:
        statement = f"{verdict_sentence(finding)} The likeliest setting {gives}."
    elif found.missed and is_near:
        statement = (
            f"Cannot tell: there are too few people to show that the {figure} is {level:g} or "
            f"less. The likeliest setting {gives}."
        )
    elif found.missed == (goal.metric,) and steering_reach:
        statement = (
            "Target missed for a smaller group, beyond chance. For the larger ones, this setting "
            f"{gives}."
        )
    elif found.missed:
        missed = " and ".join(metric.label.lower() for metric in found.missed)
        statement = f"Target missed for {missed}: the nearest useful setting {gives}."
    else:
        is_sure = goal.ratio or choice.reach is Reach.CLEAR
        doubt = "" if is_sure else ", though chance could undo that"
        statement = f"Target met{doubt}: this setting {gives}."
        if finding.estimated:
            statement = f"On estimated groups, the target seems to be met: this setting {gives}."
    said = [
        statement,
        *(["New people like these will probably fall in that range."] if is_near else []),
    ]
    said += [price(curve, at), *(() if is_near else _obstacles(found, at)), *mentions(finding)]
    with_all = curve.counts[at].unsteered().estimate(goal.metric).value
    if goal.level is not None and not goal.ratio and steering_reach and with_all > level:
        said.append(f"With the smaller groups too, the {figure} is over the target.")
    return " ".join(said)


def _figures(found: Search, at: int) -> str:
    curve, goal = found.result.metrics, found.goal
    measured = " and ".join(
        f"{metric.label.lower()} {formats.with_interval(metric, curve.estimates[metric][at])}"
        for metric in dict.fromkeys([goal.metric, *goal.requirements(curve.counts[at])])
    )
    return f"({point_aim(curve.points[at])}) has {measured} on held-out rows"


def _obstacles(found: Search, at: int) -> Iterator[str]:
    """Which group stood in the way, and at what price the target for fairness can be had."""
    curve, goal = found.result.metrics, found.goal
    finding = curve.finding(at, goal.ratio or 0)
    if (pair := finding.lead) and pair.fails:
        behind, ahead = pair_names(pair)
        part = curve.counts[at].breakdown(pair.attribute)
        steer = part.favoured.steers[[part.groups.index(g) for g in (pair.group, pair.against)]]
        small = (
            ""
            if steer.all()
            else f", and too few are in {ahead if steer[0] else behind} to steer it"
        )
        yield f"The ratio of {behind} to {ahead} stays at {formats.decimal(pair.ratio, 2)}{small}."
    if goal.level is None:
        return
    fair = np.flatnonzero(
        Prospects.of(found.result, replace(goal, precision=None, recall=None)).slack >= 0
    )
    if not len(fair):
        yield "No setting of this model reaches the target, at any cost."
    elif (other := int(fair[-1])) != at:
        flaw = flaw_of(curve.counts.everyone[other], curve.expected[other])
        cost = f"But it {FLAW_WORDS[flaw]}." if flaw else price(curve, other)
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
    return [
        Heading(search_title(pin)),
        Say(f"With {listed(settings.roles.protected)} protected.", search_statement(found)),
        Say(f"{len(points)} settings were tried.", columns_used(result.cohort)),
        Sheet(figures_sheet("Setting", tried, shown)),
        Command(Repeat.of_search(work, result, settings, wanted).command() if wanted else ""),
    ]

"""The search of one frontier for a setting, as sentences and as a section of a report."""

import math
from collections.abc import Iterator

import numpy as np

from fairshift.metrics.cell_suppression import pooled
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.operating import CutoffKind
from fairshift.metrics.skill import FLAW_WORDS, flaw_of
from fairshift.notices import Notice
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import search_title
from fairshift.questions.shared.frontier_words import columns_used, point_label, price
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.search import Choice, Prospects, Reach, Search
from fairshift.render import formats
from fairshift.render.blocks import Block, Cells, Command, Heading, Say, Sheet
from fairshift.render.comparison import figures_row
from fairshift.render.finding import interval_text, pair_measure, sentence
from fairshift.render.standards import figure, standard_name
from fairshift.text import Column, Group, Part, Text, joined, listed, sentences

_WITH_INTERVAL = "{name}: {value} (95% CI {interval})."


def search_statement(search: Search) -> Text:
    """Return what the search found, its held-out figures and cost, and why it missed, if it did."""
    choice = search.choice
    if choice is None:
        return Text(
            "No setting is offered: each gives nearly everyone one decision, does no better than "
            "selecting at random, or cannot be assessed on these rows."
        )
    finding = search.result.metrics.finding(choice.point, search.goal.standard, with_others=False)
    statement = [
        _conclusion(search, choice, finding),
        *_figures(search, choice.point),
        _cost(search, choice.point),
    ]
    if choice.reach is Reach.OUT_OF_REACH:
        statement += _obstacles(search, choice.point, finding)
    return sentences(*statement)


def _conclusion(search: Search, choice: Choice, finding: Finding) -> Text:
    """Return whether the goal was met, and by which setting."""
    setting = point_label(search.result.metrics.points[choice.point])
    if search.missed and finding.cause and choice.reach is not Reach.OUT_OF_REACH:
        template = "{verdict} Setting most likely to meet the target: {setting}."
        return Text(template, verdict=sentence(finding), setting=setting)
    if search.missed:
        return Text(
            "Target missed ({figures}). Nearest useful setting: {setting}.",
            figures=joined(metric.label for metric in search.missed),
            setting=setting,
        )
    if not search.goal.seeks_target:
        template = "Fairest setting within that loss of accuracy: {setting}."
    elif finding.estimated:
        template = "Accepted, though the groups are only estimated. Setting: {setting}."
    elif finding.cause:
        template = (
            "Accepted, though there are too few people to show that it meets the target. Setting: "
            "{setting}."
        )
    else:
        template = "Target met on held-out rows. Setting: {setting}."
    return Text(template, setting=setting)


def _figures(search: Search, at: int) -> list[Text]:
    """Return a short sentence for each held-out figure that the goal is about, at one point."""
    curve = search.result.metrics
    figures = []
    for finding in curve.finding(at, search.goal.standard, with_others=False).required:
        pair = finding.lead
        if not pair:
            continue
        criterion = finding.criterion
        name: Part = pair_measure(pair, criterion)
        value: Part = figure(criterion, float(pair.estimate(criterion).value))
        interval: Part = interval_text(pair, criterion)
        figures.append(Text(_WITH_INTERVAL, name=name, value=value, interval=interval))
    for metric in search.goal.floors(curve.counts[at]):
        estimate = curve.estimates[metric][at]
        template = "{name}: {value}." if math.isnan(estimate.low) else _WITH_INTERVAL
        value = formats.value(metric, estimate.value)
        interval = formats.interval(metric, estimate)
        figures.append(Text(template, name=metric.label, value=value, interval=interval))
    return figures or [Text("There are not two groups to compare.")]


def _cost(search: Search, at: int) -> Text:
    return Text("Cost: {cost}", cost=price(search.result.metrics, at))


def _obstacles(search: Search, at: int, finding: Finding) -> Iterator[Text]:
    """Yield why the goal is out of reach: a small group, or the price of the fairness target."""
    pair = finding.lead
    if pair and pair.fails and pair.minor:
        group = Group(pair.attribute, pair.minor)
        yield Text("Too few people are in {group} for the constraint to cover it.", group=group)
    if not search.goal.seeks_target:
        return

    without_floors = Goal(search.goal.standard)
    fair_points = np.flatnonzero(Prospects.of(search.result, without_floors).slack >= 0)
    if not len(fair_points):
        yield Text("No setting of this model reaches the target, at any cost.")
        return
    loosest_fair = int(fair_points[-1])
    if loosest_fair == at:
        return
    curve = search.result.metrics
    setting = point_label(curve.points[loosest_fair])
    yield Text("Loosest setting that is fair enough: {setting}.", setting=setting)
    yield from _figures(search, loosest_fair)
    flaw = flaw_of(curve.counts.everyone[loosest_fair], curve.expected[loosest_fair])
    if flaw:
        yield Text("But it {flaw}.", flaw=FLAW_WORDS[flaw])
    else:
        yield _cost(search, loosest_fair)


def search_notice(search: Search) -> Notice:
    """Return the search's statement as a notice, which is a warning if the goal was missed."""
    statement = search_statement(search)
    if search.is_met:
        return Notice("search", statement)
    curve = search.result.metrics
    if curve.holds is CutoffKind.THRESHOLD and curve.has_collapsed.any():
        message = sentences(statement, "Fixing the selection rate may do better.")
        return Notice("search", message, warning=True, settings=("rate=labels",))
    return Notice("search", statement, warning=True)


def search_record(work: Workspace, search: Search, pin: str) -> list[Block]:
    """Return a report's section on the search that found the pin of this name.

    It lists every setting that was tried, and the command that repeats the search.
    """
    result = search.result
    goal = search.goal
    aim = Text(
        "The search was for {goal}, with {attributes} protected.",
        goal=standard_name(goal.standard) if goal.seeks_target else "the fairest setting",
        attributes=listed(Column, result.settings.roles.protected),
    )
    metrics = [Metric.ACCURACY, Metric.PRECISION, Metric.RECALL, goal.metric]
    rows = []
    for at, point in enumerate(result.frontier.points):
        row: Cells = {"Setting": point_label(point)}
        counts = pooled(result.metrics.counts[at])
        rows.append(row | figures_row(counts, metrics, result.cohort.outcome))

    keywords = goal.keywords(result.settings.notion)
    command = ""
    if keywords:
        command = Repeat.of_search(work, result, result.settings, keywords).command()
    return [
        Heading(search_title(pin)),
        Say(aim, search_statement(search)),
        Say(Text("{count} settings were tried.", count=len(rows)), columns_used(result.cohort)),
        Sheet(rows),
        Command(command),
    ]

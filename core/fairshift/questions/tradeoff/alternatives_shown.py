"""The search for alternatives to the current process, as a card, sentences, a table and a chart.

A candidate's cost, or loss, is the rise in the share of those selected who have the bad outcome.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.cell_suppression import pooled
from fairshift.metrics.comparison import Process
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.disclosure import as_shown
from fairshift.metrics.finding import Verdict
from fairshift.metrics.judging import judge_decisions, judge_model
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Standard
from fairshift.notices import Notice
from fairshift.options import Keywords
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.shared.frontier_charts import today_mark
from fairshift.questions.shared.frontier_words import (
    UNDER_CURRENT_PROCESS,
    columns_used,
    compared_groups,
)
from fairshift.questions.shared.setting_card import CURRENT_PROCESS, baseline_facts
from fairshift.questions.tradeoff.alternatives import (
    Alternative,
    Alternatives,
    SearchVerdict,
    setting_name,
)
from fairshift.questions.tradeoff.contest import Merit
from fairshift.questions.tradeoff.goal import Goal
from fairshift.render import formats, style
from fairshift.render.blocks import Block, Cells, Command, Heading, Say, Sheet
from fairshift.render.card import Badge, Card, Chip
from fairshift.render.charts import fairness_axis, target_line
from fairshift.render.finding import figure_text, sentence, verdict_word
from fairshift.render.finding_card import Fact, finding_card
from fairshift.render.phrases import TODAY, among_favoured, bad_share_text
from fairshift.render.scene import Chart
from fairshift.render.standards import figure_name, standard_name
from fairshift.text import Part, Text, sentences

_RECOMMENDED = "Recommended"
_TARGET, _FINDING, _WHY_LISTED = "Target", "Against current process", "Why listed"
_MERITS = {
    Merit.TARGET: "This model's best setting for the target",
    Merit.AS_GOOD: "This model's fairest setting with no significant cost",
    Merit.FAIRER: "This model's lowest-cost gain in fairness",
}
_FINDINGS = {
    SearchVerdict.AS_GOOD: "fairer, performs as well",
    SearchVerdict.COSTS: "fairer, at a cost",
    SearchVerdict.TOO_FEW: "cannot tell",
    SearchVerdict.NONE: "not clearly fairer",
}
# The colour, size and symbol of the dots of each whole frontier.
_LOOKS = ((style.BLUE, 6, "circle"), (style.ORANGE, 6, "square"), (style.GREEN, 7, "diamond"))
_BADGES = {
    SearchVerdict.AS_GOOD: Badge("Found", "✓", "good"),
    SearchVerdict.COSTS: Badge("Has a cost", "!", "open"),
    SearchVerdict.TOO_FEW: Badge("Cannot tell", "?", "open"),
    SearchVerdict.NONE: Badge("None found", "–", "plain"),
}
_SECOND_CHOICES = {
    Verdict.MEETS: "A listed model performs as well as the current process, and meets the target.",
    Verdict.FAILS: "A listed model performs as well as the current process and is fairer, but "
    "fails the target.",
    Verdict.CANNOT_TELL: "A listed model performs as well as the current process and is "
    "fairer, but it is uncertain whether it meets the target.",
}
_ADVICE = {
    SearchVerdict.AS_GOOD: "Check which columns it relies on, and take it to a review.",
    SearchVerdict.COSTS: "Weigh that cost against the gain, and compare candidates in a review.",
    SearchVerdict.TOO_FEW: "Add more people with known outcomes, and search again.",
    SearchVerdict.NONE: "Keep the report as a record. With more columns, a search may find one.",
}


def alternatives_card(search: Alternatives, shown: Process) -> Card:
    """Return the search's card. `shown` is the best candidate, or else the current process."""
    outcome = search.outcome
    finding = shown.finding(search.terms.goal.standard)
    advice = _ADVICE[search.verdict]
    subject = "The recommended alternative" if search.best else shown.name
    card = finding_card(finding, shown.counts, outcome, outcome, subject, advice)
    card = replace(card, banner=Chip(_answer(search), _BADGES[search.verdict]))
    best = search.best
    if best is None:
        return card
    loss = search.loss_of(best)
    cost = among_favoured(
        best.counts.everyone, search.today.everyone, outcome, UNDER_CURRENT_PROCESS, loss
    )
    return card.with_facts(
        *baseline_facts(finding, shown.counts, shown.baseline, CURRENT_PROCESS),
        ("Cost", cost),
        ("Second choice", _about_second_choice(search)),
    )


def _answer(search: Alternatives) -> str:
    """Return, in a sentence, whether a fairer process performs as well as the current one."""
    if search.best is None:
        if search.verdict is SearchVerdict.TOO_FEW:
            return "There are too few rows to tell how fair the current process is."
        return "No alternative is clearly fairer than the current process."
    if search.verdict is SearchVerdict.AS_GOOD:
        return "A fairer alternative performs as well as the current process."

    # If another candidate performs as well, the answer must not seem to deny that.
    has_second_choice = bool(_performing_as_well(search))
    if search.verdict is SearchVerdict.TOO_FEW:
        template = "There are too few rows to tell whether {candidate} performs as well."
        if search.best.counts.everyone.favours_unlabelled:
            template = "Too few outcomes are known to tell whether {candidate} performs as well."
        candidate = "the recommended alternative" if has_second_choice else "a fairer alternative"
        return Text(template, candidate=candidate)
    if has_second_choice:
        return "The recommended alternative is fairer, but selects more people with a bad outcome."
    return "A fairer alternative exists, but none was found that performs as well."


def _performing_as_well(search: Alternatives) -> list[Alternative]:
    return [each for each in search.tried if search.verdict_on(each) is SearchVerdict.AS_GOOD]


def _second_choice(search: Alternatives) -> Alternative | None:
    """Return the fairest candidate that performs as well, unless the best one does."""
    candidates = _performing_as_well(search)
    if not candidates or search.best in candidates:
        return None
    metric = search.terms.goal.metric

    def fairness(candidate: Alternative) -> Floats:
        return metric.direction * candidate.counts.estimate(metric).value

    return max(candidates, key=fairness)


def _about_second_choice(search: Alternatives) -> str:
    candidate = _second_choice(search)
    if candidate is None:
        return ""
    return _SECOND_CHOICES[candidate.process.finding(search.terms.goal.standard).verdict]


def candidate_rank(search: Alternatives, candidate: Alternative) -> str:
    """Return the words by which the card refers to a candidate, if it does."""
    if candidate is search.best:
        return _RECOMMENDED
    return "second choice" if candidate is _second_choice(search) else ""


def alternatives_statement(search: Alternatives) -> Text:
    """Return the card's content as sentences, with no small group, for a record or a notice."""
    standard = search.terms.goal.standard
    aim = Text("The search was for {standard}.", standard=standard_name(standard))
    if search.best is None:
        finding = as_shown(search.todays_finding, pooled(search.today))
        verdict = Text("Current process. {verdict}", verdict=sentence(finding))
        return sentences(aim, _answer(search), verdict)
    best = search.best.process.pooled()
    verdict = Text(
        "Recommended: {name}. {verdict}", name=best.name, verdict=sentence(best.finding(standard))
    )
    facts = alternatives_card(search, best).facts
    return sentences(aim, _answer(search), verdict, _as_paragraph(facts))


def _as_paragraph(facts: Iterable[Fact]) -> Text:
    return sentences(*(Text("{name}: {fact}", name=name, fact=fact) for name, fact in facts))


def alternatives_evidence(search: Alternatives) -> list[Fact]:
    """Return how sure the search's answer is, and how much was tried."""
    facts = list(_certainty(search, search.best)) if search.best else []
    on_frontiers = sum(len(path.frontier.points) for path in search.paths.values())
    tried = Text(
        "{settings} settings, at the current selection rate, on {people:,} held-out people.",
        settings=on_frontiers + len(search.off_paths),
        people=search.today.everyone.n,
    )
    if not search.terms.may_infer_groups:
        tried = sentences(tried, "None infers anyone's group.")
    return [*facts, ("Tried", tried)]


def _certainty(search: Alternatives, best: Alternative) -> Iterator[Fact]:
    if not best.counts.everyone.favours_unlabelled:
        loss = search.loss_of(best)
        interval = Text(
            "95% CI {low} to {high} percentage points, allowing for the choice among many models.",
            low=formats.signed(100 * float(loss.low), 1),
            high=formats.signed(100 * float(loss.high), 1),
        )
        yield "Change in bad-outcome rate", interval
        template = "A rise of up to {tolerance:.3g} pp counts as performing as well."
        yield "Tolerance", Text(template, tolerance=100 * search.tolerance)
    if not best.is_surely_fairer:
        yield "Gain in fairness", "Not statistically significant."
    template = "The same model wins in {share:.0%} of bootstrap resamples."
    yield "Stability", Text(template, share=search.stability)


def alternatives_sheet(search: Alternatives, *, whole: bool = False) -> Sheet:
    """Return a table of the current process and the listed candidates, the best first.

    The `whole` table, which is for a report, adds every other setting that was tried, and has no
    group of under five people.
    """
    standard = search.terms.goal.standard

    def row(name: Part, counts: Counts, loss: Estimate | None) -> Cells:
        """`loss` is None for the current process, which is judged as decisions already made."""
        judge = judge_decisions if loss is None else judge_model
        pair = judge(pooled(counts) if whole else counts, standard.main).lead
        selection_rate = counts.estimate(Metric.FAVOURABLE_RATE).value
        return {
            "Process": name,
            figure_name(standard.main): figure_text(pair, standard.main) if pair else "",
            **compared_groups(pair),
            Metric.BAD_AMONG_FAVOURED.label: bad_share_text(counts.everyone),
            "Change (pp)": _loss_text(counts, loss),
            Metric.FAVOURABLE_RATE.label: formats.percent(selection_rate),
        }

    rows = [row(TODAY, search.today, None)]
    for candidate in search.best_first:
        cells = row(candidate.process.name, candidate.counts, search.loss_of(candidate))
        cells[_TARGET] = verdict_word(candidate.process.finding(standard))
        cells[_FINDING] = _FINDINGS[search.verdict_on(candidate)]
        cells[_WHY_LISTED] = _why_listed(search, candidate)
        rows.append(cells)
    if whole:
        rows += [row(*setting) for setting in _unlisted_settings(search)]
    return Sheet(rows, details=[Metric.FAVOURABLE_RATE.label])


def _loss_text(counts: Counts, loss: Estimate | None) -> Part:
    if loss is None:
        return ""
    if counts.everyone.favours_unlabelled:
        return "unknown"
    return formats.points_with_interval(loss)


def _why_listed(search: Alternatives, candidate: Alternative) -> str:
    if rank := candidate_rank(search, candidate):
        return rank
    if candidate.dropped:  # it is its model's only setting, and so was not picked from several
        return ""
    return next((words for merit, words in _MERITS.items() if merit in candidate.merits), "")


def _unlisted_settings(search: Alternatives) -> Iterator[tuple[Text, Counts, Estimate]]:
    """Yield the name, counts and loss of each point of a frontier that is not a listed one."""
    listed = {(candidate.settings, candidate.index) for candidate in search.tried}
    for path in search.paths.values():
        curve = path.metrics
        for at, point in enumerate(curve.points):
            index = -1 if point.is_unconstrained else at
            if (path.settings, index) not in listed:
                yield setting_name(path, at), curve.counts[at], curve.losses[at]


def alternatives_record(work: Workspace, search: Alternatives, title: Part) -> list[Block]:
    """Return a report's section on the search, with the command that repeats it."""
    terms = search.terms
    first = next(iter(search.paths.values()))
    notion = first.settings.notion
    keywords: Keywords = {}
    is_default_goal = not terms.is_required and terms.goal == Goal(Standard(notion))
    if not is_default_goal:
        keywords |= terms.goal.keywords(notion) or {}
    keywords |= {
        "alternatives": True,
        "inferred_groups": terms.may_infer_groups,
        "tolerance": terms.tolerance,
    }
    settings = replace(first.settings, close_gap=False)  # a search turns it on by itself
    return [
        Heading(title),
        Say(alternatives_statement(search)),
        Say(_as_paragraph(alternatives_evidence(search)), columns_used(first.cohort)),
        alternatives_sheet(search, whole=True),
        Command(Repeat.of_search(work, first, settings, keywords).command()),
    ]


def alternatives_notice(search: Alternatives) -> Notice:
    evidence = _as_paragraph(alternatives_evidence(search))
    return Notice("search", sentences(alternatives_statement(search), evidence))


def alternatives_chart(search: Alternatives) -> Chart:
    """Return the chart of every setting's good-outcome rate against its fairness.

    Where outcomes are missing, a setting is drawn at the worst rate that they allow.
    """
    metric = search.terms.goal.metric

    def position(counts: Counts) -> Floats:
        """Return an array of (x or y, setting)."""
        bad_rate = counts.everyone.bad_among_favoured()
        at_worst = np.where(counts.everyone.favours_unlabelled, bad_rate.high, bad_rate.value)
        fairness = counts.estimate(metric).value
        return np.array([np.atleast_1d(fairness), np.atleast_1d(1 - at_worst)])

    current = position(search.today)
    current_x, current_y = current[:, 0]
    frontiers = {name: position(path.metrics.counts) for name, path in search.paths.items()}
    single_models = search.off_paths
    singles = [position(candidate.counts) for candidate in single_models]
    every_x, every_y = np.hstack([current, *singles, *frontiers.values()])
    x_range = style.span(every_x, pad=0.1)
    y_range = style.span(every_y, pad=0.1)

    traces = [style.line(x_range, [current_y, current_y], style.GREY, width=1)]
    traces += target_line(search.terms.goal.standard.main, x_range, y_range)
    for (name, (x, y)), look in zip(frontiers.items(), _LOOKS, strict=False):
        traces.append(style.dots(x, y, *look, name=style.plain(name)))
    if singles:
        x, y = np.hstack(singles)
        hover = [style.plain(candidate.process.name) for candidate in single_models]
        name = "Trees without one column"
        traces.append(style.dots(x, y, style.PINK, 8, "x", name=name, hovertext=hover))
    traces += today_mark(current_x, current_y, x_range)
    if search.best:
        x, y = position(search.best.counts)[:, 0]
        traces.append(style.ring(x, y) | {"name": _RECOMMENDED, "showlegend": True})

    template = "Share of those selected with {outcome}"
    if any(candidate.counts.everyone.favours_unlabelled for candidate in search.tried):
        template = "Share of those selected with {outcome}, at worst"
    y_title = Text(template, outcome=replace(search.outcome.favourable_label, longest=25))
    layout = style.layout(
        fairness_axis(metric, x_range, search.today),
        style.axis(y_title, y_range, tickformat=".1~%"),
        legend=True,
    )
    title = "Good outcomes against fairness, at the current selection rate"
    return Chart(title, layout, traces, height=380)

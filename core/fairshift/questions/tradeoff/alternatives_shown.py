"""The search for alternatives, in sentences, a sheet and a chart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.metrics.cell_suppression import pooled
from fairshift.metrics.comparison import Process
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.disclosure import as_shown
from fairshift.metrics.judging import judge_decisions, judge_model
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Standard
from fairshift.notices import Notice, quoted
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.shared.frontier_charts import today_mark
from fairshift.questions.shared.frontier_words import columns_used
from fairshift.questions.shared.setting_card import baseline_facts
from fairshift.questions.tradeoff.alternatives import (
    Alternative,
    Alternatives,
    SearchVerdict,
    setting_name,
)
from fairshift.questions.tradeoff.contest import Merit
from fairshift.questions.tradeoff.goal import Goal
from fairshift.render import formats, style
from fairshift.render.blocks import Block, Command, Heading, Say, Sheet
from fairshift.render.card import Badge, Card, Chip
from fairshift.render.charts import fairness_axis, target_line
from fairshift.render.finding import (
    figure_text,
    pair_groups,
    sentence,
    verdict_sentence,
    verdict_word,
)
from fairshift.render.finding_card import finding_card
from fairshift.render.phrases import TODAY, among_favoured, bad_share_text
from fairshift.render.scene import Chart
from fairshift.render.standards import figure_name, standard_name
from fairshift.text import Text, as_label, as_plain

_MERITS = {
    Merit.TARGET: "its model's best for the target",
    Merit.AS_GOOD: "its model's fairest with no clear loss",
    Merit.FAIRER: "its model's cheapest that is fairer",
}
_FINDINGS = {
    SearchVerdict.AS_GOOD: "does as well",
    SearchVerdict.COSTS: "has a cost",
    SearchVerdict.TOO_FEW: "cannot tell",
    SearchVerdict.NONE: "not clearly fairer",
}
_LOOKS = ((style.BLUE, 6, "circle"), (style.ORANGE, 6, "square"), (style.GREEN, 7, "diamond"))
_BADGES = {
    SearchVerdict.AS_GOOD: Badge("Found", "✓", "good"),
    SearchVerdict.COSTS: Badge("Has a cost", "!", "open"),
    SearchVerdict.TOO_FEW: Badge("Cannot tell", "?", "open"),
    SearchVerdict.NONE: Badge("None found", "–", "plain"),
}
_ADVICE = {
    SearchVerdict.AS_GOOD: "Look inside that model, and pin it for a review.",
    SearchVerdict.COSTS: "Weigh that cost against the gain. Pin a few candidates for a review.",
    SearchVerdict.TOO_FEW: "Add more people with known outcomes, and search again.",
    SearchVerdict.NONE: "Keep the report as a record. Further columns may do better.",
}


def alternatives_card(found: Alternatives, shown: Process) -> Card:
    """`shown` is the search's pick or, with none, today's process."""
    finding, outcome = shown.finding(found.terms.goal.standard), found.outcome
    card = finding_card(finding, shown.counts, outcome, outcome, shown.name, _ADVICE[found.verdict])
    card = replace(card, banner=Chip(_answer(found), _BADGES[found.verdict]))
    if (best := found.best) is None:
        return card
    loss = found.loss_of(best)
    return card.with_facts(
        *baseline_facts(finding, shown.counts, shown.baseline, "today"),
        (
            "Cost",
            among_favoured(best.counts.everyone, found.today.everyone, outcome, "today", loss),
        ),
        ("Second choice", _second_choice(found)),
    )


def _answer(found: Alternatives) -> str:
    """Whether a fairer process does as well as today's."""
    if (best := found.best) is None:
        if found.verdict is SearchVerdict.TOO_FEW:
            return "There are too few rows to tell how fair today's process is."
        return "No alternative is clearly fairer than today's process."
    if found.verdict is SearchVerdict.AS_GOOD:
        return "A fairer process does as well as today's."
    if found.verdict is SearchVerdict.TOO_FEW:
        lacking = "labels" if best.counts.everyone.favours_unlabelled else "rows"
        which = "the best for the target" if _as_good(found) else "a fairer process"
        return f"There are too few {lacking} to tell whether {which} does as well."
    if _as_good(found):
        return "The best for the target has a cost."
    return "None was found that is fairer and does as well. A fairer one has a cost."


def _as_good(found: Alternatives) -> list[Alternative]:
    return [each for each in found.tried if found.verdict_on(each) is SearchVerdict.AS_GOOD]


def _second_choice(found: Alternatives) -> Text | str:
    """The fairest that does as well, if the pick does not."""
    as_good, goal = _as_good(found), found.terms.goal
    if not as_good or found.best in as_good:
        return ""
    metric = goal.metric
    fairest = max(as_good, key=lambda each: metric.direction * each.counts.estimate(metric).value)
    verdict = sentence(fairest.process.pooled().finding(goal.standard))
    return Text(
        "{name}, does as well as today. {verdict}", name=fairest.process.name, verdict=verdict
    )


def alternatives_statement(found: Alternatives) -> str:
    """The card's content as sentences, with no small group, for a record or a notice."""
    standard = found.terms.goal.standard
    said = [f"The search was for {standard_name(standard)}.", _answer(found)]
    if found.best is None:
        today = as_shown(found.todays_finding, pooled(found.today))
        return " ".join([*said, f"As for today's process: {verdict_sentence(today)}"])
    process = found.best.process.pooled()
    said.append(f"{process.name}. {verdict_sentence(process.finding(standard))}")
    facts = alternatives_card(found, process).facts
    return " ".join([*said, *(f"{heading}: {as_plain(fact)}" for heading, fact in facts)])


def alternatives_evidence(found: Alternatives) -> str:
    best, parts = found.best, []
    if best and not best.counts.everyone.favours_unlabelled:
        loss = found.loss_of(best)
        low, high = (formats.signed(100 * float(end), 1) for end in (loss.low, loss.high))
        parts.append(
            "Allowing for chance and for the choosing, that change among the favoured lies between "
            f"{low} and {high} points; up to {100 * found.tolerance:.3g} counts as doing as well."
        )
    if best and not best.is_surely_fairer:
        parts.append("The gain in fairness could be chance.")
    if best:
        parts.append(
            f"With the people resampled, the same model wins {found.stability:.0%} of the time."
        )
    settings = sum(len(each.frontier.points) for each in found.paths.values())
    parts.append(
        f"{settings + len(found.off_paths)} settings were tried at today's rate, on "
        f"{found.today.everyone.n:,} people whom they were not fitted on."
    )
    if not found.terms.may_infer_groups:
        parts.append("None infers anyone's group.")
    return " ".join(parts)


def alternatives_sheet(found: Alternatives, *, whole: bool = False) -> pd.DataFrame:
    """Those that stand out or, for a report, the `whole` list with no group under five."""
    standard = found.terms.goal.standard

    def row(name: str, counts: Counts, loss: Estimate | None, note: str = "") -> dict[str, str]:
        change = "" if loss is None else formats.points_with_interval(loss)
        judge = judge_decisions if loss is None else judge_model
        pair = judge(pooled(counts) if whole else counts, standard.main).lead
        return {
            "Process": name,
            figure_name(standard.main): as_plain(figure_text(pair, standard.main)) if pair else "",
            "Groups": " against ".join(map(as_label, pair_groups(pair))) if pair else "",
            Metric.BAD_AMONG_FAVOURED.label: bad_share_text(counts.everyone),
            "Change, in points": "unknown"
            if loss and counts.everyone.favours_unlabelled
            else change,
            "Favoured": formats.percent(counts.estimate(Metric.FAVOURABLE_RATE).value),
            "Finding": note,
        }

    rows = [row(TODAY, found.today, None)]
    for each in found.best_first:
        is_pick = each is found.best or not each.dropped
        why = [text for merit, text in _MERITS.items() if merit in each.merits and is_pick][:1]
        why = ["the search's pick"] if each is found.best else why
        target = f"target: {verdict_word(each.process.finding(standard))}"
        note = "; ".join([_FINDINGS[found.verdict_on(each)], target, *why])
        rows.append(row(each.process.name, each.counts, found.loss_of(each), note))
    listed_already = {(each.settings, each.index) for each in found.tried}
    for path in found.paths.values() if whole else ():
        curve = path.metrics
        rows += [
            row(setting_name(path, at), curve.counts[at], curve.losses[at])
            for at, point in enumerate(curve.points)
            if (path.settings, -1 if point.is_unconstrained else at) not in listed_already
        ]
    return pd.DataFrame(rows)


def alternatives_record(work: Workspace, found: Alternatives, title: str) -> list[Block]:
    """For a report, which can then be filed as the record of the search."""
    terms, first = found.terms, next(iter(found.paths.values()))
    is_usual = not terms.is_required and terms.goal == Goal(Standard(first.settings.notion))
    asked = {
        **({} if is_usual else terms.goal.keywords(first.settings.notion) or {}),
        "alternatives": True,
        "inferred_groups": terms.may_infer_groups,
        "tolerance": terms.tolerance,
    }
    settings = replace(first.settings, close_gap=False)
    return [
        Heading(title),
        Say(alternatives_statement(found)),
        Say(alternatives_evidence(found), columns_used(first.cohort)),
        Sheet(alternatives_sheet(found, whole=True)),
        Command(Repeat.of_search(work, first, settings, asked).command()),
    ]


def alternatives_notice(found: Alternatives) -> Notice:
    return Notice("search", f"{alternatives_statement(found)} {alternatives_evidence(found)}")


def alternatives_chart(found: Alternatives) -> Chart:
    """Where outcomes are missing, a setting is drawn at the worst that they allow."""
    metric = found.terms.goal.metric

    def place(counts: Counts) -> tuple[Floats, Floats]:
        bad = counts.everyone.bad_among_favoured()
        worst = np.where(counts.everyone.favours_unlabelled, bad.high, bad.value)
        return np.atleast_1d(counts.estimate(metric).value), np.atleast_1d(1 - worst)

    today, paths = (
        place(found.today),
        {name: place(each.metrics.counts) for name, each in found.paths.items()},
    )
    dropped = found.off_paths
    lone = np.array([place(each.counts) for each in dropped]).reshape(-1, 2).T
    wide, up = (
        style.span(today[at], lone[at], *(p[at] for p in paths.values()), pad=0.1) for at in (0, 1)
    )
    traces = [
        style.line(wide, [today[1][0]] * 2, style.GREY, width=1),
        *target_line(found.terms.goal.standard.main, wide, up),
        *(
            style.dots(*paths[n], *look, name=style.plain(n))
            for n, look in zip(paths, _LOOKS, strict=False)
        ),
    ]
    if dropped:
        hover = [style.plain(each.process.name) for each in dropped]
        traces.append(
            style.dots(
                lone[0],
                lone[1],
                style.PINK,
                8,
                "x",
                name="Trees without one column",
                hovertext=hover,
            )
        )
    traces += today_mark(today[0][0], today[1][0], wide)
    if found.best:
        x, y = place(found.best.counts)
        traces.append(style.ring(x[0], y[0]) | {"name": "The search's pick", "showlegend": True})
    is_range = any(each.counts.everyone.favours_unlabelled for each in found.tried)
    good = (
        f"{quoted(found.outcome.favourable_name, 25)} among the favoured{', at worst' * is_range}"
    )
    layout = style.layout(
        fairness_axis(metric, wide, found.today),
        style.axis(good, up, tickformat=".1~%"),
        legend=True,
    )
    return Chart("Quality against fairness, at today's rate", layout, traces, height=380)

"""The search for alternatives, in sentences, a sheet and a chart."""

from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.finding import Verdict, judge
from fairshift.metrics.pooling import pooled
from fairshift.metrics.rates import Estimate
from fairshift.notices import Notice, quoted
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import ALTERNATIVES_TITLE
from fairshift.questions.tradeoff.alternatives import (
    Alternative,
    Alternatives,
    SearchVerdict,
    setting_name,
)
from fairshift.questions.tradeoff.charts import today_mark
from fairshift.questions.tradeoff.contest import Merit
from fairshift.questions.tradeoff.search import goal_for
from fairshift.questions.tradeoff.words import columns_used
from fairshift.questions.workspace import Workspace
from fairshift.render import formats, style
from fairshift.render.blocks import Block, Command, Heading, Say, Sheet
from fairshift.render.charts import target_line
from fairshift.render.finding import mentions, pair_names, verdict_sentence, verdict_word
from fairshift.render.phrases import TODAY, among_favoured, bad_share_text
from fairshift.render.scene import Chart
from fairshift.render.small_groups import small_names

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


def alternatives_headline(found: Alternatives) -> str:
    best, metric = found.best, found.terms.goal.metric
    figure = metric.label.lower()
    today = formats.brief(metric, found.today.estimate(metric).value)
    if best is None:
        lead = f"None was found: no alternative is clearly fairer than today's {figure} of {today}."
        if found.verdict is SearchVerdict.TOO_FEW:
            lead = f"There are too few rows to tell. Today's {figure} of {today} could be far off."
        return " ".join([lead, *_todays_failure(found)])
    everyone, goal = best.counts.everyone, found.terms.goal
    as_good = [each for each in found.tried if found.verdict_on(each) is SearchVerdict.AS_GOOD]
    which = "the best for the target" if as_good else "a fairer process"
    lead = {
        SearchVerdict.AS_GOOD: "A fairer process does as well as today's.",
        SearchVerdict.COSTS: (
            "The best for the target has a cost."
            if as_good
            else "None was found that is fairer and does as well. A fairer one has a cost."
        ),
        SearchVerdict.TOO_FEW: (
            f"There are too few {'labels' if everyone.favours_unlabelled else 'rows'} to tell "
            f"whether {which} does as well."
        ),
    }[found.verdict]

    def step(each: Alternative) -> str:
        model = each.process.name if each.dropped else each.settings.learner.name
        reached, low, high = (
            formats.brief(metric, x) for x in astuple(each.counts.estimate(metric))
        )
        return f"{model}: the {figure} goes from {today} to {reached} ({low} to {high})"

    said = [lead, f"{step(best)}."]
    if pair := judge(pooled(found.today)).lead:
        rates = zip(pair_names(pair), pair.rates, pair.rates_in(best.counts), strict=True)
        moves = (f"{n} from {formats.share(was)} to {formats.share(now)}" for n, was, now in rates)
        said += [f"Share favoured: {', '.join(moves)}."] * (not small_names(found.today))
    said.append(
        among_favoured(everyone, found.today.everyone, found.outcome, "today", found.loss_of(best))
    )
    if goal.level is not None:
        meets = (
            "seems, on estimated groups, to meet" if best.process.finding(0).estimated else "meets"
        )
        span = best.counts.estimate(metric)
        is_close = not found.missed and span.low < goal.level < span.high
        doubt = ", though chance could undo that" * bool(is_close)
        said.append(f"It {'is not shown to meet' if found.missed else meets} the target{doubt}.")
    if as_good and best not in as_good:
        fairest = max(
            as_good, key=lambda each: metric.direction * each.counts.estimate(metric).value
        )
        falls_short = goal.missed(
            fairest.counts, found.today, fairest.process.finding(goal.ratio or 0)
        )
        but = ", but is not shown to meet it" if falls_short else ""
        said.append(f"A second choice does as well as today{but}. {step(fairest)}.")
    return " ".join(said)


def alternatives_advice(found: Alternatives) -> str:
    return {
        SearchVerdict.AS_GOOD: "Look inside that model, and pin it for a review.",
        SearchVerdict.COSTS: "Weigh that cost against the gain. Pin a few candidates for a review.",
        SearchVerdict.TOO_FEW: "Add more people with known outcomes, and search again.",
        SearchVerdict.NONE: "Keep the report as a record. Further columns may do better.",
    }[found.verdict]


def _todays_failure(found: Alternatives) -> Iterator[str]:
    """Finding nothing better must not read as a pass, where a smaller group is behind."""
    finding = judge(found.today, found.terms.goal.ratio or FOUR_FIFTHS)
    if finding.verdict is not Verdict.MEETS:
        yield f"As for today's process: {verdict_sentence(finding)}"
    shown = judge(pooled(found.today), finding.target).lead
    if shown and shown.fails:
        behind, ahead = pair_names(shown)
        yield f"The ratio of {behind} to {ahead} is {shown.ratio:.2f}."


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
        finding = best.process.pooled().finding(found.terms.goal.ratio or 0)
        parts += [verdict_sentence(finding)] if finding.cause else []
        parts += mentions(finding)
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
    metric = found.terms.goal.metric

    def row(name: str, counts: Counts, loss: Estimate | None, note: str = "") -> dict[str, str]:
        change = "" if loss is None else formats.points_with_interval(loss)
        fairness = (pooled(counts) if whole else counts).estimate(metric)
        return {
            "Process": name,
            metric.label: formats.with_interval(metric, fairness),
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
        ratio = found.terms.goal.ratio
        target = [f"target: {verdict_word(each.process.finding(ratio))}"] if ratio else []
        note = "; ".join([_FINDINGS[found.verdict_on(each)], *target, *why])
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


def alternatives_record(work: Workspace, found: Alternatives) -> list[Block]:
    """For a report, which can then be filed as the record of the search."""
    terms, first = found.terms, next(iter(found.paths.values()))
    is_usual = not terms.is_required and terms.goal == goal_for(first.settings.notion)
    asked = {
        **({} if is_usual else terms.goal.keywords(first.settings.notion) or {}),
        "alternatives": True,
        "inferred_groups": terms.may_infer_groups,
        "tolerance": terms.tolerance,
    }
    settings = replace(first.settings, close_gap=False)
    return [
        Heading(ALTERNATIVES_TITLE),
        Say(alternatives_headline(found)),
        Say(alternatives_evidence(found), columns_used(first.cohort)),
        Sheet(alternatives_sheet(found, whole=True)),
        Command(Repeat.of_search(work, first, settings, asked).command()),
    ]


def alternatives_notice(found: Alternatives) -> Notice:
    return Notice("alternatives", f"{alternatives_headline(found)} {alternatives_evidence(found)}")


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
        *(
            target_line(found.terms.goal.level or 0, wide, up)
            if metric is Metric.IMPACT_RATIO
            else []
        ),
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
        style.metric_axis(metric, wide), style.axis(good, up, tickformat=".1~%"), legend=True
    )
    return Chart("Quality against fairness, at today's rate", layout, traces, height=380)

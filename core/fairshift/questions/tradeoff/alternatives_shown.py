"""The search for alternatives, in sentences, a sheet and a chart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.pooling import pooled
from fairshift.metrics.rates import Estimate
from fairshift.notices import Notice, quoted
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import ALTERNATIVES_TITLE
from fairshift.questions.tradeoff.alternatives import (
    Alternatives,
    Merit,
    SearchVerdict,
    setting_name,
)
from fairshift.questions.tradeoff.charts import today_mark
from fairshift.questions.tradeoff.search import goal_for
from fairshift.questions.tradeoff.words import columns_used
from fairshift.questions.workspace import Workspace
from fairshift.render import formats, style
from fairshift.render.blocks import Block, Command, Heading, Say, Sheet
from fairshift.render.charts import target_line
from fairshift.render.phrases import TODAY, among_favoured, bad_share_text
from fairshift.render.scene import Chart

_MERITS = {
    Merit.AS_GOOD: "the fairest that seemed to do as well",
    Merit.TARGET: "the cheapest to clear the target on training rows",
    Merit.FAIRER: "the cheapest that was fairer",
}
_LOOKS = ((style.BLUE, 6, "circle"), (style.ORANGE, 6, "square"), (style.GREEN, 7, "diamond"))


def alternatives_headline(found: Alternatives) -> str:
    best, metric = found.best, found.terms.goal.metric
    figure = metric.label.lower()
    today = formats.brief(metric, found.today.estimate(metric).value)
    if best is None and found.verdict is SearchVerdict.TOO_FEW:
        return f"There are too few rows to tell. Today's {figure} of {today} could be far off."
    if best is None or found.verdict is SearchVerdict.NONE:
        return f"None was found: no alternative is clearly fairer than today's {figure} of {today}."
    everyone, reached = (
        best.counts.everyone,
        formats.brief(metric, best.counts.estimate(metric).value),
    )
    lead = {
        SearchVerdict.AS_GOOD: "A fairer process does as well as today's.",
        SearchVerdict.COSTS: (
            "None was found that is fairer and does as well. A fairer one has a cost."
        ),
        SearchVerdict.TOO_FEW: (
            f"There are too few {'labels' if everyone.favours_unlabelled else 'rows'} to tell "
            "whether a fairer process does as well."
        ),
    }[found.verdict]
    cost = among_favoured(
        everyone, found.today.everyone, found.outcome, "today", best.held_out_loss
    )
    model = best.process.name if best.dropped else best.settings.learner.name
    return f"{lead} {model} can take the {figure} from {today} to {reached}. {cost}"


def alternatives_evidence(found: Alternatives) -> str:
    best, parts = found.best, []
    if best and not best.counts.everyone.favours_unlabelled:
        loss = best.held_out_loss
        low, high = (formats.signed(100 * float(end), 1) for end in (loss.low, loss.high))
        parts.append(
            f"Allowing for chance, that change among the favoured lies between {low} and {high} in "
            f"100; up to {100 * found.tolerance:.3g} counts as doing as well."
        )
    if best and not best.is_surely_fairer:
        parts.append("The gain in fairness could be chance.")
    if best and found.terms.is_required and found.missed:
        missed = " and ".join(metric.label.lower() for metric in found.missed)
        parts.append(f"It is not shown to meet the target for {missed}.")
    settings = sum(len(each.frontier.points) for each in found.paths.values())
    settings += len(found.off_paths)
    rows = (
        "The table is small, so they were picked on the rows that also judge them, which "
        "flatters them."
        if found.chose_on_scored_rows
        else f"They were picked on training rows, and judged on {found.today.everyone.n:,} others."
    )
    blind = " None infers anyone's group." * (not found.terms.may_infer_groups)
    return " ".join([*parts, f"{settings} settings were tried at today's rate. {rows}{blind}"])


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
            "Why it stands out": note,
        }

    rows = [row(TODAY, found.today, None)]
    for each in found.best_first:
        is_pick = each is found.best or not each.dropped
        why = ["the search's pick"] * (each is found.best)
        why += [text for merit, text in _MERITS.items() if merit in each.merits and is_pick]
        rows.append(row(each.process.name, each.counts, each.held_out_loss, "; ".join(why)))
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
        "soft_target": not (is_usual or terms.is_required),
        "no_inferred_groups": not terms.may_infer_groups,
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

"""The search for alternatives, in sentences, a sheet and a chart."""

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.notices import Notice, quoted
from fairshift.questions.tradeoff.alternatives import (
    Alternative,
    Alternatives,
    Merit,
    SearchVerdict,
)
from fairshift.questions.tradeoff.charts import today_mark
from fairshift.questions.tradeoff.words import point_aim
from fairshift.render import formats, style
from fairshift.render.charts import target_line
from fairshift.render.phrases import TODAY, among_favoured, bad_share_text
from fairshift.render.scene import Chart

_AIMS = {
    Merit.AS_GOOD: "the fairest that seemed to do as well",
    Merit.TARGET: "the cheapest to clear the target on training rows",
    Merit.FAIRER: "the cheapest that was fairer",
}
_LOOKS = ((style.BLUE, 6, "circle"), (style.ORANGE, 6, "square"), (style.GREEN, 7, "diamond"))


def candidate_name(each: Alternative) -> str:
    model = each.settings.learner.name
    if each.dropped:
        return f"{model} without {quoted(each.dropped)}"
    return f"{model}, {point_aim(each.point)}"


def alternatives_headline(found: Alternatives) -> str:
    best, metric = found.best, found.brief.goal.metric
    figure, today = metric.label.lower(), formats.brief(metric, found.today.estimate(metric).value)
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
        SearchVerdict.COSTS: "None was found that is fairer and does as well. A fairer one has a cost.",
        SearchVerdict.TOO_FEW: (
            f"There are too few {'labels' if everyone.favours_unlabelled else 'rows'} to tell "
            "whether a fairer process does as well."
        ),
    }[found.verdict]
    cost = among_favoured(
        everyone, found.today.everyone, found.outcome, "today", best.held_out_loss
    )
    model = candidate_name(best) if best.dropped else best.settings.learner.name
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
    if best and not best.narrowing.high < 0:
        parts.append("The gain in fairness could be chance.")
    if best and found.brief.is_required and found.missed:
        missed = " and ".join(metric.label.lower() for metric in found.missed)
        parts.append(f"It is not shown to meet the target for {missed}.")
    settings = sum(len(each.everyone.n) for each in found.paths.values())
    settings += len(found.off_paths)
    rows = (
        "The table is small, so they were chosen on the rows that also judge them, which "
        "flatters them."
        if found.chose_on_scored_rows
        else f"They were chosen on training rows, and judged on {found.today.everyone.n:,} others."
    )
    blind = " None infers anyone's group." * (not found.brief.may_infer_groups)
    return " ".join([*parts, f"{settings} settings were tried at today's rate. {rows}{blind}"])


def alternatives_sheet(found: Alternatives) -> pd.DataFrame:
    metric = found.brief.goal.metric

    def row(title: str, counts: Counts, change: str = "", note: str = "") -> dict[str, str]:
        return {
            "Process": title,
            metric.label: formats.with_interval(metric, counts.estimate(metric)),
            Metric.BAD_AMONG_FAVOURED.label: bad_share_text(counts.everyone),
            "Change, in points": change,
            "Favoured": formats.percent(counts.estimate(Metric.FAVOURABLE_RATE).value),
            "Why it is listed": note,
        }

    rows = [row(TODAY, found.today)]
    for each in found.best_first:
        is_known = not each.counts.everyone.favours_unlabelled
        change = formats.points_with_interval(each.held_out_loss) if is_known else "unknown"
        is_pick = each is found.best or not each.dropped
        why = [text for aim, text in _AIMS.items() if aim in each.aims and is_pick]
        rows.append(
            row(
                candidate_name(each),
                each.counts,
                change,
                "; ".join(["chosen"] * (each is found.best) + why),
            )
        )
    return pd.DataFrame(rows)


def alternatives_notice(found: Alternatives) -> Notice:
    return Notice("alternatives", f"{alternatives_headline(found)} {alternatives_evidence(found)}")


def alternatives_chart(found: Alternatives) -> Chart:
    """Where outcomes are missing, a setting is drawn at the worst that they allow."""
    metric = found.brief.goal.metric

    def place(counts: Counts) -> tuple[Floats, Floats]:
        bad = counts.everyone.bad_among_favoured()
        worst = np.where(counts.everyone.favours_unlabelled, bad.high, bad.value)
        return np.atleast_1d(counts.estimate(metric).value), np.atleast_1d(1 - worst)

    today, paths = place(found.today), {name: place(c) for name, c in found.paths.items()}
    dropped = found.off_paths
    lone = np.array([place(each.counts) for each in dropped]).reshape(-1, 2).T
    wide, up = (
        style.span(today[at], lone[at], *(p[at] for p in paths.values()), pad=0.1) for at in (0, 1)
    )
    traces = [
        style.line(wide, [today[1][0]] * 2, style.GREY, width=1),
        *(
            target_line(found.brief.goal.level or 0, wide, up)
            if metric is Metric.IMPACT_RATIO
            else []
        ),
        *(
            style.dots(*paths[n], *look, name=style.plain(n))
            for n, look in zip(paths, _LOOKS, strict=False)
        ),
    ]
    if dropped:
        hover = [style.plain(candidate_name(each)) for each in dropped]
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
        traces.append(style.ring(x[0], y[0]) | {"name": "Chosen", "showlegend": True})
    is_range = any(each.counts.everyone.favours_unlabelled for each in found.tried)
    good = (
        f"{quoted(found.outcome.favourable_name, 25)} among the favoured{', at worst' * is_range}"
    )
    layout = style.layout(
        style.metric_axis(metric, wide), style.axis(good, up, tickformat=".1~%"), legend=True
    )
    return Chart("Quality against fairness, at today's rate", layout, traces, height=380)

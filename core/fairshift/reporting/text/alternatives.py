"""The search for alternatives, in sentences and as a log."""

import pandas as pd

from fairshift.analyses.tradeoff.alternatives import Alternatives, Verdict
from fairshift.analyses.tradeoff.candidates import Aim, Alternative
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.notices import Notice, quoted
from fairshift.reporting.text import formats
from fairshift.reporting.text.costs import among_favoured, bad_share_text
from fairshift.reporting.text.tradeoff import aim

TODAY = "Today's process"
_AIMS = {
    Aim.AS_GOOD: "the fairest that seemed to do as well",
    Aim.TARGET: "the cheapest to clear the target on training rows",
    Aim.FAIRER: "the cheapest that was fairer",
}


def name(each: Alternative) -> str:
    model = each.settings.learner.name
    if each.dropped:
        return f"{model} without {quoted(each.dropped)}"
    return f"{model}, {aim(each.point)}"


def verdict(found: Alternatives) -> str:
    best, metric = found.best, found.brief.goal.metric
    figure, today = metric.label.lower(), formats.brief(metric, found.today.estimate(metric).value)
    if best is None and found.verdict is Verdict.TOO_FEW:
        return f"There are too few rows to tell. Today's {figure} of {today} could be far off."
    if best is None or found.verdict is Verdict.NONE:
        return f"None was found: no alternative is clearly fairer than today's {figure} of {today}."
    everyone, reached = (
        best.counts.everyone,
        formats.brief(metric, best.counts.estimate(metric).value),
    )
    lead = {
        Verdict.AS_GOOD: "A fairer process does as well as today's.",
        Verdict.COSTS: "None was found that is fairer and does as well. A fairer one has a cost.",
        Verdict.TOO_FEW: (
            f"There are too few {'labels' if everyone.favours_unlabelled else 'rows'} to tell "
            "whether a fairer process does as well."
        ),
    }[found.verdict]
    cost = among_favoured(
        everyone, found.today.everyone, found.outcome, "today", best.held_out_loss
    )
    model = name(best) if best.dropped else best.settings.learner.name
    return f"{lead} {model} can take the {figure} from {today} to {reached}. {cost}"


def how_sure(found: Alternatives) -> str:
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


def log_sheet(found: Alternatives) -> pd.DataFrame:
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
            row(name(each), each.counts, change, "; ".join(["chosen"] * (each is found.best) + why))
        )
    return pd.DataFrame(rows)


def alternatives_notice(found: Alternatives) -> Notice:
    return Notice("alternatives", f"{verdict(found)} {how_sure(found)}")

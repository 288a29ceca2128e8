"""Operating points and costs, in the same words on every page and in every report."""

import math
from collections.abc import Iterable, Sequence

from fairshift.cohort.drift import Drift
from fairshift.metrics.change import MixChange
from fairshift.metrics.operating import Costs, Cutoff, CutoffKind, OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, counted
from fairshift.people.labels import Outcome
from fairshift.people.roles import Today
from fairshift.render import formats
from fairshift.text import Column, Group, Number, Part, Text

THRESHOLD_MEANING = "A score at or above the threshold is a positive decision."
RATE_MEANING = (
    "The share of all people who get the favourable decision. Each model gets the threshold that "
    "selects so many, and can only change who they are."
)
PRECISION_IS_RECALL = (
    "The selection rate matches the base rate, so precision and recall nearly agree."
)
ON_RELEASE = "Let go of the slider, and the model is adjusted for this threshold."
TODAY = "Current process"
_NAMED_RATES = {"labels": "matching the base rate", "today": "at the current selection rate"}


def describe_operating_point(point: OperatingPoint) -> Text:
    """Return how scores become decisions, in words that can follow a model's name and a comma."""
    if point.places is not None:
        rule = Text("with {places}", places=counted(point.places, "place"))
    elif point.rate is not None:
        rule = _at_rate(point.rate)
    else:
        threshold = point.best_threshold if point.threshold is None else point.threshold
        rule = Text("at a threshold of {threshold:.6g}", threshold=threshold)
    if not point.costs:
        return rule
    return Text("{rule}, where {costs}", rule=rule, costs=describe_costs(point.costs))


def describe_costs(costs: Costs) -> Text:
    """Return the two costs as they were stated: each a column, or a number written in full."""
    fp, fn = map(_stated_cost, costs.as_stated)
    return Text("a false positive costs {fp} and a false negative {fn}", fp=fp, fn=fn)


def _stated_cost(cost: float | str) -> Part:
    return Column(cost) if isinstance(cost, str) else Number(cost, ",.15g")


def _at_rate(rate: float | str) -> Text:
    if isinstance(rate, str):
        return Text(_NAMED_RATES[rate])
    return Text("selecting {percent:.3g}%", percent=100 * rate)


def describe_today(today: Today) -> Text:
    """Return the current process's column, and how any scores in it are cut."""
    column = Column(today.column)
    if today.is_score and today.rate is not None:
        return Text("{column}, {rate}", column=column, rate=_at_rate(today.rate))
    if today.is_score and today.threshold is not None:
        return Text("{column}, at a threshold of {cut:g}", column=column, cut=today.threshold)
    return Text.of(column)


def step_label(holds: CutoffKind, value: float, applicants: int, sign: int = 1) -> str:
    if holds is CutoffKind.THRESHOLD:
        return f"positive at {value:.6g} or more" if sign > 0 else f"positive under {value:.6g}"
    if holds is CutoffKind.CAPACITY:
        return f"{counted(round(value * applicants), 'place')}, {value:.1%}"
    return f"{value:.1%} of people"


def rate_held(cutoff: Cutoff) -> str:
    """Why we chose the labels' rate."""
    return (
        f"The model selects {cutoff.value:.0%} of people, to match the base rate. At a threshold "
        "of 0.5, some settings would give nearly everyone the same decision."
    )


def opening_notices(asked: OperatingPoint, used: OperatingPoint, cutoff: Cutoff) -> list[Notice]:
    if used.rate != "labels" or asked.is_stated:
        return []
    return [Notice("rate_held", rate_held(cutoff), settings=("threshold", "rate"))]


def among_favoured(
    now: Tally, before: Tally, outcome: Outcome, baseline: Part, loss: Estimate | None = None
) -> Text:
    """Return the share of bad outcomes among those selected, beside the baseline's.

    `baseline` ends the sentence, as "now" does. `loss` is the paired difference.
    """
    shares = Text(
        "Of those selected, {share} have the outcome {bad}, against {before} {baseline}",
        share=bad_share_text(now),
        bad=outcome.unfavourable_label,
        before=bad_share_text(before),
        baseline=baseline,
    )
    if now.favours_unlabelled:
        return Text("Outcomes are missing, so the cost is a range. {shares}.", shares=shares)
    if math.isnan(now.bad_among_favoured().value):
        return Text("It selects nobody whose outcome is known.")
    seems_to_differ = bad_share_text(now) != bad_share_text(before)
    if seems_to_differ and loss is not None and not loss.excludes_zero:
        return Text("{shares} (not statistically significant).", shares=shares)
    return Text("{shares}.", shares=shares)


def in_costs(
    now: Tally, before: Tally, costs: Costs, baseline: Part, dearer: Estimate | None
) -> Text:
    """Return what the errors cost, beside the baseline's. `dearer` is the paired difference."""
    totals = Text(
        "Errors cost {cost} for each 1,000 people, against {before} {baseline}",
        cost=cost_text(now, costs),
        before=cost_text(before, costs),
        baseline=baseline,
    )
    if dearer is None or now.favours_unlabelled or not dearer.value or math.isnan(dearer.low):
        return Text("{totals}.", totals=totals)
    template, sign = "{totals}: {change} more (95% CI {low} to {high}).", 1
    if dearer.value < 0:
        template, sign = "{totals}: {change} less (95% CI {low} to {high}).", -1
    ends = sorted([sign * dearer.low, sign * dearer.high])
    low, high = (formats.amount(end).replace("-", "−") for end in ends)
    change = formats.amount(sign * dearer.value)
    return Text(template, totals=totals, change=change, low=low, high=high)


def cost_text(tally: Tally, costs: Costs) -> str:
    if tally.favours_unlabelled and tally.has_labels:
        return " to ".join(map(formats.amount, costs.range_per_thousand(tally)))
    return formats.amount(costs.per_thousand(tally))


def bad_share_text(tally: Tally) -> str:
    """Where some of those selected have no outcome, it is a range."""
    bad = tally.bad_among_favoured()
    if not tally.favours_unlabelled:
        return formats.percent(bad.value)
    return f"{formats.decimal(100 * bad.low, 1)} to {formats.percent(bad.high)}"


def mix_sentences(changes: Iterable[MixChange]) -> list[Text]:
    return [
        Text(
            "Share of all people in {group}: {before:.0%} before, {now:.0%} now.",
            group=Group(each.attribute, each.group),
            before=each.before,
            now=each.now,
        )
        for each in changes
    ]


def moved_title(drifts: Sequence[Drift]) -> str:
    moved = any(each.has_moved for each in drifts)
    return "The columns that moved most" if moved else "No column clearly moved"

"""Operating points and costs, in the same words on every page and in every report."""

import math
from collections.abc import Iterable, Sequence

from fairshift.cohort.drift import Drift
from fairshift.metrics.change import MixChange
from fairshift.metrics.operating import Costs, Cutoff, CutoffKind, OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, counted, quoted
from fairshift.people.labels import Outcome
from fairshift.people.roles import Today
from fairshift.render import formats

THRESHOLD_MEANING = "A score at or above the threshold is a positive decision."
RATE_MEANING = (
    "The share of all people who get the favourable decision. Each model gets the threshold that "
    "favours so many, and can only change who they are."
)
PRECISION_IS_RECALL = "As many are favoured as turn out well, so precision and recall nearly agree."
ON_RELEASE = "Let go, and the gap is closed anew at this point."
TODAY = "Today's process"


def describe_operating_point(point: OperatingPoint) -> str:
    if point.places is not None:
        rule = f"with {counted(point.places, 'place')}"
    elif point.rate is not None:
        rule = f"favouring {_share(point.rate)}"
    else:
        threshold = point.best_threshold if point.threshold is None else point.threshold
        rule = f"at a threshold of {threshold:.6g}"
    if not (costs := point.costs):
        return rule
    fp, fn = (quoted(each) if isinstance(each, str) else f"{each:g}" for each in costs.as_stated)
    return f"{rule}, where a false positive costs {fp} and a false negative {fn}"


def _share(rate: float | str) -> str:
    named = {"labels": "as many as turn out well", "today": "as many as today"}
    return named[rate] if isinstance(rate, str) else f"{100 * rate:.3g}%"


def describe_today(today: Today) -> str:
    if today.is_score and today.rate is not None:
        return f"{quoted(today.column)}, favouring {_share(today.rate)}"
    if today.is_score and today.threshold is not None:
        return f"{quoted(today.column)}, cut at {today.threshold:g}"
    return quoted(today.column)


def step_label(holds: CutoffKind, value: float, applicants: int, sign: int = 1) -> str:
    if holds is CutoffKind.THRESHOLD:
        return f"positive at {value:.6g} or more" if sign > 0 else f"positive under {value:.6g}"
    if holds is CutoffKind.CAPACITY:
        return f"{counted(round(value * applicants), 'place')}, {value:.1%}"
    return f"{value:.1%} of people"


def rate_held(cutoff: Cutoff) -> str:
    """Why we chose the labels' rate."""
    return (
        f"The model favours {cutoff.value:.0%} of people, as many as turn out well. At a threshold "
        "of 0.5 it would give nearly everyone one decision."
    )


def opening_notices(asked: OperatingPoint, used: OperatingPoint, cutoff: Cutoff) -> list[Notice]:
    if used.rate != "labels" or asked.is_stated:
        return []
    return [Notice("rate_held", rate_held(cutoff), settings=("threshold", "rate"))]


def among_favoured(
    now: Tally, before: Tally, outcome: Outcome, baseline: str, loss: Estimate | None = None
) -> str:
    """`baseline` ends the sentence, as “today” does. `loss` is the paired difference."""
    bad = f"Bad outcomes among the favoured ({quoted(outcome.unfavourable_name)})"
    shares = f"{bad}: {bad_share_text(now)}, against {bad_share_text(before)} {baseline}"
    if now.favours_unlabelled:
        return f"Outcomes are missing, so its cost is a range. {shares}."
    if math.isnan(now.bad_among_favoured().value):
        return "It favours nobody whose outcome is known."
    is_luck = loss is not None and not loss.excludes_zero and _bad_share(now) != _bad_share(before)
    return f"{shares}{'; that difference could be chance' * is_luck}."


def in_costs(
    now: Tally, before: Tally, costs: Costs, baseline: str, dearer: Estimate | None
) -> str:
    said = (
        f"Errors cost {cost_text(now, costs)} for each 1,000 people, against "
        f"{cost_text(before, costs)} {baseline}"
    )
    if dearer is None or now.favours_unlabelled or not dearer.value or math.isnan(dearer.low):
        return f"{said}."
    way = 1 if dearer.value > 0 else -1
    low, high = (
        formats.amount(end).replace("-", "−")
        for end in sorted([way * dearer.low, way * dearer.high])
    )
    side = "more" if way > 0 else "less"
    return f"{said}: {formats.amount(way * dearer.value)} {side} ({low} to {high})."


def cost_text(tally: Tally, costs: Costs) -> str:
    if tally.favours_unlabelled and tally.has_labels:
        return " to ".join(map(formats.amount, costs.range_per_thousand(tally)))
    return formats.amount(costs.per_thousand(tally))


def bad_share_text(tally: Tally) -> str:
    return f"{_bad_share(tally)}%".replace(f"{formats.UNDEFINED}%", formats.UNDEFINED)


def _bad_share(tally: Tally) -> str:
    bad = tally.bad_among_favoured()
    shares = (bad.low, bad.high) if tally.favours_unlabelled else (bad.value,)
    return " to ".join(formats.decimal(100 * share, 1) for share in shares)


def mix_sentences(changes: Iterable[MixChange]) -> list[str]:
    return [
        f"Share of all people: {formats.quoted_group(each.attribute, each.group)} "
        f"{each.before:.0%} before, {each.now:.0%} now."
        for each in changes
    ]


def moved_title(drifts: Sequence[Drift]) -> str:
    moved = any(each.has_moved for each in drifts)
    return "The columns that moved most" if moved else "No column clearly moved"

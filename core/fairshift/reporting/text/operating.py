"""The operating point, in words."""

from fairshift.metrics.operating import Cutoff, Holds, OperatingPoint
from fairshift.notices import Notice, counted, quoted
from fairshift.tables.role_parts import Today

THRESHOLD_MEANING = "A score at or above the threshold is a positive decision."
RATE_MEANING = (
    "The share of all people who get the favourable decision. Each model gets the threshold that "
    "favours so many, and can only change who they are."
)
PRECISION_IS_RECALL = "At the labels' rate, precision and recall nearly agree."
ON_RELEASE = "Let go, and the gap is closed anew at this point."


def describe(point: OperatingPoint) -> str:
    if point.places is not None:
        rule = f"with {counted(point.places, 'place')}"
    elif point.rate is not None:
        rule = f"favouring {_share(point.rate)}"
    else:
        threshold = point.best_threshold if point.threshold is None else point.threshold
        rule = f"at a threshold of {threshold:.6g}"
    if not (costs := point.costs):
        return rule
    return (
        f"{rule}, where a false positive costs {costs.false_positive:g} and a false negative "
        f"{costs.false_negative:g}"
    )


def _share(rate: float | str) -> str:
    named = {"labels": "as many as the labels do", "today": "as many as today"}
    return named[rate] if isinstance(rate, str) else f"{100 * rate:.3g}%"


def describe_today(today: Today) -> str:
    if today.is_score and today.rate is not None:
        return f"{quoted(today.column)}, favouring {_share(today.rate)}"
    if today.is_score and today.threshold is not None:
        return f"{quoted(today.column)}, cut at {today.threshold:g}"
    return quoted(today.column)


def step_label(holds: Holds, value: float, applicants: int, sign: int = 1) -> str:
    if holds is Holds.THRESHOLD:
        return f"positive at {value:.6g} or more" if sign > 0 else f"positive under {value:.6g}"
    if holds is Holds.CAPACITY:
        return f"{counted(round(value * applicants), 'place')}, {value:.1%}"
    return f"aiming to favour {value:.1%}"


def rate_held(cutoff: Cutoff) -> str:
    """Why we chose the labels' rate."""
    return (
        f"{cutoff.value:.0%} of people are favoured, as in the labels: at a threshold of 0.5 a "
        "model would give nearly everyone one decision."
    )


def opening_notices(asked: OperatingPoint, used: OperatingPoint, cutoff: Cutoff) -> list[Notice]:
    is_chosen = used.rate == "labels" and not asked.is_stated
    return [Notice("rate_held", rate_held(cutoff), settings=("threshold", "rate"))] * is_chosen

"""Thresholds that follow from what the user states: the cost of errors, or a number of places."""

import math
from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.notices import InputError

_MOST_STEPS = 101


def threshold_steps(scores: Floats) -> Floats:
    """Thresholds for a slider over a user's own scores: each score, or else their percentiles."""
    distinct = np.unique(scores)
    if len(distinct) <= _MOST_STEPS:
        return distinct
    places = np.searchsorted(
        distinct, np.quantile(scores, np.linspace(0, 1, _MOST_STEPS), method="higher")
    )
    return np.array([_threshold_at(distinct, place) for place in np.unique(places)])


def threshold_for_places(scores: Floats, share: float, favourable_is_positive: bool) -> float:
    """Fills as many places as it can. People tied at the edge all lose, rather than all win."""
    places = min(math.floor(share * len(scores) + 1e-9), len(scores))
    distinct, sizes = np.unique(scores, return_counts=True)
    below = np.append(0, np.cumsum(sizes))  # the people under each possible threshold
    if favourable_is_positive:
        return _threshold_at(distinct, int(np.searchsorted(below, len(scores) - places)))
    return _threshold_at(distinct, int(np.searchsorted(below, places, side="right")) - 1)


@dataclass(frozen=True)
class Costs:
    false_positive: float = 1.0
    false_negative: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 <= cost < math.inf for cost in (self.false_positive, self.false_negative)):
            raise InputError("The cost of an error must be a number of 0 or more.")

    def total(self, people: LabelsAndGroups, scores: Floats, thresholds: Floats) -> Floats:
        everyone = LabelsAndGroups(people.labels, ()).count_table([scores], thresholds).everyone
        _, fp, fn, _ = everyone[0].confusion
        return self.false_positive * fp + self.false_negative * fn

    def cheapest(self, people: LabelsAndGroups, scores: Floats) -> float:
        distinct = np.unique(scores)
        return _threshold_at(
            distinct, int(self.total(people, scores, np.append(distinct, np.inf)).argmin())
        )


def _threshold_at(distinct: Floats, place: int) -> float:
    """The roundest threshold that passes `distinct[place]` and nothing lower."""
    if place == len(distinct):
        top = float(distinct[-1])
        return 1.0 if 0 <= top < 1 else max(math.floor(top) + 1.0, math.nextafter(top, math.inf))
    high = float(distinct[place])
    low = distinct[place - 1] if place else high - 1
    rounded = (round(math.floor(high * 10**digits) / 10**digits, digits) for digits in range(12))
    return next((each for each in rounded if low < each <= high), high)

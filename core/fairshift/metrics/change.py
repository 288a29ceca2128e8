"""Whether a rate has changed between two separate sets of people."""

from dataclasses import dataclass

import numpy as np

from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.exact import exact_p
from fairshift.metrics.rates import ALPHA, Rate

MATTERS = 0.03  # the least change in a rate that is worth naming


def has_changed(now: Rate, before: Rate, alpha: float, matters: float = MATTERS) -> bool:
    """By enough to matter, and beyond chance by the exact test."""
    is_large = abs(now.value - before.value) >= matters - 1e-12
    return bool(is_large and exact_p(now, before) < alpha)


@dataclass(frozen=True)
class MixChange:
    """A group's share of all the people whose group is known."""

    attribute: str
    group: str
    before: float
    now: float


def mix_changes(now: Counts, before: Counts) -> list[MixChange]:
    """For each attribute whose mix has changed, the group that grew most.

    The largest come first.
    """
    found = []
    for new, old in zip(now.breakdowns, before.breakdowns, strict=True):
        share, was, known = _shares(new), _shares(old), np.flatnonzero(new.favoured.known)
        alpha = ALPHA / 10 / max(len(known), 1)
        if any(has_changed(share[at], was[at], alpha) for at in known):
            at = known[(share.value - was.value)[known].argmax()]
            shares = float(was.value[at]), float(share.value[at])
            found.append(MixChange(new.attribute, str(new.groups[at]), *shares))
    return sorted(found, key=lambda each: each.before - each.now)


def _shares(part: Breakdown) -> Rate:
    rate = part.favoured.rate.mapped(lambda each: each * part.favoured.known)
    totals = (np.full_like(each, each.sum()) for each in (rate.size, rate.people, rate.evidence))
    return Rate(rate.size, *totals)

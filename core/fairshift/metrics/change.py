"""Whether a rate has changed between two independent samples of people.

A change must be both practically and statistically significant: |p₁ − p₂| ≥ 0.03, and Fisher's
exact test rejects.
"""

from dataclasses import dataclass

import numpy as np

from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.exact import exact_p
from fairshift.metrics.rates import ALPHA, Rate

MATTERS = 0.03  # the least change in a rate that is worth naming: 3 percentage points
_ROUNDING = 1e-12  # so that a change of exactly `MATTERS` counts
_MIX_ALPHA = ALPHA / 10  # an attribute's groups share this level, by Bonferroni's correction


def has_changed(now: Rate, before: Rate, alpha: float, matters: float = MATTERS) -> bool:
    """Return whether two single rates differ by `matters` or more, and significantly at `alpha`."""
    is_large = abs(now.value - before.value) >= matters - _ROUNDING
    return bool(is_large and exact_p(now, before) < alpha)


@dataclass(frozen=True)
class MixChange:
    """A group's share of all the people whose group is known, before and now."""

    attribute: str
    group: str
    before: float
    now: float


def mix_changes(now: Counts, before: Counts) -> list[MixChange]:
    """Return the group that grew most, for each attribute in which any group's share has changed.

    The largest growth comes first. Both counts must have the same attributes and groups.
    """
    changes = []
    for new, old in zip(now.breakdowns, before.breakdowns, strict=True):
        new_shares = _group_shares(new)
        old_shares = _group_shares(old)
        known_groups = np.flatnonzero(new.favoured.known)
        alpha = _MIX_ALPHA / max(len(known_groups), 1)
        if not any(has_changed(new_shares[g], old_shares[g], alpha) for g in known_groups):
            continue
        growth = new_shares.value - old_shares.value
        grew_most = known_groups[growth[known_groups].argmax()]
        changes.append(
            MixChange(
                new.attribute,
                str(new.groups[grew_most]),
                before=float(old_shares.value[grew_most]),
                now=float(new_shares.value[grew_most]),
            )
        )
    return sorted(changes, key=lambda change: change.before - change.now)


def _group_shares(breakdown: Breakdown) -> Rate:
    """Return each group's share of the people whose group is known. Other groups get 0."""
    # A selection rate's denominator is the whole group, so it has the groups' sizes.
    selection = breakdown.favoured
    known = selection.rate.mapped(lambda array: array * selection.known)
    return Rate(
        hits=known.size,
        size=np.full_like(known.size, known.size.sum()),
        headcount=np.full_like(known.people, known.people.sum()),
        effective=np.full_like(known.evidence, known.evidence.sum()),
    )

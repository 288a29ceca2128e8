"""The pair of groups that a finding is about."""

from dataclasses import dataclass

import numpy as np

from fairshift.metrics.counts import Counts


@dataclass(frozen=True)
class GroupRate:
    """A group's favourable rate, and its change from the baseline."""

    attribute: str
    group: str
    rate: float
    change: float
    people: int


Extremes = tuple[GroupRate, GroupRate] | None
"""The least favoured group and the reference, in the attribute that has the worst impact ratio."""


def extremes(counts: Counts) -> Extremes:
    return extremes_by_setting(counts[None], counts[None])[0]


def extremes_by_setting(counts: Counts, baseline: Counts) -> list[Extremes]:
    found: list[list[tuple[GroupRate, GroupRate]]] = [[] for _ in counts.everyone.n]
    for part, before in zip(counts.breakdowns, baseline.breakdowns, strict=True):
        rates = part.favoured
        values, others = rates.rate.value, rates.in_headline & ~rates.is_reference
        changes = values - before.favoured.rate.value
        lowest = np.where(others, values, np.inf).argmin(axis=-1)
        for at in np.flatnonzero(others.any(axis=-1) & (rates.reference_rate.people[:, 0] > 0)):
            low, high = (
                GroupRate(
                    part.attribute,
                    str(part.groups[group]),
                    values[at, group],
                    changes[at, group],
                    round(rates.rate.people[at, group]),
                )
                for group in (lowest[at], rates.reference[at, 0])
            )
            found[at].append((low, high))
    return [min(pairs, key=_ratio, default=None) for pairs in found]


def _ratio(pair: tuple[GroupRate, GroupRate]) -> float:
    return pair[0].rate / pair[1].rate if pair[1].rate else np.inf

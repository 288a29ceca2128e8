"""Groups too small to show are counted with others, so that no subtraction gives them back.

Only sizes decide this, so every setting on the same people is pooled alike.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.tally import Tally
from fairshift.privacy import LEAST_PEOPLE
from fairshift.text.labels import JOIN

POOL = "(small groups)"


def are_few(tally: Tally) -> Mask:
    return tally.headcounts < LEAST_PEOPLE


def destinations(counts: Counts) -> list[Ints]:
    """For each attribute, where each group is counted. The place after its last is the pool."""
    plain = {part.attribute: (part, _homes_alone(part)) for part in counts.breakdowns}
    found = []
    for part, alone in plain.values():
        margins = [plain[name] for name in part.attribute.split(JOIN) if name in plain]
        is_crossed = len(margins) == part.attribute.count(JOIN) + 1 > 1
        found.append(_homes_crossed(part, margins) if is_crossed else alone)
    return found


def pooled(counts: Counts) -> Counts:
    """One setting's counts, with a pool for each attribute. Groups that have moved are empty.

    If there are too few people in all, nobody is left.
    """
    kept = 0 if are_few(counts.everyone) else 1  # the share of each group that is counted
    parts = []
    for part, home in zip(counts.breakdowns, destinations(counts), strict=True):
        members = np.where(np.arange(len(home) + 1)[:, None] == home, kept, 0)
        rules = replace(part.rules, unstated=(*part.rules.unstated, POOL))
        tally = part.tally.mapped(partial(np.tensordot, members, axes=1))
        parts.append(Breakdown(part.attribute, (*part.groups, POOL), tally, rules, part))
    return Counts(counts.everyone.mapped(lambda sums: kept * sums), tuple(parts))


def _homes_alone(part: Breakdown) -> Ints:
    """If even together they are too few, they join those with no answer, or else the largest
    group, whose figures they move least.
    """
    sizes, few = part.tally.headcounts, are_few(part.tally)
    home = len(sizes)
    if 0 < sizes[few].sum() < LEAST_PEOPLE and not few.all():
        home = int(np.lexsort((sizes, ~part.rules.known(part.groups), ~few))[-1])
    return np.where(few, home, np.arange(len(sizes)))


def _homes_crossed(part: Breakdown, margins: list[tuple[Breakdown, Ints]]) -> Ints:
    """A row or column of the crossing adds up to a group that is shown, so it hides two or none."""
    sizes, pool = part.tally.headcounts, len(part.groups)
    keys = np.array([_key(group, margins) for group in part.groups])
    _, first, cell = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    cell, keys = cell.ravel(), keys[first]
    totals = np.bincount(cell, sizes).astype(float)
    # A cell goes by the name of its member that no attribute has moved.
    names = np.full(len(keys), pool)
    for at, group in enumerate(part.groups):
        if group is None or group == _name(keys[cell[at]], margins):
            names[cell[at]] = at
    named_sizes = np.append(sizes, 0)[names]
    hidden = (named_sizes < LEAST_PEOPLE) & (totals > 0)
    lines = [*_lines(keys, margins), totals > 0]
    while (more := next(_to_hide(lines, hidden, totals), None)) is not None:
        hidden[more] = True
    return np.where(hidden | (totals == 0), pool, names)[cell]


def _key(group: str | None, margins: list[tuple[Breakdown, Ints]]) -> list[int]:
    """Where each attribute counts a crossed group's people; −1 for those who lack one."""
    homes_by_name = [dict(zip(part.groups, home.tolist(), strict=True)) for part, home in margins]
    names = (group or "").split(JOIN)
    if len(names) != len(margins):
        return [-1] * len(margins)
    return [home.get(name, -1) for name, home in zip(names, homes_by_name, strict=True)]


def _name(key: Ints, margins: list[tuple[Breakdown, Ints]]) -> str:
    names = ((*part.groups, POOL)[at] for at, (part, _) in zip(key, margins, strict=True))
    return JOIN.join(map(str, names))


def _lines(keys: Ints, margins: list[tuple[Breakdown, Ints]]) -> Iterator[Mask]:
    """The cells that each group adds up. If it hosts those with no answer, their cell is one."""
    for side, (part, home) in zip(keys.T, margins, strict=True):
        hosts = home[~part.rules.known(part.groups)]
        for each in np.unique(side[side >= 0]):
            yield (side == each) | ((side < 0) & (each in hosts))


def _to_hide(lines: list[Mask], hidden: Mask, sizes: Floats) -> Iterator[int]:
    """For each line that would give away a small cell, one that it still shows: the smallest of
    those whose other lines hide something already.
    """
    touched = np.sum([line for line in lines if (line & hidden).any()], axis=0)
    order = np.lexsort((sizes, -np.broadcast_to(touched, sizes.shape)))
    for line in lines:
        inside, shown = line & hidden, line & ~hidden & (sizes > 0)
        is_alone = inside.sum() == 1 and line is not lines[-1]
        if shown.any() and (is_alone or 0 < sizes[inside].sum() < LEAST_PEOPLE):
            yield int(order[shown[order]][0])

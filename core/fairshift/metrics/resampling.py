"""Many decisions' counts under the bootstrap, with no model refitted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Breakdown, Counts, People
from fairshift.metrics.tally import Tally
from fairshift.people.groups import Attribute

_BLOCK_ROWS = 10_000


def resampled(people: People, decisions: Mask, draws: int, seed: int) -> Iterator[Counts]:
    """Counts indexed by the rows of `decisions`: first as they are, and then for each draw.

    People are drawn with all their rows. The counts give figures, and no intervals.
    """
    ids = people.sampling.person_ids
    person = np.arange(len(people)) if ids is None else pd.factorize(ids)[0]
    rng, size = np.random.default_rng(seed), person.max() + 1
    times = np.ones((draws + 1, size), np.uint8)
    for draw in times[1:]:
        draw[:] = np.bincount(rng.integers(size, size=size), minlength=size)
    masses = people.sampling.masses_of(len(people))

    def counted_as(codes: Ints, groups: int, masses: Floats) -> Floats:
        kinds = 3 * codes.astype(int) + people.labels
        cells = np.zeros((draws + 1, len(decisions), 3 * groups, 2))
        for kind in np.unique(kinds):
            alike = np.flatnonzero(kinds == kind)
            for rows in np.array_split(alike, 1 + len(alike) // _BLOCK_ROWS):
                weights = times[:, person[rows]] * masses[rows]
                positive = weights @ decisions[:, rows].T.astype(float)
                negative = weights.sum(axis=1, keepdims=True) - positive
                cells[:, :, kind] += np.stack([negative, positive], axis=-1)
        return cells.reshape(*cells.shape[:2], -1, 3, 2)

    def tally(attribute: Attribute) -> Tally:
        if attribute.is_estimated:
            own, one = people.memberships(attribute).regression.T, np.zeros(len(people), int)
            cells: Any = np.concatenate([counted_as(one, 1, masses * each) for each in own], axis=2)
        else:
            cells = counted_as(attribute.codes, len(attribute.groups), masses)
        return Tally(cells.clip(0), people.favourable_is_positive)

    parts = (Breakdown(a.name, a.groups, tally(a), a.rules) for a in people.attributes)
    counts = Counts(tally(Attribute.everyone(len(people)))[:, :, 0], tuple(parts))
    return (counts[draw] for draw in range(draws + 1))

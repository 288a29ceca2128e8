"""The cluster bootstrap of fixed decisions: people are resampled, and no model is refitted.

Each draw takes as many people as there are, with replacement and with all their rows. A draw is
held as the number of times m that it has each person, so a cell of its confusion matrix is
Σ mᵢ wᵢ over the cell's rows i, with weights w. One matrix product gives that for every draw.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Breakdown, Counts, People
from fairshift.metrics.tally import Tally
from fairshift.people.groups import Attribute

_BLOCK_ROWS = 10_000  # rows at a time, which bounds the size of the (draw, row) matrix


def resampled(people: People, decisions: Mask, draws: int, seed: int) -> Iterator[Counts]:
    """Return the counts of the original sample, and then those of each of `draws` bootstrap draws.

    `decisions` has the shape (candidate, row), and each `Counts` is indexed by candidate. The
    counts give point estimates only: their intervals are not valid.
    """
    n_rows = len(people)
    person_ids = people.sampling.person_ids
    person_of_row = np.arange(n_rows) if person_ids is None else pd.factorize(person_ids)[0]
    multiplicities = _multiplicities(person_of_row.max() + 1, draws, seed)
    row_weights = people.sampling.masses_of(n_rows)

    def weighted_cells(codes: Ints, n_groups: int, weights: Floats) -> Floats:
        """Return the total weight by (draw, candidate, group, label, decision)."""
        stratum_of_row = 3 * codes.astype(int) + people.labels  # one for each group and label
        cells = np.zeros((draws + 1, len(decisions), 3 * n_groups, 2))
        for stratum in np.unique(stratum_of_row):
            stratum_rows = np.flatnonzero(stratum_of_row == stratum)
            for rows in np.array_split(stratum_rows, 1 + len(stratum_rows) // _BLOCK_ROWS):
                drawn_weights = multiplicities[:, person_of_row[rows]] * weights[rows]
                positive = drawn_weights @ decisions[:, rows].T.astype(float)
                negative = drawn_weights.sum(axis=1, keepdims=True) - positive
                cells[:, :, stratum] += np.stack([negative, positive], axis=-1)
        return cells.reshape(*cells.shape[:2], -1, 3, 2)

    def tally(attribute: Attribute) -> Tally:
        """Return the attribute's tally, indexed by (draw, candidate, group)."""
        cells: Any
        if attribute.is_estimated:
            # With group probabilities, each group is all of the rows under its own weights.
            one_group = np.zeros(n_rows, int)
            by_group = [
                weighted_cells(one_group, 1, row_weights * group_weights)
                for group_weights in people.memberships(attribute).regression.T
            ]
            cells = np.concatenate(by_group, axis=2)
        else:
            cells = weighted_cells(attribute.codes, len(attribute.groups), row_weights)
        return Tally(cells.clip(0), people.favourable_is_positive)

    everyone = tally(Attribute.everyone(n_rows))[:, :, 0]
    breakdowns = tuple(
        Breakdown(attribute.name, attribute.groups, tally(attribute), attribute.rules)
        for attribute in people.attributes
    )
    counts = Counts(everyone, breakdowns)
    return (counts[draw] for draw in range(draws + 1))


def _multiplicities(n_persons: int, draws: int, seed: int) -> Ints:
    """Return how often each person is drawn, by (draw, person). Draw 0 has everyone once."""
    rng = np.random.default_rng(seed)
    multiplicities = np.ones((draws + 1, n_persons), np.uint8)
    for draw in range(1, draws + 1):
        drawn = rng.integers(n_persons, size=n_persons)
        multiplicities[draw] = np.bincount(drawn, minlength=n_persons)
    return multiplicities

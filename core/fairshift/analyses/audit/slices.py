"""Badly served slices: searched for on one half of the rows, and confirmed on the other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import ALPHA, Rate

_CANDIDATES = 8
_PAIRED_COLUMNS = 20
_LEAST_EXCESS = 0.03

Conditions = tuple[tuple[str, int], ...]


@dataclass(frozen=True, eq=False)
class Slice:
    """Error rates on the confirming half, which the search never saw."""

    conditions: tuple[tuple[str, str], ...]
    inside: Rate
    outside: Rate


def badly_served(columns: Mapping[str, pd.Categorical], wrong: Mask, seed: int) -> list[Slice]:
    search, confirm = np.array_split(np.random.default_rng(seed).permutation(len(wrong)), 2)
    codes = {name: bins.codes.astype(np.int64) for name, bins in columns.items()}
    candidates = _candidates({name: each[search] for name, each in codes.items()}, wrong[search])
    errors = wrong[confirm]
    found = []
    for conditions in candidates:
        member = np.all([codes[name][confirm] == code for name, code in conditions], axis=0)
        inside, outside = (Rate(errors[rows].sum(), rows.sum()) for rows in (member, ~member))
        by_chance = hypergeom.sf(inside.hits - 1, len(errors), errors.sum(), inside.size)
        if by_chance < ALPHA / len(candidates) and inside.value - outside.value >= _LEAST_EXCESS:
            named = tuple((name, columns[name].categories[code]) for name, code in conditions)
            found.append(Slice(named, inside, outside))
    return found


def _candidates(codes: Mapping[str, Ints], wrong: Mask) -> list[Conditions]:
    """The worst cell of each column and pair. A pair must do worse than its columns alone."""
    singles = {name: _worst_cell(codes, (name,), wrong) for name in codes}
    promising = sorted(singles, key=lambda name: -singles[name][0])[:_PAIRED_COLUMNS]

    def scored() -> Iterator[tuple[float, Conditions]]:
        yield from singles.values()
        for pair in combinations(promising, 2):
            found = _worst_cell(codes, pair, wrong)
            if found[0] > max(singles[name][0] for name in pair):
                yield found

    ranked = sorted(scored(), key=lambda each: -each[0])
    return [conditions for surprise, conditions in ranked[:_CANDIDATES] if surprise > 0]


def _worst_cell(
    codes: Mapping[str, Ints], names: tuple[str, ...], wrong: Mask
) -> tuple[float, Conditions]:
    if not len(wrong):
        return 0.0, ()
    shape = tuple(codes[name].max() + 1 for name in names)
    cells = np.ravel_multi_index(tuple(codes[name] for name in names), shape)
    size, errors = np.bincount(cells), np.bincount(cells, wrong)
    spread = np.sqrt(np.maximum(size * (1 - size / len(wrong)), 1))
    surprise: Floats = np.where(size >= LEAST_GROUP, (errors - size * wrong.mean()) / spread, 0)
    worst = np.unravel_index(surprise.argmax(), shape)
    return float(surprise.max()), tuple(zip(names, map(int, worst), strict=True))

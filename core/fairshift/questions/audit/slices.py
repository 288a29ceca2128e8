"""Badly served slices: searched for on one half of the people, and confirmed on the other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import ALPHA, Rate
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.tally import Tally
from fairshift.people.groups import binned
from fairshift.people.labels import POSITIVE, UNKNOWN
from fairshift.questions.analysis.audited import Audit
from fairshift.reading.columns import Kind
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Heading, Sheet

_CANDIDATES = 8
_PAIRED_COLUMNS = 20
_LEAST_EXCESS = 0.03
Conditions = tuple[tuple[str, int], ...]
_SLICE_BINS = {Kind.NUMBER: 4, Kind.DATE: 4, Kind.CATEGORY: 15}


@dataclass(frozen=True, eq=False)
class Slice:
    """Error rates on the confirming half, which the search never saw."""

    conditions: tuple[tuple[str, str], ...]
    inside: Rate
    outside: Rate


def badly_served(
    columns: Mapping[str, pd.Categorical], wrong: Mask, sampling: Sampling, seed: int
) -> list[Slice]:
    """A table of counts must come expanded, so that the halves can divide a row's people."""
    search, confirm = _halves(len(wrong), sampling.person_ids, seed)
    codes = {name: bins.codes.astype(np.int64) for name, bins in columns.items()}
    searched = {name: each[search] for name, each in codes.items()}
    candidates = _candidates(searched, wrong[search], sampling.masses_of(len(wrong))[search])
    errors, confirming = wrong[confirm].astype(np.int64), sampling.take(confirm)
    found = []
    for conditions in candidates:
        member = np.all([codes[name][confirm] == code for name, code in conditions], axis=0)
        rates = Tally.of(confirming.sums(errors, 6, member, 2), True).positive_decisions()
        outside, inside = rates[0], rates[1]
        is_worse = inside.value - outside.value >= _LEAST_EXCESS
        if is_worse and _by_chance(rates) < ALPHA / len(candidates):
            named = tuple((name, columns[name].categories[code]) for name, code in conditions)
            found.append(Slice(named, inside, outside))
    return found


def _halves(rows: int, person_ids: Ints | None, seed: int) -> tuple[Ints, Ints]:
    """A person in both halves would confirm their own bad luck."""
    person, people = pd.factorize(np.arange(rows) if person_ids is None else person_ids)
    first, _ = np.array_split(np.random.default_rng(seed).permutation(len(people)), 2)
    is_first = np.isin(person, first)
    return np.flatnonzero(is_first), np.flatnonzero(~is_first)


def _by_chance(rates: Rate) -> float:
    """Fisher's one-sided test that the second rate is the higher, at the effective sizes."""
    sizes = np.round(rates.evidence)
    hits = np.round(rates.value * sizes)
    return float(hypergeom.sf(hits[1] - 1, sizes.sum(), hits.sum(), sizes[1]))


def _candidates(codes: Mapping[str, Ints], wrong: Mask, weights: Floats) -> list[Conditions]:
    """The worst cell of each column and pair. A pair must do worse than its columns alone."""
    if not len(wrong):
        return []
    excess = weights * (wrong - np.average(wrong, weights=weights))
    squares = weights**2
    singles = {name: _worst_cell(codes, (name,), excess, squares) for name in codes}
    promising = sorted(singles, key=lambda name: -singles[name][0])[:_PAIRED_COLUMNS]
    scored = list(singles.values())
    for pair in combinations(promising, 2):
        found = _worst_cell(codes, pair, excess, squares)
        if found[0] > max(singles[name][0] for name in pair):
            scored.append(found)
    ranked = sorted(scored, key=lambda each: -each[0])
    return [conditions for surprise, conditions in ranked[:_CANDIDATES] if surprise > 0]


def _worst_cell(
    codes: Mapping[str, Ints], names: tuple[str, ...], excess: Floats, squares: Floats
) -> tuple[float, Conditions]:
    shape = tuple(codes[name].max() + 1 for name in names)
    cells = np.ravel_multi_index(tuple(codes[name] for name in names), shape)
    rows, errors, size = (np.bincount(cells, each) for each in (None, excess, squares))
    spread = np.sqrt(np.maximum(size * (1 - size / size.sum()), squares.mean()))
    is_slice = (rows >= LEAST_GROUP) & (rows < len(cells))
    surprise: Floats = np.where(is_slice, errors / spread, 0)
    worst = np.unravel_index(surprise.argmax(), shape)
    return float(surprise.max()), tuple(zip(names, map(int, worst), strict=True))


def find_slices(audit: Audit, seed: int) -> list[Slice]:
    subject, cohort = audit.subject, audit.subject.cohort
    order = subject.shuffled(seed)
    order = order[subject.people.labels[order] != UNKNOWN]
    frame = cohort.feature_frame(subject.rows[order])
    columns = {
        c: binned(frame[c], kind, _SLICE_BINS[kind])
        for c, kind in cohort.features.items()
        if kind in _SLICE_BINS
    }
    wrong = audit.decisions[order] != (subject.people.labels[order] == POSITIVE)
    sampling = replace(subject.people.sampling.take(order), counts=None)
    return badly_served(columns, wrong, sampling, seed)


def slice_blocks(slices: Sequence[Slice]) -> list[Block]:
    sheet = pd.DataFrame(
        {
            "Slice": " and ".join(f"{column}: {value}" for column, value in each.conditions),
            "People": f"{each.inside.people:,}",
            "Wrong decisions": formats.with_interval(Metric.ACCURACY, each.inside.estimate()),
            "Everyone else": formats.percent(each.outside.value),
        }
        for each in slices
    )
    how = Aside(
        "" if slices else "None was confirmed, which does not show that there is none.",
        "The other columns and their pairs were searched on half of the people, and checked on "
        "the other half. Any figures are from that second half.",
    )
    return [Heading("Badly served slices"), Sheet(sheet), how]

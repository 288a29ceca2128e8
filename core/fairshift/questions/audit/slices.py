"""Slices of the data with a high error rate, found by sample splitting.

A slice is one value of a column, or of a pair of columns. The search ranks slices on half of the
people, by the z-score of their excess errors. The best are then tested on the other half by
Fisher's one-sided exact test, with Bonferroni's correction.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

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
from fairshift.render.blocks import Aside, Block, Cells, Heading, Sheet
from fairshift.text import Cell, Column, Text, joined

_MOST_CANDIDATES = 8  # each one more makes Bonferroni's correction stricter for all
_MOST_PAIRED_COLUMNS = 20  # since the number of pairs grows as its square
_LEAST_EXCESS = 0.03  # in error rate: on many rows, even a trivial excess is significant
_SLICE_BINS = {Kind.NUMBER: 4, Kind.DATE: 4, Kind.CATEGORY: 15}  # few, so that slices are large
_TALLY_CELLS = 6  # three outcomes (negative, positive, unknown) by two decisions

Conditions = tuple[tuple[str, int], ...]
"""A slice, as one or two pairs of a column's name and the code of one of its values."""


@dataclass(frozen=True, eq=False)
class Slice:
    """Error rates `inside` and `outside` a slice, on the half that the search never saw."""

    conditions: tuple[tuple[str, str], ...]
    inside: Rate
    outside: Rate


class _Candidate(NamedTuple):
    z_score: float
    conditions: Conditions


def badly_served(
    columns: Mapping[str, pd.Categorical], wrong: Mask, sampling: Sampling, seed: int
) -> list[Slice]:
    """Return the slices whose excess errors are confirmed on the held-out half.

    `wrong` marks the rows with a wrong decision. A table of counts must come expanded, so that the
    halves can divide a row's people.
    """
    search, confirm = _halves(len(wrong), sampling.person_ids, seed)
    codes = {name: bins.codes.astype(np.int64) for name, bins in columns.items()}
    search_codes = {name: column[search] for name, column in codes.items()}
    search_weights = sampling.masses_of(len(wrong))[search]
    candidates = _candidates(search_codes, wrong[search], search_weights)

    errors = wrong[confirm].astype(np.int64)
    confirm_sampling = sampling.take(confirm)
    confirmed = []
    for conditions in candidates:
        is_inside = np.all([codes[name][confirm] == code for name, code in conditions], axis=0)
        # An error is tallied as a positive decision, so that its rate allows for the sampling.
        sums = confirm_sampling.sums(errors, _TALLY_CELLS, is_inside, 2)
        error_rates = Tally.of(sums, True).positive_decisions()
        outside, inside = error_rates[0], error_rates[1]
        is_worse = inside.value - outside.value >= _LEAST_EXCESS
        if is_worse and _fisher_p_value(error_rates) < ALPHA / len(candidates):
            named = tuple((name, columns[name].categories[code]) for name, code in conditions)
            confirmed.append(Slice(named, inside, outside))
    return confirmed


def _halves(rows: int, person_ids: Ints | None, seed: int) -> tuple[Ints, Ints]:
    """Return the rows of two random halves of the people.

    All of a person's rows go to one half, or their errors would confirm themselves.
    """
    person, people = pd.factorize(np.arange(rows) if person_ids is None else person_ids)
    first_half, _ = np.array_split(np.random.default_rng(seed).permutation(len(people)), 2)
    is_first = np.isin(person, first_half)
    return np.flatnonzero(is_first), np.flatnonzero(~is_first)


def _fisher_p_value(rates: Rate) -> float:
    """Return the one-sided p-value that the second of two rates is higher, at effective sizes."""
    sizes = np.round(rates.evidence)
    hits = np.round(rates.value * sizes)
    return float(hypergeom.sf(hits[1] - 1, sizes.sum(), hits.sum(), sizes[1]))


def _candidates(codes: Mapping[str, Ints], wrong: Mask, weights: Floats) -> list[Conditions]:
    """Return the slices worth testing, the worst first.

    Each column offers its worst value. A pair of columns offers its worst cell, but only if that is
    worse than either column's alone.
    """
    if not len(wrong):
        return []
    excess_errors = weights * (wrong - np.average(wrong, weights=weights))
    squared_weights = weights**2
    singles = {name: _worst_cell(codes, (name,), excess_errors, squared_weights) for name in codes}
    promising = sorted(singles, key=lambda name: -singles[name].z_score)[:_MOST_PAIRED_COLUMNS]
    candidates = list(singles.values())
    for pair in combinations(promising, 2):
        paired = _worst_cell(codes, pair, excess_errors, squared_weights)
        if paired.z_score > max(singles[name].z_score for name in pair):
            candidates.append(paired)
    worst_first = sorted(candidates, key=lambda candidate: -candidate.z_score)
    return [each.conditions for each in worst_first[:_MOST_CANDIDATES] if each.z_score > 0]


def _worst_cell(
    codes: Mapping[str, Ints],
    names: tuple[str, ...],
    excess_errors: Floats,
    squared_weights: Floats,
) -> _Candidate:
    """Return the combination of the named columns' values whose excess errors stand out most.

    `excess_errors` is each row's weight times its error less the mean error. The z-score leaves out
    the variance of one error, which is the same for every cell and so cannot change their order.
    """
    shape = tuple(codes[name].max() + 1 for name in names)
    cells = np.ravel_multi_index(tuple(codes[name] for name in names), shape)
    rows = np.bincount(cells)
    excess = np.bincount(cells, excess_errors)
    size = np.bincount(cells, squared_weights)
    variance = size * (1 - size / size.sum())
    standard_error = np.sqrt(np.maximum(variance, squared_weights.mean()))
    is_slice = (rows >= LEAST_GROUP) & (rows < len(cells))
    z_scores: Floats = np.where(is_slice, excess / standard_error, 0)
    worst = np.unravel_index(z_scores.argmax(), shape)
    return _Candidate(float(z_scores.max()), tuple(zip(names, map(int, worst), strict=True)))


def find_slices(audit: Audit, seed: int) -> list[Slice]:
    """Return the confirmed slices of the features, among the audited people with an outcome."""
    subject = audit.subject
    rows = subject.shuffled(seed)
    rows = rows[subject.people.labels[rows] != UNKNOWN]
    frame = subject.cohort.feature_frame(subject.rows[rows])
    columns = {}
    for name, kind in subject.cohort.features.items():
        if kind in _SLICE_BINS:
            columns[name] = binned(frame[name], kind, _SLICE_BINS[kind])
    wrong = audit.decisions[rows] != (subject.people.labels[rows] == POSITIVE)
    # `shuffled` has already repeated a row of counts, once for each person drawn from it.
    sampling = replace(subject.people.sampling.take(rows), counts=None)
    return badly_served(columns, wrong, sampling, seed)


def slice_blocks(slices: Sequence[Slice]) -> list[Block]:
    heading = Heading("Slices with a high error rate")
    method = (
        "Each unprotected column, and pairs of them, were searched on half of the people and "
        "checked on the other half."
    )
    if not slices:
        return [
            heading,
            Aside("None was confirmed, which does not show that there is none.", method),
        ]
    key = Aside(method, "The figures are from that second half.")
    return [heading, Sheet(map(_slice_row, slices)), key]


def _slice_row(confirmed: Slice) -> Cells:
    conditions = [
        Text("{column}: {value}", column=Column(column), value=Cell(value))
        for column, value in confirmed.conditions
    ]
    return {
        "Slice": joined(conditions, " and "),
        "People": f"{confirmed.inside.people:,}",
        "Error rate (95% CI)": formats.with_interval(Metric.ACCURACY, confirmed.inside.estimate()),
        "Everyone else's": formats.percent(confirmed.outside.value),
    }

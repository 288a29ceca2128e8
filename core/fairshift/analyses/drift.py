"""How each column's distribution differs between some old rows and some new."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairshift.analyses.cohort import Cohort
from fairshift.arrays import Floats, Ints
from fairshift.metrics.change import MATTERS
from fairshift.models.training import Sample
from fairshift.tables.bins import MISSING, binned
from fairshift.tables.columns import Kind
from fairshift.tables.encoding import WordEncoding
from fairshift.tables.groups import Attribute

_BINS = 8
_MOST_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Drift:
    """The share of rows in each bin; for a text column, the share that hold each word."""

    column: str
    bins: tuple[str, ...]
    old: Floats
    new: Floats
    reweighted: Floats
    is_text: bool

    def distance(self, shares: Floats) -> float:
        """The share of rows that would have to move; for text, the widest gap in one word."""
        gaps = np.abs(shares - self.new)
        return float(gaps.max(initial=0) if self.is_text else gaps.sum() / 2)

    @property
    def has_moved(self) -> bool:
        """Far enough to be named as a cause of change."""
        return self.distance(self.old) >= 2 * MATTERS


def column_drifts(
    cohort: Cohort, columns: Iterable[str], old: Sample, new: Sample, reweighted: Floats
) -> tuple[Drift, ...]:
    """`reweighted` are other weights for the old rows. The columns that moved most come first."""
    first, third, second = (
        each.thinned(_MOST_ROWS) for each in (old, Sample(old.rows, reweighted), new)
    )
    rows, end = np.append(first.rows, second.rows), len(first.rows)
    parts = (
        (slice(end), first.weights),
        (slice(end, None), second.weights),
        (slice(end), third.weights),
    )
    attributes, drifts = {each.name: each for each in cohort.people.attributes}, []
    for column in columns:
        is_text = cohort.kinds.get(column) is Kind.TEXT and column not in attributes
        if is_text:
            encoding = WordEncoding.fit(values := cohort.frame[column].iloc[rows])
            words = encoding.transform(values)
            shares = np.array([w @ words[part] / w.sum() for part, w in parts])
            kept = np.argsort(-np.abs(shares[0] - shares[1]), kind="stable")[:_BINS]
            names, shares = tuple(encoding.words[at] for at in kept), shares[:, kept]
        else:
            names, codes = _bins(cohort, column, rows, attributes.get(column))
            shares = np.array([np.bincount(codes[at], w, len(names)) / w.sum() for at, w in parts])
        drifts.append(Drift(column, names, shares[0], shares[1], shares[2], is_text))
    return tuple(sorted(drifts, key=lambda drift: -drift.distance(drift.old)))


def _bins(
    cohort: Cohort, column: str, rows: Ints, attribute: Attribute | None
) -> tuple[tuple[str, ...], Ints]:
    if attribute is not None:
        return tuple(group or MISSING for group in attribute.groups), attribute.codes[rows]
    bins = binned(cohort.frame[column].iloc[rows], cohort.kinds[column], _BINS)
    return tuple(bins.categories), bins.codes

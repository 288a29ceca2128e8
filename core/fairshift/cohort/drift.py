"""How each column's distribution differs between some old rows and some new."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.cohort.cohort import Cohort
from fairshift.metrics.change import MATTERS, has_changed
from fairshift.metrics.rates import Rate
from fairshift.models.training import Sample
from fairshift.people.encoding import WordEncoding, indicators
from fairshift.people.groups import MISSING, Attribute, binned
from fairshift.reading.columns import Kind

_BINS = 8
_MOST_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Drift:
    """The share of rows in each bin; for a text column, the share that hold each word.

    It `is_sure` if the old and the new differ beyond chance, allowing for every column looked at.
    """

    column: str
    bins: tuple[str, ...]
    old: Floats
    new: Floats
    reweighted: Floats
    is_text: bool
    is_sure: bool

    def distance(self, shares: Floats) -> float:
        """The share of rows that would have to move; for text, the widest gap in one word."""
        gaps = np.abs(shares - self.new)
        return float(gaps.max(initial=0) if self.is_text else gaps.sum() / 2)

    @property
    def has_moved(self) -> bool:
        """Surely and far enough to be named as a cause of change."""
        return self.is_sure and self.distance(self.old) >= MATTERS


def column_drifts(
    cohort: Cohort,
    columns: Sequence[str],
    old: Sample,
    new: Sample,
    reweighted: Floats,
    alpha: float,
) -> tuple[Drift, ...]:
    """`reweighted` are other weights for the old rows. The columns that moved most come first.

    Where nothing has moved, the chance that any column is said to have is at most `alpha`.
    """
    first, third, second = (
        each.thinned(_MOST_ROWS) for each in (old, Sample(old.rows, reweighted), new)
    )
    rows, end = np.append(first.rows, second.rows), len(first.rows)
    attributes, drifts = {each.name: each for each in cohort.people.attributes}, []
    for column in columns:
        kind = None if column in attributes else cohort.kinds.get(column)
        if kind is Kind.TEXT:
            encoding = WordEncoding.fit(values := cohort.frame[column].iloc[rows])
            names, marks = encoding.words, encoding.transform(values)
        else:
            names, codes = _bins(cohort, column, rows, attributes.get(column))
            marks = indicators(codes, len(names))
        sides = ((first, marks[:end]), (second, marks[end:]), (third, marks[:end]))
        shares = np.array([each.weights @ part / each.weights.sum() for each, part in sides])
        if kind is Kind.TEXT:
            kept = np.argsort(-np.abs(shares[0] - shares[1]), kind="stable")[:_BINS]
            names, shares = tuple(names[at] for at in kept), shares[:, kept]
        elif kind in (Kind.NUMBER, Kind.DATE):  # a slide shows best in the share below an edge
            below = np.triu(np.ones((len(names), len(names))))[:, 1:-2]
            marks = sparse.hstack([marks, marks @ sparse.csr_array(below)], format="csr")
        is_sure = any_share_moved(cohort, marks, first, second, alpha / len(columns))
        drifts.append(
            Drift(column, names, shares[0], shares[1], shares[2], kind is Kind.TEXT, is_sure)
        )
    return tuple(sorted(drifts, key=lambda each: (not each.has_moved, -each.distance(each.old))))


def any_share_moved(cohort: Cohort, marks: Matrix, old: Sample, new: Sample, alpha: float) -> bool:
    """`marks` has the old rows and then the new, and a column of 0 and 1 for each share.

    Only the share that stands out most is tested, at a level that allows for all of them.
    """
    if not (tests := marks.shape[1]):
        return False
    sides = ((old, marks[: len(old.rows)]), (new, marks[len(old.rows) :]))
    before, now = (np.clip(s.weights @ part / s.weights.sum(), 0, 1) for s, part in sides)
    # On this scale a share's noise is the same at any size.
    at = int(np.abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(before))).argmax())
    was, share = (_share(cohort, s.rows, part[:, [at]].toarray()[:, 0] > 0) for s, part in sides)
    return has_changed(share, was, alpha / tests, matters=0)


def _share(cohort: Cohort, rows: Ints, marked: Mask) -> Rate:
    """With the evidence that is left after weights and repeated people."""
    return (
        replace(cohort.people, attributes=()).take(rows).count(marked).everyone.positive_decisions()
    )


def _bins(
    cohort: Cohort, column: str, rows: Ints, attribute: Attribute | None
) -> tuple[tuple[str, ...], Ints]:
    if attribute is not None:
        return tuple(group or MISSING for group in attribute.groups), attribute.codes[rows]
    bins = binned(cohort.frame[column].iloc[rows], cohort.kinds[column], _BINS)
    return tuple(bins.categories), bins.codes

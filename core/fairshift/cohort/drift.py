"""Measure the drift of each column's distribution, from some old rows to some new.

A column is cut into bins. The size of its drift is the total variation distance, ½ Σ |old − new|,
over the bins' shares. Its significance is an exact test of the share that changed most, with
Bonferroni's correction for every share and every column.
"""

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

_BINS = 8  # or words, for a column of text; each is a row of a chart
_MOST_ROWS = 100_000  # on each side; more are thinned, for speed


@dataclass(frozen=True, eq=False)
class Drift:
    """One column's share of rows in each bin: among the old, the new, and the old `reweighted`.

    For a column that `is_text`, the bins are words, and a share is of the rows that hold the word.
    It `is_sure` if the difference between old and new is statistically significant.
    """

    column: str
    bins: tuple[str, ...]
    old: Floats
    new: Floats
    reweighted: Floats
    is_text: bool
    is_sure: bool

    def distance(self, shares: Floats) -> float:
        """Return the total variation distance from these shares to the `new` ones.

        Words' shares do not add up to 1, so for text it is the largest difference in one word.
        """
        differences = np.abs(shares - self.new)
        if self.is_text:
            return float(differences.max(initial=0))
        return float(differences.sum() / 2)

    @property
    def has_moved(self) -> bool:
        """Whether the drift is significant, and large enough to be named as a cause of change."""
        return self.is_sure and self.distance(self.old) >= MATTERS


def column_drifts(
    cohort: Cohort,
    columns: Sequence[str],
    old: Sample,
    new: Sample,
    reweighted: Floats,
    alpha: float,
) -> tuple[Drift, ...]:
    """Return each column's drift, with those that moved most first.

    `reweighted` are other weights for the old rows. `alpha` is the family-wise error rate: where
    nothing has moved, the probability that any column is said to have is at most that.
    """
    old_reweighted = Sample(old.rows, reweighted).thinned(_MOST_ROWS)
    old = old.thinned(_MOST_ROWS)
    new = new.thinned(_MOST_ROWS)
    drifts = [
        _column_drift(cohort, column, old, new, old_reweighted, alpha / len(columns))
        for column in columns
    ]
    return tuple(
        sorted(drifts, key=lambda drift: (not drift.has_moved, -drift.distance(drift.old)))
    )


def _column_drift(
    cohort: Cohort, column: str, old: Sample, new: Sample, old_reweighted: Sample, alpha: float
) -> Drift:
    """Return one column's drift. A protected attribute's bins are its groups."""
    rows = np.append(old.rows, new.rows)
    attribute = {each.name: each for each in cohort.people.attributes}.get(column)
    kind = cohort.kinds.get(column) if attribute is None else None
    is_text = kind is Kind.TEXT
    if is_text:
        texts = cohort.frame[column].iloc[rows]
        encoding = WordEncoding.fit(texts)
        names = encoding.words
        in_bin = encoding.transform(texts)
    else:
        names, codes = _bins(cohort, column, rows, attribute)
        in_bin = indicators(codes, len(names))

    old_in_bin = in_bin[: len(old.rows)]
    old_shares = _weighted_shares(old, old_in_bin)
    new_shares = _weighted_shares(new, in_bin[len(old.rows) :])
    reweighted_shares = _weighted_shares(old_reweighted, old_in_bin)
    if is_text:  # every word is tested, but only those that changed most are kept
        kept = np.argsort(-np.abs(old_shares - new_shares), kind="stable")[:_BINS]
        names = tuple(names[word] for word in kept)
        old_shares = old_shares[kept]
        new_shares = new_shares[kept]
        reweighted_shares = reweighted_shares[kept]

    tested = _with_cumulative_bins(in_bin) if kind in (Kind.NUMBER, Kind.DATE) else in_bin
    is_significant = any_share_moved(cohort, tested, old, new, alpha)
    return Drift(column, names, old_shares, new_shares, reweighted_shares, is_text, is_significant)


def _with_cumulative_bins(in_bin: Matrix) -> Matrix:
    """Return the indicators of ordered bins, followed by indicators of being in a bin or below it.

    A shift of the whole distribution shows best in such a cumulative share.
    """
    bins = in_bin.shape[1]
    # The first sum and the last two say no more than a single bin does.
    up_to_bin = np.triu(np.ones((bins, bins)))[:, 1:-2]
    return sparse.hstack([in_bin, in_bin @ sparse.csr_array(up_to_bin)], format="csr")


def any_share_moved(cohort: Cohort, marks: Matrix, old: Sample, new: Sample, alpha: float) -> bool:
    """Return whether the mean of any 0/1 column differs significantly between old rows and new.

    `marks` has the old rows and then the new. Only the column that differs most is tested, with
    Bonferroni's correction for all of them.
    """
    tests = marks.shape[1]
    if not tests:
        return False
    old_marks = marks[: len(old.rows)]
    new_marks = marks[len(old.rows) :]
    old_shares = np.clip(_weighted_shares(old, old_marks), 0, 1)
    new_shares = np.clip(_weighted_shares(new, new_marks), 0, 1)
    # The arcsine transform gives a share the same variance, whatever its size.
    differences = np.arcsin(np.sqrt(new_shares)) - np.arcsin(np.sqrt(old_shares))
    largest = int(np.abs(differences).argmax())
    old_rate = _rate(cohort, old.rows, old_marks[:, [largest]].toarray()[:, 0] > 0)
    new_rate = _rate(cohort, new.rows, new_marks[:, [largest]].toarray()[:, 0] > 0)
    return has_changed(new_rate, old_rate, alpha / tests, matters=0)


def _weighted_shares(sample: Sample, marks: Matrix) -> Floats:
    """Return the weighted mean of each column of `marks`, which has the sample's rows."""
    return sample.weights @ marks / sample.weights.sum()


def _rate(cohort: Cohort, rows: Ints, is_marked: Mask) -> Rate:
    """Return the share of these rows that are marked, with its effective sample size.

    The marks are counted as if they were decisions, which allows for weights and repeated people.
    """
    people = replace(cohort.people, attributes=()).take(rows)
    return people.count(is_marked).everyone.positive_decisions()


def _bins(
    cohort: Cohort, column: str, rows: Ints, attribute: Attribute | None
) -> tuple[tuple[str, ...], Ints]:
    """Return the names of a column's bins, and the index of the bin of each of these rows."""
    if attribute is not None:
        return tuple(group or MISSING for group in attribute.groups), attribute.codes[rows]
    bins = binned(cohort.frame[column].iloc[rows], cohort.kinds[column], _BINS)
    return tuple(bins.categories), bins.codes

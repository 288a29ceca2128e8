"""A confusion matrix with a third row for unknown labels, and the rates that follow from it.

Its last two axes are (label, decision). The label is negative, positive or unknown, and the
decision is negative or positive. "Positive" is the class to detect, and "favourable" is the one
that people want, which may be either. People who get the favourable decision are "selected".

Every rate is a ratio of two sums of cells, p = (a · t) / (b · t) for the six cell totals t, and has
Wilson's interval. With weights or several rows a person, the interval uses the effective sample
size p (1 − p) / v, where v is the linearised variance of p (see `sampling.py`).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate, Rate, difference, divide
from fairshift.metrics.sampling import Sums, effective_size
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN

# `_KINDS[label, decision]` is a 3 × 2 indicator of that one cell, so a sum of them picks out cells.
_KINDS = np.eye(6, dtype=np.int64).reshape(3, 2, 3, 2)
_TN, _FP = _KINDS[NEGATIVE]
_FN, _TP = _KINDS[POSITIVE]
_LABELLED = _TP + _FP + _FN + _TN
_ALL = _KINDS.sum(axis=(0, 1))
_UNLABELLED = _ALL - _LABELLED
# Each rate's numerator and denominator.
_RATES = {
    Metric.ACCURACY: (_TP + _TN, _LABELLED),
    Metric.PRECISION: (_TP, _TP + _FP),
    Metric.RECALL: (_TP, _TP + _FN),
    Metric.F1: (2 * _TP, 2 * _TP + _FP + _FN),
    Metric.FALSE_POSITIVE_RATE: (_FP, _FP + _TN),
    Metric.FALSE_NEGATIVE_RATE: (_FN, _TP + _FN),
    Metric.TRUE_NEGATIVE_RATE: (_TN, _FP + _TN),
}
_NO_VARIANCE = 1e-12  # a relative variance under this is rounding error
_FEW_UNLABELLED = 0.01  # with more of the selected unlabelled, a cost is shown as a range


@dataclass(frozen=True, eq=False)
class Tally:
    """An array of confusion matrices. Its leading axes, such as (threshold, group), are free.

    Attributes
    ----------
    cells : array of shape (..., 3, 2)
        The number of people, by label and decision.
    favourable_is_positive : bool
        Whether the positive class is the one that people want.
    totals : array of shape (..., 3, 2), optional
        The weighted cells, where there are weights or several rows a person.
    moments : array of shape (..., 6, 6), optional
        With `totals`, the flattened cells' second moments, as in `Sums`.
    error_costs : array of shape (..., 3, 2), optional
        Where each row has its own costs: the cost if every decision in the cell were wrong.
    weighted : Tally, optional
        Where only group probabilities are known, the other fields hold the regression estimate,
        and this holds the probability-weighted one (see `estimated.py`).
    """

    cells: Ints
    favourable_is_positive: bool
    totals: Floats | None = None
    moments: Floats | None = None
    error_costs: Floats | None = None
    weighted: "Tally | None" = None

    @classmethod
    def of(cls, sums: Sums, favourable_is_positive: bool) -> "Tally":
        """Return the tally of sums over six kinds of row, numbered 2 × label + decision."""
        shape = (*sums.people.shape[:-1], 3, 2)
        cells = sums.people.reshape(shape)
        totals = sums.totals.reshape(shape)
        return cls(cells, favourable_is_positive, totals, sums.moments)

    @classmethod
    def stacked(cls, tallies: Sequence["Tally"], axis: int = 0) -> "Tally":
        """Return the tallies joined along a new free axis, as `np.stack` joins arrays."""

        def stack(arrays: list[Any]) -> Any:
            return None if arrays[0] is None else np.stack(arrays, axis)

        weighted = [tally.weighted for tally in tallies if tally.weighted]
        return cls(
            cells=stack([tally.cells for tally in tallies]),
            favourable_is_positive=tallies[0].favourable_is_positive,
            totals=stack([tally.totals for tally in tallies]),
            moments=stack([tally.moments for tally in tallies]),
            error_costs=stack([tally.error_costs for tally in tallies]),
            weighted=cls.stacked(weighted, axis) if weighted else None,
        )

    def __getitem__(self, index: Any) -> "Tally":
        return self.mapped(lambda array: array[index])

    def mapped(self, change: Callable[[Any], Any]) -> "Tally":
        """Return it with `change` applied to each of its arrays. It may alter only free axes."""
        return Tally(
            cells=change(self.cells),
            favourable_is_positive=self.favourable_is_positive,
            totals=None if self.totals is None else change(self.totals),
            moments=None if self.moments is None else change(self.moments),
            error_costs=None if self.error_costs is None else change(self.error_costs),
            weighted=None if self.weighted is None else self.weighted.mapped(change),
        )

    def reversed(self) -> "Tally":
        """Return the same counts, with the other class as the favourable one."""
        return replace(
            self,
            favourable_is_positive=not self.favourable_is_positive,
            weighted=None if self.weighted is None else self.weighted.reversed(),
        )

    @property
    def n(self) -> Ints:
        """The number of people, with or without a label."""
        return self.cells.sum(axis=(-2, -1))

    @property
    def headcounts(self) -> Floats:
        """The number of people for disclosure control, which is never above `n`.

        With weights or several rows a person it is Kish's effective number, (Σ w)² / Σ w².
        """
        if self.totals is None or self.moments is None:
            return self.n.astype(float)
        squared_weights = self.moments.sum(axis=(-2, -1))
        total_weight = self.totals.sum(axis=(-2, -1))
        kish_size = total_weight**2 / np.where(squared_weights > 0, squared_weights, 1)
        return np.minimum(self.n, np.round(kish_size, 6))

    @property
    def unlabelled(self) -> Ints:
        """The number of people whose label is unknown."""
        return self.cells[..., UNKNOWN, :].sum(axis=-1)

    @property
    def has_labels(self) -> bool:
        """Whether anyone has a label. It needs a single matrix, with no free axis."""
        return bool(self.unlabelled < self.n)

    @property
    def confusion(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The unweighted counts (tp, fp, fn, tn)."""
        positives = self.cells[..., POSITIVE, :]
        negatives = self.cells[..., NEGATIVE, :]
        return positives[..., 1], negatives[..., 1], positives[..., 0], negatives[..., 0]

    def rate(self, metric: Metric) -> Rate:
        """Return a metric that is one sum of cells over another, such as recall."""
        if metric is Metric.FAVOURABLE_RATE:
            return self._share(self._selected, _ALL)
        if metric is Metric.BAD_AMONG_FAVOURED:
            return self._share(self._wrongly_selected, self._selected * _LABELLED)
        return self._share(*_RATES[metric])

    def errors(self) -> tuple[Rate, Rate]:
        """Return the false positives and false negatives, as shares of the labelled people."""
        return self._share(_FP, _LABELLED), self._share(_FN, _LABELLED)

    def estimate(self, metric: Metric) -> Estimate:
        """Return a metric with its 95% CI."""
        if metric is Metric.MATTHEWS:
            return self._matthews()
        if metric is Metric.BALANCED_ACCURACY:
            youden = self.skill()
            return Estimate((1 + youden.value) / 2, (1 + youden.low) / 2, (1 + youden.high) / 2)
        if metric is Metric.F1:
            return self._f1()
        return self.rate(metric).estimate()

    def _f1(self) -> Estimate:
        """Return F1, with an interval mapped from that of the Jaccard index.

        F1 is no binomial proportion, but J = tp / (tp + fp + fn) is, and F1 = 2J / (1 + J).
        """
        jaccard = self._share(_TP, _TP + _FP + _FN).estimate()
        low = 2 * jaccard.low / (1 + jaccard.low)
        high = 2 * jaccard.high / (1 + jaccard.high)
        return Estimate(self.rate(Metric.F1).value, low, high)

    def _matthews(self) -> Estimate:
        """Return the Matthews correlation. It has no simple interval, so both ends are NaN."""
        tp, fp, fn, tn = (1.0 * self._share(kind, _ALL).hits for kind in (_TP, _FP, _FN, _TN))
        value = divide(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
        return Estimate(value, value * np.nan, value * np.nan)

    def for_other_class(self) -> "Tally":
        """Return the same people with the classes swapped, so that the negative one is detected.

        The same people are still selected. Any `error_costs` and `weighted` estimate are dropped.
        """
        swapped_labels = [POSITIVE, NEGATIVE, UNKNOWN]
        cells = self.cells[..., swapped_labels, ::-1]
        favourable_is_positive = not self.favourable_is_positive
        if self.totals is None or self.moments is None:
            return Tally(cells, favourable_is_positive)
        totals = self.totals[..., swapped_labels, ::-1]
        swapped_cells = np.arange(6).reshape(3, 2)[swapped_labels, ::-1].ravel()
        moments = self.moments[..., swapped_cells, :][..., swapped_cells]
        return Tally(cells, favourable_is_positive, totals, moments)

    def unlabelled_rate(self) -> Rate:
        """Return the share of all people whose label is unknown."""
        return self._share(_UNLABELLED, _ALL)

    def labelled_by_decision(self) -> tuple[Rate, Rate]:
        """Return the share with a label among those predicted negative, and then positive."""
        predicted_negative, predicted_positive = _KINDS.sum(axis=0)
        among_negative = self._share(_FN + _TN, predicted_negative)
        among_positive = self._share(_TP + _FP, predicted_positive)
        return among_negative, among_positive

    def favourable_labels(self) -> Rate:
        """Return the base rate of the favourable outcome, among the labelled people."""
        has_favourable_label = _KINDS[int(self.favourable_is_positive)].sum(axis=0)
        return self._share(has_favourable_label, _LABELLED)

    def positive_labels(self) -> Rate:
        """Return the base rate of the positive class, among the labelled people."""
        return self._share(_TP + _FN, _LABELLED)

    def positive_decisions(self) -> Rate:
        """Return the share of all people who are predicted positive."""
        return self._share(_KINDS[:, 1].sum(axis=0), _ALL)

    def bad_among_favoured(self) -> Estimate:
        """Return the share of the selected people whose label is unfavourable.

        `low` and `high` are worst-case bounds and no CI: they take the selected people who have no
        label to be all favourable, and then all unfavourable.
        """
        selected_unlabelled = self._selected * _UNLABELLED
        low = self._share(self._wrongly_selected, self._selected).value
        high = self._share(self._wrongly_selected + selected_unlabelled, self._selected).value
        return Estimate(self.rate(Metric.BAD_AMONG_FAVOURED).value, low, high)

    @property
    def favours_unlabelled(self) -> Mask:
        """Whether over 1% of the selected people have no label, so that a cost is only a range."""
        bounds = self.bad_among_favoured()
        return np.asarray(bounds.high - bounds.low > _FEW_UNLABELLED)

    @property
    def has_selective_labels(self) -> Mask:
        """Whether most of the refused have no label, and over twice as often as the selected.

        That is the selective labels problem, under which `skill` cannot be measured.
        """
        selected = self._selected
        refused = _ALL - selected
        missing_if_selected = self._share(selected * _UNLABELLED, selected).value
        missing_if_refused = self._share(refused * _UNLABELLED, refused).value
        return np.asarray(
            (missing_if_refused > 0.5) & (missing_if_refused > 2 * missing_if_selected)
        )

    def unlabelled_errors(self) -> tuple[Rate, Rate]:
        """Return the unlabelled people predicted positive, and then negative, as shares of all.

        They are the most false positives and false negatives that the missing labels could hide.
        """
        return self._share(_KINDS[UNKNOWN, 1], _ALL), self._share(_KINDS[UNKNOWN, 0], _ALL)

    def skill(self) -> Estimate:
        """Return Youden's J, recall minus the false-positive rate. It is 0 for random decisions."""
        return difference(self.estimate(Metric.RECALL), self.estimate(Metric.FALSE_POSITIVE_RATE))

    def accuracy_at_random(self) -> Floats:
        """Return the expected accuracy of predicting as many people positive, picked at random."""
        positive_share = self._share(_TP + _FP, _LABELLED).value
        base_rate = self.positive_labels().value
        return positive_share * base_rate + (1 - positive_share) * (1 - base_rate)

    @property
    def _selected(self) -> Ints:
        """The 3 × 2 indicator of the cells with the favourable decision."""
        return _KINDS[:, int(self.favourable_is_positive)].sum(axis=0)

    @property
    def _wrongly_selected(self) -> Ints:
        """The 3 × 2 indicator of the cell with the favourable decision and the other label."""
        return _FP if self.favourable_is_positive else _FN

    def _share(self, numerator: Ints, denominator: Ints) -> Rate:
        """Return the rate of one sum of cells over another. Each is given as 3 × 2 coefficients.

        With weights or several rows a person, the rate has an effective sample size: p (1 − p)
        over the linearised variance of p, less an allowance for few independent units. Those are
        counted by Kish's formula, which is also the size where p has no variance. It is never
        above the number of people.
        """
        people = _sum_of_cells(self.cells, denominator)
        if self.totals is None or self.moments is None:
            return Rate(_sum_of_cells(self.cells, numerator), people)

        # Totals that were estimated by regression on group probabilities can be negative.
        size = np.maximum(_sum_of_cells(self.totals, denominator), 0)
        hits = np.clip(_sum_of_cells(self.totals, numerator), 0, size)
        p = divide(hits, size)

        # The variance of p is rᵀ moments r / size², where r has each cell's residual.
        residuals = numerator.ravel() - p[..., None] * denominator.ravel()
        squared_residuals = np.einsum("...i,...ij,...j", residuals, self.moments, residuals)
        squared_weights = denominator.ravel() @ self.moments @ denominator.ravel()
        has_variance = (squared_residuals > _NO_VARIANCE * squared_weights) & (p > 0) & (p < 1)

        kish_size = divide(np.where(size > 0, size**2, np.nan), squared_weights)
        size_by_variance = divide(size**2 * p * (1 - p), squared_residuals)
        unadjusted_size = np.where(has_variance, size_by_variance, kish_size)
        effective = np.fmin(effective_size(p, unadjusted_size, kish_size), people)
        return Rate(hits, size, people, effective)


def _sum_of_cells(cells: Ints | Floats, coefficients: Ints) -> Any:
    """Return the sum of `cells`, of shape (..., 3, 2), times 3 × 2 coefficients."""
    return cells.reshape(*cells.shape[:-2], 6) @ coefficients.ravel()

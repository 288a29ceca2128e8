"""People by label and decision, and the rates that follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate, Rate, difference, divide
from fairshift.metrics.sampling import Sums, effective_size
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN

# Each kind of person as a 3 × 2 indicator, so that a rate is one sum of kinds over another.
_KINDS = np.eye(6, dtype=np.int64).reshape(3, 2, 3, 2)
_TN, _FP = _KINDS[NEGATIVE]
_FN, _TP = _KINDS[POSITIVE]
_LABELLED, _ALL = _TP + _FP + _FN + _TN, _KINDS.sum(axis=(0, 1))
_UNLABELLED = _ALL - _LABELLED
_RATES = {
    Metric.ACCURACY: (_TP + _TN, _LABELLED),
    Metric.PRECISION: (_TP, _TP + _FP),
    Metric.RECALL: (_TP, _TP + _FN),
    Metric.F1: (2 * _TP, 2 * _TP + _FP + _FN),
    Metric.FALSE_POSITIVE_RATE: (_FP, _FP + _TN),
    Metric.FALSE_NEGATIVE_RATE: (_FN, _TP + _FN),
    Metric.TRUE_NEGATIVE_RATE: (_TN, _FP + _TN),
}
_NO_VARIANCE = 1e-12
_FEW_UNLABELLED = 0.01


@dataclass(frozen=True, eq=False)
class Tally:
    """People by label and decision, in the last two axes of `cells`. Other axes are free.

    With weights or several rows a person it also has the `totals` and `moments` of `Sums`.
    With a cost for each row, `error_costs` is what it would cost if those of a cell were all wrong.
    Groups that are known only as chances are counted by regression, and again as `weighted`.
    """

    cells: Ints
    favourable_is_positive: bool
    totals: Floats | None = None
    moments: Floats | None = None
    error_costs: Floats | None = None
    weighted: "Tally | None" = None

    @classmethod
    def of(cls, sums: Sums, favourable_is_positive: bool) -> "Tally":
        shape = (*sums.people.shape[:-1], 3, 2)
        cells, totals = sums.people.reshape(shape), sums.totals.reshape(shape)
        return cls(cells, favourable_is_positive, totals, sums.moments)

    @classmethod
    def stacked(cls, tallies: Sequence["Tally"], axis: int = 0) -> "Tally":
        cells, totals, moments, error_costs = (
            None if parts[0] is None else np.stack(parts, axis)
            for parts in zip(
                *((t.cells, t.totals, t.moments, t.error_costs) for t in tallies), strict=True
            )
        )
        second = [each.weighted for each in tallies if each.weighted]
        weighted = cls.stacked(second, axis) if second else None
        side = tallies[0].favourable_is_positive
        return cls(cast(Ints, cells), side, totals, moments, error_costs, weighted)

    def __getitem__(self, index: Any) -> "Tally":
        return self.mapped(lambda part: part[index])

    def mapped(self, change: Callable[[Any], Any]) -> "Tally":
        """With the same `change` to the free axes of each of its sums."""
        parts = self.totals, self.moments, self.error_costs
        totals, moments, error_costs = (None if part is None else change(part) for part in parts)
        weighted = self.weighted and self.weighted.mapped(change)
        return Tally(
            change(self.cells), self.favourable_is_positive, totals, moments, error_costs, weighted
        )

    def reversed(self) -> "Tally":
        weighted = self.weighted and self.weighted.reversed()
        wanted = not self.favourable_is_positive
        return replace(self, favourable_is_positive=wanted, weighted=weighted)

    @property
    def n(self) -> Ints:
        return self.cells.sum(axis=(-2, -1))

    @property
    def headcounts(self) -> Floats:
        """With weights or several rows a person, Kish's count: never above the true one."""
        if self.totals is None or self.moments is None:
            return self.n.astype(float)
        squares = self.moments.sum(axis=(-2, -1))
        units = self.totals.sum(axis=(-2, -1)) ** 2 / np.where(squares > 0, squares, 1)
        return np.minimum(self.n, np.round(units, 6))

    @property
    def unlabelled(self) -> Ints:
        return self.cells[..., UNKNOWN, :].sum(axis=-1)

    @property
    def has_labels(self) -> bool:
        """For one setting."""
        return bool(self.unlabelled < self.n)

    @property
    def confusion(self) -> tuple[Ints, Ints, Ints, Ints]:
        """tp, fp, fn and tn."""
        positives, negatives = self.cells[..., POSITIVE, :], self.cells[..., NEGATIVE, :]
        return positives[..., 1], negatives[..., 1], positives[..., 0], negatives[..., 0]

    def rate(self, metric: Metric) -> Rate:
        if metric is Metric.FAVOURABLE_RATE:
            return self._share(self._favoured, _ALL)
        if metric is Metric.BAD_AMONG_FAVOURED:
            return self._share(self._bad, self._favoured * _LABELLED)
        return self._share(*_RATES[metric])

    def errors(self) -> tuple[Rate, Rate]:
        """False positives and false negatives, as shares of the people who have a label."""
        return self._share(_FP, _LABELLED), self._share(_FN, _LABELLED)

    def estimate(self, metric: Metric) -> Estimate:
        if metric is Metric.MATTHEWS:
            return self._matthews()
        if metric is Metric.BALANCED_ACCURACY:
            lead = self.skill()
            return Estimate((1 + lead.value) / 2, (1 + lead.low) / 2, (1 + lead.high) / 2)
        if metric is not Metric.F1:
            return self.rate(metric).estimate()
        # F1 = 2j / (1 + j) rises with the rate j = tp / (tp + fp + fn), so j's interval maps over.
        j = self._share(_TP, _TP + _FP + _FN).estimate()
        return Estimate(self.rate(metric).value, 2 * j.low / (1 + j.low), 2 * j.high / (1 + j.high))

    def _matthews(self) -> Estimate:
        """It has no simple interval, and is given none."""
        tp, fp, fn, tn = (1.0 * self._share(kind, _ALL).hits for kind in (_TP, _FP, _FN, _TN))
        value = divide(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
        return Estimate(value, value * np.nan, value * np.nan)

    def for_other_class(self) -> "Tally":
        """The same people, with the negative class as the one to detect."""
        order = [POSITIVE, NEGATIVE, UNKNOWN]
        cells, wanted = self.cells[..., order, ::-1], not self.favourable_is_positive
        if self.totals is None or self.moments is None:
            return Tally(cells, wanted)
        flat = np.arange(6).reshape(3, 2)[order, ::-1].ravel()
        moments = self.moments[..., flat, :][..., flat]
        return Tally(cells, wanted, self.totals[..., order, ::-1], moments)

    def unlabelled_rate(self) -> Rate:
        return self._share(_UNLABELLED, _ALL)

    def labelled_by_decision(self) -> tuple[Rate, Rate]:
        """The share who have a label, of those decided negative and of those decided positive."""
        negative, positive = _KINDS.sum(axis=0)
        return self._share(_FN + _TN, negative), self._share(_TP + _FP, positive)

    def favourable_labels(self) -> Rate:
        """The share of the labelled people whose label is the favourable one."""
        return self._share(_KINDS[int(self.favourable_is_positive)].sum(axis=0), _LABELLED)

    def positive_labels(self) -> Rate:
        return self._share(_TP + _FN, _LABELLED)

    def positive_decisions(self) -> Rate:
        return self._share(_KINDS[:, 1].sum(axis=0), _ALL)

    def bad_among_favoured(self) -> Estimate:
        """The share of the favoured whose label is unfavourable.

        Its range is no interval: it runs from all the unlabelled being good to all being bad.
        """
        low = self._share(self._bad, self._favoured).value
        high = self._share(self._bad + self._favoured * _UNLABELLED, self._favoured).value
        return Estimate(self.rate(Metric.BAD_AMONG_FAVOURED).value, low, high)

    @property
    def favours_unlabelled(self) -> Mask:
        """Whether too many of the favoured lack a label for a cost to be one figure."""
        bad = self.bad_among_favoured()
        return np.asarray(bad.high - bad.low > _FEW_UNLABELLED)

    @property
    def hides_refused(self) -> Mask:
        """Whether it is mainly the refused who lack a label. Skill cannot then be judged."""
        favoured, refused = (
            self._share(side * _UNLABELLED, side).value
            for side in (self._favoured, _ALL - self._favoured)
        )
        return np.asarray((refused > 0.5) & (refused > 2 * favoured))

    def unlabelled_errors(self) -> tuple[Rate, Rate]:
        """The people with no label who are decided positive, and negative, as shares of all."""
        return self._share(_KINDS[UNKNOWN, 1], _ALL), self._share(_KINDS[UNKNOWN, 0], _ALL)

    def skill(self) -> Estimate:
        """Youden's J, recall minus the false-positive rate. It is 0 for any pick at random."""
        return difference(self.estimate(Metric.RECALL), self.estimate(Metric.FALSE_POSITIVE_RATE))

    def accuracy_at_random(self) -> Floats:
        """That of deciding as many of the labelled people positive, picked at random."""
        decided, truly = self._share(_TP + _FP, _LABELLED).value, self.positive_labels().value
        return decided * truly + (1 - decided) * (1 - truly)

    @property
    def _favoured(self) -> Ints:
        return _KINDS[:, int(self.favourable_is_positive)].sum(axis=0)

    @property
    def _bad(self) -> Ints:
        """The favoured whose label is unfavourable."""
        return _FP if self.favourable_is_positive else _FN

    def _share(self, top: Ints, bottom: Ints) -> Rate:
        """The effective size is p(1 − p) over the linearised variance of p, less an allowance for
        few units. Those are counted by Kish's formula, which is also the size where p has no
        variance. It is never above the number of people.
        """

        def summed(cells: Ints | Floats, kinds: Ints) -> Any:
            return cells.reshape(*cells.shape[:-2], 6) @ kinds.ravel()

        people = summed(self.cells, bottom)
        if self.totals is None or self.moments is None:
            return Rate(summed(self.cells, top), people)
        size = np.maximum(summed(self.totals, bottom), 0)  # a regression's totals can be negative
        hits = np.clip(summed(self.totals, top), 0, size)
        p = divide(hits, size)
        residual = top.ravel() - p[..., None] * bottom.ravel()
        scatter = np.einsum("...i,...ij,...j", residual, self.moments, residual)
        squares = bottom.ravel() @ self.moments @ bottom.ravel()
        varies = (scatter > _NO_VARIANCE * squares) & (p > 0) & (p < 1)
        units = divide(np.where(size > 0, size**2, np.nan), squares)
        seen = np.where(varies, divide(size**2 * p * (1 - p), scatter), units)
        return Rate(hits, size, people, np.fmin(effective_size(p, seen, units), people))

"""The count table, from which every figure is looked up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.definitions import FAIRNESS, Metric
from fairshift.metrics.gaps import GroupRates, worst_gap, worst_impact_ratio
from fairshift.metrics.rates import Estimate, Rate, difference, divide
from fairshift.tables.groups import Attribute, joint_cells
from fairshift.tables.labels import NEGATIVE, POSITIVE, UNKNOWN


@dataclass(frozen=True, eq=False)
class Tally:
    """People by label and decision, in the last two axes of `cells`. Other axes are free."""

    cells: Ints
    favourable_is_positive: bool

    def __getitem__(self, index: Any) -> "Tally":
        return replace(self, cells=self.cells[index])

    @property
    def n(self) -> Ints:
        return self.cells.sum(axis=(-2, -1))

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
        tp, fp, fn, tn = self.confusion
        match metric:
            case Metric.ACCURACY:
                return Rate(tp + tn, tp + fp + fn + tn)
            case Metric.PRECISION:
                return Rate(tp, tp + fp)
            case Metric.RECALL:
                return Rate(tp, tp + fn)
            case Metric.F1:
                return Rate(2 * tp, 2 * tp + fp + fn)
            case Metric.FALSE_POSITIVE_RATE:
                return Rate(fp, fp + tn)
            case Metric.FALSE_NEGATIVE_RATE:
                return Rate(fn, tp + fn)
            case Metric.FAVOURABLE_RATE:
                return Rate(self.cells[..., int(self.favourable_is_positive)].sum(axis=-1), self.n)
        raise KeyError(metric)

    def estimate(self, metric: Metric) -> Estimate:
        if metric is Metric.MATTHEWS:
            return self._matthews()
        if metric is Metric.BALANCED_ACCURACY:
            lead = self.skill()
            return Estimate((1 + lead.value) / 2, (1 + lead.low) / 2, (1 + lead.high) / 2)
        if metric is not Metric.F1:
            return self.rate(metric).estimate()
        # F1 = 2j / (1 + j) rises with the rate j = tp / (tp + fp + fn), so j's interval maps over.
        tp, fp, fn, _ = self.confusion
        j = Rate(tp, tp + fp + fn).estimate()
        return Estimate(self.rate(metric).value, 2 * j.low / (1 + j.low), 2 * j.high / (1 + j.high))

    def _matthews(self) -> Estimate:
        """It has no simple interval, and is given none."""
        tp, fp, fn, tn = (np.asarray(count, float) for count in self.confusion)
        value = divide(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
        return Estimate(value, value * np.nan, value * np.nan)

    def for_other_class(self) -> "Tally":
        """The same people, with the negative class as the one to detect."""
        swapped = self.cells[..., [POSITIVE, NEGATIVE, UNKNOWN], ::-1]
        return Tally(swapped, not self.favourable_is_positive)

    def unlabelled_rate(self) -> Rate:
        return Rate(self.unlabelled, self.n)

    def favourable_labels(self) -> Rate:
        """The share of the labelled people whose label is the favourable one."""
        favourable = self.cells[..., int(self.favourable_is_positive), :].sum(axis=-1)
        return Rate(favourable, self.n - self.unlabelled)

    def positive_labels(self) -> Rate:
        return replace(self, favourable_is_positive=True).favourable_labels()

    def positive_decisions(self) -> Rate:
        return Rate(self.cells[..., 1].sum(axis=-1), self.n)

    def skill(self) -> Estimate:
        """Youden's J, recall minus the false-positive rate. It is 0 for any pick at random."""
        return difference(self.estimate(Metric.RECALL), self.estimate(Metric.FALSE_POSITIVE_RATE))

    def accuracy_at_random(self) -> Floats:
        """That of deciding as many of the labelled people positive, picked at random."""
        tp, fp, fn, tn = self.confusion
        decided, truly = divide(tp + fp, tp + fp + fn + tn), self.positive_labels().value
        return decided * truly + (1 - decided) * (1 - truly)


@dataclass(frozen=True, eq=False)
class Breakdown:
    """One attribute's tallies, with its groups along the last free axis."""

    attribute: str
    groups: tuple[str | None, ...]
    tally: Tally

    def rates(self, metric: Metric) -> GroupRates:
        return self._by_group(self.tally.rate(metric))

    def label_rates(self) -> GroupRates:
        return self._by_group(self.tally.favourable_labels())

    def estimate(self, metric: Metric) -> Estimate:
        if metric not in (Metric.IMPACT_RATIO, Metric.RATIO_TO_EVERYONE):
            return self.tally.estimate(metric)
        rates = self.rates(Metric.FAVOURABLE_RATE)
        return rates.to_highest() if metric is Metric.IMPACT_RATIO else rates.to_everyone()

    def _by_group(self, rate: Rate) -> GroupRates:
        return GroupRates(rate, np.array([group is not None for group in self.groups]))


@dataclass(frozen=True, eq=False)
class Counts:
    """Everyone's tally and each attribute's, for one setting or for an array of settings."""

    everyone: Tally
    breakdowns: tuple[Breakdown, ...]

    def __getitem__(self, index: Any) -> "Counts":
        return Counts(
            self.everyone[index],
            tuple(replace(part, tally=part.tally[index]) for part in self.breakdowns),
        )

    def only(self, breakdown: Breakdown) -> "Counts":
        return replace(self, breakdowns=(breakdown,))

    def estimate(self, metric: Metric) -> Estimate:
        """A figure for everyone; for fairness, the worst over the attributes."""
        if metric not in FAIRNESS:
            return self.everyone.estimate(metric)
        if not self.breakdowns:
            undefined = np.full(self.everyone.n.shape, np.nan)
            return Estimate(undefined, undefined, undefined)
        if metric is Metric.IMPACT_RATIO:
            return worst_impact_ratio([b.rates(Metric.FAVOURABLE_RATE) for b in self.breakdowns])
        rates = self.compared_rates(metric)
        return worst_gap([[part.rates(rate) for rate in rates] for part in self.breakdowns])

    def compared_rates(self, gap: Metric) -> tuple[Metric, ...]:
        """The rates whose range between groups is this gap."""
        errors = (Metric.FALSE_NEGATIVE_RATE, Metric.FALSE_POSITIVE_RATE)
        if gap is Metric.OPPORTUNITY_GAP:
            return errors[:1] if self.everyone.favourable_is_positive else errors[1:]
        return errors if gap is Metric.ODDS_GAP else (Metric.FAVOURABLE_RATE,)

    def label_gap(self) -> Estimate:
        """The parity gap that the labels themselves have."""
        if not self.breakdowns:
            return self.estimate(Metric.PARITY_GAP)
        return worst_gap([[part.label_rates()] for part in self.breakdowns])


def stack_counts(settings: Sequence[Counts]) -> Counts:
    """Several settings' counts of the same groups, along a new first axis."""

    def stacked(tallies: Sequence[Tally]) -> Tally:
        return replace(tallies[0], cells=np.stack([tally.cells for tally in tallies]))

    by_attribute = zip(*(each.breakdowns for each in settings), strict=True)
    return Counts(
        stacked([each.everyone for each in settings]),
        tuple(replace(parts[0], tally=stacked([p.tally for p in parts])) for parts in by_attribute),
    )


@dataclass(frozen=True, eq=False)
class LabelsAndGroups:
    """The rows that are counted: their labels and their groups."""

    labels: Ints
    attributes: tuple[Attribute, ...]
    favourable_is_positive: bool = True

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints) -> "LabelsAndGroups":
        attributes = tuple(attribute.take(rows) for attribute in self.attributes)
        return replace(self, labels=self.labels[rows], attributes=attributes)

    def members(self, attribute: str, group: str | None) -> Mask:
        found = next(each for each in self.attributes if each.name == attribute)
        return found.codes == found.groups.index(group)

    def count(self, decisions: Mask) -> Counts:
        return self.count_each([decisions])[0]

    def count_each(self, decisions: Iterable[Mask]) -> Counts:
        """Counts indexed by setting."""
        return self.count_table((each.astype(float) for each in decisions), [1.0])[:, 0]

    def count_at(self, scores: Floats, thresholds: Floats) -> Counts:
        """Counts indexed by threshold, in any order."""
        ascending, index = np.unique(thresholds, return_inverse=True)
        return self.count_table([scores], ascending)[0][index]

    def count_table(self, scores: Iterable[Floats], thresholds: Sequence[float] | Floats) -> Counts:
        """Counts indexed by (model, threshold), for ascending thresholds."""
        everyone = Attribute("", ("",), np.zeros(len(self), np.int32))
        attributes = (everyone, *self.attributes)
        cells, members = joint_cells(attributes)
        steps = len(thresholds) + 1
        start = (cells * 3 + self.labels) * steps
        tables: list[list[Ints]] = [[] for _ in attributes]
        for model_scores in scores:
            passed = np.searchsorted(thresholds, model_scores, side="right")
            by_cell = np.bincount(start + passed, minlength=len(members) * 3 * steps)
            for table, attribute, member in zip(tables, attributes, members.T, strict=True):
                by_group = np.zeros((len(attribute.groups), 3, steps), np.int64)
                np.add.at(by_group, member, by_cell.reshape(-1, 3, steps))
                below = by_group.cumsum(axis=-1)
                decided = np.stack([below[..., :-1], below[..., -1:] - below[..., :-1]], axis=-1)
                table.append(np.moveaxis(decided, 2, 0))
        tallies = [Tally(np.stack(table), self.favourable_is_positive) for table in tables]
        return Counts(
            tallies[0][:, :, 0],
            tuple(
                Breakdown(attribute.name, attribute.groups, tally)
                for attribute, tally in zip(self.attributes, tallies[1:], strict=True)
            ),
        )

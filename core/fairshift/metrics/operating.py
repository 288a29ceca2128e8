"""The operating point: how a score becomes a decision."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Literal

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Rate, divide
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.tally import Tally
from fairshift.metrics.thresholds import threshold_at, thresholds_for_places, thresholds_for_rates
from fairshift.notices import InputError
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.people.roles import Today
from fairshift.people.row_weights import read_amounts
from fairshift.reading.spelling import find_name

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class Costs:
    """What each kind of error costs, in any one unit: a number, or that times a column.

    With a column, a model's cheapest threshold depends on the people, and is `found` with it.
    """

    false_positive: float = 1.0
    false_negative: float = 1.0
    false_positive_column: str | None = None
    false_negative_column: str | None = None
    found: float | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not all(0 <= cost < math.inf for cost in (self.false_positive, self.false_negative)):
            raise InputError(
                "The cost of an error must be a number of 0 or more.", "cost_fp", "cost_fn"
            )

    @property
    def threshold(self) -> float:
        """The cheapest for calibrated scores: FP cost / (FP cost + FN cost) (Elkan, 2001)."""
        if self.found is not None:
            return self.found
        both = self.false_positive + self.false_negative
        return self.false_positive / both if both else DEFAULT_THRESHOLD

    @property
    def as_stated(self) -> tuple[float | str, float | str]:
        return (
            self.false_positive_column or self.false_positive,
            self.false_negative_column or self.false_negative,
        )

    @property
    def are_by_row(self) -> bool:
        return bool(self.false_positive_column or self.false_negative_column)

    def row_costs(self, frame: pd.DataFrame) -> Floats | None:
        """By row and decision, what being wrong would cost. None if the rows are all alike."""
        if not self.are_by_row:
            return None
        row_costs = np.empty((len(frame), 2))
        for side, cost, keyword in zip(
            (POSITIVE, NEGATIVE), self.as_stated, ("cost_fp", "cost_fn"), strict=True
        ):
            is_column = isinstance(cost, str)
            values = frame[find_name(str(cost), list(frame))] if is_column else None
            row_costs[:, side] = cost if values is None else read_amounts(values, keyword)
        return row_costs

    def on_average(self, row_costs: Floats | None) -> "Costs":
        return (
            self
            if row_costs is None
            else Costs(*row_costs.mean(axis=0)[[POSITIVE, NEGATIVE]].round(9))
        )

    def for_chances(self, chances: Floats, people: People) -> "Costs":
        """With the one threshold that is expected to cost least. No label has a say."""
        assert people.row_costs is not None
        usual, masses = (
            self.on_average(people.row_costs).threshold,
            people.sampling.masses_of(len(people)),
        )
        change = masses * (
            chances * people.row_costs[:, NEGATIVE] - (1 - chances) * people.row_costs[:, POSITIVE]
        )
        best = _cheapest(chances, change)
        saving = change @ (chances < usual) - change @ (chances < best)
        return replace(self, found=best if saving > 1e-9 * np.abs(change).sum() else float(usual))

    def rate(self, tally: Tally) -> Rate:
        """What the errors cost for each person who has a label."""
        fp, fn = tally.errors()
        if self.are_by_row:
            error_costs = self._error_costs(tally)
            return Rate(
                error_costs[..., NEGATIVE, POSITIVE] + error_costs[..., POSITIVE, NEGATIVE], fp.size
            )
        return Rate(self.false_positive * fp.hits + self.false_negative * fn.hits, fp.size)

    def total(self, tally: Tally) -> Floats:
        return np.asarray(self.rate(tally).hits, float)

    def per_thousand(self, tally: Tally) -> Floats:
        return divide(1000 * self.total(tally), self.rate(tally).size)

    def range_per_thousand(self, tally: Tally) -> tuple[Floats, Floats]:
        """Among all people: from every unlabelled decision being right, to all being wrong."""
        positive, negative = tally.unlabelled_errors()
        least = divide(1000 * self.total(tally), positive.size)
        more = self.false_positive * positive.value + self.false_negative * negative.value
        if self.are_by_row:
            more = divide(self._error_costs(tally)[..., UNKNOWN, :].sum(axis=-1), positive.size)
        return least, least + 1000 * more

    def _error_costs(self, tally: Tally) -> Floats:
        """Undefined for people who were counted without their own costs."""
        return (
            np.full(tally.cells.shape, np.nan) if tally.error_costs is None else tally.error_costs
        )

    def cheapest(self, scores: Floats, people: People) -> float:
        """The threshold at which these people's errors cost least."""
        fn, fp = (
            (self.false_negative, self.false_positive)
            if people.row_costs is None
            else people.row_costs.T
        )
        change = fn * (people.labels == POSITIVE) - fp * (people.labels == NEGATIVE)
        return _cheapest(scores, change * people.sampling.masses_of(len(scores)))

    def of_errors(self, labels: Ints) -> Floats:
        """What a wrong decision about each of these people would cost."""
        return np.where(labels == POSITIVE, self.false_negative, self.false_positive)


def _cheapest(scores: Floats, change: Floats) -> float:
    """`change` is what it adds to the cost to raise the threshold past each row."""
    distinct, index = np.unique(scores, return_inverse=True)
    return threshold_at(distinct, int(np.append(0, np.cumsum(np.bincount(index, change))).argmin()))


class CutoffKind(Enum):
    """What stays the same from one model to the next."""

    THRESHOLD = auto()
    RATE = auto()
    CAPACITY = auto()  # a rate that must not be exceeded


@dataclass(frozen=True)
class Cutoff:
    """An operating point in numbers: `value` is a threshold, or the share who are favoured."""

    holds: CutoffKind = CutoffKind.THRESHOLD
    value: float = DEFAULT_THRESHOLD
    favourable_is_positive: bool = True

    @property
    def positive_share(self) -> float | None:
        """The share to be decided positive, if one is held."""
        if self.holds is CutoffKind.THRESHOLD:
            return None
        return self.value if self.favourable_is_positive else 1 - self.value

    def steps(self) -> Floats:
        """The values for a slider: every hundredth, and this one."""
        hundredths = np.arange(101) / 100
        values = hundredths if self.holds is CutoffKind.THRESHOLD else hundredths[1:-1]
        return np.union1d(values, self.value)

    def rate_among(self, counts: Counts) -> float:
        """The rate that is held, if one is: the counts' own would drift with each restating."""
        reached = float(counts.estimate(Metric.FAVOURABLE_RATE).value)
        return reached if self.holds is CutoffKind.THRESHOLD else self.value

    def threshold_among(self, scores: Floats, weights: Floats | None = None) -> float:
        """The threshold that this comes to for people with these scores."""
        return float(self.thresholds_among(scores, np.array([self.value]), weights)[0])

    def thresholds_among(self, scores: Floats, values: Floats, weights: Floats | None) -> Floats:
        """The same for other values of this kind of cutoff."""
        if self.holds is CutoffKind.THRESHOLD:
            return values
        filling = thresholds_for_rates if self.holds is CutoffKind.RATE else thresholds_for_places
        return filling(scores, values, self.favourable_is_positive, weights)


@dataclass(frozen=True)
class OperatingPoint:
    """As the user stated it. With no threshold, rate or places, the costs set the threshold.

    `rate` is the share of people who get the favourable decision; "labels" is the share whose
    label is favourable, and "today" the share that today's process favours.
    """

    threshold: float | None = None
    rate: float | Literal["labels", "today"] | None = None
    places: int | None = None
    costs: Costs | None = None

    def __post_init__(self) -> None:
        names = ("threshold", "rate", "places")
        if len(stated := [name for name in names if getattr(self, name) is not None]) > 1:
            raise InputError("Give only one of a threshold, a rate and places.", *stated)
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError("The threshold must be a number on the scores' scale.", "threshold")
        if self.rate not in (None, "labels", "today") and not 0 < float(self.rate or 0) < 1:
            raise InputError(
                f"The rate must be a share between 0 and 1 (0.8 is 80%), not {self.rate:g}.",
                "rate",
            )
        if self.places is not None and not 0 <= self.places < 2**53:
            raise InputError("The number of places must be 0 or more.", "places")

    @classmethod
    def of_per_cent(cls, favoured: float) -> "OperatingPoint":
        if not 0 < favoured < 100:
            raise InputError(f"Give a per cent over 0 and under 100, such as 80, not {favoured:g}.")
        return cls(rate=round(favoured / 100, 8))

    @classmethod
    def of_today(cls, today: Today) -> "OperatingPoint":
        return cls(today.threshold, today.rate)

    @property
    def holds_rate(self) -> bool:
        return self.rate is not None or self.places is not None

    @property
    def has_rule(self) -> bool:
        return self.holds_rate or self.threshold is not None

    @property
    def is_stated(self) -> bool:
        return self != OperatingPoint()

    @property
    def best_threshold(self) -> float:
        """Where a model with calibrated scores makes fewest errors, or the cheapest."""
        return (self.costs or Costs()).threshold

    def moved_to(self, value: float, applicants: int) -> "OperatingPoint":
        """The same kind of operating point, at another of its cutoff's steps."""
        if self.places is not None:
            return replace(self, places=round(value * applicants))
        return replace(self, rate=value) if self.holds_rate else replace(self, threshold=value)

    def cutoff(self, people: People, applicants: int, today: float | None = None) -> Cutoff:
        """`people` have the labels whose share may be held, and `applicants` share the places."""
        wanted = people.favourable_is_positive
        if self.places is not None:
            return Cutoff(CutoffKind.CAPACITY, min(self.places / applicants, 1.0), wanted)
        if self.rate is None:
            threshold = self.best_threshold if self.threshold is None else self.threshold
            return Cutoff(CutoffKind.THRESHOLD, threshold, wanted)
        if self.rate == "today":
            if today is None:
                raise InputError("Today's rate needs today's process. Name its column.", "today")
            return Cutoff(CutoffKind.RATE, today, wanted)
        if self.rate != "labels":
            return Cutoff(CutoffKind.RATE, self.rate, wanted)
        known = people.take(np.flatnonzero(people.labels != UNKNOWN))
        if not len(known):
            raise InputError(
                "No row has a label, so the labels have no rate. State a share, such as 0.8.",
                "rate",
            )
        return Cutoff(CutoffKind.RATE, known.share(known.labels == int(wanted)), wanted)


@dataclass(frozen=True, eq=False)
class OwnScores:
    """Higher `ranks` are the more positive. Thresholds are on the user's own scale.

    With a `sign` of −1 a score under the threshold is positive, and otherwise one at or above it.
    """

    ranks: Floats
    people: People
    sign: int = 1

    @property
    def raw(self) -> Floats:
        return self.sign * self.ranks

    def decisions(self, threshold: float) -> Mask:
        return (self.raw >= threshold) == (self.sign > 0)

    def count_at(self, thresholds: Floats) -> Counts:
        cuts = thresholds if self.sign > 0 else np.nextafter(-thresholds, np.inf)
        return self.people.count_at(self.ranks, cuts)

    def thresholds(self, cutoff: Cutoff, values: Floats) -> Floats:
        high_is_wanted = cutoff.favourable_is_positive == (self.sign > 0)
        sampling = self.people.sampling
        if cutoff.holds is CutoffKind.CAPACITY:  # a place goes to a person, whatever their weight
            sampling = Sampling(sampling.counts)
        turned = replace(cutoff, favourable_is_positive=high_is_wanted)
        return turned.thresholds_among(self.raw, values, sampling.masses)

    def threshold(self, cutoff: Cutoff) -> float:
        return float(self.thresholds(cutoff, np.array([cutoff.value]))[0])

    def cheapest(self, costs: Costs) -> float:
        cut = costs.cheapest(self.ranks, self.people)
        if self.sign > 0:
            return cut
        distinct = np.unique(self.raw)
        return threshold_at(distinct, int(np.searchsorted(distinct, -cut, side="right")))


@dataclass(frozen=True)
class Standing:
    """Where some decisions stand, so that another way to state their cutoff starts from there.

    Our models' scores are chances, and a user's own can be on any scale.
    """

    threshold: float = DEFAULT_THRESHOLD
    rate: float = 0.5
    applicants: int = 100
    has_labels: bool = True
    is_chance: bool = True
    has_today: bool = False

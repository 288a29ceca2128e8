"""The operating point: how a score becomes a decision.

A score at or above the threshold is a positive decision. The user may state:

- the threshold itself;
- a selection rate, or a number of places, which makes the threshold a quantile of the scores;
- the costs of the two errors. For calibrated probabilities, the cheapest threshold is then
  FP cost / (FP cost + FN cost) (Elkan, 2001).

`OperatingPoint` is what was stated, and `Cutoff` is the same as one number.
"""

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
from fairshift.text import Text

DEFAULT_THRESHOLD = 0.5  # it gives fewest errors for calibrated probabilities
_PLACES_LIMIT = 2**53  # past this, a float cannot hold every whole number
_NO_SAVING = 1e-9  # a relative saving under this is rounding error


@dataclass(frozen=True)
class Costs:
    """What each kind of error costs, in any one unit: a number, or a column with each row's cost.

    With a column, no formula gives the cheapest threshold. `for_probabilities` searches for it
    among a
    model's training rows, and keeps it as `found`.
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

    def checked(self) -> "Costs":
        """Return costs that a user stated, or raise `InputError` if no error costs anything."""
        if self.false_positive + self.false_negative == 0:
            message = "At least one kind of error must cost something."
            raise InputError(message, "cost_fp", "cost_fn")
        return self

    @property
    def threshold(self) -> float:
        """The cheapest threshold for calibrated scores: FP cost / (FP cost + FN cost)."""
        if self.found is not None:
            return self.found
        both_costs = self.false_positive + self.false_negative
        return self.false_positive / both_costs if both_costs else DEFAULT_THRESHOLD

    @property
    def as_stated(self) -> tuple[float | str, float | str]:
        """The costs of a false positive and of a false negative: a column's name, or a number."""
        return (
            self.false_positive_column or self.false_positive,
            self.false_negative_column or self.false_negative,
        )

    @property
    def are_by_row(self) -> bool:
        """Whether either cost comes from a column."""
        return bool(self.false_positive_column or self.false_negative_column)

    def row_costs(self, frame: pd.DataFrame) -> Floats | None:
        """Return the cost of a wrong decision, by (row, decision). None if no cost is a column.

        A wrong negative decision is a false negative, and a wrong positive one a false positive.
        """
        if not self.are_by_row:
            return None

        def cost_of_each_row(stated: float | str, keyword: str) -> Floats | float:
            if isinstance(stated, str):
                return read_amounts(frame[find_name(stated, list(frame))], keyword)
            return stated

        false_positive, false_negative = self.as_stated
        row_costs = np.empty((len(frame), 2))
        row_costs[:, POSITIVE] = cost_of_each_row(false_positive, "cost_fp")
        row_costs[:, NEGATIVE] = cost_of_each_row(false_negative, "cost_fn")
        return row_costs

    def on_average(self, row_costs: Floats | None) -> "Costs":
        """Return two fixed costs, the means of any `row_costs` of shape (row, decision)."""
        if row_costs is None:
            return self
        means = row_costs.mean(axis=0).round(9)
        return Costs(false_positive=means[POSITIVE], false_negative=means[NEGATIVE])

    def for_probabilities(self, chances: Floats, people: People) -> "Costs":
        """Return the costs, with the one threshold of least expected cost among these people.

        `chances` has each row's predicted probability of the positive class, and no label is used.
        The threshold of the mean costs is kept, unless the best one is cheaper.
        """
        assert people.row_costs is not None
        usual_threshold = self.on_average(people.row_costs).threshold
        cost_if_negative = chances * people.row_costs[:, NEGATIVE]
        cost_if_positive = (1 - chances) * people.row_costs[:, POSITIVE]
        extra_costs = people.sampling.masses_of(len(people)) * (cost_if_negative - cost_if_positive)
        best_threshold = _cheapest_threshold(chances, extra_costs)

        usual_cost = extra_costs @ (chances < usual_threshold)
        best_cost = extra_costs @ (chances < best_threshold)
        if usual_cost - best_cost > _NO_SAVING * np.abs(extra_costs).sum():
            return replace(self, found=best_threshold)
        return replace(self, found=float(usual_threshold))

    def rate(self, tally: Tally) -> Rate:
        """Return the errors' total cost as `hits`, over the labelled people as `size`."""
        false_positives, false_negatives = tally.errors()
        if self.are_by_row:
            by_cell = _error_costs(tally)
            total = by_cell[..., NEGATIVE, POSITIVE] + by_cell[..., POSITIVE, NEGATIVE]
        else:
            total = (
                self.false_positive * false_positives.hits
                + self.false_negative * false_negatives.hits
            )
        return Rate(total, false_positives.size)

    def total(self, tally: Tally) -> Floats:
        """Return what all of the errors cost."""
        return np.asarray(self.rate(tally).hits, float)

    def per_thousand(self, tally: Tally) -> Floats:
        """Return what the errors cost for each 1,000 labelled people."""
        return divide(1000 * self.total(tally), self.rate(tally).size)

    def range_per_thousand(self, tally: Tally) -> tuple[Floats, Floats]:
        """Return bounds on the errors' cost for each 1,000 people, labelled or not.

        The decisions about unlabelled people are taken to be all right, and then all wrong.
        """
        predicted_positive, predicted_negative = tally.unlabelled_errors()
        everyone = predicted_positive.size
        least = divide(1000 * self.total(tally), everyone)
        if self.are_by_row:
            extra_per_person = divide(_error_costs(tally)[..., UNKNOWN, :].sum(axis=-1), everyone)
        else:
            extra_per_person = (
                self.false_positive * predicted_positive.value
                + self.false_negative * predicted_negative.value
            )
        return least, least + 1000 * extra_per_person

    def cheapest(self, scores: Floats, people: People) -> float:
        """Return the threshold at which the errors cost least, by these people's true labels."""
        if people.row_costs is None:
            false_negative, false_positive = self.false_negative, self.false_positive
        else:
            false_negative, false_positive = people.row_costs.T
        cost_if_negative = false_negative * (people.labels == POSITIVE)
        cost_if_positive = false_positive * (people.labels == NEGATIVE)
        extra_costs = (cost_if_negative - cost_if_positive) * people.sampling.masses_of(len(scores))
        return _cheapest_threshold(scores, extra_costs)

    def of_errors(self, labels: Ints) -> Floats:
        """Return what a wrong decision would cost, for people with each of these labels."""
        return np.where(labels == POSITIVE, self.false_negative, self.false_positive)


def _error_costs(tally: Tally) -> Floats:
    """Return the tally's costs by (..., label, decision), or NaN if it was counted without them."""
    if tally.error_costs is None:
        return np.full(tally.cells.shape, np.nan)
    return tally.error_costs


def _cheapest_threshold(scores: Floats, extra_costs: Floats) -> float:
    """Return the threshold with the least total cost, by trying one at every distinct score.

    `extra_costs` has how much more each row costs with a negative decision than with a positive.
    """
    distinct, position_of_row = np.unique(scores, return_inverse=True)
    # Entry k is the cost if the k lowest scores are negative, less the cost if none is.
    relative_costs = np.append(0, np.cumsum(np.bincount(position_of_row, extra_costs)))
    return threshold_at(distinct, int(relative_costs.argmin()))


class CutoffKind(Enum):
    """What is held fixed from one model to the next."""

    THRESHOLD = auto()
    RATE = auto()  # a selection rate to come as near to as possible
    CAPACITY = auto()  # a selection rate that must not be exceeded


@dataclass(frozen=True)
class Cutoff:
    """An operating point as one `value`: a threshold or a selection rate, as `holds` says."""

    holds: CutoffKind = CutoffKind.THRESHOLD
    value: float = DEFAULT_THRESHOLD
    favourable_is_positive: bool = True

    @property
    def positive_share(self) -> float | None:
        """The share of people to be predicted positive. None if a threshold is held instead."""
        if self.holds is CutoffKind.THRESHOLD:
            return None
        return self.value if self.favourable_is_positive else 1 - self.value

    def steps(self) -> Floats:
        """Return a slider's values: this one and every hundredth. A rate is not offered 0 or 1."""
        hundredths = np.arange(101) / 100
        values = hundredths if self.holds is CutoffKind.THRESHOLD else hundredths[1:-1]
        return np.union1d(values, self.value)

    def rate_among(self, counts: Counts) -> float:
        """Return the selection rate that is held or, at a threshold, the one that `counts` have.

        A held rate is not read back from the counts, where it would drift with each restating.
        """
        if self.holds is CutoffKind.THRESHOLD:
            return float(counts.estimate(Metric.FAVOURABLE_RATE).value)
        return self.value

    def threshold_among(self, scores: Floats, weights: Floats | None = None) -> float:
        """Return the threshold that this cutoff comes to, for people with these scores."""
        return float(self.thresholds_among(scores, np.array([self.value]), weights)[0])

    def thresholds_among(self, scores: Floats, values: Floats, weights: Floats | None) -> Floats:
        """Return the threshold that each of the `values` would come to, in place of `value`."""
        if self.holds is CutoffKind.THRESHOLD:
            return values
        if self.holds is CutoffKind.RATE:
            return thresholds_for_rates(scores, values, self.favourable_is_positive, weights)
        return thresholds_for_places(scores, values, self.favourable_is_positive, weights)


@dataclass(frozen=True)
class OperatingPoint:
    """The operating point as the user stated it: at most one of a threshold, a rate and places.

    With none of those, the costs set the threshold. `rate` is the selection rate. As "labels" it
    matches the base rate of the favourable outcome, and as "today" the current process's rate.
    `places` is the most people who can be selected.
    """

    threshold: float | None = None
    rate: float | Literal["labels", "today"] | None = None
    places: int | None = None
    costs: Costs | None = None

    def __post_init__(self) -> None:
        names = ("threshold", "rate", "places")
        stated = [name for name in names if getattr(self, name) is not None]
        if len(stated) > 1:
            raise InputError("Give only one of a threshold, a rate and places.", *stated)
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError("The threshold must be a number on the scores' scale.", "threshold")
        if self.rate not in (None, "labels", "today"):
            rate = float(self.rate or 0)
            if not 0 < rate < 1:
                message = Text(
                    "The rate must be a share between 0 and 1 (0.8 is 80%), not {rate:g}.",
                    rate=rate,
                )
                raise InputError(message, "rate")
        if self.places is not None and not 0 <= self.places < _PLACES_LIMIT:
            raise InputError("The number of places must be 0 or more.", "places")

    @classmethod
    def of_per_cent(cls, favoured: float) -> "OperatingPoint":
        """Return the operating point that selects this per cent of the people."""
        if not 0 < favoured < 100:
            template = "Give a per cent over 0 and under 100, such as 80, not {given:g}."
            raise InputError(Text(template, given=favoured))
        return cls(rate=round(favoured / 100, 8))

    @classmethod
    def of_today(cls, today: Today) -> "OperatingPoint":
        """Return the operating point at which the current process's scores are cut."""
        return cls(today.threshold, today.rate)

    @property
    def holds_rate(self) -> bool:
        """Whether it fixes how many people are selected, and not the threshold."""
        return self.rate is not None or self.places is not None

    @property
    def has_rule(self) -> bool:
        """Whether a threshold, a rate or places were stated. Costs alone do not count."""
        return self.holds_rate or self.threshold is not None

    @property
    def is_stated(self) -> bool:
        """Whether anything was stated, if only costs."""
        return self != OperatingPoint()

    @property
    def best_threshold(self) -> float:
        """The threshold at which calibrated scores make the cheapest errors, or else the fewest."""
        return (self.costs or Costs()).threshold

    def priced(self, costs: Costs | None, threshold: float) -> "OperatingPoint":
        """Return it with these costs, and with the same decisions.

        `threshold` is the one in use. It is stated if no rule is, or the costs would set another.
        """
        if self.has_rule:
            return replace(self, costs=costs)
        return OperatingPoint(threshold, costs=costs)

    def moved_to(self, value: float, applicants: int) -> "OperatingPoint":
        """Return the same kind of operating point, at another `value` of its `Cutoff`.

        For places, that value is a share of the `applicants`.
        """
        if self.places is not None:
            return replace(self, places=round(value * applicants))
        if self.holds_rate:
            return replace(self, rate=value)
        return replace(self, threshold=value)

    def cutoff(self, people: People, applicants: int, today: float | None = None) -> Cutoff:
        """Return it as one number: a threshold, a selection rate or a capacity.

        `people` give the base rate, `applicants` is the number who compete for the places, and
        `today` is the current process's selection rate. Each is used only if it was asked for.
        """
        favourable_is_positive = people.favourable_is_positive
        if self.places is not None:
            capacity = min(self.places / applicants, 1.0)
            return Cutoff(CutoffKind.CAPACITY, capacity, favourable_is_positive)
        if self.rate is None:
            threshold = self.best_threshold if self.threshold is None else self.threshold
            return Cutoff(CutoffKind.THRESHOLD, threshold, favourable_is_positive)
        if self.rate == "today":
            if today is None:
                raise InputError(
                    "To match the current selection rate, name the current process's column.",
                    "today",
                )
            return Cutoff(CutoffKind.RATE, today, favourable_is_positive)
        if self.rate == "labels":
            return Cutoff(CutoffKind.RATE, _favourable_base_rate(people), favourable_is_positive)
        return Cutoff(CutoffKind.RATE, self.rate, favourable_is_positive)


def _favourable_base_rate(people: People) -> float:
    """Return the share of the labelled people whose label is the favourable one."""
    labelled = people.take(np.flatnonzero(people.labels != UNKNOWN))
    if not len(labelled):
        raise InputError(
            "No row has a label, so there is no base rate to match. State a selection rate, such "
            "as 0.8.",
            "rate",
        )
    favourable_label = POSITIVE if people.favourable_is_positive else NEGATIVE
    return labelled.share(labelled.labels == favourable_label)


@dataclass(frozen=True, eq=False)
class OwnScores:
    """A column of the user's scores, which may run either way. Thresholds are on the user's scale.

    With a `sign` of 1, a score at or above the threshold is positive. With −1, one under it is.
    `ranks` is the score times the sign, for each row, so that higher is always the more positive.
    """

    ranks: Floats
    people: People
    sign: int = 1

    @property
    def raw(self) -> Floats:
        """The scores as the user gave them."""
        return self.sign * self.ranks

    def decisions(self, threshold: float) -> Mask:
        """Return whether each row is positive at this threshold."""
        reaches_threshold = self.raw >= threshold
        return reaches_threshold if self.sign > 0 else ~reaches_threshold

    def count_at(self, thresholds: Floats) -> Counts:
        """Return the counts at each of the thresholds."""
        if self.sign > 0:
            return self.people.count_at(self.ranks, thresholds)
        # score < t means rank > −t, which is rank ≥ the next float above −t.
        return self.people.count_at(self.ranks, np.nextafter(-thresholds, np.inf))

    def thresholds(self, cutoff: Cutoff, values: Floats) -> Floats:
        """Return the threshold for each of the `values`, which are of this cutoff's kind."""
        sampling = self.people.sampling
        if cutoff.holds is CutoffKind.CAPACITY:  # a place goes to a person, whatever their weight
            sampling = Sampling(sampling.counts)
        high_is_favourable = cutoff.favourable_is_positive == (self.sign > 0)
        on_raw_scale = replace(cutoff, favourable_is_positive=high_is_favourable)
        return on_raw_scale.thresholds_among(self.raw, values, sampling.masses)

    def threshold(self, cutoff: Cutoff) -> float:
        """Return the threshold that this cutoff comes to."""
        return float(self.thresholds(cutoff, np.array([cutoff.value]))[0])

    def cheapest(self, costs: Costs) -> float:
        """Return the threshold at which the errors cost least, by the true labels."""
        rank_threshold = costs.cheapest(self.ranks, self.people)
        if self.sign > 0:
            return rank_threshold
        # Scores up to −rank_threshold are positive, so the threshold lies just above those.
        distinct = np.unique(self.raw)
        first_negative = int(np.searchsorted(distinct, -rank_threshold, side="right"))
        return threshold_at(distinct, first_negative)


@dataclass(frozen=True)
class Standing:
    """The current decisions' threshold and selection rate, and what else the table offers.

    A control starts from these when the user switches to another way to state the operating point.
    `is_probability` says whether the scores are probabilities, as our models' are, and `has_today`
    whether there is a current process whose rate could be matched. `cheapest` is the threshold at
    which the errors cost least, where that takes a search and not just the costs' ratio.
    """

    threshold: float = DEFAULT_THRESHOLD
    rate: float = 0.5
    applicants: int = 100
    has_labels: bool = True
    is_probability: bool = True
    has_today: bool = False
    cheapest: float | None = None

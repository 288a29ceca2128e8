"""A user's own scores, which can be on any scale and either way up."""

from dataclasses import dataclass, replace

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import Counts, LabelsAndGroups
from fairshift.metrics.operating import Costs, Cutoff, Holds
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.thresholds import threshold_at


@dataclass(frozen=True, eq=False)
class OwnScores:
    """Higher `ranks` are the more positive. Thresholds are on the user's own scale.

    With a `sign` of −1 a score under the threshold is positive, and otherwise one at or above it.
    """

    ranks: Floats
    people: LabelsAndGroups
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
        if cutoff.holds is Holds.CAPACITY:  # a place goes to a person, whatever their weight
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

"""The methods of adapting, tried on validation rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Costs, Cutoff, has_collapsed
from fairshift.metrics.paired import paired_difference
from fairshift.models.training import Sample
from fairshift.options import Method
from fairshift.tables.labels import POSITIVE


@dataclass(frozen=True, eq=False)
class Trial:
    """Each method's scores on rows that it did not learn from, and those rows' weights."""

    people: LabelsAndGroups
    weights: Floats
    scores: Mapping[Method, Floats]

    @classmethod
    def of(cls, all_rows: LabelsAndGroups, tried: Sample, scores: Mapping[Method, Floats]) -> Self:
        people = all_rows.take(tried.rows)  # the sample's weights include any survey weights
        unweighted = replace(people, sampling=replace(people.sampling, weights=None))
        return cls(unweighted, tried.weights, scores)

    def decisions(self, method: Method, cutoff: Cutoff) -> Mask:
        return self.scores[method] >= cutoff.threshold_among(self.scores[method], self.weights)

    def accuracy(self, method: Method, cutoff: Cutoff, weights: Floats | None = None) -> float:
        right = self.decisions(method, cutoff) == (self.people.labels == POSITIVE)
        return float(np.average(right, weights=self.weights if weights is None else weights))

    def simplest_unbeaten(
        self, methods: Sequence[Method], cutoff: Cutoff, expected: float, costs: Costs | None
    ) -> Method:
        """`methods` come simplest first. One that is useless is passed over, if any is not.

        With no costs each label's errors weigh the same in all, as in balanced accuracy. Plain
        accuracy would reward a method for finding nobody with the rarer label.
        """
        decided, labels = {m: self.decisions(m, cutoff) for m in methods}, self.people.labels
        everyone = self.people.count_each(decided.values()).everyone
        alive = ~has_collapsed(everyone, expected)
        # Not `lacks_skill`: on few labels, which intervals clear zero is luck.
        tiers = (alive & ~(everyone.skill().value <= 0), alive, np.ones_like(alive))
        kept = list(compress(methods, next(each for each in tiers if each.any())))
        share = float(np.clip(np.average(labels == POSITIVE, weights=self.weights), 0.01, 0.99))
        weights = self.weights * (costs or Costs(share, 1 - share)).of_errors(labels)
        best = max(kept, key=lambda m: self.accuracy(m, cutoff, weights))

        def is_beaten(method: Method) -> bool:
            lead = paired_difference(
                Metric.ACCURACY, self.people, decided[best], decided[method], weights
            )
            return bool(lead.low > 0)

        return next(m for m in kept if not is_beaten(m))

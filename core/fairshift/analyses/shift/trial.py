"""The methods of adapting, tried on validation rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.metrics.operating import Cutoff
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

"""A sequence of models, strictest first, scored once on rows that they were not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts, LabelsAndGroups, stack_counts
from fairshift.metrics.thresholds import threshold_for_places
from fairshift.models.model_path import Point, Scorer
from fairshift.notices import InputError

THRESHOLDS = np.arange(101) / 100
DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class ScoredPath:
    """The last point is the unconstrained model. Each scorer covers one run of `people`."""

    points: tuple[Point, ...]
    people: LabelsAndGroups
    scorers: Sequence[Scorer]

    def scores(self, point: int) -> Floats:
        return np.concatenate([scorer(point) for scorer in self.scorers])

    @cached_property
    def table(self) -> Counts:
        """Indexed by (point, threshold)."""
        return self._count(THRESHOLDS)

    def at_threshold(self, threshold: float) -> Counts:
        """Indexed by point. A look-up, unless the threshold is finer than a hundredth."""
        check_threshold(threshold)
        step = round(threshold * 100)
        if THRESHOLDS[step] == threshold:
            return self.table[:, step]
        return self._count(np.array([threshold]))[:, 0]

    def filling(self, share: float) -> tuple[Floats, Counts]:
        """Each point's threshold that favours this share of the people, and its counts."""
        thresholds, counts = [], []
        for scores in map(self.scores, range(len(self.points))):
            wanted = self.people.favourable_is_positive
            thresholds.append(threshold_for_places(scores, share, wanted))
            counts.append(self.people.count(scores >= thresholds[-1]))
        return np.array(thresholds), stack_counts(counts)

    def _count(self, thresholds: Floats) -> Counts:
        return self.people.count_table(map(self.scores, range(len(self.points))), thresholds)


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold must lie between 0 and 1, and {threshold:g} does not.")

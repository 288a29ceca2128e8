"""Cross-fitting: a path of models at one operating point, scored on rows that they never saw.

Each fold has its own path, with the same points, and scores its own held-out rows. The final path
is the one to export. A "point" is the index of a model on a path.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.operating import Cutoff, CutoffKind
from fairshift.metrics.thresholds import thresholds_for_places
from fairshift.models.agreement import strays
from fairshift.models.calibration import log_odds
from fairshift.models.model_path import Fit, ModelPath, Point
from fairshift.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Part:
    """A path, the fit that it came from, and its `inputs` for some rows."""

    fit: Fit
    path: ModelPath
    inputs: Matrix

    def scores(self, point: int) -> Floats:
        return self.path.scores(self.inputs, point)


@dataclass(frozen=True, eq=False)
class ScoredPath:
    """The `folds`' rows, one fold after another, are `people`. `final` has the models to export.

    With a single fold, its models are the final ones. Under a capacity, which is a fixed number of
    places, `final` has inputs for all the applicants who share them.
    """

    people: People
    folds: tuple[Part, ...]
    final: Part
    cutoff: Cutoff

    @property
    def points(self) -> tuple[Point, ...]:
        return self.final.path.points

    @property
    def thresholds(self) -> Floats:
        """The threshold of each point's final model."""
        return self._by_point[:, -1]

    @cached_property
    def counts(self) -> Counts:
        """The cross-fitted confusion counts, indexed by point."""
        return self.people.count_each(map(self.decisions, range(len(self.points))))

    def threshold_of(self, part: Part, point: int) -> float:
        """Return the threshold of one fold's model at this point, or else of the final one."""
        column = self.folds.index(part) if part in self.folds else -1
        return float(self._by_point[point, column])

    def decisions(self, point: int) -> Mask:
        """Return whether each person is decided positive, by their fold's model and threshold."""
        return np.unpackbits(self._packed_decisions[point], count=len(self.people)).view(bool)

    def scores(self, point: int) -> Floats:
        """Return each person's cross-fitted score, on a scale that has the final model's threshold.

        Each fold's scores are shifted in log-odds, so that its own threshold falls on that one.
        """
        final_threshold = self.thresholds[point]
        by_fold = []
        for scores, threshold in self._scored_folds(point):
            by_fold.append(_shifted(scores, threshold, final_threshold))
        return np.concatenate(by_fold)

    def saved_decisions(self, scored_inputs: Matrix) -> Mask:
        """Return the final models' decisions on the rows that the folds scored, by point."""

        def decide(point: int, threshold: float) -> Mask:
            return self.final.path.scores(scored_inputs, point) >= threshold

        jobs = [partial(decide, *at_point) for at_point in enumerate(self.thresholds)]
        return np.array(in_parallel(jobs))

    def strays(self, saved_decisions: Mask) -> Mask:
        """Return, for each point, whether the final model is unlike the folds' in accuracy."""
        cross_fitted = np.array([self.decisions(point) for point in range(len(self.points))])
        probabilities = np.concatenate(
            [fold.fit.unconstrained_scores(fold.inputs) for fold in self.folds]
        )
        return strays(saved_decisions, cross_fitted, probabilities, self.people.sampling.masses)

    def sweep(self, point: int, values: Floats) -> Counts:
        """Return one point's counts at each of these ascending operating points.

        They are thresholds or, if the cutoff holds a rate or a capacity, selection rates.
        """
        is_rate = self.cutoff.holds is not CutoffKind.THRESHOLD
        thresholds_descend = is_rate and self.people.favourable_is_positive
        ascending = slice(None, None, -1 if thresholds_descend else 1)

        # Each fold has its own thresholds, so a score is replaced by how many of them it reaches.
        n_reached = []
        for fold, thresholds in zip(self.folds, self._thresholds(point, values), strict=False):
            in_order = np.maximum.accumulate(thresholds[ascending])
            n_reached.append(np.searchsorted(in_order, fold.scores(point), side="right"))
        steps = np.arange(1.0, len(values) + 1)
        counts = self.people.count_table([np.concatenate(n_reached)], steps)[0]
        return counts[ascending]

    def unconstrained(self) -> "ScoredPath":
        """Return the same with only its last point, the unconstrained model."""

        def last_point(part: Part) -> Part:
            return replace(part, path=part.path.only(-1))

        folds = tuple(map(last_point, self.folds))
        return replace(self, folds=folds, final=last_point(self.final))

    @cached_property
    def _packed_decisions(self) -> list[NDArray[np.uint8]]:
        """By point, a bit for each person. Counts, doubts and paired changes all start here."""

        def decide(point: int, thresholds: Floats) -> NDArray[np.uint8]:
            pairs = zip(self.folds, thresholds, strict=False)
            by_fold = [fold.scores(point) >= threshold for fold, threshold in pairs]
            return np.packbits(np.concatenate(by_fold))

        return in_parallel([partial(decide, *at_point) for at_point in enumerate(self._by_point)])

    def _scored_folds(self, point: int) -> Iterator[tuple[Floats, float]]:
        """Yield each fold's scores at this point, with its threshold."""
        for fold, threshold in zip(self.folds, self._by_point[point], strict=False):
            yield fold.scores(point), threshold

    @cached_property
    def _by_point(self) -> Floats:
        """The thresholds at the cutoff, by point and fold. The last column is the final model's."""
        value = np.array([self.cutoff.value])
        return np.array([self._thresholds(point, value)[:, 0] for point in range(len(self.points))])

    def _thresholds(self, point: int, values: Floats) -> Floats:
        """Return one point's thresholds, by fold and by each of these `values` of the cutoff.

        The last row is the final model's. A single fold is the final model, and has the only row.
        """
        if self.cutoff.holds is CutoffKind.CAPACITY:
            return self._thresholds_for_capacity(point, values)
        parts = self.folds if len(self.folds) == 1 else (*self.folds, self.final)
        if self.cutoff.holds is CutoffKind.THRESHOLD:
            return np.tile(values, (len(parts), 1))
        return np.array([part.fit.thresholds(part.path, point, values) for part in parts])

    def _thresholds_for_capacity(self, point: int, shares: Floats) -> Floats:
        """Return thresholds, as in `_thresholds`, that select no more than each of these shares."""
        favourable_is_positive = self.people.favourable_is_positive
        cross_fitted = np.concatenate([fold.scores(point) for fold in self.folds])
        for_scored = thresholds_for_places(cross_fitted, shares, favourable_is_positive)
        for_all = thresholds_for_places(self.final.scores(point), shares, favourable_is_positive)
        if len(self.folds) != 1:
            return np.array([*[for_scored] * len(self.folds), for_all])
        # One model serves both sets of people, and must keep within the places of each.
        stricter = np.maximum if favourable_is_positive else np.minimum
        return stricter(for_scored, for_all)[None]


def _shifted(scores: Floats, old_threshold: float, new_threshold: float) -> Floats:
    """Return the scores shifted in log-odds, so that the new threshold decides as the old did."""
    if old_threshold == new_threshold:
        return scores
    moved = expit(logit(scores) - log_odds(old_threshold) + log_odds(new_threshold))
    # Rounding must not carry anyone across the threshold.
    at_or_above = np.maximum(moved, new_threshold)
    below = np.minimum(moved, np.nextafter(new_threshold, -1))
    return np.where(scores >= old_threshold, at_or_above, below)

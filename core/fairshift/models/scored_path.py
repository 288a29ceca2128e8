"""A path of models at one operating point, scored on rows that they were not fitted on."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.operating import Cutoff, CutoffKind
from fairshift.metrics.thresholds import thresholds_for_places
from fairshift.models.agreement import strays
from fairshift.models.calibration import log_odds
from fairshift.models.model_path import Fit, ModelPath, Point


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
    """Each of `folds` scores one run of `people`. `final` has the models that a user takes away.

    Under a capacity, `final` has inputs for all the applicants who share the places.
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
        """Each point's, as it is exported."""
        return self._by_point[:, -1]

    @cached_property
    def counts(self) -> Counts:
        """Indexed by point."""
        return self.people.count_each(map(self.decisions, range(len(self.points))))

    def threshold_of(self, part: Part, point: int) -> float:
        return float(self._by_point[point, self.folds.index(part) if part in self.folds else -1])

    def decisions(self, point: int) -> Mask:
        cuts = zip(self.folds, self._by_point[point], strict=False)
        return np.concatenate([part.scores(point) >= cut for part, cut in cuts])

    def scores(self, point: int) -> Floats:
        """Each fold's are moved in log-odds, so that its own threshold falls on the exported."""
        cuts = zip(self.folds, self._by_point[point], strict=False)
        threshold = self.thresholds[point]
        return np.concatenate([_aligned(part.scores(point), cut, threshold) for part, cut in cuts])

    def saved_decisions(self, scored_inputs: Matrix) -> Mask:
        """By point and row, those of the final models on the rows that the folds scored."""
        cuts = enumerate(self.thresholds)
        return np.array([self.final.path.scores(scored_inputs, at) >= cut for at, cut in cuts])

    def strays(self, saved_decisions: Mask) -> Mask:
        """By point, whether the final model is unlike the folds' in accuracy."""
        scored = np.array([self.decisions(at) for at in range(len(self.points))])
        chances = np.concatenate([part.fit.plain_scores(part.inputs) for part in self.folds])
        return strays(saved_decisions, scored, chances, self.people.sampling.masses)

    def sweep(self, point: int, values: Floats) -> Counts:
        """One point's counts at each of these ascending thresholds, or rates if one is held."""
        is_rate = self.cutoff.holds is not CutoffKind.THRESHOLD
        order = slice(None, None, -1 if is_rate and self.people.favourable_is_positive else 1)
        passed = [
            np.searchsorted(np.maximum.accumulate(cuts[order]), part.scores(point), side="right")
            for part, cuts in zip(self.folds, self._thresholds(point, values), strict=False)
        ]
        steps = np.arange(1.0, len(values) + 1)
        return self.people.count_table([np.concatenate(passed)], steps)[0][order]

    def unconstrained(self) -> "ScoredPath":
        """The last point alone."""
        *folds, final = (
            replace(part, path=part.path.only(-1)) for part in (*self.folds, self.final)
        )
        return replace(self, folds=tuple(folds), final=final)

    @cached_property
    def _by_point(self) -> Floats:
        value = np.array([self.cutoff.value])
        return np.array([self._thresholds(at, value)[:, 0] for at in range(len(self.points))])

    def _thresholds(self, point: int, values: Floats) -> Floats:
        """A row for each fold. The last row is the exported model's, which a lone fold is."""
        refit = () if len(self.folds) == 1 else (self.final,)
        parts = (*self.folds, *refit)
        if self.cutoff.holds is CutoffKind.THRESHOLD:
            return np.tile(values, (len(parts), 1))
        if self.cutoff.holds is CutoffKind.RATE:
            return np.array([part.fit.thresholds(part.path, point, values) for part in parts])
        wanted = self.people.favourable_is_positive
        scored = np.concatenate([part.scores(point) for part in self.folds])
        on_scored, on_all = (
            thresholds_for_places(scores, values, wanted)
            for scores in (scored, self.final.scores(point))
        )
        if refit:
            return np.array([*[on_scored] * len(self.folds), on_all])
        return (np.maximum if wanted else np.minimum)(on_scored, on_all)[None]


def _aligned(scores: Floats, own: float, wanted: float) -> Floats:
    if own == wanted:
        return scores
    moved = expit(logit(scores) - log_odds(own) + log_odds(wanted))
    # Rounding must not carry anyone across the threshold.
    below = np.minimum(moved, np.nextafter(wanted, -1))
    return np.where(scores >= own, np.maximum(moved, wanted), below)

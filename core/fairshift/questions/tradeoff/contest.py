"""The choice among every setting of every model, which allows for its own choosing."""

from collections.abc import Sequence
from dataclasses import astuple
from enum import Enum, auto

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.rates import critical_value
from fairshift.metrics.resampling import resampled
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.search import Prospects

_DRAWS = 200
_LEAST_GAIN = {Metric.IMPACT_RATIO: 0.03}  # less is not worth a change of process
_LEAST_NARROWING = 0.01


class Merit(Enum):
    """Why a setting was picked."""

    TARGET = auto()  # the loosest that surely meets the target, or else the likeliest to
    AS_GOOD = auto()  # the fairest that does as well as today
    FAIRER = auto()  # the cheapest that is fairer at all
    PLAIN = auto()  # no constraint


class Contest:
    """Each entry is one point of one of the `results`, which come plainest first.

    `gain` in fairness and `loss` among the favoured are from today, by (draw, entry). Draw 0 is
    the people as they are, and the rest resample them. Choosing again in each shows how stable the
    choice is, and how much it flatters the winner (Tsamardinos and others, 2018).
    """

    def __init__(self, results: Sequence[Tradeoff], goal: Goal, tolerance: float) -> None:
        first, self._tolerance = results[0], tolerance
        self._least = _LEAST_GAIN.get(goal.metric, _LEAST_NARROWING)
        sizes = [len(each.frontier.points) for each in results]
        self.model = np.repeat(np.arange(len(results)), sizes)
        self.point = np.concatenate([np.arange(size) for size in sizes])
        decisions = [
            each.frontier.decisions(at)
            for each, n in zip(results, sizes, strict=True)
            for at in range(n)
        ]
        table, seed = np.array([*decisions, first.baseline_at(-1)]), first.settings.seed
        drawn = list(resampled(first.frontier.people, table, _DRAWS, seed))
        fair = goal.metric.direction * np.array([c.estimate(goal.metric).value for c in drawn])
        bad = np.array([c.everyone.rate(Metric.BAD_AMONG_FAVOURED).value for c in drawn])
        self.gain, self.loss = (each[:, :-1] - each[:, -1:] for each in (fair, bad))
        self._moved = fair[:, :-1] - fair[0, :-1]

        prospects = [Prospects.of(each, goal) for each in results]
        self._slack = np.concatenate([each.slack for each in prospects])
        self._room = np.concatenate([each.room for each in prospects])
        self._usable = np.concatenate([each.usable for each in prospects])
        assert first.today is not None
        todays = (judge_decisions(first.today, each).lead for each in goal.standard.criteria)
        is_met_today = all(pair and not pair.misses for pair in todays)
        self._seeks_target = goal.seeks_target and not is_met_today
        loss, low, high = np.array([astuple(e) for r in results for e in r.metrics.losses], float).T
        self._below, self._above = loss - low, high - loss
        self._is_known = ~np.concatenate(
            [r.metrics.counts.everyone.favours_unlabelled for r in results]
        )

    def is_fairer(self, draw: int = 0) -> Mask:
        """By enough to matter, or so that it reaches the target."""
        gain, reaches = self.gain[draw], self._clears(self._slack, draw)
        is_enough = (gain >= self._least) | (reaches & (gain > 0))
        return self._usable & np.isfinite(self.loss[draw]) & is_enough

    def pick(
        self, among: Mask | bool = True, draw: int = 0, *, for_target: bool = True
    ) -> tuple[int, Merit] | None:
        """One that meets the target comes first, and of those one that does as well as today."""
        loss, fairer = self.loss[draw], self.is_fairer(draw) & among
        as_good = fairer & self._is_known & (loss <= self._below)
        as_good &= loss + self._above <= self._tolerance
        meets, reaches = (
            fairer & self._clears(s, draw) & for_target for s in (self._room, self._slack)
        )
        likeliest = self._best_of_each(reaches, self._room + self._moved[draw])
        tiers = (
            (meets & as_good, self.loss, Merit.TARGET),
            (meets, self.loss, Merit.TARGET),
            (likeliest, self.loss, Merit.TARGET),
            (self._best_of_each(as_good, self.gain[draw]), -self.gain, Merit.AS_GOOD),
            (self._best_of_each(fairer, -loss), self.loss, Merit.FAIRER),
        )
        for allowed, cost, merit in tiers:
            if allowed.any():
                return self._plainest_unbeaten(allowed, cost, draw), merit
        return None

    def decide(self) -> tuple[tuple[int, Merit] | None, float, float]:
        """The winner, its stability and its flattery.

        The fairest that does as well lies at the edge of the tolerance, and its flattery would push
        it over. So the choice is made again with that much less to spare.
        """
        if (first := self.pick()) is None:
            return None, np.nan, 0.0
        stability, flattery = self.rerun(first[0])
        if not flattery:
            return first, stability, flattery
        self._tolerance -= flattery
        winner = self.pick() or first
        return winner, self.rerun(winner[0])[0], flattery

    def rerun(self, winner: int) -> tuple[float, float]:
        """How often the winner's model wins again, and by how much a winner's loss is too low."""
        picks = {draw: self.pick(draw=draw) for draw in range(1, _DRAWS + 1)}
        again = {draw: picked[0] for draw, picked in picks.items() if picked}
        same = sum(self.model[entry] == self.model[winner] for entry in again.values())
        flattery = [self.loss[0, entry] - self.loss[draw, entry] for draw, entry in again.items()]
        return float(same / _DRAWS), max(float(np.nansum(flattery)) / _DRAWS, 0)

    def _clears(self, margin: Floats, draw: int) -> Mask:
        return (margin + self._moved[draw] >= 0) & self._seeks_target

    def _best_of_each(self, allowed: Mask, by: Floats) -> Mask:
        """For each model, its one best entry."""
        entries = np.flatnonzero(allowed)[::-1]
        ranked = entries[np.argsort(-by[entries], kind="stable")]
        best = np.zeros(len(allowed), bool)
        best[ranked[np.unique(self.model[ranked], return_index=True)[1]]] = True
        return best

    def _plainest_unbeaten(self, allowed: Mask, cost: Floats, draw: int) -> int:
        """The plainest model's loosest entry that the cheapest does not clearly beat."""
        entries = np.flatnonzero(allowed)
        entries = entries[np.lexsort((-self.point[entries], self.model[entries]))]
        excess = cost[:, entries] - cost[:, [entries[cost[draw, entries].argmin()]]]
        rivals = len(np.unique(self.model[entries])) - 1
        noise = critical_value(rivals) * np.nanstd(excess, axis=0)
        return int(entries[np.argmax(excess[draw] <= noise)])

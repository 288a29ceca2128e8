"""The choice of the best alternative among every point of every model, with its selection bias.

The best of many candidates looks better on the scored rows than it really is. So the people are
resampled, and the choice is made again on each resample, from the same out-of-fold decisions. This
bootstrap bias correction follows Tsamardinos and others (2018). The bias is the mean of

    the resample winner's loss on all the people - its loss on that resample.
"""

from collections.abc import Sequence
from dataclasses import astuple
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.rates import critical_value
from fairshift.metrics.resampling import resampled
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.search import Prospects

_DRAWS = 200  # bootstrap resamples
# A smaller gain in fairness is not worth a change of process.
_LEAST_RISE_IN_RATIO = 0.03
_LEAST_NARROWING_OF_GAP = 0.01


class Merit(Enum):
    """Why a setting was picked."""

    TARGET = auto()  # the loosest that surely meets the target, or else the likeliest to
    AS_GOOD = auto()  # the fairest that performs as well as the current process
    FAIRER = auto()  # the one with the least loss, of those that are fairer at all
    PLAIN = auto()  # it has no constraint


class Pick(NamedTuple):
    entry: int
    merit: Merit


class Contest:
    """The candidates, and their figures on each bootstrap resample.

    An *entry* is one point of one of the frontiers in `results`, which come simplest model first.
    A *draw* is one resample, and draw 0 is the people as they are. `tolerance` is the largest loss
    that counts as performing as well as the current process.

    Attributes
    ----------
    model, point
        By entry, its frontier's index in `results`, and its index on that frontier.
    gain, loss
        By (draw, entry), the change from the current process in fairness, where higher is fairer,
        and in the bad-outcome rate of those selected.
    """

    def __init__(self, results: Sequence[Tradeoff], goal: Goal, tolerance: float) -> None:
        self._tolerance = tolerance
        self._least_gain = _LEAST_NARROWING_OF_GAP
        if goal.metric is Metric.IMPACT_RATIO:
            self._least_gain = _LEAST_RISE_IN_RATIO
        self._seeks_target = goal.seeks_target and not _is_met_already(results[0], goal)

        sizes = [len(result.frontier.points) for result in results]
        self.model = np.repeat(np.arange(len(results)), sizes)
        self.point = np.concatenate([np.arange(size) for size in sizes])

        fairness, bad_rate = _bootstrap(results, goal.metric)
        self.gain = fairness[:, :-1] - fairness[:, -1:]
        self.loss = bad_rate[:, :-1] - bad_rate[:, -1:]
        self._fairness_shift = fairness[:, :-1] - fairness[0, :-1]  # of each draw, from draw 0

        prospects = [Prospects.of(result, goal) for result in results]
        self._slack = np.concatenate([each.slack for each in prospects])
        self._room = np.concatenate([each.room for each in prospects])
        self._usable = np.concatenate([each.usable for each in prospects])

        # How far each loss's confidence interval reaches below its estimate, and above it.
        losses = [astuple(loss) for result in results for loss in result.metrics.losses]
        estimate, low, high = np.array(losses, float).T
        self._margin_below = estimate - low
        self._margin_above = high - estimate
        lacks_outcomes = [result.metrics.counts.everyone.favours_unlabelled for result in results]
        self._is_loss_known = ~np.concatenate(lacks_outcomes)

    def is_fairer(self, draw: int = 0) -> Mask:
        """Return, by entry, whether it gains enough fairness to matter, or to reach the target."""
        gain = self.gain[draw]
        reaches_target = self._clears(self._slack, draw)
        gains_enough = (gain >= self._least_gain) | (reaches_target & (gain > 0))
        return self._usable & np.isfinite(self.loss[draw]) & gains_enough

    def pick(
        self, among: Mask | bool = True, draw: int = 0, *, for_target: bool = True
    ) -> Pick | None:
        """Return the best entry `among` those allowed, or None if none of them is fairer.

        It comes from the first of these tiers that has any: those that surely meet the target and
        perform as well; that surely meet it; that are likeliest to; that perform as well; and that
        are merely fairer. Without `for_target`, only the last two tiers count.
        """
        loss = self.loss[draw]
        is_fairer = self.is_fairer(draw) & among
        could_be_no_loss = loss <= self._margin_below
        is_within_tolerance = loss + self._margin_above <= self._tolerance
        is_as_good = is_fairer & self._is_loss_known & could_be_no_loss & is_within_tolerance

        # Each tier has its entries, what to minimise among them, and the merit of its pick.
        tiers = []
        if for_target:
            surely_meets = is_fairer & self._clears(self._room, draw)
            estimate_meets = is_fairer & self._clears(self._slack, draw)
            room = self._room + self._fairness_shift[draw]
            tiers += [
                (surely_meets & is_as_good, self.loss, Merit.TARGET),
                (surely_meets, self.loss, Merit.TARGET),
                (self._best_of_each_model(estimate_meets, room), self.loss, Merit.TARGET),
            ]
        tiers += [
            (self._best_of_each_model(is_as_good, self.gain[draw]), -self.gain, Merit.AS_GOOD),
            (self._best_of_each_model(is_fairer, -loss), self.loss, Merit.FAIRER),
        ]
        for allowed, cost, merit in tiers:
            if allowed.any():
                return Pick(self._simplest_unbeaten(allowed, cost, draw), merit)
        return None

    def decide(self) -> tuple[Pick | None, float, float]:
        """Return the winner, its stability, and the selection bias in its loss.

        The fairest entry that performs as well lies at the edge of the tolerance, and the bias
        would push it over. So the bias is taken off the tolerance, and the choice is made again.
        """
        first_choice = self.pick()
        if first_choice is None:
            return None, np.nan, 0.0
        stability, selection_bias = self._choose_on_resamples(first_choice.entry)
        if not selection_bias:
            return first_choice, stability, selection_bias
        self._tolerance -= selection_bias
        winner = self.pick() or first_choice
        stability, _ = self._choose_on_resamples(winner.entry)
        return winner, stability, selection_bias

    def _choose_on_resamples(self, winner: int) -> tuple[float, float]:
        """Return the share of resamples that the `winner`'s model wins, and the selection bias."""
        wins = 0
        understatements = []
        for draw in range(1, _DRAWS + 1):
            pick = self.pick(draw=draw)
            if pick is None:
                continue
            if self.model[pick.entry] == self.model[winner]:
                wins += 1
            understatements.append(self.loss[0, pick.entry] - self.loss[draw, pick.entry])
        selection_bias = float(np.nansum(understatements)) / _DRAWS
        return wins / _DRAWS, max(selection_bias, 0)

    def _clears(self, margin: Floats, draw: int) -> Mask:
        """Return, by entry, whether its `margin` over the target survives in this draw.

        It is all false if there is no target to seek.
        """
        return (margin + self._fairness_shift[draw] >= 0) & self._seeks_target

    def _best_of_each_model(self, allowed: Mask, score: Floats) -> Mask:
        """Mark each model's allowed entry with the highest `score`. A tie goes to the loosest."""
        loosest_first = np.flatnonzero(allowed)[::-1]
        best_first = loosest_first[np.argsort(-score[loosest_first], kind="stable")]
        _, first_of_each_model = np.unique(self.model[best_first], return_index=True)
        is_best = np.zeros(len(allowed), bool)
        is_best[best_first[first_of_each_model]] = True
        return is_best

    def _simplest_unbeaten(self, allowed: Mask, cost: Floats, draw: int) -> int:
        """Return the preferred entry whose `cost` is not significantly above the lowest.

        A simpler model is preferred, and within a model a looser point. `cost` is indexed by (draw,
        entry), and its spread over the draws gives the standard error of each difference.
        """
        entries = np.flatnonzero(allowed)
        by_preference = np.lexsort((-self.point[entries], self.model[entries]))
        entries = entries[by_preference]
        cheapest = entries[cost[draw, entries].argmin()]
        excess_cost = cost[:, entries] - cost[:, [cheapest]]
        n_rival_models = len(np.unique(self.model[entries])) - 1
        margin_of_error = critical_value(n_rival_models) * np.nanstd(excess_cost, axis=0)
        is_unbeaten = excess_cost[draw] <= margin_of_error
        return int(entries[np.argmax(is_unbeaten)])


def _is_met_already(result: Tradeoff, goal: Goal) -> bool:
    """Return whether the current process's estimates are within every target of the goal."""
    assert result.today is not None
    pairs = (judge_decisions(result.today, criterion).lead for criterion in goal.standard.criteria)
    return all(pair and not pair.misses for pair in pairs)


def _bootstrap(results: Sequence[Tradeoff], metric: Metric) -> tuple[Floats, Floats]:
    """Return the fairness, where higher is fairer, and the bad-outcome rate on each resample.

    Both are indexed by (draw, entry), with the current process as one more entry at the end.
    """
    first = results[0]
    decisions: list[Mask] = []
    for result in results:
        decisions += map(result.frontier.decisions, range(len(result.frontier.points)))
    decisions.append(first.baseline_at(-1))
    draws = list(resampled(first.frontier.people, np.array(decisions), _DRAWS, first.settings.seed))
    fairness = metric.direction * np.array([counts.estimate(metric).value for counts in draws])
    bad_rate = np.array([counts.everyone.rate(Metric.BAD_AMONG_FAVOURED).value for counts in draws])
    return fairness, bad_rate

"""The models behind a tilt: one of the label, and a booster for each group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.fairness.constraint import Contrast
from fairshift.models.boosting import Booster, UnreadTrees, fit_booster
from fairshift.models.training import Features, Training
from fairshift.people.labels import POSITIVE


class ChanceModel(Protocol):
    def chance(self, features: Features) -> Floats: ...


@dataclass(frozen=True, eq=False)
class GroupModel:
    """The chance of each of an attribute's groups, among people whose label is `side`.

    `shares` are the groups' sizes among those people, who are the share `side_share` of all.
    """

    side: int | None
    side_share: float
    shares: Floats
    boosters: tuple[Booster, ...]

    def leanings(self, features: Features, positive: Floats) -> Floats:
        """(P(group | x) − p) / (p (1 − p)) for a group of share p, times P(side | x) / P(side)."""
        chances = np.column_stack([booster.chance(features) for booster in self.boosters])
        if len(self.boosters) > 1:
            chances /= chances.sum(axis=1, keepdims=True)
        leanings = (chances - self.shares) / (self.shares * (1 - self.shares))
        if self.side is None:
            return leanings
        on_side = positive if self.side == POSITIVE else 1 - positive
        return leanings * (on_side / self.side_share)[:, None]


@dataclass(frozen=True, eq=False)
class Forest:
    label: ChanceModel
    groups: tuple[GroupModel, ...]

    @property
    def has_unread_trees(self) -> bool:
        models = (self.label, *(booster for each in self.groups for booster in each.boosters))
        return any(isinstance(m, Booster) and isinstance(m.trees, UnreadTrees) for m in models)

    def predict(self, features: Features) -> Floats:
        """η in the first column, then the leanings."""
        positive = self.label.chance(features)
        leanings = (each.leanings(features, positive) for each in self.groups)
        return np.column_stack([positive, *leanings])


GroupFitter: TypeAlias = Callable[[Training, Contrast, Mask, int], Booster]
"""Fits the chance of one of a contrast's groups, on those of its rows that are usable."""


def fit_inferred_group(training: Training, contrast: Contrast, usable: Mask, group: int) -> Booster:
    taking_part = contrast.weights[usable] > 0
    sample, codes = training.fair_to.where(taking_part), contrast.codes[usable][taking_part]
    X = training.X[sample.rows]
    return fit_booster(training.encoder, X, codes == group, sample.weights, None, training.seed)


def fit_group_models(
    training: Training, contrasts: Sequence[Contrast], usable: Mask, fit_group: GroupFitter
) -> tuple[GroupModel, ...]:
    """`usable` marks, among the contrasts' rows, those that are `training.fair_to`."""
    fair_to = training.fair_to
    labels = training.people.labels[fair_to.rows]
    groups = []
    for contrast in contrasts:
        boosters = tuple(fit_group(training, contrast, usable, group) for group in contrast.kept)
        on_side = fair_to.weights @ (labels == contrast.side) + 0.5
        side_share = on_side / (fair_to.weights @ (labels <= POSITIVE) + 1)
        groups.append(
            GroupModel(contrast.side, float(side_share), contrast.share[contrast.kept], boosters)
        )
    return tuple(groups)

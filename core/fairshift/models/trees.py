"""Boosted trees, tilted towards fairness.

One booster gives η(x), the chance of a positive label. Others give the chance of each group, and
so each person's expected part in every gap. The score is η(x) less a weighted sum of those parts,
and moving the weights λ traces the frontier with no refit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.fairness.closing import tilts
from fairshift.fairness.constraint import Contrast
from fairshift.fairness.path import N_POINTS
from fairshift.limits import MAX_TREE_GROUPS
from fairshift.models.boosting import Booster, fit_booster
from fairshift.models.model_path import Constraint, Point, Scorer
from fairshift.models.plain import fit_label_booster
from fairshift.models.training import Training
from fairshift.notices import InputError, Progress, silent
from fairshift.tables.encoding import Encoder
from fairshift.tables.labels import POSITIVE

_SHARES = np.linspace(0, 1, N_POINTS)


@dataclass(frozen=True, eq=False)
class GroupModel:
    """The chance of each of an attribute's groups, among people whose label is `side`.

    `shares` are the groups' sizes among those people, who are the share `side_share` of all.
    """

    side: int | None
    side_share: float
    shares: Floats
    boosters: tuple[Booster, ...]

    def leanings(self, X: Matrix, positive: Floats) -> Floats:
        chances = np.column_stack([booster.chance(X) for booster in self.boosters])
        if len(self.boosters) > 1:
            chances /= chances.sum(axis=1, keepdims=True)
        leanings = (chances - self.shares) / (self.shares * (1 - self.shares))
        if self.side is None:
            return leanings
        on_side = positive if self.side == POSITIVE else 1 - positive
        return leanings * (on_side / self.side_share)[:, None]


@dataclass(frozen=True, eq=False)
class Forest:
    label: Booster
    groups: tuple[GroupModel, ...]

    def predict(self, X: Matrix) -> Floats:
        """η in the first column, then the leanings."""
        positive = self.label.chance(X)
        return np.column_stack([positive, *(each.leanings(X, positive) for each in self.groups)])


@dataclass(frozen=True, eq=False)
class TiltedPath:
    """`tuned_on` has the rows on which λ was chosen, and their out-of-fold predictions."""

    encoder: Encoder
    points: tuple[Point, ...]
    forest: Forest
    tilts: Floats
    tuned_on: tuple[Ints, Floats] | None = field(default=None, repr=False)

    def scorer(self, X: Matrix) -> Scorer:
        return self.scorer_of(self.forest.predict(X))

    def scorer_of(self, predicted: Floats) -> Scorer:
        return lambda point: np.clip(predicted[:, 0] - predicted[:, 1:] @ self.tilts[point], 0, 1)

    def only(self, point: int) -> "TiltedPath":
        return TiltedPath(self.encoder, (self.points[point],), self.forest, self.tilts[[point]])


def fit_trees(
    training: Training, constraint: Constraint, progress: Progress = silent
) -> TiltedPath:
    data, fair_to = training.data, training.fair_to
    contrasts = training.contrasts(constraint.notion)
    if (groups := sum(len(contrast.kept) for contrast in contrasts)) > MAX_TREE_GROUPS:
        raise InputError(
            f"Boosted trees would need a model for each of {groups} groups, over the limit of "
            f"{MAX_TREE_GROUPS}. Merge groups, or use logistic regression."
        )
    forest = _fit_forest(training, contrasts, np.ones(len(fair_to.rows), bool))
    predicted = np.empty((len(fair_to.rows), 1 + groups))
    folds = training.folds()
    for at, (inner, held) in enumerate(folds, start=1):
        progress(at / (len(folds) + 1), "Fitting boosted trees")
        predicted[held] = _fit_forest(inner, contrasts, ~held).predict(data.X[fair_to.rows[held]])
    found = tilts(predicted[:, 0], predicted[:, 1:], contrasts, _SHARES[-2::-1])
    points = tuple(Point(None, float(share)) for share in _SHARES)
    all_tilts = np.vstack([found[::-1], np.zeros(groups)])
    return TiltedPath(data.encoder, points, forest, all_tilts, (fair_to.rows, predicted))


def _fit_forest(training: Training, contrasts: Sequence[Contrast], usable: np.ndarray) -> Forest:
    """`usable` marks, among the contrasts' rows, those that are `training.fair_to`."""
    data, fair_to = training.data, training.fair_to
    labels = data.people.labels[fair_to.rows]
    groups = []
    for contrast in contrasts:
        taking_part = contrast.weights[usable] > 0
        sample, codes = fair_to.where(taking_part), contrast.codes[usable][taking_part]
        X = data.X[sample.rows]
        boosters = tuple(
            fit_booster(data.encoder, X, codes == group, sample.weights, None, training.seed)
            for group in contrast.kept
        )
        on_side = fair_to.weights @ (labels == contrast.side) + 0.5
        side_share = on_side / (fair_to.weights @ (labels <= POSITIVE) + 1)
        groups.append(
            GroupModel(contrast.side, float(side_share), contrast.share[contrast.kept], boosters)
        )
    return Forest(fit_label_booster(training), tuple(groups))

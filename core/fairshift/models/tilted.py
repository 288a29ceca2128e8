"""Any model of the label, tilted towards fairness.

One model gives η(x), the chance of a positive label. Boosters give the chance of each group, and
so each person's expected part in every gap. The tilted chance is η(x) less a weighted sum of those
parts, and moving the weights λ traces the frontier with no refit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.fairness.closing import tilts
from fairshift.fairness.constraint import Contrast
from fairshift.fairness.solver import N_POINTS
from fairshift.limits import MAX_TREE_GROUPS
from fairshift.metrics.operating import Cutoff
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.boosting import Booster, UnreadTrees, fit_booster
from fairshift.models.calibration import Link
from fairshift.models.model_path import Learner, ModelPath, Point
from fairshift.models.training import INNER_FOLDS, Features, Training
from fairshift.notices import InputError, Notice, Progress
from fairshift.people.labels import POSITIVE
from fairshift.threads import one_thread

_SHARES = np.linspace(0, 1, N_POINTS)
_ROWS_FOR_LINK = 3000
INFERS_GROUPS = Notice(
    "infers_groups",
    "Made fairer, this kind of model never reads a protected column, but it estimates it from the "
    "other columns and acts on that estimate. Some laws forbid this.",
    warning=True,
)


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
    sample, codes = training.fair_to.where(taking_part), contrast.members[usable][taking_part]
    X = training.X[sample.rows]
    return fit_booster(training.encoder, X, codes == group, sample.weights, None, training.seed)


@dataclass(frozen=True, eq=False)
class TiltedPath(ModelPath):
    """A point with no link keeps its tilted chance as its score, clipped to 0 and 1."""

    forest: Forest
    tilts: Floats
    links: tuple[Link | None, ...]

    def inputs(self, features: Features) -> Floats:
        return self.forest.predict(features)

    def scores(self, inputs: Floats, point: int) -> Floats:
        tilted, link = _tilted(inputs, self.tilts[point]), self.links[point]
        return expit(link.log_odds(tilted)) if link else np.clip(tilted, 0, 1)

    def only(self, point: int) -> "TiltedPath":
        forest, tilt = self.forest, self.tilts[[point]]
        if not tilt.any():  # it infers nothing
            forest, tilt = Forest(forest.label, ()), np.zeros((1, 0))
        points, links = (self.points[point],), (self.links[point],)
        return replace(self, points=points, forest=forest, tilts=tilt, links=links)


@dataclass(frozen=True, eq=False)
class TiltedFit:
    """`unseen` has out-of-fold predictions for the rows to be fair to. λ is chosen on them.

    `folds` has each fold's forest, and the rows that it did not fit. A fit that is itself one of
    them has none.
    """

    training: Training
    forest: Forest
    folds: tuple[tuple[Forest, Mask], ...]
    unseen: Floats
    memorised: float

    def inputs(self, features: Features) -> Floats:
        return self.forest.predict(features)

    def plain_scores(self, inputs: Floats) -> Floats:
        return inputs[:, 0]

    def path(self, cutoff: Cutoff, close_gap: bool, like: ModelPath | None = None) -> TiltedPath:
        shares = np.array([point.share for point in like.points]) if like else _SHARES
        return self.path_at(shares, cutoff)

    @one_thread()
    def path_at(self, shares: Floats, cutoff: Cutoff) -> TiltedPath:
        """Those of the whole path's models that allow these `shares` of the unconstrained gap."""
        training, chance, leanings = self.training, self.unseen[:, 0], self.unseen[:, 1:]
        held = training.held_rate(cutoff)
        margin = chance if held else chance - cutoff.value
        found = tilts(margin, leanings, training.contrasts(), _SHARES[-2::-1], held)
        all_tilts = np.vstack([found[::-1], np.zeros(leanings.shape[1])])
        all_tilts = all_tilts[np.searchsorted(_SHARES, shares)]
        sample = self.unseen[:: 1 + len(chance) // _ROWS_FOR_LINK]
        links = tuple(
            Link.fit(_tilted(sample, tilt), sample[:, 0], cutoff) if tilt.any() else None
            for tilt in all_tilts
        )
        points = tuple(Point(None, float(share)) for share in shares)
        return TiltedPath(training.encoder, points, self.forest, all_tilts, links)

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        """The quantile of the model's own scores, corrected for what it has memorised.

        A refit scores differently from the folds, and any model scores its own rows differently
        from new ones. The folds show the second effect, so the threshold is

            q(this model, own rows) + memorised · (q(folds, unseen rows) − q(folds, own rows)).
        """
        fair_to, wanted = self.training.fair_to, self.training.people.favourable_is_positive

        def quantiles(inputs: Floats) -> Floats:
            scores = path.scores(inputs, point)
            return thresholds_for_rates(scores, rates, wanted, fair_to.weights[fair_to.enough])

        unseen = quantiles(self.unseen[fair_to.enough])
        if not self.folds:
            return unseen
        own, seen = map(quantiles, self._on_own_rows)
        return np.clip(own + self.memorised * (unseen - seen), 0, 1)

    @cached_property
    def _on_own_rows(self) -> tuple[Floats, Floats]:
        """This model's predictions, and those of a fold that fitted each row."""
        fair_to = self.training.fair_to
        features = self.training.features[fair_to.rows[fair_to.enough]]
        own = self.forest.predict(features)
        seen = own.copy()
        for at, (_, held) in enumerate(self.folds):
            other, part = self.folds[at - 1][0], np.flatnonzero(held[fair_to.enough])
            seen[part] = other.predict(features[part])
        return own, seen


@dataclass(frozen=True, kw_only=True)
class TiltedLearner(Learner):
    """Small trees overfit in inverse proportion to their rows. A model that `always_overfits`
    does so however many there are. `inner_folds` serve where the plan has none to share.
    """

    fit_label: Callable[[Training], ChanceModel]
    always_overfits: bool = False
    inner_folds: int = INNER_FOLDS
    fit_group: GroupFitter = fit_inferred_group
    cautions: tuple[Notice, ...] = (INFERS_GROUPS,)

    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> list[TiltedFit]:
        """Each fold's forest serves twice: it scores its fold, and helps to tune the others' λ."""
        training.people.need_recorded()
        fair_to, contrasts = training.fair_to, training.contrasts()
        if (groups := sum(len(contrast.kept) for contrast in contrasts)) > MAX_TREE_GROUPS:
            raise InputError(
                f"{self.name} would need a model for each of {groups} groups, over the limit of "
                f"{MAX_TREE_GROUPS}. Merge groups, or use the additive model.",
                "model",
            )
        if not all(np.isin(rows, fair_to.rows).all() for rows in folds):  # it is fair to old rows
            parts = (training, *map(training.without, folds))
            return [self.fit(part, (), progress)[0] for part in parts]

        final = self._forest(training, contrasts, np.ones(len(fair_to.rows), bool))
        unseen, forests, held = np.zeros((len(fair_to.rows), 1 + groups)), [], []
        left_out = folds or training.inner_folds(self.inner_folds)
        for at, rows in enumerate(left_out, start=1):
            progress(at / (len(left_out) + 1), "Fitting the models of the label and the groups")
            held.append(training.held_out(fair_to, rows))
            part = replace(training.learning_without(rows), fair_to=fair_to.where(~held[-1]))
            forests.append(self._forest(part, contrasts, ~held[-1]))
            unseen[held[-1]] = forests[-1].predict(training.features[fair_to.rows[held[-1]]])

        def tuned_on(rows: Mask, forest: Forest, has_folds: bool = False) -> TiltedFit:
            rows = training.with_every_group(rows)
            own = zip(forests, (each[rows] for each in held), strict=True) if has_folds else ()
            memorised = 1.0 if self.always_overfits else 1 - float(held[0].mean())
            return TiltedFit(
                training.fair_to_only(rows), forest, tuple(own), unseen[rows], memorised
            )

        scored = np.any(held, axis=0)
        by_fold = (tuned_on(scored & ~held[at], forests[at]) for at in range(len(folds)))
        return [tuned_on(scored, final, has_folds=True), *by_fold]

    def plain_scores(self, training: Training, rows: Ints) -> Floats:
        return self.fit_label(training).chance(training.features[rows])

    def _forest(self, training: Training, contrasts: Sequence[Contrast], usable: Mask) -> Forest:
        """`usable` marks, among the contrasts' rows, those that are `training.fair_to`."""
        label, groups = self.fit_label(training), []
        weights, labels = training.fair_to.weights, training.people.labels[training.fair_to.rows]
        for contrast in contrasts:
            side, kept = contrast.side, contrast.kept
            boosters = tuple(self.fit_group(training, contrast, usable, group) for group in kept)
            side_share = (weights @ (labels == side) + 0.5) / (weights @ (labels <= POSITIVE) + 1)
            groups.append(GroupModel(side, float(side_share), contrast.share[kept], boosters))
        return Forest(label, tuple(groups))


def _tilted(predicted: Floats, tilt: Floats) -> Floats:
    return predicted[:, 0] - predicted[:, 1 : 1 + len(tilt)] @ tilt

"""Any model of the label, tilted towards fairness.

One model gives η(x), the chance of a positive label. Boosters give the chance of each group, and
so each person's expected part in every gap. The tilted chance is η(x) less a weighted sum of those
parts, and moving the weights λ traces the frontier with no refit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.fairness.closing import tilts
from fairshift.fairness.solver import N_POINTS
from fairshift.limits import MAX_TREE_GROUPS
from fairshift.metrics.operating import Cutoff
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.calibration import Link
from fairshift.models.forest import (
    ChanceModel,
    Forest,
    GroupFitter,
    fit_group_models,
    fit_inferred_group,
)
from fairshift.models.model_path import Fit, Inputs, ModelPath, Point
from fairshift.models.training import INNER_FOLDS, Features, Training
from fairshift.notices import InputError, Notice, Progress, silent
from fairshift.people.encoding import Encoder
from fairshift.threads import one_thread

_SHARES = np.linspace(0, 1, N_POINTS)
_ROWS_FOR_LINK = 3000
INFERS_GROUPS = Notice(
    "infers_groups",
    "Made fairer, this kind of model never reads a protected column, but it estimates it from the "
    "other columns and acts on that estimate. Some laws forbid this.",
    warning=True,
)


@dataclass(frozen=True, eq=False)
class TiltedPath:
    """A point with no link keeps its tilted chance as its score, clipped to 0 and 1."""

    encoder: Encoder
    points: tuple[Point, ...]
    forest: Forest
    tilts: Floats
    links: tuple[Link | None, ...]
    required: tuple[str, ...] = ()

    def inputs(self, features: Features) -> Floats:
        return self.forest.predict(features)

    def scores(self, inputs: Floats, point: int) -> Floats:
        tilted, link = _tilted(inputs, self.tilts[point]), self.links[point]
        return expit(link.log_odds(tilted)) if link else np.clip(tilted, 0, 1)

    def only(self, point: int) -> "TiltedPath":
        path = replace(
            self,
            points=(self.points[point],),
            tilts=self.tilts[[point]],
            links=(self.links[point],),
        )
        if path.tilts.any():
            return path
        return replace(
            path, forest=Forest(self.forest.label, ()), tilts=np.zeros((1, 0))
        )  # infers nothing


@dataclass(frozen=True, eq=False)
class TiltedFit:
    """`unseen` has out-of-fold predictions for the rows to be fair to. λ is chosen on them.

    `folds` has each fold's forest, and the rows that it did not fit.
    """

    training: Training
    forest: Forest
    folds: tuple[tuple[Forest, Mask], ...]
    unseen: Floats
    memorised: float

    def inputs(self, features: Features) -> Floats:
        return self.forest.predict(features)

    @one_thread()
    def path(self, cutoff: Cutoff, close_gap: bool) -> TiltedPath:
        training, chance, leanings = self.training, self.unseen[:, 0], self.unseen[:, 1:]
        held = training.held_rate(cutoff)
        margin = chance if held else chance - cutoff.value
        found = tilts(margin, leanings, training.contrasts(), _SHARES[-2::-1], held)
        all_tilts = np.vstack([found[::-1], np.zeros(leanings.shape[1])])
        sample = self.unseen[:: 1 + len(chance) // _ROWS_FOR_LINK]
        links = tuple(
            Link.fit(_tilted(sample, tilt), sample[:, 0], cutoff) if tilt.any() else None
            for tilt in all_tilts
        )
        points = tuple(Point(None, float(share)) for share in _SHARES)
        return TiltedPath(training.encoder, points, self.forest, all_tilts, links)

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        """The quantile of the model's own scores, corrected for what it has memorised.

        A refit scores differently from the folds, and any model scores its own rows differently
        from new ones. The folds show the second effect, so the threshold is

            q(this model, own rows) + memorised · (q(folds, unseen rows) − q(folds, own rows)).
        """
        fair_to, wanted = self.training.fair_to, self.training.people.favourable_is_positive
        own, unseen, seen = (
            thresholds_for_rates(
                path.scores(inputs, point), rates, wanted, fair_to.weights[fair_to.enough]
            )
            for inputs in self._rate_rows
        )
        return np.clip(own + self.memorised * (unseen - seen), 0, 1)

    def validation(self, path: ModelPath, cutoff: Cutoff) -> tuple[Ints, list[Mask]]:
        held = self.training.held_rate(cutoff)
        scores = (path.scores(self.unseen, at) for at in range(len(path.points)))
        decisions = [each >= (held.quantile(each) if held else cutoff.value) for each in scores]
        return self.training.fair_to.rows, decisions

    @cached_property
    def _rate_rows(self) -> tuple[Floats, Floats, Floats]:
        fair_to = self.training.fair_to
        rows, unseen = fair_to.rows[fair_to.enough], self.unseen[fair_to.enough]
        seen = np.empty_like(unseen)
        for at, (_, held) in enumerate(self.folds):
            other, part = self.folds[at - 1][0], held[fair_to.enough]
            seen[part] = other.predict(self.training.features[rows[part]])
        return self.forest.predict(self.training.features[rows]), unseen, seen


@dataclass(frozen=True)
class TiltedLearner:
    """`memorised` is how much of a fold's overfitting remains when all the rows are fitted."""

    name: str
    fit_label: Callable[[Training], ChanceModel]
    can_augment: bool = True
    has_c: bool = False
    memorised: float = 1.0
    folds: int = INNER_FOLDS
    fit_group: GroupFitter = fit_inferred_group
    reads: Inputs = Inputs.FEATURES
    cautions: tuple[Notice, ...] = (INFERS_GROUPS,)

    def fit(self, training: Training, like: Fit | None, progress: Progress = silent) -> TiltedFit:
        fair_to, contrasts = training.fair_to, training.contrasts()
        if (groups := sum(len(contrast.kept) for contrast in contrasts)) > MAX_TREE_GROUPS:
            raise InputError(
                f"{self.name} would need a model for each of {groups} groups, over the limit of "
                f"{MAX_TREE_GROUPS}. Merge groups, or use logistic regression.",
                "model",
            )

        def forest(part: Training, usable: Mask) -> Forest:
            return Forest(
                self.fit_label(part), fit_group_models(part, contrasts, usable, self.fit_group)
            )

        final = forest(training, np.ones(len(fair_to.rows), bool))
        unseen, inner, folds = (
            np.empty((len(fair_to.rows), 1 + groups)),
            training.folds(self.folds),
            [],
        )
        for at, (part, held) in enumerate(inner, start=1):
            progress(at / (len(inner) + 1), "Fitting the models of the label and the groups")
            folds.append((forest(part, ~held), held))
            unseen[held] = folds[-1][0].predict(training.features[fair_to.rows[held]])
        return TiltedFit(training, final, tuple(folds), unseen, self.memorised)

    def plain_scores(self, training: Training, rows: Ints) -> Floats:
        return self.fit_label(training).chance(training.features[rows])


def _tilted(predicted: Floats, tilt: Floats) -> Floats:
    return predicted[:, 0] - predicted[:, 1 : 1 + len(tilt)] @ tilt

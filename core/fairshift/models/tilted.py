"""Post-processing for any classifier: the plug-in rule of Menon and Williamson (2018).

One model gives η(x), the probability of a positive label. Boosted trees give the probability of
each group, and so Lₖ(x): what a positive decision for x is expected to add to gap k. The score

    η(x) − Σ λₖ Lₖ(x)

is called the tilted probability, and the Lagrange multipliers λ are the "tilt". Moving them traces
the frontier with no refit. The model of the label and those of the groups make up a `Forest`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from fairshift.people.labels import POSITIVE, UNKNOWN
from fairshift.text import Name, Text
from fairshift.threads import boosting_in_parallel, one_thread, only_here

_SHARES = np.linspace(0, 1, N_POINTS)  # of the unconstrained model's gap, left by each point
_ROWS_FOR_LINK = 3000  # at most; ample for its two parameters
INFERS_GROUPS = Notice(
    "infers_groups",
    "To close a gap, this kind of model estimates each person's protected group from the other "
    "columns, and acts on that estimate. It never reads a protected column, but some laws forbid "
    "this too.",
    warning=True,
)
READS_AND_INFERS_GROUPS = Notice(
    "infers_groups",
    "To close a gap, our adjustment acts on each person's protected group, which it takes from the "
    "columns that your model reads. One of those is protected, so this comes to a threshold for "
    "each group. That may be unlawful in your field. Take legal advice.",
    warning=True,
)


class ChanceModel(Protocol):
    """A fitted binary classifier."""

    def probability(self, features: Features) -> Floats:
        """Return each row's probability of the positive class."""


@dataclass(frozen=True, eq=False)
class GroupModel:
    """The probability of each of an attribute's groups, among people whose label is `side`.

    With a `side` of None that is everyone. `shares` are the groups' sizes among those people, who
    are the share `side_share` of all. Each group has a booster, and of two groups only one does.
    """

    side: int | None
    side_share: float
    shares: Floats
    boosters: tuple[Booster, ...]

    def gap_contributions(self, features: Features, positive: Floats) -> Floats:
        """Return, by row and group, what a positive decision is expected to add to the group's gap.

        For a group of share p it is (P(group | x) − p) / (p (1 − p)) × P(side | x) / P(side).
        `positive` has each row's probability of a positive label.
        """
        in_group = np.column_stack([booster.probability(features) for booster in self.boosters])
        if len(self.boosters) > 1:  # each is one against the rest, so they need not add up to 1
            in_group /= in_group.sum(axis=1, keepdims=True)
        contributions = (in_group - self.shares) / (self.shares * (1 - self.shares))
        if self.side is None:
            return contributions
        on_side = positive if self.side == POSITIVE else 1 - positive
        return contributions * (on_side / self.side_share)[:, None]


@dataclass(frozen=True, eq=False)
class Forest:
    """The model of the label, and a model of the groups for each contrast."""

    label: ChanceModel
    groups: tuple[GroupModel, ...]

    @property
    def has_unread_trees(self) -> bool:
        """Whether any trees exist only as scikit-learn's own objects, which no file can hold."""
        models = [self.label]
        for group_model in self.groups:
            models += group_model.boosters
        boosters = [model for model in models if isinstance(model, Booster)]
        return any(isinstance(booster.trees, UnreadTrees) for booster in boosters)

    def predict(self, features: Features) -> Floats:
        """Return a row for each person: η(x), and then their contribution Lₖ(x) to each gap."""
        positive = self.label.probability(features)
        contributions = [model.gap_contributions(features, positive) for model in self.groups]
        return np.column_stack([positive, *contributions])


GroupFitter: TypeAlias = Callable[[Training, Contrast, Mask, int], Booster]
"""Fits the probability of one of a contrast's groups, which the last argument gives by its code.

The mask marks, among the contrast's rows, those that make up `training.fair_to`.
"""


def fit_inferred_group(training: Training, contrast: Contrast, usable: Mask, group: int) -> Booster:
    """Return boosted trees that predict one group from the features. See `GroupFitter`."""
    takes_part = contrast.weights[usable] > 0
    sample = training.fair_to.where(takes_part)
    is_member = contrast.members[usable][takes_part] == group
    X = training.X[sample.rows]
    return fit_booster(training.encoder, X, is_member, sample.weights, None, training.seed)


@dataclass(frozen=True, eq=False)
class TiltedPath(ModelPath):
    """One forest, with a row of multipliers in `tilts` for each point.

    A point's link turns its tilted probability back into a calibrated one. With no link, the score
    is the tilted probability itself, clipped to 0 and 1.
    """

    forest: Forest
    tilts: Floats
    links: tuple[Link | None, ...]

    def inputs(self, features: Features) -> Floats:
        return self.forest.predict(features)

    def scores(self, inputs: Floats, point: int) -> Floats:
        tilted = _tilted(inputs, self.tilts[point])
        link = self.links[point]
        return expit(link.log_odds(tilted)) if link else np.clip(tilted, 0, 1)

    def only(self, point: int) -> "TiltedPath":
        forest = self.forest
        tilt = self.tilts[[point]]
        if not tilt.any():  # it infers no group, so it keeps no model of them
            forest = Forest(forest.label, ())
            tilt = np.zeros((1, 0))
        points = (self.points[point],)
        return replace(self, points=points, forest=forest, tilts=tilt, links=(self.links[point],))


@dataclass(frozen=True, eq=False)
class TiltedFit:
    """A fitted forest, from which a path can be traced at any operating point.

    `unseen` has out-of-fold predictions, as `Forest.predict` gives them, for the rows in
    `training.fair_to`. λ is tuned on those. `folds` has each fold's forest, with a mask of the rows
    that it was not trained on; a fit that is itself a fold's has none. `memorised` is how much this
    forest overfits, as a share of how much a fold's does.
    """

    training: Training
    forest: Forest
    folds: tuple[tuple[Forest, Mask], ...]
    unseen: Floats
    memorised: float

    def inputs(self, features: Features) -> Floats:
        return self.forest.predict(features)

    def unconstrained_scores(self, inputs: Floats) -> Floats:
        """Return the unconstrained model's scores, η(x)."""
        return inputs[:, 0]

    def path(self, cutoff: Cutoff, close_gap: bool, like: ModelPath | None = None) -> TiltedPath:
        """Return the whole path, or the points of `like`. A tilt always closes the gap itself."""
        shares = np.array([point.share for point in like.points]) if like else _SHARES
        return self.path_at(shares, cutoff)

    @one_thread()
    def path_at(self, shares: Floats, cutoff: Cutoff) -> TiltedPath:
        """Return those of the whole path's models that leave these `shares` of the original gap."""
        training = self.training
        probability, contributions = self.unseen[:, 0], self.unseen[:, 1:]
        held = training.held_rate(cutoff)
        margin = probability if held else probability - cutoff.value  # a rate finds its own cut

        # Each λ starts from the last, so all are tuned, from the loosest down. The whole gap has 0.
        descending_shares = _SHARES[-2::-1]
        descending = tilts(margin, contributions, training.contrasts(), descending_shares, held)
        all_tilts = np.vstack([descending[::-1], np.zeros(contributions.shape[1])])
        chosen_tilts = all_tilts[np.searchsorted(_SHARES, shares)]

        sample = self.unseen[:: 1 + len(probability) // _ROWS_FOR_LINK]
        links = tuple(_fit_link(sample, tilt, cutoff) for tilt in chosen_tilts)
        points = tuple(Point(None, float(share)) for share in shares)
        return TiltedPath(training.encoder, points, self.forest, chosen_tilts, links)

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        """Return the threshold for each selection rate: a quantile q, corrected for overfitting.

        A refit scores differently from the folds, and any model scores its training rows
        differently from new ones. The folds show the second effect, so the threshold is

            q(this model, in sample) + memorised · (q(folds, out of sample) − q(folds, in sample)).
        """
        fair_to = self.training.fair_to
        weights = fair_to.weights[fair_to.enough]
        favourable_is_positive = self.training.people.favourable_is_positive

        def quantiles(predictions: Floats) -> Floats:
            scores = path.scores(predictions, point)
            return thresholds_for_rates(scores, rates, favourable_is_positive, weights)

        folds_out_of_sample = quantiles(self.unseen[fair_to.enough])
        if not self.folds:
            return folds_out_of_sample
        in_sample, folds_in_sample = map(quantiles, self._on_own_rows)
        correction = self.memorised * (folds_out_of_sample - folds_in_sample)
        return np.clip(in_sample + correction, 0, 1)

    @cached_property
    def _on_own_rows(self) -> tuple[Floats, Floats]:
        """In-sample predictions: this forest's, and for each row a fold's that trained on it."""
        fair_to = self.training.fair_to
        features = self.training.features[fair_to.rows[fair_to.enough]]
        by_this_forest = self.forest.predict(features)
        by_folds = by_this_forest.copy()
        for fold, (_, is_held_out) in enumerate(self.folds):
            rows = np.flatnonzero(is_held_out[fair_to.enough])
            previous_forest, _ = self.folds[
                fold - 1
            ]  # what one fold holds out, the others train on
            by_folds[rows] = previous_forest.predict(features[rows])
        return by_this_forest, by_folds


@dataclass(frozen=True, kw_only=True)
class TiltedLearner(Learner):
    """Fits a model of the label with `fit_label`, and one of each group with `fit_group`.

    Small trees overfit in inverse proportion to their rows. A model that `always_overfits` does so
    however many there are. λ needs out-of-fold predictions, so where the caller has no folds to
    share, `inner_folds` are made. The forests are fitted side by side if `fit_label`
    `is_thread_safe`, which a user's classifier need not be.
    """

    fit_label: Callable[[Training], ChanceModel]
    always_overfits: bool = False
    is_thread_safe: bool = True
    inner_folds: int = INNER_FOLDS
    fit_group: GroupFitter = fit_inferred_group
    cautions: tuple[Notice, ...] = (INFERS_GROUPS,)

    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> list[TiltedFit]:
        """Return the fit on all the rows, and then one without each fold's rows.

        Each fold's forest serves twice: it scores its fold, and helps to tune the others' λ.
        """
        training.people.need_recorded()
        fair_to = training.fair_to
        contrasts = training.contrasts()
        self._check_group_count(contrasts)
        if not all(np.isin(rows, fair_to.rows).all() for rows in folds):
            # The constraint is on old rows and the folds are new ones, so no forest can be shared.
            trainings = [training, *map(training.without, folds)]
            return [self.fit(each, (), progress)[0] for each in trainings]

        tuning_folds = folds or training.inner_folds(self.inner_folds)
        (final, *forests), held_out, unseen = self._cross_fit(
            training, contrasts, tuning_folds, progress
        )
        share_trained_on = 1 - float(held_out[0].mean())
        memorised = 1.0 if self.always_overfits else share_trained_on

        has_prediction = np.any(held_out, axis=0)
        tuned = training.with_every_group(has_prediction)
        final_folds = tuple(zip(forests, [mask[tuned] for mask in held_out], strict=True))
        fits = [
            TiltedFit(training.fair_to_only(tuned), final, final_folds, unseen[tuned], memorised)
        ]
        for fold in range(len(folds)):
            # A fold's λ is not tuned on the rows that it will score.
            tuned = training.with_every_group(has_prediction & ~held_out[fold])
            fold_training = training.fair_to_only(tuned)
            fits.append(TiltedFit(fold_training, forests[fold], (), unseen[tuned], memorised))
        return fits

    def unconstrained_scores(self, training: Training, rows: Ints) -> Floats:
        """Fit only the model of the label, and return its scores for these rows."""
        return self.fit_label(training).probability(training.features[rows])

    def _check_group_count(self, contrasts: Sequence[Contrast]) -> None:
        n_groups = _count_gaps(contrasts)
        if n_groups > MAX_TREE_GROUPS:
            message = Text(
                "The model {name} can close gaps for at most {limit} groups, and there are "
                "{n_groups}. Merge groups, or use the additive model.",
                name=Name(self.name),
                limit=MAX_TREE_GROUPS,
                n_groups=n_groups,
            )
            raise InputError(message, "model")

    def _cross_fit(
        self,
        training: Training,
        contrasts: Sequence[Contrast],
        folds: Sequence[Ints],
        progress: Progress,
    ) -> tuple[list[Forest], list[Mask], Floats]:
        """Return the final forest and each fold's, and the folds' held-out rows and predictions.

        The masks and the predictions are for the rows in `training.fair_to`. A row that is in no
        fold has zeros.
        """
        fair_to = training.fair_to
        held_out = [training.held_out(fair_to, rows) for rows in folds]
        progress = only_here(progress)

        def fit_final() -> tuple[Forest, Floats]:
            forest = self._fit_forest(training, contrasts, np.ones(len(fair_to.rows), bool))
            return forest, np.zeros(0)  # it holds out no row

        def fit_fold(fold: int) -> tuple[Forest, Floats]:
            progress(
                (fold + 1) / (len(folds) + 1), "Fitting the models of the label and the groups"
            )
            is_kept = ~held_out[fold]
            the_rest = training.learning_without(folds[fold])
            the_rest = replace(the_rest, fair_to=fair_to.where(is_kept))
            forest = self._fit_forest(the_rest, contrasts, is_kept)
            return forest, forest.predict(training.features[fair_to.rows[held_out[fold]]])

        jobs: list[Callable[[], tuple[Forest, Floats]]] = [fit_final]
        jobs += [partial(fit_fold, fold) for fold in range(len(folds))]
        if self.is_thread_safe:
            fitted = boosting_in_parallel(jobs, len(training.learn.rows))
        else:
            fitted = [job() for job in jobs]

        predictions = np.zeros((len(fair_to.rows), 1 + _count_gaps(contrasts)))
        for is_held_out, (_, of_fold) in zip(held_out, fitted[1:], strict=True):
            predictions[is_held_out] = of_fold
        return [forest for forest, _ in fitted], held_out, predictions

    def _fit_forest(
        self, training: Training, contrasts: Sequence[Contrast], usable: Mask
    ) -> Forest:
        """Return the models of the label and of the groups.

        `usable` marks, among the contrasts' rows, those that make up `training.fair_to`.
        """
        label_model = self.fit_label(training)
        weights = training.fair_to.weights
        labels = training.people.labels[training.fair_to.rows]
        labelled_weight = weights @ (labels != UNKNOWN)

        group_models = []
        for contrast in contrasts:
            side, groups = contrast.side, contrast.kept
            boosters = tuple(self.fit_group(training, contrast, usable, group) for group in groups)
            side_weight = weights @ (labels == side)
            side_share = float((side_weight + 0.5) / (labelled_weight + 1))  # smoothed, never 0
            group_models.append(GroupModel(side, side_share, contrast.share[groups], boosters))
        return Forest(label_model, tuple(group_models))


def _count_gaps(contrasts: Sequence[Contrast]) -> int:
    """Return the number of gaps, each of which needs a model of its group."""
    return sum(len(contrast.kept) for contrast in contrasts)


def _fit_link(predictions: Floats, tilt: Floats, cutoff: Cutoff) -> Link | None:
    """Return the link that recalibrates these predictions once tilted, or None for no tilt."""
    if not tilt.any():
        return None
    return Link.fit(_tilted(predictions, tilt), predictions[:, 0], cutoff)


def _tilted(predictions: Floats, tilt: Floats) -> Floats:
    """Return η(x) − Σ λₖ Lₖ(x), for the rows that `Forest.predict` gives."""
    return predictions[:, 0] - predictions[:, 1 : 1 + len(tilt)] @ tilt

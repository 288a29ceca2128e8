"""Two further views of a shift, each of which costs fits of its own.

A learning curve shows what more new outcomes would gain. The coefficients of a logistic model with
feature augmentation (Daumé III, 2007) show which effects differ between the populations.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.cohort.cohort import Cohort
from fairshift.cohort.plan import Fold
from fairshift.enums import Method
from fairshift.metrics.rates import Estimate, Rate
from fairshift.models.linear import fit_unconstrained
from fairshift.notices import Progress, silent
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.questions.shift.analysis import Shift
from fairshift.shift.augmentation import Blocks
from fairshift.text import Text

CURVE_METHODS = (Method.NEW_ONLY, Method.UNION, Method.AUGMENTED)
_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)  # about evenly spaced on a log axis
_DRAWS = 3  # of each size, averaged to smooth the curve
_ROUNDING_ERROR = 1e-9  # relative; a smaller sum of squares is that of a constant feature


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Each method's held-out accuracy, by the number of new outcomes that it was trained on.

    It is averaged over `draws` random draws of each of the `sizes`.
    """

    sizes: tuple[int, ...]
    draws: int
    new_weight: float
    accuracy: Mapping[Method, Estimate]


def learning_curve(shift: Shift, progress: Progress = silent) -> LearningCurve:
    """Return the learning curve. With cross-fitting, each draw is scored on a fold of its own."""
    adaptation = shift.adaptation
    cohort = adaptation.cohort
    settings = adaptation.settings
    draws = _DRAWS if settings.learner.has_c else 1
    folds = adaptation.split.folds[:draws]
    repeats = draws // len(folds)
    available = min(len(adaptation.labelled_beside(fold)) for fold in folds)
    sizes = (*(size for size in _SIZES if size < available), available)
    # A weight tuned on all the labels would flatter the points that claim to have only ten.
    new_weight = settings.adaptation.new_weight or 1.0

    held_out = np.concatenate([fold.scored for fold in folds])
    labels = cohort.people.labels[held_out]
    row_weights = cohort.sample(held_out).weights
    is_labelled = labels != UNKNOWN

    def count_correct(decisions: Mask) -> float:
        """Return the weighted number of correct decisions, where a labelled row averages 1."""
        return row_weights @ (decisions == labels) / row_weights[is_labelled].mean()

    correct = {method: np.zeros(len(sizes)) for method in CURVE_METHODS}
    for step, size in enumerate(sizes):
        progress(step / len(sizes), Text("Training on {size} new outcomes", size=size))
        for method, repeat in product(CURVE_METHODS, range(repeats)):
            seed = settings.seed + repeat
            decisions = _decide_on_draw(shift, method, folds, size, new_weight, seed)
            correct[method][step] += count_correct(decisions) / repeats

    # The held-out rows are in the order of their folds, so those in use come first.
    old_model = adaptation.decide(Method.OLD_ONLY, shift.cutoff)[: len(held_out)]
    correct[Method.OLD_ONLY] = np.full(len(sizes), count_correct(old_model))
    labelled = is_labelled.sum()
    accuracy = {method: Rate(hits, labelled).estimate() for method, hits in correct.items()}
    return LearningCurve(sizes, repeats * len(folds), new_weight, accuracy)


def _decide_on_draw(
    shift: Shift, method: Method, folds: Sequence[Fold], size: int, new_weight: float, seed: int
) -> Mask:
    """Return the folds' held-out decisions, from models that see only `size` new outcomes."""
    adaptation = shift.adaptation
    decisions = []
    for fold in folds:
        drawn = _stratified_draw(adaptation.cohort, adaptation.labelled_beside(fold), size, seed)
        training = adaptation.training(method, drawn, new_weight)
        decisions.append(adaptation.decide_by(training, fold, shift.cutoff))
    return np.concatenate(decisions)


def _stratified_draw(cohort: Cohort, labelled: Ints, size: int, seed: int) -> Ints:
    """Return `size` of the `labelled` rows, with both classes however rare one is."""
    positions = cohort.spread(labelled, seed)  # in (0, 1); the lowest make a stratified sample
    labels = cohort.people.labels[labelled]
    for label in (NEGATIVE, POSITIVE):
        first_of_class = np.where(labels == label, positions, np.inf).argmin()
        positions[first_of_class] = 0
    return labelled[np.argsort(positions, kind="stable")[:size]]


def augmented_coefficients(shift: Shift, progress: Progress = silent) -> pd.DataFrame:
    """Return the augmented logistic model's coefficients, with a row for each feature.

    Features whose effect changes sign come first, the most certain first. The rest follow by how
    far their effect changes. `importance` is the standard deviation, over the labelled new rows, of
    what the feature adds to the log-odds.
    """
    adaptation = shift.adaptation
    blocks = Blocks.of(fit_unconstrained(adaptation.training(Method.AUGMENTED))[0])
    on_old = blocks.shared + blocks.old_only
    on_new = blocks.shared + blocks.new_only

    # An effect over its rough standard error, so that rare features do not lead by noise. A feature
    # that never varies in a population has no effect of its own there.
    X = adaptation.pooled.X
    old_z = np.abs(on_old) * _root_sum_of_squares(X[adaptation.old])
    new_z = np.abs(on_new) * _root_sum_of_squares(X[adaptation.labelled])
    weaker_z = np.minimum(old_z, new_z)
    varies_in_both = weaker_z > 0
    changes_sign = (on_old * on_new < 0) & varies_in_both
    change = np.where(varies_in_both, np.abs(on_new - on_old), 0)
    interest = np.where(changes_sign, weaker_z, change)
    order = np.lexsort((-interest, ~changes_sign))  # the last key sorts first

    columns = {
        "feature": adaptation.pooled.encoder.names,
        "shared": blocks.shared,
        "old only": blocks.old_only,
        "new only": blocks.new_only,
        "on old rows": on_old,
        "on new rows": on_new,
        "changes sign": changes_sign,
        "importance": new_z / np.sqrt(len(adaptation.labelled)),
    }
    return pd.DataFrame(columns).iloc[order].reset_index(drop=True)


def _root_sum_of_squares(X: Matrix) -> Floats:
    """Return the root of each column's sum of squares about its mean, keeping X sparse."""
    squares = X.power(2).sum(axis=0)
    centred = squares - X.sum(axis=0) ** 2 / X.shape[0]
    return np.sqrt(np.where(centred > _ROUNDING_ERROR * squares, centred, 0))

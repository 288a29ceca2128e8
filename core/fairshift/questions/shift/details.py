"""The Shift page's further questions, each of which costs fits of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.cohort.cohort import Cohort
from fairshift.enums import Method
from fairshift.metrics.rates import Estimate, Rate
from fairshift.models.linear import fit_unconstrained
from fairshift.notices import Progress, silent
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.questions.shift.analysis import Shift
from fairshift.shift.augmentation import Blocks

CURVE_METHODS = (Method.NEW_ONLY, Method.UNION, Method.AUGMENTED)
_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
_DRAWS = 3


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Accuracy on the scored rows, averaged over `draws` of each number of new labels."""

    sizes: tuple[int, ...]
    draws: int
    new_weight: float
    accuracy: Mapping[Method, Estimate]


def learning_curve(shift: Shift, progress: Progress = silent) -> LearningCurve:
    """Each draw is scored on a fold of its own, where there are several."""
    adaptation = shift.adaptation
    cohort, settings = adaptation.cohort, adaptation.settings
    draws = _DRAWS if settings.learner.has_c else 1
    folds = adaptation.split.folds[:draws]
    repeats, most = draws // len(folds), min(len(adaptation.labelled_beside(f)) for f in folds)
    sizes = (*(size for size in _SIZES if size < most), most)
    # A weight tuned on all the labels would flatter the points that claim to have only ten.
    new_weight = settings.adaptation.new_weight or 1.0
    scored = np.concatenate([fold.scored for fold in folds])
    truth, masses = cohort.people.labels[scored], cohort.sample(scored).weights
    is_labelled = truth != UNKNOWN

    def hits(decisions: Mask) -> float:
        return masses @ (decisions == truth) / masses[is_labelled].mean()

    right = np.zeros((len(CURVE_METHODS), len(sizes)))
    for at, size in enumerate(sizes):
        progress(at / len(sizes), f"Learning from {size:,} new outcomes")
        for (place, method), repeat in product(enumerate(CURVE_METHODS), range(repeats)):
            decided = []
            for fold in folds:
                rows = _drawn(
                    cohort, adaptation.labelled_beside(fold), size, settings.seed + repeat
                )
                training = adaptation.training(method, rows, new_weight)
                decided.append(adaptation.decide_by(training, fold, shift.cutoff))
            right[place, at] += hits(np.concatenate(decided)) / repeats
    by_method = dict(zip(CURVE_METHODS, right, strict=True))
    old_only = adaptation.decide(Method.OLD_ONLY, shift.cutoff)[: len(scored)]
    by_method[Method.OLD_ONLY] = np.full(len(sizes), hits(old_only))
    accuracy = {m: Rate(each, is_labelled.sum()).estimate() for m, each in by_method.items()}
    return LearningCurve(sizes, repeats * len(folds), new_weight, accuracy)


def _drawn(cohort: Cohort, labelled: Ints, size: int, seed: int) -> Ints:
    positions, labels = cohort.spread(labelled, seed), cohort.people.labels[labelled]
    for side in (NEGATIVE, POSITIVE):  # a draw needs both sides, however rare one is
        positions[np.where(labels == side, positions, 2).argmin()] = 0
    return labelled[np.argsort(positions, kind="stable")[:size]]


def augmented_coefficients(shift: Shift, progress: Progress = silent) -> pd.DataFrame:
    """The augmented logistic model, led by the features whose effect changes sign most surely."""
    adaptation = shift.adaptation
    blocks = Blocks.of(fit_unconstrained(adaptation.training(Method.AUGMENTED))[0])
    on_old, on_new = blocks.shared + blocks.old_only, blocks.shared + blocks.new_only
    old_spread, new_spread = (
        _root_sum_of_squares(adaptation.pooled.X[rows])
        for rows in (adaptation.old, adaptation.labelled)
    )
    # An effect over its rough standard error, so that rare features do not lead by noise. A feature
    # that never varies in a population has no effect of its own there.
    sureness = np.minimum(np.abs(on_old) * old_spread, np.abs(on_new) * new_spread)
    flips = (on_old * on_new < 0) & (sureness > 0)
    moved = np.abs(on_new - on_old) * (sureness > 0)
    order = np.lexsort((-np.where(flips, sureness, moved), ~flips))
    columns = {
        "feature": adaptation.pooled.encoder.names,
        "shared": blocks.shared,
        "old only": blocks.old_only,
        "new only": blocks.new_only,
        "on old rows": on_old,
        "on new rows": on_new,
        "changes sign": flips,
    }
    return pd.DataFrame(columns).iloc[order].reset_index(drop=True)


def _root_sum_of_squares(X: Matrix) -> Floats:
    """The root of each feature's sum of squares about its mean."""
    squares = X.power(2).sum(axis=0)
    centred = squares - X.sum(axis=0) ** 2 / X.shape[0]
    return np.sqrt(np.where(centred > 1e-9 * squares, centred, 0))

"""Weights that make the old rows resemble the new, and the checks that say whether they can."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler
from sklearn.utils import check_random_state

from fairshift.arrays import Floats, Ints, Mask, Matrix, MatrixLike
from fairshift.enums import Discriminator
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.notices import InputError
from fairshift.shift.fitting import fit_weighted, seeded
from fairshift.shift.matrices import alike_matrices, stacked
from fairshift.threads import boosting_threads

_LEAST_MASS = 0.6
_MOST_UNMATCHED = 0.25
_FOLDS = 3
LEAST_ROWS = 2 * _FOLDS
MOST_FITTED = 50_000  # rows of each population, in each fold
_SURE = 1e-6  # no probability is taken to be nearer 0 or 1 than this
_COMMON = 0.01
_MOST_TREE_COLUMNS = 300
_LEAST_TO_STOP_EARLY = 30


@dataclass(frozen=True, eq=False)
class Reweighting:
    """`mass` is the mean density ratio over the old rows, near 1 where they cover the new.

    `unmatched` is the share of new rows that have no old counterpart.
    """

    weights: Floats
    capped: int
    auc: float
    shift_found: bool
    balanced_error: float
    mass: float
    unmatched: float

    @property
    def effective_sample_size(self) -> float:
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    @property
    def overlaps(self) -> bool:
        """The effective sample size cannot tell: with no overlap, all weights are small alike."""
        return _LEAST_MASS <= self.mass <= 1 / _LEAST_MASS**2 and self.unmatched <= _MOST_UNMATCHED


def reweigh(
    X_old: Matrix,
    X_new: Matrix,
    discriminator: str | BaseEstimator | None,
    seed: int,
    masses: Floats | None = None,
) -> Reweighting:
    """`masses` are survey weights, for the old rows and then the new."""
    old, new = X_old.shape[0], X_new.shape[0]
    is_new = np.arange(old + new) >= old
    if masses is not None:  # each population keeps its number of rows
        masses = masses / np.where(is_new, masses[old:].mean(), masses[:old].mean())
    odds = log_odds_of_new(stacked(X_old, X_new), is_new, discriminator, seed, masses)
    # 1/p̂(old) − 1, at equal sample sizes
    ratio = np.exp(calibrated(odds, is_new, masses)) * old / new
    of_old, of_new = ratio[~is_new], ratio[is_new]
    cap = np.sqrt(old) * of_old.mean()  # Ionides (2008): the bias vanishes as rows are added
    weights = np.minimum(of_old, cap)
    auc = float(roc_auc_score(is_new, odds, sample_weight=masses))
    own, spread = (None, 1.0) if masses is None else (masses[:old], np.sqrt(np.mean(masses**2)))
    # The AUC's spread with no shift.
    by_chance = spread * np.sqrt((old + new + 1) / (12 * old * new))
    return Reweighting(
        weights / np.average(weights, weights=own),
        capped=int((of_old > cap).sum()),
        auc=auc,
        shift_found=bool(auc - 0.5 > max(3 * by_chance, 0.01)),
        balanced_error=float(np.mean(of_old > 1) + np.mean(of_new <= 1)) / 2,
        mass=float(np.average(of_old, weights=own)),
        unmatched=float(np.mean(of_new > max(np.quantile(of_old, 0.999), 3))),
    )


def selection_weights(
    X_old: MatrixLike,
    X_new: MatrixLike,
    *,
    discriminator: str | BaseEstimator | None = None,
    random_state: int | np.random.RandomState | None = 0,
) -> Floats:
    """Weigh the old rows so that they resemble the new.

    A row's weight is 1 / P(old | x) − 1 (Zadrozny, 2004), from a calibrated classifier that never
    saw that row, and is capped at √n times the mean.

    Parameters
    ----------
    X_old, X_new : array-like, data frame or sparse matrix
        The two populations, with the same columns.
    discriminator : {"logistic", "boosted"} or classifier, optional
        What tells old rows from new. It is logistic by default.
    random_state : int, RandomState or None, default 0
        Decides the folds.

    Returns
    -------
    ndarray of shape (n_old,)
        Weights with a mean of 1.

    Examples
    --------
    >>> round(float(selection_weights(X, X + 1).mean()), 6)
    1.0
    """
    if not isinstance(random_state, int):
        random_state = int(check_random_state(random_state).randint(2**31 - 1))
    old, new = alike_matrices(X_old, X_new)
    return reweigh(old, new, discriminator, random_state).weights


def log_odds_of_new(
    X: Matrix, is_new: Mask, discriminator: Any, seed: int, masses: Floats | None = None
) -> Floats:
    """Predicted out of fold, or a flexible discriminator would memorise the rows."""
    if min(is_new.sum(), (~is_new).sum()) < LEAST_ROWS:
        raise InputError(
            f"Comparing populations takes at least {LEAST_ROWS} old and {LEAST_ROWS} new rows, "
            "besides those held out for scoring. Add rows."
        )
    if not X.shape[1]:  # no value is shared by enough people to be read
        return np.full(len(is_new), logit(is_new.mean()))
    model = _model(discriminator, X, is_new, seed)
    rng = np.random.default_rng(seed)
    fold_of = _folds(X, is_new, rng)
    odds = np.empty(len(is_new))
    for fold in np.unique(fold_of):
        held = fold_of == fold
        fit = np.concatenate([_at_most(~held & side, rng) for side in (~is_new, is_new)])
        with boosting_threads(len(is_new)):
            fitted = clone(model)
            fit_weighted(fitted, X[fit], is_new[fit], None if masses is None else masses[fit])
            chance = np.clip(fitted.predict_proba(X[held])[:, 1], _SURE, 1 - _SURE)
        # Folds hold slightly different shares of new rows, which must not pass for a signal.
        odds[held] = logit(chance) - logit(is_new[fit].mean())
    return odds


def _at_most(marked: Mask, rng: np.random.Generator) -> Ints:
    rows = np.flatnonzero(marked)
    if len(rows) <= MOST_FITTED:
        return rows
    return np.sort(rng.choice(rows, MOST_FITTED, replace=False))


def calibrated(odds: Floats, is_new: Mask, masses: Floats | None = None) -> Floats:
    """Platt scaling. It flattens what a discriminator only imagined, so no shift means weight 1."""
    platt = FairLinearClassifier(l2=0.1).fit(odds[:, None], is_new, sample_weight=masses)
    if platt.coef_[0, 0] <= 0:
        return np.full(len(odds), logit(is_new.mean()))
    return np.clip(platt.decision_function(odds[:, None]), logit(_SURE), -logit(_SURE))


def _model(discriminator: Any, X: Matrix, is_new: Mask, seed: int) -> Any:
    if hasattr(discriminator, "predict_proba"):
        return seeded(discriminator, seed)
    if discriminator in (None, Discriminator.LOGISTIC):
        if sparse.issparse(X):
            return make_pipeline(MaxAbsScaler(), FairLinearClassifier())
        fill = SimpleImputer(add_indicator=True, keep_empty_features=True)
        return make_pipeline(fill, StandardScaler(), FairLinearClassifier())
    if discriminator != Discriminator.BOOSTED:
        raise InputError(
            'discriminator must be "logistic", "boosted" or a classifier with predict_proba.'
        )
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=8,
        l2_regularization=5.0,
        early_stopping=bool(min(is_new.sum(), (~is_new).sum()) >= _LEAST_TO_STOP_EARLY),
        learning_rate=0.15,
        random_state=seed,
    )
    if not sparse.issparse(X):
        return trees
    fullest = np.argsort(-np.bincount(X.indices), kind="stable")[:_MOST_TREE_COLUMNS]
    return make_pipeline(FunctionTransformer(lambda rows: rows[:, fullest].toarray()), trees)


def _folds(X: Matrix, is_new: Mask, rng: np.random.Generator) -> Ints:
    """Copies of a row share a fold, or each would vouch for the others.

    A row so common that it is a category of its own is spread out, or no fit would ever see it.
    """
    if sparse.issparse(X):
        prints = X @ rng.normal(size=X.shape[1])
    else:
        prints = pd.util.hash_pandas_object(pd.DataFrame(X), index=False).to_numpy()
    copies = pd.factorize(prints)[0]
    common = np.bincount(copies)[copies] > max(_COMMON * len(copies), 1)
    _, first, unit = np.unique(
        np.where(common, -1 - np.arange(len(copies)), copies), True, return_inverse=True
    )
    shuffled = rng.permutation(len(first))
    by_population = shuffled[np.argsort(is_new[first][shuffled], kind="stable")]
    fold_of = (np.argsort(by_population) % _FOLDS)[unit]
    if all(len(np.unique(fold_of[side])) > 1 for side in (is_new, ~is_new)):
        return fold_of
    return np.arange(len(copies)) % _FOLDS  # one population is a single row, over and over

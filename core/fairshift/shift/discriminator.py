"""How much likelier is each row in the new population than in the old?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.notices import InputError
from fairshift.options import Discriminator
from fairshift.shift.fitting import fit_weighted
from fairshift.threads import boosting_threads

FOLDS = 3
LEAST_ROWS = 2 * FOLDS
MOST_FITTED = 50_000  # rows of each population, in each fold
_SURE = 1e-6  # no probability is taken to be nearer 0 or 1 than this
_COMMON = 0.01
_MOST_TREE_COLUMNS = 300
_LEAST_TO_STOP_EARLY = 30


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
    fold_of = _folds(X, is_new, rng := np.random.default_rng(seed))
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
    return (
        rows if len(rows) <= MOST_FITTED else np.sort(rng.choice(rows, MOST_FITTED, replace=False))
    )


def calibrated(odds: Floats, is_new: Mask, masses: Floats | None = None) -> Floats:
    """Platt scaling. It flattens what a discriminator only imagined, so no shift means weight 1."""
    platt = FairLinearClassifier(l2=0.1).fit(odds[:, None], is_new, sample_weight=masses)
    if platt.coef_[0, 0] <= 0:
        return np.full(len(odds), logit(is_new.mean()))
    return np.clip(platt.decision_function(odds[:, None]), logit(_SURE), -logit(_SURE))


def _model(discriminator: Any, X: Matrix, is_new: Mask, seed: int) -> Any:
    if hasattr(discriminator, "predict_proba"):
        model = clone(discriminator)
        unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
        return model.set_params(**dict.fromkeys(unseeded, seed))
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
    fold_of = (np.argsort(by_population) % FOLDS)[unit]
    if all(len(np.unique(fold_of[side])) > 1 for side in (is_new, ~is_new)):
        return fold_of
    return np.arange(len(copies)) % FOLDS  # one population is a single row, over and over

"""Importance weights that make the old rows resemble the new, by density-ratio estimation.

A classifier, the discriminator, learns to tell new rows from old. Its odds give the density ratio

    p_new(x) / p_old(x) = P(new | x) / P(old | x) × n_old / n_new

(Zadrozny, 2004). The odds are predicted out of fold and calibrated by Platt scaling, and the ratios
are truncated (Ionides, 2008). The discriminator's AUC tests whether there is a shift at all.
"""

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
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler
from sklearn.utils import check_random_state

from fairshift.arrays import Floats, Ints, Mask, Matrix, MatrixLike
from fairshift.enums import Discriminator
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.notices import InputError
from fairshift.reading.frames import taking_any_frame
from fairshift.shift.fitting import fit_weighted, seeded
from fairshift.shift.matrices import alike_matrices, stacked
from fairshift.text import Text
from fairshift.threads import boosting_threads

# The populations overlap if the mean density ratio lies between this and its inverse square,
_LEAST_MASS = 0.6
_MOST_UNMATCHED = 0.25  # and if at most this share of the new rows lie beyond the old.
_FOLDS = 3  # for the discriminator's out-of-fold predictions
LEAST_ROWS = 2 * _FOLDS  # of each population
MOST_FITTED = 50_000  # rows of each population, in each fold
_CLIP = 1e-6  # no probability is taken to be nearer 0 or 1 than this, so that odds are finite
_COMMON_SHARE = 0.01  # a row with more copies than this share of all rows is like a category
_MOST_TREE_COLUMNS = 300  # of a sparse matrix, which the trees can only take as a dense one
_LEAST_TO_STOP_EARLY = 30  # rows of each population; early stopping needs some to validate on


@dataclass(frozen=True, eq=False)
class Reweighting:
    """The old rows' `weights`, and the diagnostics that say whether to trust them.

    `capped` counts the weights that were truncated. `auc` and `balanced_error` are those of the
    discriminator, and `shift_found` is whether that AUC is clearly over ½. `mass` is the mean
    density ratio over the old rows, near 1 where they cover the new. `unmatched` is the share of
    new rows that have no old counterpart. `odds` are each old row's calibrated 1 / P(old | x) − 1,
    and `cap` is the density ratio at which weights are truncated.
    """

    weights: Floats
    capped: int
    auc: float
    shift_found: bool
    balanced_error: float
    mass: float
    unmatched: float
    odds: Floats | None = None  # None only in old pickles
    cap: float = np.inf

    @property
    def effective_sample_size(self) -> float:
        """Kish's (Σw)² / Σw²."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    @property
    def overlaps(self) -> bool:
        """Whether the old rows cover the new well enough to stand in for them.

        The effective sample size cannot tell: with no overlap, all weights are small alike.
        """
        has_usual_mass = _LEAST_MASS <= self.mass <= 1 / _LEAST_MASS**2
        return has_usual_mass and self.unmatched <= _MOST_UNMATCHED


def reweigh(
    X_old: Matrix,
    X_new: Matrix,
    discriminator: str | BaseEstimator | None,
    seed: int,
    masses: Floats | None = None,
) -> Reweighting:
    """Return the old rows' importance weights, which have a mean of 1, and their diagnostics.

    `masses` are survey weights, for the old rows and then the new.
    """
    n_old, n_new = X_old.shape[0], X_new.shape[0]
    is_new = np.arange(n_old + n_new) >= n_old
    old_masses = None
    if masses is not None:  # each population's are scaled to add up to its number of rows
        masses = masses / np.where(is_new, masses[n_old:].mean(), masses[:n_old].mean())
        old_masses = masses[:n_old]

    log_odds = log_odds_of_new(stacked(X_old, X_new), is_new, discriminator, seed, masses)
    odds = np.exp(calibrated(log_odds, is_new, masses))
    density_ratios = odds * n_old / n_new
    old_ratios, new_ratios = density_ratios[~is_new], density_ratios[is_new]
    cap = np.sqrt(n_old) * old_ratios.mean()  # Ionides (2008): the bias vanishes as rows are added
    weights = np.minimum(old_ratios, cap)

    auc = float(roc_auc_score(is_new, log_odds, sample_weight=masses))
    # A new row is unmatched if nearly no old row has such a ratio, and the ratio is large.
    highest_matched_ratio = max(np.quantile(old_ratios, 0.999), 3)
    return Reweighting(
        weights / np.average(weights, weights=old_masses),
        capped=int((old_ratios > cap).sum()),
        auc=auc,
        shift_found=_shows_shift(auc, n_old, n_new, masses),
        balanced_error=float(np.mean(old_ratios > 1) + np.mean(new_ratios <= 1)) / 2,
        mass=float(np.average(old_ratios, weights=old_masses)),
        unmatched=float(np.mean(new_ratios > highest_matched_ratio)),
        odds=odds[~is_new],
        cap=float(cap),
    )


def _shows_shift(auc: float, n_old: int, n_new: int, masses: Floats | None) -> bool:
    """Return whether the AUC is over ½ by three standard errors, and by 0.01 at least.

    The standard error is that of Mann and Whitney's statistic when there is no shift, widened for
    any survey weights, `masses`, which must have a mean of 1.
    """
    widening = 1.0 if masses is None else np.sqrt(np.mean(masses**2))
    standard_error = widening * np.sqrt((n_old + n_new + 1) / (12 * n_old * n_new))
    return bool(auc - 0.5 > max(3 * standard_error, 0.01))


@taking_any_frame
def selection_weights(
    X_old: MatrixLike,
    X_new: MatrixLike,
    *,
    discriminator: str | BaseEstimator | None = None,
    random_state: int | np.random.RandomState | None = 0,
) -> Floats:
    """Return weights under which the old rows resemble the new.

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
    """Return each row's log-odds of being new, less the log-odds of the share that are new.

    They are predicted out of fold, or a flexible discriminator would memorise the rows.
    """
    if min(is_new.sum(), (~is_new).sum()) < LEAST_ROWS:
        template = (
            "Comparing populations takes at least {least} old and {least} new rows, besides those "
            "held out for scoring. Add rows."
        )
        raise InputError(Text(template, least=LEAST_ROWS))
    if not X.shape[1]:  # no value is shared by enough people to be a feature
        return np.full(len(is_new), logit(is_new.mean()))

    unfitted = _discriminator_model(discriminator, X, is_new, seed)
    rng = np.random.default_rng(seed)
    fold_of_row = _assign_folds(X, is_new, rng)
    log_odds = np.empty(len(is_new))
    for fold in np.unique(fold_of_row):
        is_test = fold_of_row == fold
        old_train = _sampled_rows(~is_test & ~is_new, rng)
        new_train = _sampled_rows(~is_test & is_new, rng)
        train = np.concatenate([old_train, new_train])
        train_masses = None if masses is None else masses[train]
        with boosting_threads(len(is_new)):
            model = clone(unfitted)
            fit_weighted(model, X[train], is_new[train], train_masses)
            probability = np.clip(model.predict_proba(X[is_test])[:, 1], _CLIP, 1 - _CLIP)
        # Folds hold slightly different shares of new rows, which must not pass for a signal.
        log_odds[is_test] = logit(probability) - logit(is_new[train].mean())
    return log_odds


def _sampled_rows(marked: Mask, rng: np.random.Generator) -> Ints:
    """Return the indices of the marked rows, or of a random `MOST_FITTED` of them."""
    rows = np.flatnonzero(marked)
    if len(rows) <= MOST_FITTED:
        return rows
    return np.sort(rng.choice(rows, MOST_FITTED, replace=False))


def calibrated(log_odds: Floats, is_new: Mask, masses: Floats | None = None) -> Floats:
    """Return the log-odds of being new, after Platt scaling of the discriminator's `log_odds`.

    That flattens log-odds that are only noise, so with no shift every weight is near 1.

    `masses` are survey weights. Each population's must add up to its number of rows, so that the
    weighted share of new rows is the unweighted one.
    """
    platt = FairLinearClassifier(l2=0.1).fit(log_odds[:, None], is_new, sample_weight=masses)
    if platt.coef_[0, 0] <= 0:  # the discriminator is no better than a guess
        return np.full(len(log_odds), logit(is_new.mean()))
    return np.clip(platt.decision_function(log_odds[:, None]), logit(_CLIP), -logit(_CLIP))


def _discriminator_model(discriminator: Any, X: Matrix, is_new: Mask, seed: int) -> Any:
    """Return an unfitted classifier that suits X: the user's own, or the one that they named."""
    if hasattr(discriminator, "predict_proba"):
        return seeded(discriminator, seed)
    if discriminator in (None, Discriminator.LOGISTIC):
        return _with_plain_output(_logistic_discriminator(X))
    if discriminator == Discriminator.BOOSTED:
        return _boosted_discriminator(X, is_new, seed)
    raise InputError(
        'discriminator must be "logistic", "boosted" or a classifier with predict_proba.'
    )


def _with_plain_output(pipeline: Pipeline) -> Pipeline:
    """Return it, deaf to `set_config(transform_output=...)`: no data frame holds a sparse X."""
    return pipeline.set_output(transform="default")


def _logistic_discriminator(X: Matrix) -> Any:
    """Return an unfitted pipeline of scaling and plain logistic regression."""
    if sparse.issparse(X):
        return make_pipeline(MaxAbsScaler(), FairLinearClassifier())
    imputer = SimpleImputer(add_indicator=True, keep_empty_features=True)
    return make_pipeline(imputer, StandardScaler(), FairLinearClassifier())


def _boosted_discriminator(X: Matrix, is_new: Mask, seed: int) -> Any:
    """Return unfitted small boosted trees. Of a sparse X they read only the fullest columns."""
    n_smaller = min(is_new.sum(), (~is_new).sum())
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=8,
        l2_regularization=5.0,
        early_stopping=bool(n_smaller >= _LEAST_TO_STOP_EARLY),
        learning_rate=0.15,
        random_state=seed,
    )
    if not sparse.issparse(X):
        return trees
    entries_by_column = np.bincount(X.indices)
    fullest = np.argsort(-entries_by_column, kind="stable")[:_MOST_TREE_COLUMNS]
    densify = FunctionTransformer(lambda rows: rows[:, fullest].toarray())
    return _with_plain_output(make_pipeline(densify, trees))


def _assign_folds(X: Matrix, is_new: Mask, rng: np.random.Generator) -> Ints:
    """Return each row's fold, stratified by population.

    Copies of a row share a fold, or each would leak the others' population. A row so common that
    it is a category of its own is spread out, or the fit that predicts it would never have seen it.
    """
    n_rows = len(is_new)
    copy_ids = _copy_ids(X, rng)
    is_common = np.bincount(copy_ids)[copy_ids] > max(_COMMON_SHARE * n_rows, 1)
    # A cluster is the rows that must share a fold. Each common row gets a negative id of its own.
    cluster_ids = np.where(is_common, -1 - np.arange(n_rows), copy_ids)
    _, first_rows, cluster_of_row = np.unique(cluster_ids, return_index=True, return_inverse=True)

    # Deal the clusters out in turn: the old ones in random order, and then the new.
    shuffled = rng.permutation(len(first_rows))
    dealing_order = shuffled[np.argsort(is_new[first_rows][shuffled], kind="stable")]
    fold_of_cluster = np.argsort(dealing_order) % _FOLDS
    fold_of_row = fold_of_cluster[cluster_of_row]
    if all(len(np.unique(fold_of_row[population])) > 1 for population in (is_new, ~is_new)):
        return fold_of_row
    return np.arange(n_rows) % _FOLDS  # one population is a single row, over and over


def _copy_ids(X: Matrix, rng: np.random.Generator) -> Ints:
    """Return a number for each row, from 0 up, which identical rows share."""
    if sparse.issparse(X):
        hashes = X @ rng.normal(size=X.shape[1])  # a random projection
    else:
        hashes = pd.util.hash_pandas_object(pd.DataFrame(X), index=False).to_numpy()
    return pd.factorize(hashes)[0]

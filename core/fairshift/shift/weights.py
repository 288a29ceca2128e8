"""Weights that make the old rows resemble the new, and the checks that say whether they can."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import roc_auc_score
from sklearn.utils import check_random_state

from fairshift.arrays import Floats, Matrix, MatrixLike
from fairshift.shift.discriminator import calibrated, log_odds_of_new
from fairshift.shift.matrices import alike_matrices, stacked

_LEAST_MASS = 0.6
_MOST_UNMATCHED = 0.25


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
    def a_distance(self) -> float:
        return max(2 * (1 - 2 * self.balanced_error), 0.0)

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
    ratio = (
        np.exp(calibrated(odds, is_new, masses)) * old / new
    )  # 1/p̂(old) − 1, at equal sample sizes
    of_old, of_new = ratio[~is_new], ratio[is_new]
    cap = np.sqrt(old) * of_old.mean()  # Ionides (2008): the bias vanishes as rows are added
    weights = np.minimum(of_old, cap)
    auc = float(roc_auc_score(is_new, odds, sample_weight=masses))
    own, spread = (None, 1.0) if masses is None else (masses[:old], np.sqrt(np.mean(masses**2)))
    by_chance = spread * np.sqrt(
        (old + new + 1) / (12 * old * new)
    )  # the AUC's spread with no shift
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
    seed = (
        random_state
        if isinstance(random_state, int)
        else check_random_state(random_state).randint(2**31 - 1)
    )
    old, new = alike_matrices(X_old, X_new)
    return reweigh(old, new, discriminator, seed).weights

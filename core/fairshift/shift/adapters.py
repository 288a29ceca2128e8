"""Two meta-estimators that adapt any scikit-learn classifier from old rows to new ones.

`SelectionAdaptation` is importance weighting for covariate shift (Zadrozny, 2004), and needs no new
labels. `FeatureAugmentation` (Daumé III, 2007) learns from the labels of both populations.
"""

from copy import copy
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from fairshift.arrays import Floats, GroupColumns, Ints, Mask, Matrix, MatrixLike
from fairshift.fairness.estimator import Population
from fairshift.notices import InputError
from fairshift.reading.frames import as_pandas, taking_any_frame
from fairshift.shift.augmentation import new_weights_to_try, with_domains
from fairshift.shift.fitting import fit_weighted
from fairshift.shift.matrices import alike_matrices, as_matrix, in_order, stacked
from fairshift.shift.weights import selection_weights
from fairshift.text import Cell, Text

_FOLDS = 3  # of the new rows, to choose their weight by cross-validation


class Adapter(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """The base of both adapters, which predicts through the fitted `estimator_`."""

    # They are this estimator's X and y, and not metadata to be routed.
    __metadata_request__fit: ClassVar[dict[str, object]] = {"X_old": UNUSED, "y_old": UNUSED}

    @property
    def classes_(self) -> NDArray[np.generic]:
        """The label's values."""
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of columns that it was fitted on."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the columns that it was fitted on, if those had names."""
        if self._columns is None:
            raise AttributeError("It was not fitted on a data frame.")
        return np.asarray(self._columns, dtype=object)

    def predict(self, X: MatrixLike) -> NDArray[np.generic]:
        """Return the predicted class of each row of the new population.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        features = self._features(X)
        return self.estimator_.predict(features)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return each class's probability, for rows as in `predict`."""
        features = self._features(X)
        return self.estimator_.predict_proba(features)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: MatrixLike) -> Floats:
        """Return the inner estimator's margin, for rows as in `predict`."""
        features = self._features(X)
        return self.estimator_.decision_function(features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator)
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.classifier_tags = copy(inner.classifier_tags or tags.classifier_tags)
        tags.classifier_tags.multi_label = False
        return tags

    def _features(self, X: MatrixLike) -> MatrixLike:
        """Return X as the inner estimator takes it. Raises if that is not yet fitted."""
        check_is_fitted(self)
        return in_order(as_pandas(X), self._columns)


class SelectionAdaptation(Adapter):
    """A classifier fitted on old rows that are weighted to resemble the new.

    The new rows need no labels. It assumes that the same features lead to the same outcomes in
    both populations.

    Parameters
    ----------
    estimator : classifier, pipeline or search
        Its `fit` must take `sample_weight`. A `FairLinearClassifier` is made fair to the new rows
        if their groups are given, and otherwise to the reweighted old rows.
    discriminator : {"logistic", "boosted"} or classifier, optional
        As for `selection_weights`.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy of `estimator`.
    weights_ : ndarray of shape (n_old,)
        Each old row's weight.

    Examples
    --------
    >>> model = SelectionAdaptation(FairLinearClassifier()).fit(X, y, X_new=X + 1)
    >>> model.n_features_in_
    2
    """

    def __init__(
        self, estimator: BaseEstimator, *, discriminator: str | BaseEstimator | None = None
    ) -> None:
        self.estimator = estimator
        self.discriminator = discriminator

    @taking_any_frame
    def fit(
        self,
        X_old: MatrixLike,
        y_old: ArrayLike,
        *,
        X_new: MatrixLike,
        sensitive_features: GroupColumns | None = None,
        sensitive_features_new: GroupColumns | None = None,
    ) -> Self:
        """Weigh the old rows, and fit on them.

        Parameters
        ----------
        X_old, X_new : array-like, data frame or sparse matrix
            The two populations, with the same columns.
        y_old : array-like of shape (n_old,)
            The old rows' labels.
        sensitive_features, sensitive_features_new : array-like or data frame, optional
            The groups of the old rows, and of the new.

        Returns
        -------
        self
        """
        check_consistent_length(X_old, y_old)
        self._columns = getattr(X_old, "columns", None)
        self.weights_ = selection_weights(X_old, X_new, discriminator=self.discriminator)
        population = None
        if sensitive_features_new is not None:
            population = Population(in_order(X_new, self._columns), sensitive_features_new)
        self.estimator_ = fit_weighted(
            clone(self.estimator), X_old, y_old, self.weights_, sensitive_features, population
        )
        return self


@dataclass(frozen=True, eq=False)
class _AugmentedRows:
    """The labelled rows of both domains, old first, and the `population` of any constraint."""

    X: Matrix
    y: NDArray[np.generic]
    is_new: Mask
    population: Population | None


class FeatureAugmentation(Adapter):
    """A classifier fitted on augmented old and new rows, which predicts for the new domain.

    Each feature gets a shared copy and one for each domain (Daumé III, 2007).

    Parameters
    ----------
    estimator : classifier, pipeline or search
    new_weight : float or "cv", default 1.0
        Each new row's weight, or "cv" to choose it on the new rows.
    reweight_old : bool, default False
        First weigh the old rows to resemble all the new ones.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy of `estimator`.
    new_weight_ : float
        The weight that each new row got.
    weights_ : ndarray of shape (n_old,)
        Each old row's weight.

    Examples
    --------
    >>> model = FeatureAugmentation(FairLinearClassifier())
    >>> model.fit(X[:500], y[:500], X_new=X[500:], y_new=y[500:]).predict(X).shape
    (600,)
    """

    def __init__(
        self, estimator: BaseEstimator, *, new_weight: float | str = 1.0, reweight_old: bool = False
    ) -> None:
        self.estimator = estimator
        self.new_weight = new_weight
        self.reweight_old = reweight_old

    @property
    def n_features_in_(self) -> int:
        """The number of columns before they were tripled, and given two intercepts."""
        return (self.estimator_.n_features_in_ - 2) // 3

    @taking_any_frame
    def fit(
        self,
        X_old: MatrixLike,
        y_old: ArrayLike,
        *,
        X_new: MatrixLike,
        y_new: ArrayLike,
        X_new_unlabelled: MatrixLike | None = None,
        sensitive_features: GroupColumns | None = None,
        sensitive_features_new: GroupColumns | None = None,
    ) -> Self:
        """Fit on both domains at once.

        Parameters
        ----------
        X_old, X_new : array-like, data frame or sparse matrix
            The labelled rows of the two populations, with the same columns.
        y_old, y_new : array-like
            Their labels.
        X_new_unlabelled : array-like, data frame or sparse matrix, optional
            More new rows, for the weights and the constraint.
        sensitive_features, sensitive_features_new : array-like or data frame, optional
            The groups of the old rows; and of `X_new`, which may go on to `X_new_unlabelled`.

        Returns
        -------
        self
        """
        is_fixed = isinstance(self.new_weight, Real) and 0 < float(self.new_weight) < np.inf
        if not is_fixed and self.new_weight != "cv":
            template = 'new_weight must be above 0, or "cv", not {given}.'
            raise InputError(Text(template, given=Cell(repr(self.new_weight))))
        check_consistent_length(X_old, y_old)
        check_consistent_length(X_new, y_new)
        self._columns = getattr(X_old, "columns", None)
        extra = [] if X_new_unlabelled is None else [X_new_unlabelled]
        old, new, *unlabelled = alike_matrices(X_old, X_new, *extra)
        all_new = stacked(new, *unlabelled)

        # Weights come first: once augmented, the two domains separate trivially.
        self.weights_ = np.ones(old.shape[0])
        if self.reweight_old:
            self.weights_ = selection_weights(old, all_new)

        population = self._population(old, new, all_new, sensitive_features, sensitive_features_new)
        y = np.concatenate([column_or_1d(y_old, warn=True), column_or_1d(y_new)])
        is_new = np.arange(len(y)) >= old.shape[0]
        rows = _AugmentedRows(with_domains(stacked(old, new), is_new), y, is_new, population)

        self.new_weight_ = float(self.new_weight) if is_fixed else self._best_new_weight(rows)
        self.estimator_ = self._fitted_copy(rows, np.arange(len(y)), self.new_weight_)
        return self

    def _population(
        self,
        old: Matrix,
        new: Matrix,
        all_new: Matrix,
        old_groups: GroupColumns | None,
        new_groups: GroupColumns | None,
    ) -> Population | None:
        """Return the rows to build a fairness constraint on, augmented as new rows are.

        They are the new rows if those have groups: the labelled ones, `new`, or `all_new`.
        Otherwise they are the old rows, weighted to resemble the new.
        """
        if new_groups is not None:
            covers_only_labelled = len(pd.DataFrame(new_groups)) == new.shape[0]
            covered = new if covers_only_labelled else all_new
            return Population(with_domains(covered, is_new=True), new_groups)
        if old_groups is not None:
            weights = self.weights_ if self.reweight_old else selection_weights(old, all_new)
            return Population(with_domains(old, is_new=True), old_groups, weights)
        return None

    def _fitted_copy(self, rows: _AugmentedRows, train: Ints, new_weight: float) -> BaseEstimator:
        """Return a copy of the estimator, fitted on the rows whose indices are in `train`."""
        weights = None  # so that an estimator with no `sample_weight` works where none is needed
        if new_weight != 1 or self.reweight_old:
            new_weights = np.full(rows.is_new.sum(), new_weight)
            weights = np.append(self.weights_, new_weights)[train]
        X, y = rows.X[train], rows.y[train]
        return fit_weighted(clone(self.estimator), X, y, weights, None, rows.population)

    def _best_new_weight(self, rows: _AugmentedRows) -> float:
        """Return the candidate weight with the best cross-validated score on the new rows."""
        all_rows = np.arange(len(rows.y))
        new_rows = np.flatnonzero(rows.is_new)
        new_labels = rows.y[new_rows]
        if pd.Series(new_labels).value_counts().min() < _FOLDS:  # too few to stratify
            return 1.0

        def total_score(new_weight: float) -> float:
            folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
            scores = []
            for _, fold in folds.split(new_rows, new_labels):
                test = new_rows[fold]
                model = self._fitted_copy(rows, np.delete(all_rows, test), new_weight)
                scores.append(model.score(rows.X[test], rows.y[test]))
            return sum(scores)

        candidates = new_weights_to_try(len(all_rows) - len(new_rows), len(new_rows))
        return max(candidates, key=total_score)

    def _features(self, X: MatrixLike) -> Matrix:
        """Return X augmented as rows of the new domain."""
        matrix = as_matrix(super()._features(X))
        n_given = matrix.shape[1]
        n_expected = getattr(self, "n_features_in_", n_given)
        if n_given != n_expected:
            template = (  # scikit-learn's own words, which its checks look for
                "X has {n_given:d} features, but FeatureAugmentation is expecting {n_expected:d} "
                "features as input."
            )
            raise InputError(Text(template, n_given=n_given, n_expected=n_expected))
        return with_domains(matrix, is_new=True)

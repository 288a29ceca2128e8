"""Reweighting and augmentation around any scikit-learn classifier."""

from copy import copy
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

from fairshift.arrays import Floats, GroupColumns, Ints, Matrix, MatrixLike
from fairshift.fairness.estimator import Population
from fairshift.notices import InputError
from fairshift.shift.augmentation import new_weights_to_try, with_domains
from fairshift.shift.fitting import fit_weighted
from fairshift.shift.matrices import alike_matrices, as_matrix, in_order, stacked
from fairshift.shift.weights import selection_weights

_FOLDS = 3


class Adapter(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Predicts through the fitted `estimator_`."""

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
        """Their names, if they had any."""
        if self._columns is None:
            raise AttributeError("It was not fitted on a data frame.")
        return np.asarray(self._columns, dtype=object)

    def predict(self, X: MatrixLike) -> NDArray[np.generic]:
        """Decide on rows of the new population.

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
        """Give each class's chance, for rows as in `predict`."""
        features = self._features(X)
        return self.estimator_.predict_proba(features)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: MatrixLike) -> Floats:
        """Give the inner estimator's margin, for rows as in `predict`."""
        features = self._features(X)
        return self.estimator_.decision_function(features)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.classifier_tags = copy(inner.classifier_tags or tags.classifier_tags)
        tags.classifier_tags.multi_label = False
        return tags

    def _features(self, X: MatrixLike) -> MatrixLike:
        check_is_fitted(self)
        return in_order(X, self._columns)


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
        is_amount = isinstance(self.new_weight, Real) and 0 < float(self.new_weight) < np.inf
        if not is_amount and self.new_weight != "cv":
            raise InputError(f'new_weight must be above 0, or "cv", not {self.new_weight!r}.')
        check_consistent_length(X_old, y_old)
        check_consistent_length(X_new, y_new)
        self._columns = getattr(X_old, "columns", None)
        extra = [] if X_new_unlabelled is None else [X_new_unlabelled]
        old, new, *unlabelled = alike_matrices(X_old, X_new, *extra)
        every_new = stacked(new, *unlabelled)
        # Weights come first: once augmented, the two domains separate trivially.
        self.weights_ = np.ones(old.shape[0])
        if self.reweight_old:
            self.weights_ = selection_weights(old, every_new)

        population = None
        if sensitive_features_new is not None:
            covers_labelled = len(pd.DataFrame(sensitive_features_new)) == new.shape[0]
            covered = new if covers_labelled else every_new
            population = Population(with_domains(covered, is_new=True), sensitive_features_new)
        elif sensitive_features is not None:
            standing_in = self.weights_ if self.reweight_old else selection_weights(old, every_new)
            population = Population(with_domains(old, is_new=True), sensitive_features, standing_in)
        y = np.concatenate([column_or_1d(y_old, warn=True), column_or_1d(y_new)])
        is_new = np.arange(len(y)) >= old.shape[0]
        X = with_domains(stacked(old, new), is_new)

        def fitted(rows: Ints, new_weight: float) -> BaseEstimator:
            weights = np.append(self.weights_, np.full(new.shape[0], new_weight))[rows]
            plain = new_weight == 1 and not self.reweight_old
            estimator = clone(self.estimator)
            return fit_weighted(
                estimator, X[rows], y[rows], None if plain else weights, None, population
            )

        def held_out_accuracy(new_weight: float) -> float:
            everyone, new_rows = np.arange(len(y)), np.flatnonzero(is_new)
            folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(new_rows, y[is_new])
            return sum(
                fitted(np.delete(everyone, held), new_weight).score(X[held], y[held])
                for held in (new_rows[part] for _, part in folds)
            )

        if is_amount:
            self.new_weight_ = float(self.new_weight)
        elif pd.Series(y[is_new]).value_counts().min() < _FOLDS:
            self.new_weight_ = 1.0
        else:
            candidates = new_weights_to_try(old.shape[0], new.shape[0])
            self.new_weight_ = max(candidates, key=held_out_accuracy)
        self.estimator_ = fitted(np.arange(len(y)), self.new_weight_)
        return self

    def _features(self, X: MatrixLike) -> Matrix:
        matrix = as_matrix(super()._features(X))
        if matrix.shape[1] != getattr(self, "n_features_in_", matrix.shape[1]):
            raise InputError(
                f"X has {matrix.shape[1]} features, but FeatureAugmentation is expecting "
                f"{self.n_features_in_} features as input."
            )
        return with_domains(matrix, is_new=True)

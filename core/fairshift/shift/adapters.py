"""Reweighting and augmentation around any scikit-learn classifier."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.fairness.estimator import FairLinearClassifier, Population, fit_for_population
from fairshift.notices import InputError
from fairshift.shift.augmentation import new_weights_to_try, with_domains
from fairshift.shift.matrices import alike_matrices, as_matrix, in_order, stacked
from fairshift.shift.weights import selection_weights

_FOLDS = 3


class _Adapter(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Predicts through the fitted `estimator_`."""

    def _features(self, X: Any) -> Any:
        check_is_fitted(self)
        return in_order(X, self._columns)

    @property
    def classes_(self) -> Any:
        return self.estimator_.classes_

    def predict(self, X: Any) -> Any:
        features = self._features(X)
        return self.estimator_.predict(features)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        features = self._features(X)
        return self.estimator_.predict_proba(features)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Floats:
        features = self._features(X)
        return self.estimator_.decision_function(features)


class SelectionAdaptation(_Adapter):
    """Fits `estimator` on the old rows, weighted to resemble the new. New rows need no labels.

    A `FairLinearClassifier` is made fair to the new rows if `sensitive_features_new` is given,
    and otherwise to the reweighted old rows. The weights are kept in `weights_`.
    """

    def __init__(self, estimator: Any, *, discriminator: Any = None) -> None:
        self.estimator = estimator
        self.discriminator = discriminator

    def fit(
        self,
        X_old: Any,
        y_old: Any,
        *,
        X_new: Any,
        sensitive_features: Any = None,
        sensitive_features_new: Any = None,
    ) -> "SelectionAdaptation":
        check_consistent_length(X_old, y_old)
        self._columns = getattr(X_old, "columns", None)
        self.weights_ = selection_weights(X_old, X_new, discriminator=self.discriminator)
        population = None
        if sensitive_features_new is not None:
            population = Population(in_order(X_new, self._columns), sensitive_features_new)
        self.estimator_ = _fit(
            clone(self.estimator), X_old, y_old, self.weights_, sensitive_features, population
        )
        return self


class FeatureAugmentation(_Adapter):
    """Fits `estimator` on augmented old and new rows, and predicts for the new domain.

    `new_weight` is each new row's weight, or "cv" to choose it on the new rows; the one used is
    `new_weight_`. `reweight_old` first weights the old rows to resemble all the new ones.
    `sensitive_features_new` covers `X_new`, and may go on to cover `X_new_unlabelled`.
    """

    def __init__(
        self, estimator: Any, *, new_weight: float | str = 1.0, reweight_old: bool = False
    ) -> None:
        self.estimator = estimator
        self.new_weight = new_weight
        self.reweight_old = reweight_old

    def fit(
        self,
        X_old: Any,
        y_old: Any,
        *,
        X_new: Any,
        y_new: Any,
        X_new_unlabelled: Any = None,
        sensitive_features: Any = None,
        sensitive_features_new: Any = None,
    ) -> "FeatureAugmentation":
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
            covered = new if len(sensitive_features_new) == new.shape[0] else every_new
            population = Population(_as_new(covered), sensitive_features_new)
        elif sensitive_features is not None:
            standing_in = self.weights_ if self.reweight_old else selection_weights(old, every_new)
            population = Population(_as_new(old), sensitive_features, standing_in)
        y = np.concatenate([column_or_1d(y_old), column_or_1d(y_new)])
        is_new = np.arange(len(y)) >= old.shape[0]
        X = with_domains(stacked(old, new), is_new)

        def fitted(rows: Ints, new_weight: float) -> Any:
            weights = np.append(self.weights_, np.full(new.shape[0], new_weight))[rows]
            plain = new_weight == 1 and not self.reweight_old
            estimator = clone(self.estimator)
            return _fit(estimator, X[rows], y[rows], None if plain else weights, None, population)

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

    def _features(self, X: Any) -> Matrix:
        return _as_new(as_matrix(super()._features(X)))


def _as_new(X: Matrix) -> Matrix:
    return with_domains(X, np.ones(X.shape[0], bool))


def _fit(
    estimator: Any,
    X: Any,
    y: Any,
    weights: Floats | None,
    groups: Any,
    population: Population | None,
) -> Any:
    """In a pipeline, the weights and the groups go to the last step."""
    if isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            head = estimator[:-1]
            X = head.fit_transform(X, y)
            estimator.steps[:-1] = head.steps
            population = population and population._replace(X=head.transform(population.X))
        _fit(estimator[-1], X, y, weights, groups, population)
        return estimator
    if population is not None and isinstance(estimator, FairLinearClassifier):
        return fit_for_population(estimator, X, y, weights, population)
    if population is not None and groups is None:
        raise InputError(
            "Only a FairLinearClassifier can be made fair to the new rows. Use one, or leave out "
            "the sensitive features."
        )
    given = {"sample_weight": weights, "sensitive_features": groups}
    try:
        return estimator.fit(X, y, **{k: value for k, value in given.items() if value is not None})
    except TypeError as error:
        if any(name in str(error) for name in given):
            raise InputError(f"The estimator cannot be adapted: {error}.") from None
        raise

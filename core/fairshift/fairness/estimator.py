"""The scikit-learn face of the constrained model."""

from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.constraint import covariance_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.path import N_POINTS, FairPath, spaced, trace
from fairshift.fairness.solver import Solver
from fairshift.notices import InputError, listed
from fairshift.tables.groups import attributes_from
from fairshift.threads import one_thread

_AS_MATRIX: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}


class Population(NamedTuple):
    """The rows that the constraint is built on. With no `X`, they are the rows that are fitted."""

    X: Any
    groups: Any
    weights: Floats | None = None


class FairLinearClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression whose margin has a covariance of at most `c` with every group.

    `c=None` is unconstrained, and equals `LogisticRegression(C=1 / l2)`. The protected
    attributes are needed to fit, and never to predict.
    """

    # A fit cannot go without the groups, so routing hands them over without being asked to.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sensitive_features": True}

    def __init__(self, c: float | None = None, *, l2: float = 1.0) -> None:
        self.c = c
        self.l2 = l2

    def fit(
        self, X: Any, y: Any, *, sensitive_features: Any = None, sample_weight: Any = None
    ) -> "FairLinearClassifier":
        population = None if sensitive_features is None else Population(None, sensitive_features)
        return fit_for_population(self, X, y, sample_weight, population)

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        return (
            validate_data(self, X, reset=False, **_AS_MATRIX) @ self.coef_[0] + self.intercept_[0]
        )

    def predict_proba(self, X: Any) -> Floats:
        margin = self.decision_function(X)
        return expit(np.column_stack([-margin, margin]))

    def predict(self, X: Any) -> Any:
        positive = self.decision_function(X) >= 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


@one_thread()
def fit_for_population(
    model: FairLinearClassifier, X: Any, y: Any, sample_weight: Any, population: Population | None
) -> FairLinearClassifier:
    if model.c is not None:
        _check_amount("c", model.c)
        if population is None:
            raise InputError("Pass sensitive_features to fit, or set c=None for no constraint.")
    X, y = validate_data(model, X, _sortable(y), **_AS_MATRIX)
    if population is not None and population.X is not None:
        others = validate_data(model, population.X, reset=False, **_AS_MATRIX)
        population = population._replace(X=others)
    model.classes_, solver = _prepare(X, y, population, sample_weight, model.l2)
    theta = solver.solve(np.inf if model.c is None else model.c)
    model.coef_, model.intercept_ = solver.loss.split(theta[None])
    return model


def fair_path(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    sample_weight: Any = None,
    n_points: int = N_POINTS,
    l2: float = 1.0,
) -> FairPath:
    """`FairLinearClassifier`'s solutions from c = 0 to the unconstrained model."""
    if not isinstance(n_points, Integral) or n_points < 2:
        raise InputError(f"n_points must be a whole number of 2 or more, not {n_points!r}.")
    if sensitive_features is None:
        raise InputError("Pass sensitive_features: a path needs groups to be fair to.")
    X, y = check_X_y(X, _sortable(y), **_AS_MATRIX)
    with one_thread():
        _, solver = _prepare(X, y, Population(None, sensitive_features), sample_weight, l2)
        cs, thetas = trace(solver, lambda largest: spaced(largest, int(n_points)))
    return FairPath(cs, *solver.loss.split(thetas))


def _prepare(
    X: Matrix, y: Any, population: Population | None, sample_weight: Any, l2: float
) -> tuple[Any, Solver]:
    _check_amount("l2", l2)
    if np.isinf(l2):
        raise InputError("l2 must be finite.")
    classes = np.unique(y)
    if len(classes) > 2:
        check_classification_targets(y)
        raise InputError(
            f"Only binary classification is supported. y has {listed(classes)}: make it two values."
        )
    weights = _checked_weights(sample_weight, len(y))
    if len(np.unique(y if weights is None else y[weights > 0])) < 2:
        raise InputError("y has only one class among the rows that carry weight. It needs two.")
    loss = LogisticLoss(X, y == classes[1], weights, l2)
    if population is None:
        return classes, Solver(loss, np.empty((0, X.shape[1])))
    if population.X is None:
        population = Population(X, population.groups, weights)
    attributes = attributes_from(population.groups, population.X.shape[0])
    return classes, Solver(loss, covariance_rows(population.X, attributes, population.weights))


def _sortable(y: Any) -> Any:
    if y is not None and (labels := np.asarray(y)).dtype == object:
        if pd.isna(labels).any():
            raise InputError("y has missing values. Leave out the rows with no label.")
        if len({isinstance(label, str) for label in labels.ravel()}) > 1:
            raise InputError("y mixes text and numbers. Write its two values one way.")
    return y


def _check_amount(name: str, amount: Any) -> None:
    if not isinstance(amount, Real) or not float(amount) >= 0:
        raise InputError(f"{name} must be a number of 0 or more, not {amount!r}.")


def _checked_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,) or (weights < 0).any() or not weights.any():
        raise InputError(
            f"sample_weight must be {rows:,} weights, one for each row: none below zero, and not "
            "all zero."
        )
    return weights

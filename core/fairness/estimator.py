"""The scikit-learn face of the constrained model."""

from numbers import Integral, Real
from typing import Any, ClassVar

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
        if self.c is not None:
            _check_amount("c", self.c)
            if sensitive_features is None:
                raise InputError("Pass sensitive_features to fit, or set c=None for no constraint.")
        X, y = validate_data(self, X, y, **_AS_MATRIX)
        with one_thread():
            self.classes_, solver = _prepare(X, y, sensitive_features, sample_weight, self.l2)
            theta = solver.solve(np.inf if self.c is None else self.c)
        self.coef_, self.intercept_ = solver.loss.split(theta[None])
        return self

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
    X, y = check_X_y(X, y, **_AS_MATRIX)
    with one_thread():
        _, solver = _prepare(X, y, sensitive_features, sample_weight, l2)
        return trace(solver, lambda largest: spaced(largest, int(n_points)))


def _prepare(X: Matrix, y: Any, groups: Any, sample_weight: Any, l2: float) -> tuple[Any, Solver]:
    _check_amount("l2", l2)
    if np.isinf(l2):
        raise InputError("l2 must be finite.")
    if pd.isna(y).any():
        raise InputError("y has missing values. Leave out the rows with no label.")
    classes = np.unique(y)
    if len(classes) > 2:
        check_classification_targets(y)
        raise InputError(
            f"Only binary classification is supported. y has {listed(classes)}: make it two values."
        )
    weights = _checked_weights(sample_weight, len(y))
    if len(np.unique(y if weights is None else y[weights > 0])) < 2:
        raise InputError("y has only one class among the rows that carry weight. It needs two.")
    attributes = () if groups is None else attributes_from(groups, len(y))
    loss = LogisticLoss(X, y == classes[1], weights, l2)
    return classes, Solver(loss, covariance_rows(X, attributes, weights))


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

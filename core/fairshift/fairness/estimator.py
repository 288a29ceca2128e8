"""Logistic regression under a covariance constraint, as a scikit-learn estimator.

Following Zafar and others (2017), it minimises the penalised log loss subject to
|cov(zₖ, d(x))| ≤ c for each group k, where zₖ is the group's indicator and d is the margin.
"""

from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fairshift.arrays import Floats, GroupColumns, Matrix, MatrixLike
from fairshift.fairness.constraint import Contrast, constraint_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.solver import N_POINTS, FairPath, Solver, spaced, trace
from fairshift.notices import InputError
from fairshift.people.groups import attributes_from
from fairshift.reading.frames import taking_any_frame
from fairshift.text import Cell, Text, listed
from fairshift.threads import one_thread

# What scikit-learn's validation is to turn X into: the solver needs floats, dense or CSR.
_AS_MATRIX: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}


class Population(NamedTuple):
    """The rows that the constraint is built on. With no `X`, they are the rows that are fitted."""

    X: Matrix
    groups: GroupColumns
    weights: Floats | None = None


class FairLinearClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression whose margin has a covariance of at most `c` with every group.

    The protected attributes are needed to fit, and never to predict. The constraint is that of
    Zafar, Valera, Gomez Rodriguez and Gummadi (2017).

    Parameters
    ----------
    c : float or None, default None
        The covariance threshold. None is no constraint, and equals
        ``LogisticRegression(C=1 / l2)``.
    l2 : float, default 1.0
        The strength of the penalty on the coefficients.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The label's values. The second is the positive one.
    coef_ : ndarray of shape (1, n_features)
    intercept_ : ndarray of shape (1,)

    Examples
    --------
    >>> model = FairLinearClassifier(c=0).fit(X, y, sensitive_features=sex)
    >>> margin = model.decision_function(X)
    >>> bool(abs(margin[sex == "male"].mean() - margin[sex == "female"].mean()) < 1e-6)
    True
    """

    # A fit cannot go without the groups, so routing hands them over without being asked to.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sensitive_features": True}

    def __init__(self, c: float | None = None, *, l2: float = 1.0) -> None:
        self.c = c
        self.l2 = l2

    @taking_any_frame
    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        *,
        sensitive_features: GroupColumns | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "FairLinearClassifier":
        """Minimise the penalised log loss under the constraint.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Labels with two values.
        sensitive_features : array-like, data frame or dict of columns, optional
            Each row's group, in one attribute or several. Needed unless `c` is None.
        sample_weight : array-like of shape (n_samples,), optional
            Weights for both the loss and the constraint.

        Returns
        -------
        self
        """
        population = None
        if sensitive_features is not None:
            population = Population(None, sensitive_features)
        return fit_for_population(self, X, y, sample_weight, population)

    @taking_any_frame
    def decision_function(self, X: MatrixLike) -> Floats:
        """Return each row's margin, the log-odds of the second class, for `X` as in `fit`."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_AS_MATRIX)
        return X @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return each row's probability of each class, as an array of shape (n_samples, 2)."""
        margin = self.decision_function(X)
        return expit(np.column_stack([-margin, margin]))

    def predict(self, X: MatrixLike) -> NDArray[np.generic]:
        """Return each row's class: the second wherever its margin is 0 or more."""
        positive = self.decision_function(X) >= 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


@one_thread()
def fit_for_population(
    model: FairLinearClassifier,
    X: MatrixLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    population: Population | None,
) -> FairLinearClassifier:
    """Fit `model` in place on X and y, with the constraint built on the `population`'s rows.

    Those can be other rows than X, and need no labels. With no population, c must be None.
    """
    if model.c is not None:
        _check_non_negative("c", model.c)
        if population is None:
            raise InputError("Pass sensitive_features to fit, or set c=None for no constraint.")
    _check_labels(y)
    X, y = validate_data(model, X, y, **_AS_MATRIX)
    if population is not None and population.X is not None:
        population_X = validate_data(model, population.X, reset=False, **_AS_MATRIX)
        population = population._replace(X=population_X)
    model.classes_, solver = _classes_and_solver(X, y, population, sample_weight, model.l2)
    theta = solver.solve(np.inf if model.c is None else model.c)
    model.coef_, model.intercept_ = solver.loss.split(theta[None])
    return model


@taking_any_frame
def fair_path(
    X: MatrixLike,
    y: ArrayLike,
    *,
    sensitive_features: GroupColumns,
    sample_weight: ArrayLike | None = None,
    n_points: int = N_POINTS,
    l2: float = 1.0,
) -> FairPath:
    """Fit `FairLinearClassifier` from c = 0 to no constraint, in about the time of one fit.

    Parameters
    ----------
    X, y, sensitive_features, sample_weight
        As for `FairLinearClassifier.fit`.
    n_points : int, default 51
        How many values of c. They lie closer together near 0.
    l2 : float, default 1.0
        The strength of the penalty on the coefficients.

    Returns
    -------
    FairPath
        `c` ascends, and row i of `coef` and `intercept` is the model at ``c[i]``.

    Examples
    --------
    >>> fair_path(X, y, sensitive_features=sex, n_points=5).coef.shape
    (5, 2)
    """
    if not isinstance(n_points, Integral) or n_points < 2:
        template = "n_points must be a whole number of 2 or more, not {given}."
        raise InputError(Text(template, given=Cell(repr(n_points))))
    if sensitive_features is None:
        raise InputError("Pass sensitive_features: a path needs groups to be fair to.")
    _check_labels(y)
    X, y = check_X_y(X, y, **_AS_MATRIX)
    population = Population(None, sensitive_features)
    with one_thread():
        _, solver = _classes_and_solver(X, y, population, sample_weight, l2)
        cs, thetas = trace(solver, lambda largest: spaced(largest, int(n_points)))
    coef, intercept = solver.loss.split(thetas)
    return FairPath(cs, coef, intercept)


def _classes_and_solver(
    X: Matrix, y: Matrix, population: Population | None, sample_weight: ArrayLike | None, l2: float
) -> tuple[NDArray[np.generic], Solver]:
    """Check the inputs, and return y's two classes and a solver that is ready for any c."""
    _check_non_negative("l2", l2)
    if np.isinf(l2):
        raise InputError("l2 must be finite.")
    classes = np.unique(y)
    if len(classes) > 2:
        check_classification_targets(y)
        template = "Only binary classification is supported. y has {values}: make it two values."
        raise InputError(Text(template, values=listed(Cell, classes)))
    weights = _checked_weights(sample_weight, len(y))
    weighted_labels = y if weights is None else y[weights > 0]
    if len(np.unique(weighted_labels)) < 2:
        raise InputError("y has only one class among the rows that carry weight. It needs two.")

    loss = LogisticLoss(X, y == classes[1], weights, l2)
    if population is None:
        return classes, Solver(loss)
    if population.X is None:
        population = Population(X, population.groups, weights)
    return classes, Solver(loss, _parity_constraint(population))


def _parity_constraint(population: Population) -> Floats:
    """Return the constraint matrix for demographic parity, with every group however small."""
    n_rows = population.X.shape[0]
    weights = np.ones(n_rows) if population.weights is None else population.weights
    attributes = attributes_from(population.groups, n_rows)
    contrasts = [Contrast.of(attribute, weights) for attribute in attributes]
    return constraint_rows(population.X, contrasts)


def _check_labels(y: ArrayLike | None) -> None:
    """Refuse labels that cannot be sorted, on which scikit-learn would fail less clearly."""
    if y is None:
        return
    labels = np.asarray(y)
    if labels.dtype != object:
        return
    if pd.isna(labels).any():
        raise InputError("y has missing values. Leave out the rows with no label.")
    is_text = [isinstance(label, str) for label in labels.ravel()]
    if any(is_text) and not all(is_text):
        raise InputError("y mixes text and numbers. Write its two values one way.")


def _check_non_negative(keyword: str, value: object) -> None:
    if not isinstance(value, Real) or not float(value) >= 0:  # which refuses NaN too
        template = "{keyword} must be a number of 0 or more, not {given}."
        raise InputError(Text(template, keyword=keyword, given=Cell(repr(value))))


def _checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Return one valid weight for each row, or None if none were given."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,) or (weights < 0).any() or not weights.any():
        template = (
            "sample_weight must be {n_rows} weights, one for each row: none below zero, and not "
            "all zero."
        )
        raise InputError(Text(template, n_rows=n_rows))
    return weights

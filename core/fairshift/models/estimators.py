"""A user's own scikit-learn classifier or pipeline, as the model of the label.

One in a `FrozenEstimator` is used as it is. Any other is cloned and fitted.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.enums import ModelKind
from fairshift.models.column_types import ColumnType
from fairshift.models.own_columns import fitted_names, reads_columns
from fairshift.models.training import Features, Training
from fairshift.notices import InputError
from fairshift.people.labels import Outcome, matching_value
from fairshift.reading.spelling import matching_name, value_key
from fairshift.shift.augmentation import with_domains
from fairshift.shift.fitting import fit_weighted, seeded
from fairshift.text import Cell, Column, Example, Name, Text, listed, sentences

_MOST_DENSE_CELLS = 50_000_000  # 400 MB of floats; a larger X stays sparse if the model allows
_ROWS_FOR_DIRECTION = 5000  # ample to see whether scores run with the label or against it


def checked_estimator(model: object) -> BaseEstimator:
    """Return a copy of a classifier with `predict_proba`, and refuse anything else.

    The caller's own object is never fitted, and fitting it later changes none of our results.
    """
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        message = Text(
            "The model must be {kinds}, or a scikit-learn classifier or pipeline. It is {given}.",
            kinds=listed(Name, [kind.value for kind in ModelKind], joiner="or"),
            given=Cell(str(model)),
        )
        raise InputError(message, "model")
    if not hasattr(model, "predict_proba"):
        template = "The model {name} gives no probabilities. Wrap it in CalibratedClassifierCV."
        raise InputError(Text(template, name=Name(estimator_name(model))), "model")
    if isinstance(model, FrozenEstimator):
        return frozen_copy(model)
    return deepcopy(model) if is_fitted(model) else clone(model)


def frozen_copy(model: BaseEstimator) -> FrozenEstimator:
    """Return a frozen copy of a model, frozen or not, that was fitted on named columns."""
    while isinstance(model, FrozenEstimator):
        model = model.estimator
    name = Name(estimator_name(model))
    if not (is_fitted(model) and hasattr(model, "predict_proba")):
        template = "The model {name} is not a fitted classifier with probabilities. Fit one first."
        raise InputError(Text(template, name=name))
    if not fitted_names(model):
        template = (
            "The model {name} does not say which columns it reads, as it has no "
            "feature_names_in_. Fit it on a data frame with the table's column names."
        )
        raise InputError(Text(template, name=name))
    return FrozenEstimator(deepcopy(model))


def is_fitted(model: object) -> bool:
    try:
        check_is_fitted(model)
    except (NotFittedError, TypeError):  # the latter is for what is no estimator
        return False
    return True


def estimator_name(model: BaseEstimator) -> str:
    """Return the name of its class or, for a pipeline, of its last step's."""
    if isinstance(model, FrozenEstimator):
        return estimator_name(model.estimator)
    return estimator_name(model[-1]) if isinstance(model, Pipeline) else type(model).__name__


def positive_classes(model: FrozenEstimator, outcome: Outcome) -> tuple[int, ...]:
    """Return the indices, in its `classes_`, of those that are the label's positive side.

    Each class must be a value of the label, and each side must have one.
    """
    classes = _class_names(model)
    values = [matching_value(name, [*outcome.positive, *outcome.negative]) for name in classes]
    positive = tuple(index for index, value in enumerate(values) if value in outcome.positive)
    if None in values or not 0 < len(positive) < len(classes):
        message = Text(
            "The frozen model's classes, {classes}, do not match the values of the label {column}: "
            "{values}. Write the label in the model's own classes.",
            classes=listed(Cell, classes),
            column=Column(outcome.column),
            values=listed(Cell, [*outcome.positive, *outcome.negative]),
        )
        raise InputError(message, "label")
    return positive


def _class_names(model: FrozenEstimator) -> list[str]:
    return [str(value) for value in np.ravel(getattr(model, "classes_", ())).tolist()]


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    """A user's classifier, with the form of X that it takes.

    An encoded X `is_sparse` or dense. If it `has_domains`, its features are augmented for old and
    new rows. A model of the table's own columns takes those in `layout`, and reads those that have
    `types`. `positive` are the indices of its positive classes.
    """

    estimator: BaseEstimator
    is_sparse: bool
    has_domains: bool
    layout: tuple[str, ...] = ()
    types: tuple[ColumnType, ...] = ()
    positive: tuple[int, ...] = (1,)

    @property
    def is_frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    def probability(self, features: Features) -> Floats:
        """Return each row's probability of a positive, as a row of the new domain."""
        with _failures_as_input_errors(self.estimator):
            by_class = self.estimator.predict_proba(self.as_input(features, is_new=True))
        return np.asarray(by_class, float)[:, self.positive].sum(axis=1).clip(0, 1)

    def as_input(self, features: Features, is_new: Mask | bool) -> Matrix:
        """Return the rows in the form that the estimator takes."""
        if reads_columns(self.estimator):
            return self._laid_out(features.columns)
        X = with_domains(features.X, is_new) if self.has_domains else features.X
        return X if self.is_sparse else X.toarray()

    def _laid_out(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Return the columns with its names, order and types. Those it drops are blank."""
        if not self.layout:  # a pickle from before layouts were kept
            return cells
        converted = {each.column: each.convert(cells[each.column]) for each in self.types}
        names = {column: matching_name(column, self.layout) or column for column in converted}
        return pd.DataFrame(converted).rename(columns=names).reindex(columns=self.layout)


def fit_estimator(model: BaseEstimator, training: Training) -> FittedEstimator:
    """Return a frozen model as it is, or else a seeded clone fitted on the labelled rows."""
    if isinstance(model, FrozenEstimator):
        return _unchanged(model, training)
    estimator = seeded(model, training.seed)
    sample, positive = training.labelled()
    features = training.features[sample.rows]
    if reads_columns(model):
        X = features.columns
        wrapper = FittedEstimator(estimator, False, False, tuple(X.columns), _types(training))
    else:
        is_large = np.prod(training.X.shape) > _MOST_DENSE_CELLS
        is_sparse = is_large and get_tags(model).input_tags.sparse
        wrapper = FittedEstimator(estimator, is_sparse, has_domains=training.is_new is not None)
        is_new = True if training.is_new is None else training.is_new[sample.rows]
        X = wrapper.as_input(features, is_new)

    # Equal weights are not passed, so that an estimator with no `sample_weight` still works.
    weights = sample.weights if np.ptp(sample.weights) else None
    with _failures_as_input_errors(estimator):
        fit_weighted(estimator, X, positive.astype(int), weights)
    return wrapper


def _types(training: Training) -> tuple[ColumnType, ...]:
    cells = training.features.columns
    return tuple(ColumnType.of(cells[name]) for name in training.encoder.columns if name in cells)


def _unchanged(model: FrozenEstimator, training: Training) -> FittedEstimator:
    """Return the frozen model, with its classes matched to the label."""
    outcome = training.outcome
    assert outcome is not None
    positive = positive_classes(model, outcome)
    wrapper = FittedEstimator(model, False, False, fitted_names(model), _types(training), positive)
    values = {value_key(value) for value in (*outcome.positive, *outcome.negative)}
    if all(value_key(name) in values for name in _class_names(model)):
        return wrapper

    # The class 1 was taken for "yes", or the like. It could as well have stood for "no".
    sample, is_positive = training.labelled()
    some = slice(None, None, 1 + len(sample.rows) // _ROWS_FOR_DIRECTION)
    scores = wrapper.probability(training.features[sample.rows[some]])
    if (scores - scores.mean()) @ is_positive[some] < 0:
        message = Text(
            "The frozen model's classes, {classes}, seem to stand for the opposite values of the "
            "label {column}. Write the label in the model's own classes.",
            classes=listed(Cell, _class_names(model)),
            column=Column(outcome.column),
        )
        raise InputError(message, "label")
    return wrapper


@contextmanager
def _failures_as_input_errors(model: BaseEstimator) -> Iterator[None]:
    """Turn an error in the user's model into an `InputError` with its name and a remedy."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        cause = Example(Text.of(str(error)))  # scikit-learn's message can quote a cell
        name = Name(estimator_name(model))
        failure = Text("The model {name} failed: {cause}", name=name, cause=cause)
        if isinstance(model, FrozenEstimator):
            remedy = "Pass a data frame whose columns have the types that it was fitted on."
        elif reads_columns(model):
            remedy = (
                "A pipeline gets the feature columns as they stand, without the label or the "
                "protected and ignored columns, and must encode them itself."
            )
        else:
            remedy = "Check its parameters."
        raise InputError(sentences(failure, remedy), "model") from error

"""A user's own scikit-learn classifier or pipeline, as the model of the label."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.enums import ModelKind
from fairshift.models.training import Features, Training
from fairshift.notices import InputError
from fairshift.shift.augmentation import with_domains
from fairshift.shift.fitting import fit_weighted, seeded
from fairshift.text import Cell, Example, Name, Text, listed, sentences

_MOST_DENSE_CELLS = 50_000_000  # 400 MB of floats; a larger X stays sparse if the model allows


def checked_estimator(model: object) -> BaseEstimator:
    """Return an unfitted clone of a classifier with `predict_proba`, and refuse anything else.

    The caller's own object is never fitted.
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
    return clone(model)


def estimator_name(model: BaseEstimator) -> str:
    """Return the name of its class or, for a pipeline, of its last step's."""
    return estimator_name(model[-1]) if isinstance(model, Pipeline) else type(model).__name__


def reads_columns(model: object) -> bool:
    """Return whether the model is a pipeline, or wraps one.

    A pipeline gets the table's own columns, and prepares them. A bare classifier gets them encoded.
    """
    inner = getattr(model, "estimator", None)
    return isinstance(model, Pipeline) or (inner is not None and reads_columns(inner))


def columns_picked(model: object, columns: Sequence[str]) -> Sequence[str]:
    """Return those of `columns` that a pipeline asks for, and would fail without.

    If it picks any column by position, or runs code of its own, that might be any of them.
    """
    if not (isinstance(model, BaseEstimator) and reads_columns(model)):
        return []
    transformers = [step for step in model.get_params().values() if hasattr(step, "transform")]
    if any(map(_runs_own_code, transformers)):
        return columns

    picked = []  # names, positions or masks
    for transformer in transformers:
        if isinstance(transformer, ColumnTransformer):
            for _name, _step, selection in transformer.transformers:
                if not callable(selection):
                    picked += np.ravel([selection]).tolist()
    if not all(isinstance(pick, str) for pick in picked):
        return list(columns)
    return [column for column in columns if column in picked]


def _runs_own_code(transformer: object) -> bool:
    """Return whether a step is the user's own code, so that we cannot see what it reads."""
    is_sklearns = type(transformer).__module__.startswith("sklearn.")
    return isinstance(transformer, FunctionTransformer) or not is_sklearns


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    """A user's classifier, with the form of X that it takes.

    X `is_sparse` or dense. If it `has_domains`, its features are augmented for old and new rows.
    """

    estimator: BaseEstimator
    is_sparse: bool
    has_domains: bool

    def probability(self, features: Features) -> Floats:
        """Return each row's probability of a positive, as a row of the new domain."""
        with _failures_as_input_errors(self.estimator):
            return self.estimator.predict_proba(self.as_input(features, is_new=True))[:, 1]

    def as_input(self, features: Features, is_new: Mask | bool) -> Matrix:
        """Return the rows in the form that the estimator takes."""
        if reads_columns(self.estimator):
            return features.columns
        X = with_domains(features.X, is_new) if self.has_domains else features.X
        return X if self.is_sparse else X.toarray()


def fit_estimator(model: BaseEstimator, training: Training) -> FittedEstimator:
    """Return a seeded clone of the model, fitted on the labelled training rows."""
    estimator = seeded(model, training.seed)
    sample, positive = training.labelled()
    is_large = np.prod(training.X.shape) > _MOST_DENSE_CELLS
    is_sparse = is_large and get_tags(model).input_tags.sparse
    wrapper = FittedEstimator(estimator, is_sparse, has_domains=training.is_new is not None)

    is_new = True if training.is_new is None else training.is_new[sample.rows]
    X = wrapper.as_input(training.features[sample.rows], is_new)
    # Equal weights are not passed, so that an estimator with no `sample_weight` still works.
    weights = sample.weights if np.ptp(sample.weights) else None
    with _failures_as_input_errors(estimator):
        fit_weighted(estimator, X, positive.astype(int), weights)
    return wrapper


@contextmanager
def _failures_as_input_errors(model: BaseEstimator) -> Iterator[None]:
    """Turn an error in the user's model into an `InputError` with its name and a remedy."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError) as error:
        cause = Example(Text.of(str(error)))  # scikit-learn's message can quote a cell
        name = Name(estimator_name(model))
        failure = Text("The model {name} failed: {cause}", name=name, cause=cause)
        if reads_columns(model):
            remedy = (
                "A pipeline gets the feature columns as they stand, without the label or the "
                "protected and ignored columns, and must encode them itself."
            )
        else:
            remedy = "Check its parameters."
        raise InputError(sentences(failure, remedy), "model") from error

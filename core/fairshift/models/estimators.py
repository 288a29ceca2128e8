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
from fairshift.notices import InputError, listed, quoted
from fairshift.shift.augmentation import with_domains
from fairshift.shift.fitting import fit_weighted, seeded

_MOST_DENSE_CELLS = 50_000_000


def checked_estimator(model: object) -> BaseEstimator:
    """A fresh copy, so that the caller's own is never fitted."""
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise InputError(
            f"The model must be {listed(ModelKind, joiner='or')}, or a scikit-learn classifier "
            f"or pipeline, and {quoted(model)} is not.",
            "model",
        )
    if not hasattr(model, "predict_proba"):
        raise InputError(
            f"{estimator_name(model)} gives no chances. Wrap it in CalibratedClassifierCV.", "model"
        )
    return clone(model)


def estimator_name(model: BaseEstimator) -> str:
    return estimator_name(model[-1]) if isinstance(model, Pipeline) else type(model).__name__


def reads_columns(model: object) -> bool:
    """A pipeline prepares the table's own columns. A bare classifier gets them encoded."""
    inner = getattr(model, "estimator", None)
    return isinstance(model, Pipeline) or (inner is not None and reads_columns(inner))


def columns_picked(model: object, columns: Sequence[str]) -> Sequence[str]:
    """Those of `columns` that a pipeline asks for by name, or might by position or in its code."""
    if not (isinstance(model, BaseEstimator) and reads_columns(model)):
        return []
    steps = [each for each in model.get_params().values() if hasattr(each, "transform")]
    if any(isinstance(s, FunctionTransformer) or not _is_sklearns(s) for s in steps):
        return columns
    picks = [t[2] for s in steps if isinstance(s, ColumnTransformer) for t in s.transformers]
    named = [each for pick in picks if not callable(pick) for each in np.ravel([pick]).tolist()]
    return [c for c in columns if c in named or not all(isinstance(n, str) for n in named)]


def _is_sklearns(step: object) -> bool:
    return type(step).__module__.startswith("sklearn.")


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    estimator: BaseEstimator
    is_sparse: bool
    has_domains: bool

    def chance(self, features: Features) -> Floats:
        with _own_errors(self.estimator):
            return self.estimator.predict_proba(self.given(features, True))[:, 1]

    def given(self, features: Features, is_new: Mask | bool) -> Matrix:
        if reads_columns(self.estimator):
            return features.columns
        X = with_domains(features.X, is_new) if self.has_domains else features.X
        return X if self.is_sparse else X.toarray()


def fit_estimator(model: BaseEstimator, training: Training) -> FittedEstimator:
    estimator = seeded(model, training.seed)
    sample, positive = training.labelled()
    is_large = np.prod(training.X.shape) > _MOST_DENSE_CELLS
    fitted = FittedEstimator(
        estimator, is_large and get_tags(model).input_tags.sparse, training.is_new is not None
    )
    is_new = True if training.is_new is None else training.is_new[sample.rows]
    X = fitted.given(training.features[sample.rows], is_new)
    weights = sample.weights if np.ptp(sample.weights) else None
    with _own_errors(estimator):
        fit_weighted(estimator, X, positive.astype(int), weights)
    return fitted


@contextmanager
def _own_errors(model: BaseEstimator) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError) as error:
        advice = (
            "A pipeline gets the feature columns as they stand, without the label or the protected "
            "and ignored columns, and must encode them itself."
            if reads_columns(model)
            else "Check its parameters."
        )
        raise InputError(f"{estimator_name(model)} failed: {error} {advice}", "model") from error

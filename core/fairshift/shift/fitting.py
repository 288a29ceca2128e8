"""Fit any classifier with sample weights and groups, even inside a pipeline or a search."""

import warnings

from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import Pipeline

from fairshift.arrays import Floats, GroupColumns, MatrixLike
from fairshift.fairness.estimator import FairLinearClassifier, Population, fit_for_population
from fairshift.notices import InputError
from fairshift.text import Text


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Return an unfitted copy, with this seed for every `random_state` that the user left None."""
    copy = clone(estimator)
    parameters = copy.get_params()
    unseeded = [name for name in parameters if "random_state" in name and parameters[name] is None]
    return copy.set_params(**dict.fromkeys(unseeded, seed))


def fit_weighted(
    estimator: BaseEstimator,
    X: MatrixLike,
    y: ArrayLike,
    weights: Floats | None,
    groups: GroupColumns | None = None,
    population: Population | None = None,
) -> BaseEstimator:
    """Fit the estimator in place, and return it.

    `weights` and `groups` are those of X's rows, and are passed as `sample_weight` and
    `sensitive_features`. A `FairLinearClassifier` is constrained on the `population` instead, if
    there is one. In a pipeline, all three go to the last step.
    """
    if isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            transformers = estimator[:-1]
            X = transformers.fit_transform(X, y)
            estimator.steps[:-1] = transformers.steps  # fitting may have replaced them with clones
            if population is not None:
                population = population._replace(X=transformers.transform(population.X))
        fit_weighted(estimator[-1], X, y, weights, groups, population)
        return estimator
    if population is not None and isinstance(estimator, FairLinearClassifier):
        return fit_for_population(estimator, X, y, weights, population)
    if population is not None and groups is None:
        raise InputError(
            "Only a FairLinearClassifier can be made fair to the new rows. Use one, or give the "
            "old rows' sensitive features too, or leave them out."
        )
    return _fit_with_keywords(estimator, X, y, weights, groups)


def _fit_with_keywords(
    estimator: BaseEstimator,
    X: MatrixLike,
    y: ArrayLike,
    weights: Floats | None,
    groups: GroupColumns | None,
) -> BaseEstimator:
    """Call `fit` with any weights and groups, and refuse an estimator that does not take them."""
    metadata = {"sample_weight": weights, "sensitive_features": groups}
    prefix = _step_prefix(estimator)
    keywords = {prefix + name: value for name, value in metadata.items() if value is not None}
    if prefix and weights is not None and isinstance(estimator, CalibratedClassifierCV):
        keywords["sample_weight"] = weights  # for the calibration, which would go unweighted
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Since Pipeline does not appear to accept")
            return estimator.fit(X, y, **keywords)
    except TypeError as error:
        # Python names an unexpected keyword only in its message.
        if any(name in str(error) for name in metadata):
            template = "The estimator cannot be adapted: {error}."
            raise InputError(Text(template, error=str(error))) from None
        raise


def _step_prefix(estimator: BaseEstimator) -> str:
    """Return the "step__" that a keyword needs to reach the end of a pipeline inside a search.

    It is empty if no pipeline is wrapped, or if metadata routing is on.
    """
    inner = getattr(estimator, "estimator", None)
    if isinstance(inner, Pipeline) and not get_config()["enable_metadata_routing"]:
        last_step, _ = inner.steps[-1]
        return f"{last_step}__"
    return ""

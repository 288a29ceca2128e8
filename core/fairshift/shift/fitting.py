"""Weights and groups reach the classifier inside a pipeline or a search."""

import warnings

from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import Pipeline

from fairshift.arrays import Floats, GroupColumns, MatrixLike
from fairshift.fairness.estimator import FairLinearClassifier, Population, fit_for_population
from fairshift.notices import InputError


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """A fresh copy, with this seed wherever the user set none."""
    copy = clone(estimator)
    unseeded = [k for k, v in copy.get_params().items() if "random_state" in k and v is None]
    return copy.set_params(**dict.fromkeys(unseeded, seed))


def fit_weighted(
    estimator: BaseEstimator,
    X: MatrixLike,
    y: ArrayLike,
    weights: Floats | None,
    groups: GroupColumns | None = None,
    population: Population | None = None,
) -> BaseEstimator:
    """In a pipeline, the weights and the groups go to the last step."""
    if isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            head = estimator[:-1]
            X = head.fit_transform(X, y)
            estimator.steps[:-1] = head.steps
            population = population and population._replace(X=head.transform(population.X))
        fit_weighted(estimator[-1], X, y, weights, groups, population)
        return estimator
    if population is not None and isinstance(estimator, FairLinearClassifier):
        return fit_for_population(estimator, X, y, weights, population)
    if population is not None and groups is None:
        raise InputError(
            "Only a FairLinearClassifier can be made fair to the new rows. Use one, or give the "
            "old rows' sensitive features too, or leave them out."
        )
    given, step = {"sample_weight": weights, "sensitive_features": groups}, _last_step(estimator)
    keywords = {step + name: value for name, value in given.items() if value is not None}
    if step and weights is not None and isinstance(estimator, CalibratedClassifierCV):
        keywords["sample_weight"] = weights  # for the calibration, which would go unweighted
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Since Pipeline does not appear to accept")
            return estimator.fit(X, y, **keywords)
    except TypeError as error:
        if any(name in str(error) for name in given):
            raise InputError(f"The estimator cannot be adapted: {error}.") from None
        raise


def _last_step(search: BaseEstimator) -> str:
    """A search hands its keywords to the pipeline within, which wants them named by step."""
    inner = getattr(search, "estimator", None)
    if isinstance(inner, Pipeline) and not get_config()["enable_metadata_routing"]:
        return f"{inner.steps[-1][0]}__"
    return ""

"""Work out which of a table's columns a user's estimator really reads.

Only a `ColumnTransformer` that comes first can be seen to drop a column. Any other estimator is
taken to read all that it is given.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from fairshift.reading.spelling import matching_name


def reads_columns(model: object) -> bool:
    """Return whether the model is frozen or a pipeline, or wraps such a model.

    It then gets the table's own columns, and prepares them. A bare classifier gets them encoded.
    """
    if isinstance(model, Pipeline | FrozenEstimator):
        return True
    inner = getattr(model, "estimator", None)
    return inner is not None and reads_columns(inner)


def fitted_names(model: object) -> tuple[str, ...]:
    """Return the columns that the model was fitted on, in order, or none if it does not say."""
    return tuple(map(str, getattr(model, "feature_names_in_", ())))


def names_read_as_fitted(model: object) -> list[str]:
    """Return those of a fitted model's `fitted_names` that can change its score."""
    names = fitted_names(model)
    read: set[str] = set()
    for step in _first_steps(model, is_fitted=True):
        if not isinstance(step, ColumnTransformer):
            return list(names)
        for _name, transformer, selection in step.transformers_:  # the remainder is among them
            if transformer != "drop":
                read.update(_selected(selection, names))
    return [name for name in names if name in read]


def columns_read_if_fitted(model: object, offered: pd.DataFrame) -> list[str]:
    """Return the columns that the model would read, were it fitted on this frame."""
    names = list(offered.columns)
    (step,) = _first_steps(model, is_fitted=False)
    if not isinstance(step, ColumnTransformer):
        return names
    read: set[str] = set()
    named: set[str] = set()
    for _name, transformer, selection in step.transformers:
        columns = _selected(selection(offered) if callable(selection) else selection, names)
        named.update(columns)
        if transformer != "drop":
            read.update(columns)
    if step.remainder != "drop":
        read.update(set(names) - named)
    return [name for name in names if name in read]


def _first_steps(model: Any, *, is_fitted: bool) -> list[Any]:
    """Return whatever first sees the columns. A calibrated model has one for each of its folds."""
    if isinstance(model, Pipeline):
        inner = [model[0]]
    elif isinstance(model, FrozenEstimator):
        inner = [model.estimator]
    elif is_fitted and hasattr(model, "best_estimator_"):
        inner = [model.best_estimator_]
    elif is_fitted and hasattr(model, "calibrated_classifiers_"):
        inner = [fold.estimator for fold in model.calibrated_classifiers_]
    elif is_fitted and hasattr(model, "estimator_") and not hasattr(model, "estimators_"):
        inner = [model.estimator_] if isinstance(model.estimator_, Pipeline) else []
    elif not is_fitted and reads_columns(model) and not _searches_first_step(model):
        inner = [model.estimator]
    else:
        inner = []
    return [step for each in inner for step in _first_steps(each, is_fitted=is_fitted)] or [model]


def _searches_first_step(model: Any) -> bool:
    """Return whether a search tries other selections of columns than its pipeline's own."""
    grids = getattr(model, "param_grid", None) or getattr(model, "param_distributions", None) or []
    if not (grids and isinstance(model.estimator, Pipeline)):
        return False
    first, _ = model.estimator.steps[0]
    grids = [grids] if isinstance(grids, dict) else grids
    parameters = [name.split("__") for grid in grids for name in grid]
    return any(path[0] == first and len(path) <= 2 for path in parameters)


def _selected(selection: Any, names: Sequence[str]) -> list[str]:
    """Return the names that a `ColumnTransformer` selects by name, position, mask or slice.

    A selection that does not fit these names gives them all, and fails when the model is fitted.
    """
    columns = pd.Series(names, names)
    try:
        if isinstance(selection, slice):
            return columns[selection].tolist()
        picks = np.ravel([selection])
        if not len(picks):
            return []
        return (columns.iloc[picks] if picks.dtype.kind in "biu" else columns.loc[picks]).tolist()
    except (IndexError, KeyError):
        return list(names)


def columns_picked(model: object, columns: Sequence[str]) -> Sequence[str]:
    """Return those of `columns` that a pipeline or a frozen model asks for, and fails without.

    If a pipeline picks any column by position, or runs code of its own, that might be any of them.
    """
    if not (isinstance(model, BaseEstimator) and reads_columns(model)):
        return []
    if isinstance(model, FrozenEstimator):
        read = names_read_as_fitted(model)
        return [column for column in columns if matching_name(column, read)]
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

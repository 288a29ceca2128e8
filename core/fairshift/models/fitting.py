"""The one place that knows which kinds of model there are."""

import numpy as np

from fairshift.models.linear import LinearPath, fit_linear
from fairshift.models.model_path import Constraint, ModelPath
from fairshift.models.scored_path import ScoredPath
from fairshift.models.training import ModelKind, Training
from fairshift.models.trees import TiltedPath, fit_trees
from fairshift.notices import Progress, silent


def fit_family(
    training: Training,
    kind: ModelKind,
    constraint: Constraint,
    like: ModelPath | None = None,
    progress: Progress = silent,
) -> ModelPath:
    """`like` is a family whose points this one must share."""
    if kind is ModelKind.TREES:
        return fit_trees(training, constraint, progress)
    return fit_linear(training, constraint, like)


def validation_frontier(
    training: Training, constraint: Constraint, family: ModelPath
) -> ScoredPath:
    """The family's points, scored out of fold on the rows that it was made fair to."""
    data = training.data
    if isinstance(family, TiltedPath) and family.tuned_on is not None:
        rows, predicted = family.tuned_on
        return ScoredPath(family.points, data.people.take(rows), [family.scorer_of(predicted)])
    folds = [(inner, training.fair_to.rows[held]) for inner, held in training.folds()]
    # A setting found in the folds carries over only to a model that was reached the same way.
    approaches = family.approaches if isinstance(family, LinearPath) else ()
    scorers = [
        fit_linear(inner, constraint, family, approaches).scorer(data.X[rows])
        for inner, rows in folds
    ]
    people = data.people.take(np.concatenate([rows for _, rows in folds]))
    return ScoredPath(family.points, people, scorers)

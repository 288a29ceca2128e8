"""The one place that knows which kinds of model there are."""

import numpy as np

from fairshift.models.linear import LinearFamily, fit_linear
from fairshift.models.model_path import Constraint, Family
from fairshift.models.scored_path import Frontier
from fairshift.models.training import ModelKind, Training
from fairshift.models.trees import TreeFamily, fit_trees
from fairshift.notices import Progress, silent


def fit_family(
    training: Training,
    kind: ModelKind,
    constraint: Constraint,
    like: Family | None = None,
    progress: Progress = silent,
) -> Family:
    """`like` is a family whose points this one must share."""
    if kind is ModelKind.TREES:
        return fit_trees(training, constraint, progress)
    return fit_linear(training, constraint, like)


def validation_frontier(training: Training, constraint: Constraint, family: Family) -> Frontier:
    """The family's points, scored out of fold on the rows that it was made fair to."""
    data = training.data
    if isinstance(family, TreeFamily) and family.tuned_on is not None:
        rows, predicted = family.tuned_on
        return Frontier(family.points, data.people.take(rows), [family.scorer_of(predicted)])
    folds = [(inner, training.fair_to.rows[held]) for inner, held in training.folds()]
    # A setting found in the folds carries over only to a model that was reached the same way.
    approaches = family.approaches if isinstance(family, LinearFamily) else ()
    scorers = [
        fit_linear(inner, constraint, family, approaches).scorer(data.X[rows])
        for inner, rows in folds
    ]
    people = data.people.take(np.concatenate([rows for _, rows in folds]))
    return Frontier(family.points, people, scorers)

"""The covariance that a path's models leave on held-out rows, to set beside their threshold c.

It is the quantity that the constraint bounds on the training rows (`fairness/constraint.py`): the
largest absolute covariance between a main group's membership and the margin, among the people whom
the notion compares. Each row's margin comes from the fold's model that was not trained on it.
"""

from typing import cast

import numpy as np

from fairshift.arrays import Floats
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.fairness.constraint import constraint_rows, notion_contrasts
from fairshift.models.linear import LinearPath
from fairshift.models.scored_path import ScoredPath

_MOST_MARGINS = 2_000_000  # that are held at once, which is 16 MB


def held_out_covariances(frontier: ScoredPath, settings: AnalysisSettings) -> Floats:
    """Return each point's largest covariance. It is NaN with no margin, or no groups to compare."""
    people = frontier.people
    largest = np.full(len(frontier.points), np.nan)
    if not settings.learner.has_c:
        return largest
    contrasts = notion_contrasts(people, people.sampling.masses_of(len(people)), settings.notion)
    if not contrasts:
        return largest

    points_at_once = max(_MOST_MARGINS // len(people), 1)
    for start in range(0, len(largest), points_at_once):
        points = slice(start, start + points_at_once)
        margins = _margins(frontier, points)
        covariances = constraint_rows(margins, contrasts, per_group=settings.per_group)
        largest[points] = np.abs(covariances).max(axis=0)
    return largest


def _margins(frontier: ScoredPath, points: slice) -> Floats:
    """Return the held-out rows' log-odds under some of the models, by (row, point)."""
    by_fold = []
    for fold in frontier.folds:
        path = cast(LinearPath, fold.path)
        by_fold.append(fold.inputs @ path.coef[points].T + path.intercept[points])
    return np.vstack(by_fold)

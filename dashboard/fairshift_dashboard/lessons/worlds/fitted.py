"""Fit a path of constrained models on half of a synthetic table, and score the other half."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.fairness.estimator import fair_path
from fairshift.fairness.solver import FairPath
from fairshift.metrics.counts import Counts, People
from fairshift.people.groups import attributes_from


@dataclass(frozen=True, eq=False)
class Traced:
    """A path of models of the `training` rows, and their `counts` on the `held_out` rows.

    Both are indexed by point, from c = 0 to the unconstrained model.
    """

    training: pd.DataFrame
    held_out: pd.DataFrame
    features: list[str]
    path: FairPath
    counts: Counts

    def decisions(self, rows: pd.DataFrame) -> Mask:
        """Return who is selected, indexed by (point, row)."""
        return self.scores(rows) >= 0

    def scores(self, rows: pd.DataFrame) -> Floats:
        """Return the log-odds, indexed by (point, row)."""
        return _margins(self.path, rows[self.features])


def _margins(path: FairPath, X: pd.DataFrame) -> Floats:
    """Return the log-odds, indexed by (point, row)."""
    return path.coef @ X.to_numpy(float).T + path.intercept[:, None]


def fit_and_count(
    table: pd.DataFrame, features: list[str], n_points: int, also: tuple[str, ...] = ()
) -> Traced:
    """Return a path that is fitted on the even rows, with its counts on the odd rows.

    The table has the columns `group` and `outcome`. `also` names further attributes, whose groups
    are counted but not constrained.
    """
    training = table.iloc[::2]
    held_out = table.iloc[1::2]
    path = fair_path(
        training[features],
        training["outcome"] == "accept",
        sensitive_features=training["group"],
        n_points=n_points,
    )
    labels = (held_out["outcome"] == "accept").to_numpy(np.int8)
    attributes = attributes_from(held_out[["group", *also]], len(held_out))
    margins = _margins(path, held_out[features])
    by_point_and_threshold = People(labels, attributes).count_table(margins, [0.0])
    return Traced(training, held_out, features, path, by_point_and_threshold[:, 0])

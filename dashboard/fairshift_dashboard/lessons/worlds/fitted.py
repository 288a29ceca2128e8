"""Fit on one half of a synthetic table, and count on the other."""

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
    """`counts` is indexed by point, from c = 0 to the unconstrained model, as is `path`."""

    held_out: pd.DataFrame
    features: list[str]
    path: FairPath
    counts: Counts

    def decisions(self, rows: pd.DataFrame) -> Mask:
        return _margins(self.path, rows[self.features]) >= 0


def _margins(path: FairPath, X: pd.DataFrame) -> Floats:
    return path.coef @ X.to_numpy(float).T + path.intercept[:, None]


def fit_and_count(
    people: pd.DataFrame, features: list[str], points: int, also: tuple[str, ...] = ()
) -> Traced:
    """The table has a `group` and an `outcome`. `also` names groups to count but not protect."""
    fit, held = people.iloc[::2], people.iloc[1::2]
    path = fair_path(
        fit[features], fit["outcome"] == "accept", sensitive_features=fit["group"], n_points=points
    )
    labels = (held["outcome"] == "accept").to_numpy(np.int8)
    counted = People(labels, attributes_from(held[["group", *also]], len(held)))
    return Traced(
        held, features, path, counted.count_table(_margins(path, held[features]), [0.0])[:, 0]
    )

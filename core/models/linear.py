"""Logistic models along the path of c."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.arrays import Floats
from fairshift.fairness.constraint import covariance_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.path import FairPath, spaced, trace
from fairshift.fairness.solver import Solver
from fairshift.models.training import Training
from fairshift.tables.encoding import Encoder
from fairshift.tables.labels import POSITIVE
from fairshift.threads import one_thread

L2 = 1.0


@dataclass(frozen=True, eq=False)
class LinearFamily:
    """One model for each point of a frontier. `forced_constant` says c = 0 leaves no choice."""

    encoder: Encoder
    path: FairPath
    forced_constant: bool

    def scorer(self, frame: pd.DataFrame) -> Callable[[int], Floats]:
        X, path = self.encoder.transform(frame), self.path
        return lambda point: expit(X @ path.coef[point] + path.intercept[point])


@one_thread()
def fit_linear(
    training: Training, *, per_group: bool, exact_c: float | None, like: LinearFamily | None = None
) -> LinearFamily:
    """`like` is a family whose grid of c this one shares, so that their points can be pooled."""
    X = training.encoder.transform(training.frame)
    rows = covariance_rows(X, training.people.attributes, per_group=per_group)
    loss = LogisticLoss(X, training.people.labels == POSITIVE, training.loss_weights, L2)

    def grid(largest: float) -> Floats:
        if like is not None:
            return np.append(like.path.c[:-1], np.inf)  # the last point is always unconstrained
        cs = spaced(largest)
        return cs if exact_c is None or exact_c >= largest else np.union1d(cs, exact_c)

    path = trace(Solver(loss, rows), grid)
    return LinearFamily(training.encoder, path, bool(np.abs(path.coef[0]).max(initial=0) < 1e-7))

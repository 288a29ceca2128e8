"""Quality before the labels come: each row's chance of a positive counts as a fraction of a label.

The chance comes from a booster on the score and the features, fitted on the baseline. It assumes
that the same features still lead to the same outcomes (Białek and others, 2024).
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.metrics.counts import Counts
from fairshift.metrics.sampling import Sampling
from fairshift.models.boosting import Booster, fit_booster
from fairshift.models.training import Features
from fairshift.people.encoding import Encoder
from fairshift.people.groups import Attribute, joint_cells
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.questions.monitor.log import Log
from fairshift.reading.columns import Kind

LEAST_OF_EACH = 20  # baseline labels on each side
_MOST_FITTED = 60_000
_MOST_ESTIMATED = 200_000  # rows, over all periods
_LEAST_IN_CELL = 50
_SCORE = "fairshift_score "  # no column ends in a space


@dataclass(frozen=True, eq=False)
class Estimator:
    """Two boosters, each fitted on half of the baseline. A logistic model then recalibrates them
    on the other half, with a term for each group and decision, so that small groups keep their own.
    """

    log: Log
    encoder: Encoder
    boosters: tuple[Booster, ...]
    calibration: LogisticRegression
    knows_refused: bool

    @classmethod
    def fit(cls, log: Log, baseline: Counts) -> "Estimator | None":
        people, rows = log.subject.people, log.baseline_rows
        knows_refused = not baseline.everyone.hides_refused
        rows = rows[people.labels[rows] != UNKNOWN]
        sampling = people.sampling.take(rows)
        rows = rows[sampling.sample(len(rows), _MOST_FITTED, 0)]
        positive = people.labels[rows] == POSITIVE
        if min(positive.sum(), (~positive).sum()) < LEAST_OF_EACH:
            return None
        weights = Sampling(weights=people.sampling.weights).take(rows).masses_of(len(rows))
        frame = _inputs(log, rows)
        encoder = Encoder.fit(frame, {**log.features, _SCORE: Kind.NUMBER})
        X, is_first = encoder.transform(frame), np.arange(len(rows)) % 2 == 0
        boosters, margin = [], np.empty(len(rows))
        for half in (is_first, ~is_first):
            boosters.append(fit_booster(encoder, X[half], positive[half], weights[half], None, 0))
            margin[~half] = _margin(boosters[-1], X[~half])
        calibration = LogisticRegression(solver="newton-cholesky")
        calibration.fit(_terms(log, encoder, rows, X, margin), positive, weights)
        return cls(log, encoder, tuple(boosters), calibration, knows_refused)

    def counts(self, period: Ints) -> Counts:
        """In a large log, from a sample of each group and decision, scaled up to its true size."""
        log, people = self.log, self.log.subject.people.take(period)
        decided = Attribute("", ("", ""), log.decisions[period].astype(np.int32))
        cells, members = joint_cells((decided, *people.attributes))
        most = max(_MOST_ESTIMATED // len(log.rows) // len(members), _LEAST_IN_CELL)
        shuffled = np.random.default_rng(0).permutation(len(period))
        kept = shuffled[pd.Series(cells[shuffled]).groupby(cells[shuffled]).cumcount() < most]
        masses = people.sampling.masses_of(len(period))
        scale = np.bincount(cells, masses) / np.bincount(cells[kept], masses[kept])
        rows, masses = period[kept], masses[kept] * scale[cells[kept]]
        X = self.encoder.transform(_inputs(log, rows))
        margin = np.mean([_margin(booster, X) for booster in self.boosters], axis=0)
        chance = self.calibration.predict_proba(_terms(log, self.encoder, rows, X, margin))[:, 1]
        twice, decisions = people.take(np.tile(kept, 2)), np.tile(log.decisions[rows], 2)
        is_known = self.knows_refused | (decisions == people.favourable_is_positive)
        labels = np.where(is_known, np.repeat([POSITIVE, NEGATIVE], len(kept)), UNKNOWN)
        fractions: Any = np.append(masses * chance, masses * (1 - chance))
        return replace(twice, labels=labels, sampling=Sampling(fractions)).count(decisions)


def _inputs(log: Log, rows: Ints) -> pd.DataFrame:
    return log.frame(rows)[list(log.features)].assign(**{_SCORE: log.scores[rows]})


def _margin(booster: Booster, X: Matrix) -> Floats:
    return logit(np.clip(booster.chance(Features(X, pd.DataFrame())), 1e-6, 1 - 1e-6))


def _terms(log: Log, encoder: Encoder, rows: Ints, X: Matrix, margin: Floats) -> Matrix:
    decided, score = log.decisions[rows], X[:, encoder.span_of(_SCORE)]
    everyone = Attribute.everyone(len(log.decisions))
    cells = (
        sparse.csr_array(
            (np.ones(len(rows)), (np.arange(len(rows)), 2 * each.codes[rows] + decided)),
            (len(rows), 2 * len(each.groups)),
        )
        for each in (everyone, *log.subject.people.attributes)
    )
    return sparse.hstack([sparse.csr_array(margin[:, None]), score, *cells], format="csr")

"""Performance estimation without labels (Białek and others, 2024).

A calibrated model, trained on the baseline's scores and features, gives each later row a
probability p of a positive outcome. The row then counts as p of a positive and 1 − p of a negative,
which gives an expected confusion matrix. This assumes that the same features still lead to the
same outcomes.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.sampling import Sampling
from fairshift.models.boosting import Booster, fit_booster
from fairshift.models.training import Features
from fairshift.people.encoding import Encoder
from fairshift.people.groups import Attribute, joint_cells
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.questions.monitor.log import Log
from fairshift.reading.columns import Kind

LEAST_OF_EACH = 20  # baseline labels of each class; with fewer, nothing is estimated
# These two bound the time that a large log takes.
_MOST_FITTED = 60_000
_MOST_ESTIMATED = 200_000  # rows, over all periods
_LEAST_IN_STRATUM = 50  # rows sampled of each group and decision, however many periods there are
_LEAST_PROBABILITY = 1e-6  # keeps the log-odds finite
_SCORE = "fairshift_score "  # no column of the user's ends in a space


@dataclass(frozen=True, eq=False)
class Estimator:
    """Predicts the probability of a positive outcome, from a row's score and features.

    Two gradient-boosted models are each trained on half of the baseline. A logistic regression
    recalibrates their out-of-fold log-odds, with a term for each group and decision, so that small
    groups keep their own rates. Unless it `knows_refused`, the baseline has outcomes only for the
    selected, and none is estimated for the refused.
    """

    log: Log
    encoder: Encoder
    boosters: tuple[Booster, ...]
    calibration: LogisticRegression
    knows_refused: bool

    @classmethod
    def fit(cls, log: Log, baseline: Counts) -> "Estimator | None":
        """Return it trained on the baseline, or None if that has too few labels of a class."""
        people = log.subject.people
        labelled = log.baseline_rows[people.labels[log.baseline_rows] != UNKNOWN]
        rows = labelled[people.sampling.take(labelled).sample(len(labelled), _MOST_FITTED, 0)]
        y = people.labels[rows] == POSITIVE
        if min(y.sum(), (~y).sum()) < LEAST_OF_EACH:
            return None
        weights = Sampling(weights=people.sampling.weights).take(rows).masses_of(len(rows))
        frame = _features_and_score(log, rows)
        encoder = Encoder.fit(frame, {**log.features, _SCORE: Kind.NUMBER})
        X = encoder.transform(frame)

        is_even = np.arange(len(rows)) % 2 == 0
        boosters = []
        out_of_fold = np.empty(len(rows))
        for half in (is_even, ~is_even):
            booster = fit_booster(encoder, X[half], y[half], weights[half], None, 0)
            out_of_fold[~half] = _log_odds(booster, X[~half])
            boosters.append(booster)

        calibration = LogisticRegression(solver="newton-cholesky")
        calibration.fit(_calibration_inputs(log, encoder, rows, X, out_of_fold), y, weights)
        knows_refused = not baseline.everyone.has_selective_labels
        return cls(log, encoder, tuple(boosters), calibration, knows_refused)

    def counts(self, period: Ints) -> Counts:
        """Return the expected counts of the log's rows in `period`, using none of their labels."""
        people = self.log.subject.people.take(period)
        sampled, weights = self._stratified_sample(period, people)
        rows = period[sampled]
        probability = self._probability(rows)

        # Each row is entered twice: as a positive with weight p, and as a negative with 1 − p.
        doubled = people.take(np.tile(sampled, 2))
        decisions = np.tile(self.log.decisions[rows], 2)
        labels = np.repeat([POSITIVE, NEGATIVE], len(sampled))
        if not self.knows_refused:
            is_selected = decisions == people.favourable_is_positive
            labels = np.where(is_selected, labels, UNKNOWN)
        fractions: Any = np.append(weights * probability, weights * (1 - probability))
        return replace(doubled, labels=labels, sampling=Sampling(fractions)).count(decisions)

    def _stratified_sample(self, period: Ints, people: People) -> tuple[Ints, Floats]:
        """Return positions within `period`, and weights that scale them up to the whole period.

        The strata are the combinations of decision and groups. A small one is kept whole.
        """
        decision = Attribute("", ("", ""), self.log.decisions[period].astype(np.int32))
        stratum, strata = joint_cells((decision, *people.attributes))
        quota = max(_MOST_ESTIMATED // len(self.log.rows) // len(strata), _LEAST_IN_STRATUM)
        shuffled = np.random.default_rng(0).permutation(len(period))
        rank_in_stratum = pd.Series(stratum[shuffled]).groupby(stratum[shuffled]).cumcount()
        sampled = shuffled[rank_in_stratum < quota]

        weights = people.sampling.masses_of(len(period))
        scale = np.bincount(stratum, weights) / np.bincount(stratum[sampled], weights[sampled])
        return sampled, weights[sampled] * scale[stratum[sampled]]

    def _probability(self, rows: Ints) -> Floats:
        """Return each row's calibrated probability of a positive outcome."""
        X = self.encoder.transform(_features_and_score(self.log, rows))
        log_odds = np.mean([_log_odds(booster, X) for booster in self.boosters], axis=0)
        inputs = _calibration_inputs(self.log, self.encoder, rows, X, log_odds)
        return self.calibration.predict_proba(inputs)[:, 1]


def _features_and_score(log: Log, rows: Ints) -> pd.DataFrame:
    return log.frame(rows)[list(log.features)].assign(**{_SCORE: log.scores[rows]})


def _log_odds(booster: Booster, X: Matrix) -> Floats:
    probability = booster.probability(Features(X, pd.DataFrame()))
    return logit(np.clip(probability, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))


def _calibration_inputs(
    log: Log, encoder: Encoder, rows: Ints, X: Matrix, log_odds: Floats
) -> Matrix:
    """Return the boosters' log-odds, the log's score, and one-hot columns for group × decision.

    `X` has the encoded `rows`. Everyone counts as a group too, which gives a term for the decision.
    """
    columns = [sparse.csr_array(log_odds[:, None]), X[:, encoder.span_of(_SCORE)]]
    everyone = Attribute.everyone(len(log.decisions))
    for attribute in (everyone, *log.subject.people.attributes):
        cell = 2 * attribute.codes[rows] + log.decisions[rows]
        entries = np.ones(len(rows)), (np.arange(len(rows)), cell)
        columns.append(sparse.csr_array(entries, shape=(len(rows), 2 * len(attribute.groups))))
    return sparse.hstack(columns, format="csr")

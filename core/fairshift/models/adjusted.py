"""Post-processing of the current process's own score.

The score is calibrated to a probability, by isotonic regression and Platt scaling. It is then
tilted as any other classifier is (see `tilted.py`). With inferred groups, the result reads the
score and the features. With the true groups, it comes to a threshold for each group.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from fairshift.arrays import Floats, Ints, Mask
from fairshift.fairness.constraint import Contrast
from fairshift.metrics.operating import Cutoff
from fairshift.models.boosting import Booster, Tree
from fairshift.models.model_path import ModelPath
from fairshift.models.tilted import ChanceModel, TiltedFit, TiltedLearner, TiltedPath
from fairshift.models.training import Features, TodaysCut, Training
from fairshift.notices import Notice, Progress
from fairshift.people.encoding import NumberEncoding
from fairshift.privacy import rounded, spread_of

_KNOTS = 101  # of the calibration curve: one at each percentile
_LEAST_SLOPE = 0.01  # of Platt scaling, so that the curve rises strictly and keeps the ranking
_RANK_LIMITS = (0.002, 0.998)  # keep a rank's logit finite
_TIE_ALLOWANCE = 1e-9  # standard deviations, so that rounding fails no score on the threshold
_CERTAIN = 12.0  # log-odds that stand for a probability of 1
READS_GROUPS = Notice(
    "reads_groups",
    "A threshold for each group reads the protected column at every decision. That may be unlawful "
    "in your field. Take legal advice.",
    warning=True,
)


@dataclass(frozen=True, eq=False)
class CalibratedScore:
    """The probability of a positive, as a strictly rising function of `sign` times one feature.

    That signed feature is the "score" here. The function is linear between its `knots`, where it
    has the probabilities `chances`.
    """

    feature: int
    sign: int
    knots: Floats
    chances: Floats

    @classmethod
    def fit(cls, training: Training) -> "CalibratedScore":
        """Return the calibration of the current process's score against the labels.

        It is the mean of isotonic regression, which follows any shape, and of Platt scaling on the
        ranks, which breaks its ties.
        """
        assert training.today is not None
        column, sign = training.today.column, training.today.sign
        feature = int(training.encoder.span_of(column)[0])
        encoding = training.encoder.encoding_of(column)
        assert isinstance(encoding, NumberEncoding)
        sample, positive = training.labelled()

        all_scores = sign * training.X[:, [feature]].toarray()[:, 0]
        training_rows = np.append(training.learn.rows, training.fair_to.rows)
        sorted_scores = np.sort(all_scores[training_rows])
        knots = np.unique(sign * _round_knots(encoding, sign * sorted_scores))
        knot_ranks = _logit_mid_ranks(knots, sorted_scores)

        scores = all_scores[sample.rows]
        ranks = np.interp(scores, knots, knot_ranks)
        platt = LogisticRegression().fit(ranks[:, None], positive, sample.weights)
        slope = max(platt.coef_.item(), _LEAST_SLOPE)
        by_platt = expit(slope * knot_ranks + platt.intercept_.item())

        isotonic = IsotonicRegression(out_of_bounds="clip").fit(scores, positive, sample.weights)
        return cls(feature, sign, knots, (by_platt + isotonic.predict(knots)) / 2)

    def probability(self, features: Features) -> Floats:
        """Return each row's probability of a positive."""
        return self.at(self.sign * features.X[:, [self.feature]].toarray()[:, 0])

    def at(self, scores: Floats) -> Floats:
        """Return the probability at each of these signed, standardised scores."""
        return np.interp(scores, self.knots, self.chances)


def _logit_mid_ranks(values: Floats, sorted_scores: Floats) -> Floats:
    """Return the logit of the share of the scores below each value, with ties counting half."""
    n_below = np.searchsorted(sorted_scores, values, "left")
    n_at_or_below = np.searchsorted(sorted_scores, values, "right")
    mid_ranks = np.mean([n_below, n_at_or_below], axis=0) / len(sorted_scores)
    return logit(np.clip(mid_ranks, *_RANK_LIMITS))


def _round_knots(encoding: NumberEncoding, standard: Floats) -> Floats:
    """Return the percentiles of a standardised column, rounded in its own units to hide people.

    The ends are rounded outwards, so that the curve rises over every score.
    """
    scores = encoding.own_units(standard)
    percentiles = np.quantile(scores, np.linspace(0, 1, _KNOTS))
    spread = spread_of(scores)
    lowest = rounded(percentiles[:1], spread, way=np.floor)
    inner = rounded(percentiles[1:-1], spread, way=np.rint)
    highest = rounded(percentiles[-1:], spread, way=np.ceil)
    return encoding.standard(np.hstack([lowest, inner, highest]))


@dataclass(frozen=True, eq=False)
class AdjustedFit(TiltedFit):
    """With no tilt and at the current selection rate, it decides just as the current process."""

    def path_at(self, shares: Floats, cutoff: Cutoff) -> TiltedPath:
        """Return the tilted path, marked as unable to score a row that lacks the current score."""
        return replace(super().path_at(shares, cutoff), required=(self._today.column,))

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        """Return the threshold for each selection rate.

        With no tilt and at the current rate, it is the current threshold, calibrated.
        """
        thresholds = super().thresholds(path, point, rates)
        assert isinstance(path, TiltedPath)
        if path.tilts[point].any():
            return thresholds

        today = self._today
        calibration = self.forest.label
        encoding = self.training.encoder.encoding_of(today.column)
        assert isinstance(calibration, CalibratedScore)
        assert isinstance(encoding, NumberEncoding)
        standard_threshold = (today.threshold - encoding.mean) / encoding.scale
        score = today.sign * (standard_threshold - _TIE_ALLOWANCE)
        return np.where(rates == today.rate, calibration.at(np.array([score])), thresholds)

    @property
    def _today(self) -> TodaysCut:
        assert self.training.today is not None
        return self.training.today


@dataclass(frozen=True, kw_only=True)
class AdjustedLearner(TiltedLearner):
    """Post-processing whose model of the label is the current process's calibrated score."""

    fit_label: Callable[[Training], ChanceModel] = CalibratedScore.fit
    can_augment: bool = False
    inner_folds: int = 2  # only the groups are modelled, and half of the rows does for that

    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> list[TiltedFit]:
        return [AdjustedFit(**vars(fit)) for fit in super().fit(training, folds, progress)]


def fit_known_group(training: Training, contrast: Contrast, usable: Mask, group: int) -> Booster:
    """Return a model of one group that reads it off the protected columns, with a single tree.

    The encoder has only those columns and the current score. A person whose group is not in the
    `contrast` gets this group's share as their probability, so no tilt moves them. `usable` marks,
    among the contrast's rows, those that make up `training.fair_to`.
    """
    assert training.today is not None
    codes = contrast.members[usable]
    is_compared = contrast.share[codes] > 0
    certain_log_odds = np.where(codes == group, _CERTAIN, -_CERTAIN)
    log_odds = np.where(is_compared, certain_log_odds, logit(contrast.share[group]))

    n_features = training.X.shape[1]
    score_features = training.encoder.span_of(training.today.column)
    protected = np.setdiff1d(np.arange(n_features), score_features)
    X = training.X[training.fair_to.rows][:, protected].toarray()
    nodes = DecisionTreeRegressor(random_state=0).fit(X, log_odds).tree_

    # scikit-learn marks a leaf with negative indices, and `Tree` with zeros.
    is_leaf = nodes.children_left < 0
    tree = Tree(
        input=protected[np.maximum(nodes.feature, 0)],
        value=np.where(is_leaf, nodes.value[:, 0, 0], nodes.threshold),
        left=np.maximum(nodes.children_left, 0),
        right=np.maximum(nodes.children_right, 0),
    )
    return Booster(np.arange(n_features), np.ones(n_features), baseline=0.0, trees=(tree,))

"""Today's score, adjusted: calibrated to a chance, and then tilted as trees are.

With inferred groups it reads the score and the features. With the true groups it comes to a
threshold for each group.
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

_KNOTS = 101
_FLATTEST = 0.01
_HAIR = 1e-9  # of a standard deviation
_CERTAIN = 12.0  # log-odds
READS_GROUPS = Notice(
    "reads_groups",
    "A threshold for each group reads the protected column at every decision. That may be unlawful "
    "in your field. Take legal advice.",
    warning=True,
)


@dataclass(frozen=True, eq=False)
class CalibratedScore:
    """The chance of a positive: a strictly rising function of `sign` times one feature."""

    feature: int
    sign: int
    knots: Floats
    chances: Floats

    @classmethod
    def fit(cls, training: Training) -> "CalibratedScore":
        """The mean of isotonic regression, which follows any shape, and of Platt scaling on the
        ranks, which breaks its ties.
        """
        assert training.today is not None
        feature, sign = training.encoder.span_of(training.today.column)[0], training.today.sign
        sample, positive = training.labelled()
        everyone = sign * training.X[:, [feature]].toarray()[:, 0]
        pool = np.sort(everyone[np.append(training.learn.rows, training.fair_to.rows)])
        encoding = training.encoder.encoding_of(training.today.column)
        assert isinstance(encoding, NumberEncoding)
        knots = np.unique(sign * _round_knots(encoding, sign * pool))
        ends = (np.searchsorted(pool, knots, "left"), np.searchsorted(pool, knots, "right"))
        ranks = logit(np.clip(np.mean(ends, axis=0) / len(pool), 0.002, 0.998))
        scores = everyone[sample.rows]
        platt = LogisticRegression().fit(
            np.interp(scores, knots, ranks)[:, None], positive, sample.weights
        )
        smooth = expit(max(platt.coef_.item(), _FLATTEST) * ranks + platt.intercept_.item())
        steps = IsotonicRegression(out_of_bounds="clip").fit(scores, positive, sample.weights)
        return cls(int(feature), sign, knots, (smooth + steps.predict(knots)) / 2)

    def chance(self, features: Features) -> Floats:
        return self.at(self.sign * features.X[:, [self.feature]].toarray()[:, 0])

    def at(self, scores: Floats) -> Floats:
        return np.interp(scores, self.knots, self.chances)


def _round_knots(encoding: NumberEncoding, standard: Floats) -> Floats:
    """The ends are rounded outwards, so that the curve rises over every score."""
    scores = encoding.own_units(standard)
    quantiles, spread = np.quantile(scores, np.linspace(0, 1, _KNOTS)), spread_of(scores)
    parts = ((quantiles[:1], np.floor), (quantiles[1:-1], np.rint), (quantiles[-1:], np.ceil))
    return encoding.standard(np.hstack([rounded(part, spread, way=way) for part, way in parts]))


@dataclass(frozen=True, eq=False)
class AdjustedFit(TiltedFit):
    """With no tilt and at today's rate, its decisions are exactly today's."""

    def path_at(self, shares: Floats, cutoff: Cutoff) -> TiltedPath:
        return replace(super().path_at(shares, cutoff), required=(self._today.column,))

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        found, label = super().thresholds(path, point, rates), self.forest.label
        assert isinstance(path, TiltedPath)
        assert isinstance(label, CalibratedScore)
        if path.tilts[point].any():
            return found
        today, encoding = self._today, self.training.encoder.encoding_of(self._today.column)
        assert isinstance(encoding, NumberEncoding)
        cut = today.sign * ((today.threshold - encoding.mean) / encoding.scale - _HAIR)
        return np.where(rates == today.rate, label.at(np.array([cut])), found)

    @property
    def _today(self) -> TodaysCut:
        assert self.training.today is not None
        return self.training.today


@dataclass(frozen=True, kw_only=True)
class AdjustedLearner(TiltedLearner):
    fit_label: Callable[[Training], ChanceModel] = CalibratedScore.fit
    can_augment: bool = False
    inner_folds: int = 2  # only the groups are modelled, and half of the rows does for that

    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> list[TiltedFit]:
        return [AdjustedFit(**vars(each)) for each in super().fit(training, folds, progress)]


def fit_known_group(training: Training, contrast: Contrast, usable: Mask, group: int) -> Booster:
    """One tree that reads the group off the protected columns. Anyone else leans neither way."""
    assert training.today is not None
    codes, width = contrast.members[usable], training.X.shape[1]
    member = np.where(codes == group, _CERTAIN, -_CERTAIN)
    target = np.where(contrast.share[codes] > 0, member, logit(contrast.share[group]))
    protected = np.setdiff1d(np.arange(width), training.encoder.span_of(training.today.column))
    X = training.X[training.fair_to.rows][:, protected].toarray()
    nodes = DecisionTreeRegressor(random_state=0).fit(X, target).tree_
    is_leaf = nodes.children_left < 0
    tree = Tree(
        protected[np.maximum(nodes.feature, 0)],
        np.where(is_leaf, nodes.value[:, 0, 0], nodes.threshold),
        np.maximum(nodes.children_left, 0),
        np.maximum(nodes.children_right, 0),
    )
    return Booster(np.arange(width), np.ones(width), 0.0, (tree,))

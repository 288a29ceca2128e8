"""One unconstrained model of either kind, for comparing ways to train it."""

from scipy.special import expit

from fairshift.arrays import Floats, Ints
from fairshift.models.boosting import Booster, fit_booster
from fairshift.models.linear import fit_unconstrained, for_new
from fairshift.models.training import ModelKind, Training


def fit_label_booster(training: Training) -> Booster:
    sample, positive = training.labelled()
    data = training.data
    is_new = None if training.is_new is None else training.is_new[sample.rows]
    X = data.X[sample.rows]
    return fit_booster(data.encoder, X, positive, sample.weights, is_new, training.seed)


def plain_scores(training: Training, kind: ModelKind, rows: Ints) -> Floats:
    X = training.data.X[rows]
    if kind is ModelKind.TREES:
        return fit_label_booster(training).chance(X)
    coef, intercept = for_new(training, *fit_unconstrained(training))
    return expit(X @ coef + intercept)

"""The one place that knows which kinds of model there are."""

from functools import partial

from sklearn.base import BaseEstimator

from fairshift.models.boosting import fit_label_booster
from fairshift.models.estimators import estimator_name, fit_estimator, reads_columns
from fairshift.models.linear import LogisticLearner
from fairshift.models.model_path import Learner
from fairshift.models.tilted import TiltedLearner
from fairshift.models.training import INNER_FOLDS
from fairshift.options import ModelKind

LEARNERS: dict[ModelKind, Learner] = {
    ModelKind.LOGISTIC: LogisticLearner(),
    # Small trees overfit in inverse proportion to their rows. Deep ones do however many there are.
    ModelKind.TREES: TiltedLearner(
        "Boosted trees", fit_label_booster, memorised=1 - 1 / INNER_FOLDS
    ),
}


def learner_for(model: ModelKind | BaseEstimator) -> Learner:
    if isinstance(model, ModelKind):
        return LEARNERS[model]
    return TiltedLearner(
        estimator_name(model), partial(fit_estimator, model), not reads_columns(model)
    )

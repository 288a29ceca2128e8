"""The one place that knows which kinds of model there are."""

from functools import partial

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from fairshift.enums import ModelKind
from fairshift.models.additive import AdditiveLearner
from fairshift.models.adjusted import READS_GROUPS, AdjustedLearner, fit_known_group
from fairshift.models.boosting import fit_label_booster
from fairshift.models.estimators import estimator_name, fit_estimator
from fairshift.models.linear import LinearLearner
from fairshift.models.model_path import Inputs, Learner
from fairshift.models.own_columns import reads_columns
from fairshift.models.tilted import TiltedLearner

LEARNERS: dict[ModelKind, Learner] = {
    ModelKind.ADDITIVE: AdditiveLearner(),
    ModelKind.LOGISTIC: LinearLearner(),
    ModelKind.TREES: TiltedLearner(name="Boosted trees", fit_label=fit_label_booster),
    ModelKind.ADJUSTED: AdjustedLearner(
        name="Current score, adjusted", reads=Inputs.FEATURES | Inputs.TODAY
    ),
    ModelKind.BY_GROUP: AdjustedLearner(
        name="A threshold for each group",
        fit_group=fit_known_group,
        reads=Inputs.TODAY | Inputs.GROUPS,
        cautions=(READS_GROUPS,),
    ),
}


def learner_for(model: ModelKind | BaseEstimator) -> Learner:
    """Return the learner of one of our kinds, or one that post-processes a user's classifier."""
    if isinstance(model, ModelKind):
        return LEARNERS[model]
    return TiltedLearner(
        name=estimator_name(model),
        fit_label=partial(fit_estimator, model),
        always_overfits=True,
        is_thread_safe=False,
        can_augment=not reads_columns(model),
        is_frozen=isinstance(model, FrozenEstimator),
    )

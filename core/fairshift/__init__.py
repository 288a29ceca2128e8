"""Fair classification, and what it costs. Whatever is not exported here is private."""

from fairshift.fairness.estimator import FairLinearClassifier, fair_path
from fairshift.metrics.scorecard import scorecard
from fairshift.shift.adapters import FeatureAugmentation, SelectionAdaptation
from fairshift.shift.augmentation import augment
from fairshift.shift.weights import selection_weights
from fairshift.storage.loader import load_model

__all__ = [
    "FairLinearClassifier",
    "FeatureAugmentation",
    "SelectionAdaptation",
    "augment",
    "fair_path",
    "load_model",
    "scorecard",
    "selection_weights",
]

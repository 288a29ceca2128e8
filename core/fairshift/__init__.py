"""Fair classification, and what it costs. Whatever is not exported here is private."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from fairshift.pickles.moved_modules import MovedModules

if TYPE_CHECKING:
    from fairshift.fairness.estimator import FairLinearClassifier, fair_path
    from fairshift.metrics.scorecard import scorecard
    from fairshift.rechecking import recheck
    from fairshift.shift.adapters import FeatureAugmentation, SelectionAdaptation
    from fairshift.shift.augmentation import augment
    from fairshift.shift.weights import selection_weights
    from fairshift.storage.model_file import load_model
    from fairshift.study import Study

__all__ = [
    "FairLinearClassifier",
    "FeatureAugmentation",
    "SelectionAdaptation",
    "Study",
    "augment",
    "fair_path",
    "load_model",
    "recheck",
    "scorecard",
    "selection_weights",
]

# Each is imported on first use, so that `fairshift --help` need not wait for scikit-learn.
_HOMES = {
    "FairLinearClassifier": "fairness.estimator",
    "FeatureAugmentation": "shift.adapters",
    "SelectionAdaptation": "shift.adapters",
    "Study": "study",
    "augment": "shift.augmentation",
    "fair_path": "fairness.estimator",
    "load_model": "storage.model_file",
    "recheck": "rechecking",
    "scorecard": "metrics.scorecard",
    "selection_weights": "shift.weights",
}

sys.meta_path.append(MovedModules())  # for results that an earlier release pickled


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fairshift' has no attribute {name!r}")
        return getattr(import_module(f"fairshift.{_HOMES[name]}"), name)

"""Fair classification, and what it costs. Whatever is not exported here is private."""

from fairshift.fairness.estimator import FairLinearClassifier, fair_path
from fairshift.metrics.scorecard import scorecard

__all__ = ["FairLinearClassifier", "fair_path", "scorecard"]

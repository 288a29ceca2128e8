"""The covariance constraint, its solver and the estimators."""

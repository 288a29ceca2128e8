"""The lessons, in teaching order."""

from fairshift_dashboard.lessons import (
    accuracy,
    augmentation,
    average,
    boundary,
    decay,
    feedback,
    impossibility,
    precision,
    proxy,
    representation,
    reweighting,
    turning,
)

LESSONS = (
    accuracy.LESSON,
    precision.LESSON,
    proxy.LESSON,
    boundary.LESSON,
    average.LESSON,
    impossibility.LESSON,
    feedback.LESSON,
    representation.LESSON,
    reweighting.LESSON,
    augmentation.LESSON,
    decay.LESSON,
    turning.LESSON,
)

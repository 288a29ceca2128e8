"""What a model learns from, and whom it must be fair to."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.metrics.counts import People
from fairshift.notices import InputError
from fairshift.tables.encoding import Encoder
from fairshift.tables.labels import POSITIVE, UNKNOWN


class ModelKind(StrEnum):
    LOGISTIC = "logistic"
    TREES = "trees"


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Ints
    weights: Floats

    @classmethod
    def of(cls, rows: Ints, weight: float = 1.0) -> "Sample":
        return cls(rows, np.full(len(rows), weight))

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(np.append(self.rows, other.rows), np.append(self.weights, other.weights))

    def where(self, kept: Mask) -> "Sample":
        return Sample(self.rows[kept], self.weights[kept])


@dataclass(frozen=True, eq=False)
class Encoded:
    """Every row of a cohort, through an encoder that saw only rows that may be fitted on."""

    encoder: Encoder
    X: Matrix
    people: People


@dataclass(frozen=True, eq=False)
class Training:
    """With `is_new`, which covers every row, the model learns both domains and serves the new."""

    data: Encoded
    learn: Sample
    fair_to: Sample
    is_new: Mask | None = None
    seed: int = 0

    @classmethod
    def on(cls, data: Encoded, rows: Ints, seed: int) -> "Training":
        """Learn from these rows, and be fair to the same."""
        return cls(data, Sample.of(rows), Sample.of(rows), seed=seed)

    def labelled(self) -> tuple[Sample, Mask]:
        """The rows that the loss counts, and which of them are positive."""
        labels = self.data.people.labels
        sample = self.learn.where(labels[self.learn.rows] != UNKNOWN)
        positive = labels[sample.rows] == POSITIVE
        if positive.all() or not positive.any():
            raise InputError(
                "Once rows are held out for scoring, those left to learn from have only one "
                "value of the label. Add rows with the rarer value."
            )
        return sample, positive

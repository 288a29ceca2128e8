"""What a model learns from, and whom it must be fair to."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.fairness.constraint import Contrast, notion_contrasts
from fairshift.fairness.notions import Notion
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.notices import InputError
from fairshift.tables.encoding import Encoder
from fairshift.tables.labels import POSITIVE, UNKNOWN

INNER_FOLDS = 3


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
    people: LabelsAndGroups
    person_ids: Ints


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

    def contrasts(self, notion: Notion) -> list[Contrast]:
        return notion_contrasts(
            self.data.people.take(self.fair_to.rows), self.fair_to.weights, notion
        )

    def folds(self) -> list[tuple["Training", Mask]]:
        """Trainings that each leave out a part of `fair_to`, and that part."""
        rows, person_ids = self.fair_to.rows, self.data.person_ids
        positions = spread_positions(self.data.people.labels[rows], person_ids[rows], self.seed + 1)
        fold_of = (positions * INNER_FOLDS).astype(int)
        folds = []
        for held in (fold_of == at for at in np.unique(fold_of)):
            learn = self.learn.where(~np.isin(person_ids[self.learn.rows], person_ids[rows[held]]))
            folds.append((replace(self, learn=learn, fair_to=self.fair_to.where(~held)), held))
        return folds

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


def spread_positions(labels: Ints, person_ids: Ints, seed: int) -> Floats:
    """Spread each label's people evenly over (0, 1), in random order.

    Any stretch of that range is then a stratified sample, however rare a label is. A person with
    several rows has one position, and goes by the label of the first.
    """
    _, first, person = np.unique(person_ids, return_index=True, return_inverse=True)
    labels = labels[first]
    order = np.random.default_rng(seed).permutation(len(first))
    positions = np.empty(len(first))
    for label in np.unique(labels):
        alike = order[labels[order] == label]
        positions[alike] = (np.arange(len(alike)) + 0.5) / len(alike)
    return positions[person]

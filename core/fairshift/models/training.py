"""What a model learns from, and whom it must be fair to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.enums import Direction, Notion
from fairshift.fairness.closing import HeldRate
from fairshift.fairness.constraint import Contrast, notion_contrasts
from fairshift.metrics.counts import People
from fairshift.metrics.operating import Cutoff
from fairshift.notices import InputError
from fairshift.people.encoding import Encoder
from fairshift.people.labels import POSITIVE, UNKNOWN

INNER_FOLDS = 3
_ROWS_FOR_QUANTILE = 50_000


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Ints
    weights: Floats

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(np.append(self.rows, other.rows), np.append(self.weights, other.weights))

    @property
    def enough(self) -> slice:
        """Evenly spread rows that fix a quantile to about a quarter of a point."""
        return slice(None, None, 1 + len(self.rows) // _ROWS_FOR_QUANTILE)

    def thinned(self, most: int) -> "Sample":
        """A random few of the rows, which weigh as much as all of them did."""
        if len(self.rows) <= most:
            return self
        kept = np.sort(np.random.default_rng(0).choice(len(self.rows), most, replace=False))
        return Sample(self.rows[kept], self.weights[kept] * len(self.rows) / most)

    def where(self, kept: Mask) -> "Sample":
        return Sample(self.rows[kept], self.weights[kept])


@dataclass(frozen=True, eq=False)
class Features:
    """Some rows as a model reads them: encoded, and in the table's own columns."""

    X: Matrix
    columns: pd.DataFrame

    def __getitem__(self, rows: Ints) -> "Features":
        return Features(self.X[rows], self.columns.iloc[rows])


@dataclass(frozen=True)
class TodaysCut:
    """Today's scores favour the share `rate` at `threshold`.

    With a `sign` of −1, low is positive.
    """

    column: str
    sign: int
    threshold: float
    rate: float


@dataclass(frozen=True, eq=False)
class Training:
    """Every row of a table, which of them a model learns from, and the constraint on it.

    The encoder has `seen` only rows that may be fitted on. With `is_new`, which covers every row,
    the model learns both domains and serves the new. `per_group` scales each covariance by its
    group's size, and `exact_c` adds a point to the path.
    """

    encoder: Encoder
    features: Features
    people: People
    person_ids: Ints
    seen: Ints
    learn: Sample
    fair_to: Sample
    is_new: Mask | None = None
    seed: int = 0
    notion: Notion = Notion.PARITY
    per_group: bool = False
    exact_c: float | None = None
    today: TodaysCut | None = None
    directions: Mapping[str, Direction] = field(default_factory=dict)
    settled: list[Contrast] | None = None  # a fold's contrasts have the groups of the whole

    @property
    def X(self) -> Matrix:
        return self.features.X

    def contrasts(self) -> list[Contrast]:
        if self.settled is not None:
            return self.settled
        people = self.people.take(self.fair_to.rows)
        return notion_contrasts(people, self.fair_to.weights, self.notion)

    def held_rate(self, cutoff: Cutoff) -> HeldRate | None:
        share = cutoff.positive_share
        return None if share is None else HeldRate(share, self.fair_to.weights)

    def held_out(self, sample: Sample, rows: Ints) -> Mask:
        """Which of a sample's rows belong to the people of these."""
        return np.isin(self.person_ids[sample.rows], self.person_ids[rows])

    def learning_without(self, rows: Ints) -> "Training":
        return replace(self, learn=self.learn.where(~self.held_out(self.learn, rows)))

    def without(self, rows: Ints) -> "Training":
        """For a model that is to score these rows. The encoder, which saw no label, stays."""
        kept = self.with_every_group(~self.held_out(self.fair_to, rows))
        return self.learning_without(rows).fair_to_only(kept)

    def with_every_group(self, kept: Mask) -> Mask:
        """A group of one or two can lie wholly in one fold, and then stays."""
        return np.any([kept, *(each.lost_without(kept) for each in self.contrasts())], axis=0)

    def fair_to_only(self, kept: Mask) -> "Training":
        settled = [each.among(kept) for each in self.contrasts()]
        return replace(self, fair_to=self.fair_to.where(kept), settled=settled)

    def inner_folds(self, number: int) -> list[Ints]:
        """The rows of `fair_to`, in so many parts."""
        rows = self.fair_to.rows
        positions = spread_positions(self.people.labels[rows], self.person_ids[rows], self.seed + 1)
        fold_of = (positions * number).astype(int)
        return [rows[fold_of == at] for at in np.unique(fold_of)]

    def labelled(self) -> tuple[Sample, Mask]:
        """The rows that the loss counts, and which of them are positive."""
        labels = self.people.labels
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

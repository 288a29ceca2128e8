"""The rows that a model is trained on, and the rows that its fairness constraint is built on.

The two differ under shift, where a model is trained on old rows and must be fair to new ones. Folds
are stratified by label and grouped by person, so that nobody is on both sides of a split.
"""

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
from fairshift.people.labels import POSITIVE, UNKNOWN, Outcome

INNER_FOLDS = 3  # for tuning, where there are no outer folds to share
_ROWS_FOR_QUANTILE = 50_000  # these fix a quantile to about a quarter of a percentage point


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a table, by index, each with a weight."""

    rows: Ints
    weights: Floats

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(np.append(self.rows, other.rows), np.append(self.weights, other.weights))

    @property
    def enough(self) -> slice:
        """A slice that picks evenly spread rows of the sample: enough to estimate a quantile."""
        return slice(None, None, 1 + len(self.rows) // _ROWS_FOR_QUANTILE)

    def thinned(self, most: int) -> "Sample":
        """Return at most so many rows, drawn at random, and weighted up to stand for them all."""
        if len(self.rows) <= most:
            return self
        kept = np.sort(np.random.default_rng(0).choice(len(self.rows), most, replace=False))
        return Sample(self.rows[kept], self.weights[kept] * len(self.rows) / most)

    def where(self, kept: Mask) -> "Sample":
        return Sample(self.rows[kept], self.weights[kept])


@dataclass(frozen=True, eq=False)
class Features:
    """Some rows as a model reads them: encoded in `X`, and as the table's own `columns`."""

    X: Matrix
    columns: pd.DataFrame

    def __getitem__(self, rows: Ints) -> "Features":
        return Features(self.X[rows], self.columns.iloc[rows])


@dataclass(frozen=True)
class TodaysCut:
    """The current process: its scores in `column` have the selection `rate` at `threshold`.

    With a `sign` of −1, a low score is positive.
    """

    column: str
    sign: int
    threshold: float
    rate: float


@dataclass(frozen=True, eq=False)
class Training:
    """Every row of a table, which of them a model is trained on, and the constraint on it.

    The loss is on the rows in `learn`, and the fairness constraint on those in `fair_to`. The
    encoder has `seen` only rows that may be trained on. With `is_new`, which covers every row, the
    model is trained on both domains by feature augmentation, and scores as for the new.

    `per_group` divides each covariance by the variance of its group's indicator. `exact_c` adds a
    point to the path. `directions` are the user's monotonicity constraints, by column.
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
    outcome: Outcome | None = None  # the label's values, to match a frozen model's classes to

    @property
    def X(self) -> Matrix:
        return self.features.X

    def contrasts(self) -> list[Contrast]:
        """Return the comparisons between groups that the constraint makes, on `fair_to`."""
        if self.settled is not None:
            return self.settled
        people = self.people.take(self.fair_to.rows)
        return notion_contrasts(people, self.fair_to.weights, self.notion)

    def held_rate(self, cutoff: Cutoff) -> HeldRate | None:
        """Return the rate that the cutoff holds fixed, or None if it is a fixed threshold."""
        share = cutoff.positive_share
        return None if share is None else HeldRate(share, self.fair_to.weights)

    def held_out(self, sample: Sample, rows: Ints) -> Mask:
        """Mark those of the sample's rows that belong to any person who has one of `rows`."""
        return np.isin(self.person_ids[sample.rows], self.person_ids[rows])

    def learning_without(self, rows: Ints) -> "Training":
        """Return this training with the people of these rows left out of the loss alone."""
        is_held_out = self.held_out(self.learn, rows)
        return replace(self, learn=self.learn.where(~is_held_out))

    def without(self, rows: Ints) -> "Training":
        """Return the training for a model that is to score these rows.

        Their people leave both the loss and the constraint. The encoder, which saw no label, stays.
        """
        kept = self.with_every_group(~self.held_out(self.fair_to, rows))
        return self.learning_without(rows).fair_to_only(kept)

    def with_every_group(self, kept: Mask) -> Mask:
        """Return this mask of `fair_to`, with the rows of any group that it would wholly drop.

        A group of one or two can lie wholly in one fold, and the constraint still needs it.
        """
        dropped_groups = [contrast.lost_without(kept) for contrast in self.contrasts()]
        return np.any([kept, *dropped_groups], axis=0)

    def fair_to_only(self, kept: Mask) -> "Training":
        """Return this training with its constraint on only the `kept` rows of `fair_to`."""
        settled = [contrast.among(kept) for contrast in self.contrasts()]
        return replace(self, fair_to=self.fair_to.where(kept), settled=settled)

    def inner_folds(self, number: int) -> list[Ints]:
        """Return the rows of `fair_to` in so many folds, stratified and grouped by person."""
        rows = self.fair_to.rows
        positions = stratified_positions(
            self.people.labels[rows], self.person_ids[rows], self.seed + 1
        )
        fold_of_row = (positions * number).astype(int)
        return [rows[fold_of_row == fold] for fold in np.unique(fold_of_row)]

    def labelled(self) -> tuple[Sample, Mask]:
        """Return the rows of `learn` that have a label, and which of those are positive."""
        labels = self.people.labels
        sample = self.learn.where(labels[self.learn.rows] != UNKNOWN)
        positive = labels[sample.rows] == POSITIVE
        if positive.all() or not positive.any():
            raise InputError(
                "Once rows are held out for scoring, those left to train on have only one "
                "value of the label. Add rows with the rarer value."
            )
        return sample, positive


def stratified_positions(labels: Ints, person_ids: Ints, seed: int) -> Floats:
    """Return a position in (0, 1) for each row, with each label's people spread evenly at random.

    Any stretch of that range is then a stratified sample, however rare a label is. A person with
    several rows has one position, and goes by the label of the first.
    """
    _, first_rows, person_of_row = np.unique(person_ids, return_index=True, return_inverse=True)
    person_labels = labels[first_rows]
    shuffled_people = np.random.default_rng(seed).permutation(len(first_rows))
    positions = np.empty(len(first_rows))
    for label in np.unique(person_labels):
        people = shuffled_people[person_labels[shuffled_people] == label]
        positions[people] = (np.arange(len(people)) + 0.5) / len(people)
    return positions[person_of_row]

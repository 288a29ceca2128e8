"""The evaluation plan: which rows fit, which choose and which are scored."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fairshift.analyses.cohort import Cohort, Origin
from fairshift.arrays import Floats, Ints
from fairshift.tables.labels import UNKNOWN

HELD_OUT = 0.3
LEAST_FOR_HOLDOUT = 5000
FOLDS = 5
INNER_FOLDS = 3


class Scoring(Enum):
    HELD_OUT = auto()
    OUT_OF_FOLD = auto()
    TEST_FILE = auto()
    NEW_HELD_OUT = auto()


@dataclass(frozen=True, eq=False)
class Fold:
    fit: Ints
    scored: Ints


@dataclass(frozen=True, eq=False)
class Plan:
    """`final` are the rows of the model that a user takes away."""

    scoring: Scoring
    folds: tuple[Fold, ...]
    final: Ints

    @property
    def scored(self) -> Ints:
        return np.concatenate([fold.scored for fold in self.folds])


def make_plan(cohort: Cohort, seed: int) -> Plan:
    test = cohort.rows_from(Origin.TEST)
    rows = np.flatnonzero(cohort.origin != Origin.TEST)
    if len(test):
        return Plan(Scoring.TEST_FILE, (Fold(rows, test),), rows)
    if not cohort.has_new:
        return plan_within(cohort, rows, seed)
    # One split, whatever the size: out of fold, every row would have a say in the recommendation.
    new = cohort.rows_from(Origin.NEW)
    informative = np.sum(cohort.people.labels[new] != UNKNOWN) or len(new)
    scored = hold_out(
        cohort, new, seed, HELD_OUT if informative >= LEAST_FOR_HOLDOUT else 0.5
    ).scored
    fold = Fold(np.setdiff1d(rows, scored), scored)
    return Plan(Scoring.NEW_HELD_OUT, (fold,), fold.fit)


def plan_within(cohort: Cohort, rows: Ints, seed: int) -> Plan:
    if len(rows) < LEAST_FOR_HOLDOUT:
        return Plan(Scoring.OUT_OF_FOLD, cross_folds(cohort, rows, FOLDS, seed), rows)
    fold = hold_out(cohort, rows, seed)
    return Plan(Scoring.HELD_OUT, (fold,), fold.fit)


def hold_out(cohort: Cohort, rows: Ints, seed: int, share: float = HELD_OUT) -> Fold:
    held = spread_positions(cohort, rows, seed) < share
    return Fold(rows[~held], rows[held])


def validation_folds(cohort: Cohort, rows: Ints, seed: int) -> tuple[Fold, ...]:
    """Rows to choose on, from among those that may be fitted on."""
    folds = cross_folds(cohort, rows, INNER_FOLDS, seed + 1)
    return folds if len(rows) < LEAST_FOR_HOLDOUT else folds[:1]


def cross_folds(cohort: Cohort, rows: Ints, folds: int, seed: int) -> tuple[Fold, ...]:
    fold_of = (spread_positions(cohort, rows, seed) * folds).astype(int)
    return tuple(Fold(rows[fold_of != at], rows[fold_of == at]) for at in np.unique(fold_of))


def spread_positions(cohort: Cohort, rows: Ints, seed: int) -> Floats:
    """Spread each label's rows evenly over (0, 1), in random order.

    Any stretch of that range is then a stratified sample, however rare a label is.
    """
    labels = cohort.people.labels[rows]
    order = np.random.default_rng(seed).permutation(len(rows))
    positions = np.empty(len(rows))
    for label in np.unique(labels):
        alike = order[labels[order] == label]
        positions[alike] = (np.arange(len(alike)) + 0.5) / len(alike)
    return positions

"""The evaluation plan: which rows fit, and which are scored."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fairshift.analyses.cohort import Cohort, Origin
from fairshift.arrays import Floats, Ints

HELD_OUT = 0.3
LEAST_FOR_HOLDOUT = 5000
FOLDS = 5


class Scoring(Enum):
    HELD_OUT = auto()
    OUT_OF_FOLD = auto()
    TEST_FILE = auto()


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
    rows, test = cohort.rows_from(Origin.MAIN), cohort.rows_from(Origin.TEST)
    if len(test):
        return Plan(Scoring.TEST_FILE, (Fold(rows, test),), rows)
    if len(rows) < LEAST_FOR_HOLDOUT:
        return Plan(Scoring.OUT_OF_FOLD, cross_folds(cohort, rows, FOLDS, seed), rows)
    held = _positions(cohort, rows, seed) < HELD_OUT
    return Plan(Scoring.HELD_OUT, (Fold(rows[~held], rows[held]),), rows[~held])


def cross_folds(cohort: Cohort, rows: Ints, folds: int, seed: int) -> tuple[Fold, ...]:
    fold_of = (_positions(cohort, rows, seed) * folds).astype(int)
    return tuple(Fold(rows[fold_of != at], rows[fold_of == at]) for at in np.unique(fold_of))


def _positions(cohort: Cohort, rows: Ints, seed: int) -> Floats:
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

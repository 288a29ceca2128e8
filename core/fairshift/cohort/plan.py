"""The evaluation plan: which rows train a model, which validate it, and which score it.

By default it is five-fold cross-validation, stratified by label and grouped by person, which stops
once enough rows are scored. A test file, or a split by date, gives a single fold instead. With a
new population only its rows are scored, and the old rows join every training set.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.cohort.cohort import Cohort, Origin, RowCounts
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import Cutoff, CutoffKind, OperatingPoint
from fairshift.models.training import INNER_FOLDS
from fairshift.notices import InputError, Notice, counted
from fairshift.people.labels import UNKNOWN
from fairshift.reading.table import as_numbers
from fairshift.text import Column, Text

HELD_OUT = 0.3  # the share that a single split holds out
FOLDS = 5
ENOUGH_SCORED = 20_000  # labelled rows; each further fold costs a fit, and narrows intervals little
_ENOUGH_TO_VALIDATE = 5000  # rows, from which one validation fold serves in place of all


class Scoring(Enum):
    """Which rows are scored."""

    HELD_OUT = auto()  # random folds
    LATEST = auto()  # the people who appear last
    TEST_FILE = auto()
    NEW_HELD_OUT = auto()  # held-out rows of the new population


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows that a model is trained on, and those that it is scored on."""

    fit: Ints
    scored: Ints


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds, and the `final` rows: those that train the model which a user takes away.

    `unused` counts the rows that are on neither side of the split.
    """

    scoring: Scoring
    folds: tuple[Fold, ...]
    final: Ints
    unused: int = 0

    @property
    def scored(self) -> Ints:
        """The scored rows, fold after fold."""
        return np.concatenate([fold.scored for fold in self.folds])

    @property
    def is_cross_fitted(self) -> bool:
        """Whether each fold has a model of its own, and the one taken away is a refit."""
        return len(self.folds) > 1

    def row_counts(self, cohort: Cohort) -> RowCounts:
        return RowCounts(cohort.rows_read, len(cohort) - self.unused, len(self.scored))

    def applicants(self, cohort: Cohort) -> Ints:
        """Return the rows that compete for a fixed number of places.

        Where the scored rows are only a sample of a population, that is the whole population.
        """
        if self.scoring in (Scoring.HELD_OUT, Scoring.NEW_HELD_OUT):
            return cohort.rows_from(Origin.NEW if cohort.has_new else Origin.MAIN)
        return self.scored

    def cutoff(self, cohort: Cohort, point: OperatingPoint) -> Cutoff:
        """Return the threshold, selection rate or capacity that an operating point comes to.

        The base rate is that of the final training rows: of the new ones, if enough have a label.
        """
        if point.threshold is not None and not 0 <= point.threshold <= 1:
            message = Text(
                "The threshold must lie between 0 and 1, and {threshold} does not.",
                threshold=f"{point.threshold:g}",
            )
            raise InputError(message, "threshold")
        if point.places is not None and cohort.is_sample:
            message = Text(
                "Our models see only a sample of these people, so they cannot fill a number of "
                "places. State a selection rate instead."
            )
            raise InputError(message, "rate")
        labelled = self.final[cohort.people.labels[self.final] != UNKNOWN]
        labelled_new = labelled[cohort.origin[labelled] == Origin.NEW]
        base_rate_rows = labelled_new if len(labelled_new) >= LEAST_GROUP else labelled
        current_rate = cohort.today.rate if cohort.today else None
        applicants = len(self.applicants(cohort))
        return point.cutoff(cohort.people.take(base_rate_rows), applicants, current_rate)

    def expected_rate(self, cohort: Cohort, cutoff: Cutoff) -> float:
        """Return the selection rate to expect: the one asked for or, at a threshold, the base rate.

        A model that falls far short of it is said to have collapsed.
        """
        if cutoff.holds is CutoffKind.THRESHOLD:
            cutoff = self.cutoff(cohort, OperatingPoint(rate="labels"))
        return cutoff.value

    @property
    def notices(self) -> list[Notice]:
        if not self.unused:
            return []
        message = Text(
            "Left out {rows} with no date, or that would put one person on both sides of the "
            "split.",
            rows=counted(self.unused, "row"),
        )
        return [Notice("rows_set_aside", message, warning=True)]


def make_plan(cohort: Cohort, seed: int) -> Plan:
    """Return a plan that scores any test file, or else any new population, or else the table."""
    test_rows = cohort.rows_from(Origin.TEST)
    other_rows = np.flatnonzero(cohort.origin != Origin.TEST)
    if len(test_rows):
        return _plan(Scoring.TEST_FILE, cohort, [Fold(other_rows, test_rows)], len(cohort))
    if not cohort.has_new:
        return plan_within(cohort, other_rows, seed)

    new_rows = cohort.rows_from(Origin.NEW)
    old_rows = cohort.rows_from(Origin.MAIN)
    new_folds: Sequence[Fold]
    if cohort.roles.latest:
        new_folds = [_split_by_date(cohort, new_rows)]
    else:
        new_folds = _scored_folds(cohort, new_rows, seed)
    folds = [Fold(np.union1d(old_rows, fold.fit), fold.scored) for fold in new_folds]
    return _plan(Scoring.NEW_HELD_OUT, cohort, folds, len(cohort))


def plan_within(cohort: Cohort, rows: Ints, seed: int) -> Plan:
    """Return a plan that uses only these rows: split by date if there is one, or else at random."""
    if cohort.roles.latest:
        return _plan(Scoring.LATEST, cohort, [_split_by_date(cohort, rows)], len(rows))
    return _plan(Scoring.HELD_OUT, cohort, _scored_folds(cohort, rows, seed), len(rows))


def _scored_folds(cohort: Cohort, rows: Ints, seed: int) -> tuple[Fold, ...]:
    """Return as many of the `FOLDS` as it takes to score `ENOUGH_SCORED` labelled rows, or all."""
    folds = cross_folds(cohort, rows, FOLDS, seed)
    if len(folds) < 2:
        raise _too_few_people()
    labelled = np.sum(cohort.people.labels[rows] != UNKNOWN)
    scorable = labelled or len(rows)  # with no labels at all, selection rates can still be scored
    folds_needed = math.ceil(FOLDS * ENOUGH_SCORED / scorable)
    return folds[:folds_needed]


def hold_out(cohort: Cohort, rows: Ints, seed: int) -> Fold:
    """Return one random split of these rows, stratified by label and grouped by person."""
    is_held_out = cohort.spread(rows, seed) < HELD_OUT
    return Fold(rows[~is_held_out], rows[is_held_out])


def validation_folds(cohort: Cohort, rows: Ints, seed: int) -> tuple[Fold, ...]:
    """Return inner folds of these training rows, for model selection. Many rows need only one."""
    folds = cross_folds(cohort, rows, INNER_FOLDS, seed + 1)
    return folds if len(rows) < _ENOUGH_TO_VALIDATE else folds[:1]


def cross_folds(cohort: Cohort, rows: Ints, folds: int, seed: int) -> tuple[Fold, ...]:
    """Return up to so many folds, as `StratifiedGroupKFold` would. An empty one is skipped."""
    fold_of_row = (cohort.spread(rows, seed) * folds).astype(int)
    return tuple(
        Fold(rows[fold_of_row != fold], rows[fold_of_row == fold])
        for fold in np.unique(fold_of_row)
    )


def _plan(scoring: Scoring, cohort: Cohort, folds: Sequence[Fold], rows: int) -> Plan:
    """Return the plan of these folds, in which no model is trained on a person whom it scores.

    With several folds, the final model is a refit on all their rows. With one, it is that fold's
    model, and any of the so many `rows` that the fold lacks are counted as unused.
    """
    ids = cohort.person_ids
    disjoint = []
    for fold in folds:
        is_also_scored = np.isin(ids[fold.fit], ids[fold.scored])
        disjoint.append(Fold(fold.fit[~is_also_scored], fold.scored))
    if not all(len(fold.fit) and len(fold.scored) for fold in disjoint):
        raise _too_few_people()
    if len(disjoint) > 1:
        every_row = np.union1d(folds[0].fit, folds[0].scored)
        return Plan(scoring, tuple(disjoint), final=every_row)
    only = disjoint[0]
    return Plan(scoring, (only,), final=only.fit, unused=rows - len(only.fit) - len(only.scored))


def _too_few_people() -> InputError:
    message = Text(
        "There are too few people to hold some out for scoring. Add rows, or check the column "
        "that names the person."
    )
    return InputError(message, "person")


def _split_by_date(cohort: Cohort, rows: Ints) -> Fold:
    """Return a fold that scores the people who first appear last, and trains on earlier rows.

    The cut is the date that holds out nearest to `HELD_OUT` of the rows. Of a person who is not
    scored, the rows with no date, or from the cut onwards, are on neither side.
    """
    days = as_numbers(cohort.frame[cohort.roles.latest].iloc[rows])
    first_seen = pd.Series(days).groupby(cohort.person_ids[rows]).transform("min").to_numpy()
    distinct_days, sizes = np.unique(first_seen[~np.isnan(first_seen)], return_counts=True)
    if len(distinct_days) < 2:
        message = Text(
            "Everyone first appears on the same date in {column}, so there are no latest dates to "
            "hold out. Choose another date column, or none.",
            column=Column(str(cohort.roles.latest)),
        )
        raise InputError(message)
    possible_cuts = distinct_days[1:]
    held_out_shares = 1 - np.cumsum(sizes)[:-1] / sizes.sum()
    cut = possible_cuts[np.abs(held_out_shares - HELD_OUT).argmin()]
    return Fold(rows[days < cut], rows[first_seen >= cut])

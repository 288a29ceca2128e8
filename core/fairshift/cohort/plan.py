"""The evaluation plan: which rows fit, which choose and which are scored."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.cohort.cohort import Cohort, Origin, RowCounts
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import Cutoff, CutoffKind, OperatingPoint
from fairshift.models.training import INNER_FOLDS
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.people.labels import UNKNOWN
from fairshift.reading.table import as_numbers

HELD_OUT = 0.3
LEAST_FOR_HOLDOUT = 5000
FOLDS = 5


class Scoring(Enum):
    HELD_OUT = auto()
    OUT_OF_FOLD = auto()
    LATEST = auto()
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
    unused: int = 0

    @property
    def scored(self) -> Ints:
        return np.concatenate([fold.scored for fold in self.folds])

    def row_counts(self, cohort: Cohort) -> RowCounts:
        return RowCounts(cohort.rows_read, len(cohort) - self.unused, len(self.scored))

    def applicants(self, cohort: Cohort) -> Ints:
        """The rows among whom places are shared out. The scored rows stand for them."""
        if self.scoring in (Scoring.HELD_OUT, Scoring.NEW_HELD_OUT):
            return cohort.rows_from(Origin.NEW if cohort.has_new else Origin.MAIN)
        return self.scored

    def cutoff(self, cohort: Cohort, point: OperatingPoint) -> Cutoff:
        """The labels' rate is that of the rows that may be fitted on: the new, if enough are."""
        if point.threshold is not None and not 0 <= point.threshold <= 1:
            raise InputError(
                f"The threshold must lie between 0 and 1, and {point.threshold:g} does not.",
                "threshold",
            )
        if point.places is not None and cohort.is_sample:
            raise InputError("Our models see only a sample of these people. State a rate.", "rate")
        labelled = self.final[cohort.people.labels[self.final] != UNKNOWN]
        new = labelled[cohort.origin[labelled] == Origin.NEW]
        people = cohort.people.take(new if len(new) >= LEAST_GROUP else labelled)
        today = cohort.today.rate if cohort.today else None
        return point.cutoff(people, len(self.applicants(cohort)), today)

    def expected_rate(self, cohort: Cohort, cutoff: Cutoff) -> float:
        """The favourable rate that a collapse is judged against: that asked for, or the labels'."""
        if cutoff.holds is CutoffKind.THRESHOLD:
            cutoff = self.cutoff(cohort, OperatingPoint(rate="labels"))
        return cutoff.value

    @property
    def notices(self) -> list[Notice]:
        message = (
            f"Left out {counted(self.unused, 'row')}, which have no date or would put one "
            f"person on both sides of the split."
        )
        return [Notice("rows_set_aside", message, warning=True)] if self.unused else []


def make_plan(cohort: Cohort, seed: int) -> Plan:
    test = cohort.rows_from(Origin.TEST)
    rows = np.flatnonzero(cohort.origin != Origin.TEST)
    if len(test):
        return _one_split(Scoring.TEST_FILE, cohort, Fold(rows, test), len(cohort))
    if not cohort.has_new:
        return plan_within(cohort, rows, seed)
    # One split, whatever the size: out of fold, every row would have a say in the recommendation.
    new = cohort.rows_from(Origin.NEW)
    informative = np.sum(cohort.people.labels[new] != UNKNOWN) or len(new)
    share = HELD_OUT if informative >= LEAST_FOR_HOLDOUT else 0.5
    split = _by_date(cohort, new) if cohort.roles.latest else hold_out(cohort, new, seed, share)
    fold = Fold(np.union1d(cohort.rows_from(Origin.MAIN), split.fit), split.scored)
    return _one_split(Scoring.NEW_HELD_OUT, cohort, fold, len(cohort))


def plan_within(cohort: Cohort, rows: Ints, seed: int) -> Plan:
    if cohort.roles.latest:
        return _one_split(Scoring.LATEST, cohort, _by_date(cohort, rows), len(rows))
    if len(rows) < LEAST_FOR_HOLDOUT:
        return Plan(Scoring.OUT_OF_FOLD, cross_folds(cohort, rows, FOLDS, seed), rows)
    return _one_split(Scoring.HELD_OUT, cohort, hold_out(cohort, rows, seed), len(rows))


def hold_out(cohort: Cohort, rows: Ints, seed: int, share: float = HELD_OUT) -> Fold:
    held = cohort.spread(rows, seed) < share
    return Fold(rows[~held], rows[held])


def validation_folds(cohort: Cohort, rows: Ints, seed: int) -> tuple[Fold, ...]:
    """Rows to choose on, from among those that may be fitted on."""
    folds = cross_folds(cohort, rows, INNER_FOLDS, seed + 1)
    return folds if len(rows) < LEAST_FOR_HOLDOUT else folds[:1]


def cross_folds(cohort: Cohort, rows: Ints, folds: int, seed: int) -> tuple[Fold, ...]:
    fold_of = (cohort.spread(rows, seed) * folds).astype(int)
    return tuple(Fold(rows[fold_of != at], rows[fold_of == at]) for at in np.unique(fold_of))


def _one_split(scoring: Scoring, cohort: Cohort, fold: Fold, rows: int) -> Plan:
    fit = fold.fit[~np.isin(cohort.person_ids[fold.fit], cohort.person_ids[fold.scored])]
    if not len(fit) or not len(fold.scored):
        raise InputError(
            "There are too few people to hold some out for scoring. Add rows, or check the column "
            "that names the person.",
            "person",
        )
    return Plan(scoring, (Fold(fit, fold.scored),), fit, rows - len(fit) - len(fold.scored))


def _by_date(cohort: Cohort, rows: Ints) -> Fold:
    """Score the people who arrive last, and fit only on what was known before they came."""
    days = as_numbers(cohort.frame[cohort.roles.latest].iloc[rows])
    arrival = pd.Series(days).groupby(cohort.person_ids[rows]).transform("min").to_numpy()
    distinct, sizes = np.unique(arrival[~np.isnan(arrival)], return_counts=True)
    if len(distinct) < 2:
        raise InputError(
            f"Everyone first appears at the same {quoted(cohort.roles.latest)}, so there are no "
            "latest dates to hold out. Choose another date column, or none."
        )
    later = 1 - np.cumsum(sizes)[:-1] / sizes.sum()
    cut = distinct[1 + np.abs(later - HELD_OUT).argmin()]
    return Fold(rows[days < cut], rows[arrival >= cut])

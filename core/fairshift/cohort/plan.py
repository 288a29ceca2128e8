"""The evaluation plan: which rows fit, which choose and which are scored."""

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
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.people.labels import UNKNOWN
from fairshift.reading.table import as_numbers

HELD_OUT = 0.3
FOLDS = 5
ENOUGH_SCORED = 20_000
_ENOUGH_TO_VALIDATE = 5000


class Scoring(Enum):
    HELD_OUT = auto()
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

    @property
    def is_cross_fitted(self) -> bool:
        """Whether each fold has a model of its own, and the one taken away is a refit."""
        return len(self.folds) > 1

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
        return _plan(Scoring.TEST_FILE, cohort, [Fold(rows, test)], len(cohort))
    if not cohort.has_new:
        return plan_within(cohort, rows, seed)
    new, old = cohort.rows_from(Origin.NEW), cohort.rows_from(Origin.MAIN)
    folds = [_by_date(cohort, new)] if cohort.roles.latest else _scored_folds(cohort, new, seed)
    return _plan(
        Scoring.NEW_HELD_OUT,
        cohort,
        [Fold(np.union1d(old, f.fit), f.scored) for f in folds],
        len(cohort),
    )


def plan_within(cohort: Cohort, rows: Ints, seed: int) -> Plan:
    if cohort.roles.latest:
        return _plan(Scoring.LATEST, cohort, [_by_date(cohort, rows)], len(rows))
    return _plan(Scoring.HELD_OUT, cohort, _scored_folds(cohort, rows, seed), len(rows))


def _scored_folds(cohort: Cohort, rows: Ints, seed: int) -> tuple[Fold, ...]:
    """As many of five as it takes to score enough people with a label, or all."""
    folds = cross_folds(cohort, rows, FOLDS, seed)
    if len(folds) < 2:
        raise _too_few()
    informative = np.sum(cohort.people.labels[rows] != UNKNOWN) or len(rows)
    return folds[: math.ceil(FOLDS * ENOUGH_SCORED / informative)]


def hold_out(cohort: Cohort, rows: Ints, seed: int) -> Fold:
    held = cohort.spread(rows, seed) < HELD_OUT
    return Fold(rows[~held], rows[held])


def validation_folds(cohort: Cohort, rows: Ints, seed: int) -> tuple[Fold, ...]:
    """Rows to choose on, from among those that may be fitted on."""
    folds = cross_folds(cohort, rows, INNER_FOLDS, seed + 1)
    return folds if len(rows) < _ENOUGH_TO_VALIDATE else folds[:1]


def cross_folds(cohort: Cohort, rows: Ints, folds: int, seed: int) -> tuple[Fold, ...]:
    fold_of = (cohort.spread(rows, seed) * folds).astype(int)
    return tuple(Fold(rows[fold_of != at], rows[fold_of == at]) for at in np.unique(fold_of))


def _plan(scoring: Scoring, cohort: Cohort, folds: Sequence[Fold], rows: int) -> Plan:
    """Where one fold scores enough people, a refit would gain nothing, and its model is final."""
    ids = cohort.person_ids
    apart = tuple(Fold(f.fit[~np.isin(ids[f.fit], ids[f.scored])], f.scored) for f in folds)
    if not all(len(each.fit) and len(each.scored) for each in apart):
        raise _too_few()
    if len(apart) > 1:
        return Plan(scoring, apart, np.union1d(folds[0].fit, folds[0].scored))
    return Plan(scoring, apart, apart[0].fit, rows - len(apart[0].fit) - len(apart[0].scored))


def _too_few() -> InputError:
    return InputError(
        "There are too few people to hold some out for scoring. Add rows, or check the column "
        "that names the person.",
        "person",
    )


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

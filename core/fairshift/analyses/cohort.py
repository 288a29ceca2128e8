"""Tables and roles become the people whom every analysis works on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
import pandas as pd

from fairshift.analyses.settings import Settings, Sources
from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.models.training import Features, Sample, Training, spread_positions
from fairshift.notices import InputError, Notice, quoted
from fairshift.tables.columns import Kind, Reading
from fairshift.tables.decisions import outcome_without_label
from fairshift.tables.encoding import MAX_CATEGORIES, Encoder
from fairshift.tables.groups import read_attributes
from fairshift.tables.labels import (
    NEGATIVE,
    POSITIVE,
    UNKNOWN,
    Outcome,
    check_same_labels,
    read_labels,
)
from fairshift.tables.roles import Roles
from fairshift.tables.spelling import number_text
from fairshift.tables.stacking import stack
from fairshift.tables.suspects import GIVES_AWAY, extreme_cell, is_identifier, tells
from fairshift.tables.table import Table


class Origin(IntEnum):
    MAIN = 0
    NEW = 1
    TEST = 2


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    scored: int


@dataclass(frozen=True, eq=False)
class Cohort:
    """`frame` has every column; `features` names those that a model may read, with their kinds."""

    roles: Roles
    frame: pd.DataFrame
    features: Mapping[str, Kind]
    outcome: Outcome
    people: LabelsAndGroups
    origin: Ints
    rows_read: int
    notices: tuple[Notice, ...]
    native: pd.DataFrame | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def has_new(self) -> bool:
        return bool(np.any(self.origin == Origin.NEW))

    @cached_property
    def person_ids(self) -> Ints:
        """A number for each row's person. A row that names nobody is a person of its own."""
        own = np.arange(len(self))
        if self.roles.person is None:
            return own
        named = pd.factorize(self.frame[self.roles.person])[0]
        return np.where(named < 0, own + len(self), named)

    def spread(self, rows: Ints, seed: int) -> Floats:
        return spread_positions(self.people.labels[rows], self.person_ids[rows], seed)

    def rows_from(self, origin: Origin) -> Ints:
        return np.flatnonzero(self.origin == origin)

    def feature_frame(self, rows: Ints) -> pd.DataFrame:
        return self.frame[list(self.features)].iloc[rows]

    def read_by(self, encoder: Encoder) -> Features:
        """Every row, as a model with this encoder reads it."""
        columns = self.frame if self.native is None else self.native
        return Features(encoder.transform(self.frame), columns[list(self.features)])

    def native_sides(self) -> pd.Series | None:
        """The negative and positive labels as a caller's frame has them, if each is one value."""
        outcome = self.outcome
        if self.native is None or len(outcome.negative + outcome.positive) != 2:
            return None
        first = [np.argmax(self.people.labels == side) for side in (NEGATIVE, POSITIVE)]
        return self.native[outcome.column].iloc[first]

    def training(self, rows: Ints, settings: Settings) -> Training:
        """Learn from these rows, and be fair to the same."""
        if not self.features:
            raise InputError(
                "No column is left to learn from: each is the label, protected or ignored. "
                "Ignore fewer columns.",
                "ignore",
            )
        encoder = Encoder.fit(self.feature_frame(rows), self.features).reading_by(self.readings)
        return Training(
            encoder,
            self.read_by(encoder),
            self.people,
            self.person_ids,
            Sample.of(rows),
            Sample.of(rows),
            seed=settings.seed,
            notion=settings.notion,
            per_group=settings.per_group,
            exact_c=settings.exact_c,
        )


def gather(sources: Sources, roles: Roles, *, needs_label: bool = True) -> Cohort:
    roles = roles.spelt_for(sources.table)
    table, origin = _stacked(sources, roles)
    rows_read, notices, given = len(table), list(table.notices), roles
    if kept_by := [where for where in roles.keep if where.values]:
        kept = np.all([where.rows(table) for where in kept_by], axis=0)
        whole, table, origin = table, table.where(kept), origin[kept]
        if len(table):
            given = _after_filter(roles, whole, table)
        notices.append(
            Notice("filtered", f"The filter keeps {len(table):,} of {rows_read:,} rows.")
        )
    if not np.any(origin == Origin.MAIN):
        raise InputError(
            "No row is left to learn from: the filter leaves none, or all are marked as new. "
            "Choose other values."
        )
    if roles.label:
        label = table.frame[roles.label]
        own_file = origin <= (Origin.NEW if sources.new is None else Origin.MAIN)
        check_same_labels(label[own_file], label[~own_file])
        outcome, labels, on_label = read_labels(label, given.positive, given.favourable)
    elif roles.audited and not needs_label:
        decisions = table.frame[roles.audited.column]
        outcome = outcome_without_label(decisions, roles.audited.is_score, roles)
        labels, on_label = np.full(len(table), UNKNOWN, np.int8), []
    else:
        raise InputError(
            "Choose the label: the column with each person's outcome. Decisions with no "
            "label can only be audited.",
            "label",
        )
    attributes, on_groups = read_attributes(table, given)
    return Cohort(
        roles,
        table.frame,
        roles.kinds(table, roles.features(table)),
        outcome,
        LabelsAndGroups(labels, attributes, outcome.favourable_is_positive),
        origin,
        rows_read,
        (*notices, *on_label, *on_groups),
        table.native,
        table.readings,
    )


def _after_filter(roles: Roles, whole: Table, kept: Table) -> Roles:
    """A value that the filter removed is no mistake. One that the table never had still is."""
    known = roles.among_values_of(whole)
    if (known.positive, known.merges) != (roles.positive, roles.merges):
        return roles
    narrowed = roles.among_values_of(kept)
    if not (roles.label and roles.favourable):
        return narrowed
    before = read_labels(whole.frame[roles.label], roles.positive, roles.favourable)[0]
    left = read_labels(kept.frame[roles.label], narrowed.positive, None)[0]
    return replace(narrowed, favourable=None if before.favourable_is_positive else left.negative[0])


def _stacked(sources: Sources, roles: Roles) -> tuple[Table, Ints]:
    table = sources.table
    needed = [*roles.features(table), *(where.column for where in roles.keep)]
    origin = np.full(len(table), Origin.MAIN, np.int8)
    if sources.new is not None:
        if roles.marks_new:
            raise InputError(
                "Give the new population as a file or by a column's values, not both.",
                "new",
                "new_where",
            )
        table = stack(table, sources.new, needed)
        origin = np.append(origin, np.full(len(sources.new), Origin.NEW))
    elif roles.new_where is not None:
        origin[roles.new_where.rows(table)] = Origin.NEW
    if sources.test is not None:
        needed += [] if origin.any() else filter(None, (*roles.protected, roles.label))
        table = stack(table, sources.test, needed)
        origin = np.append(origin, np.full(len(sources.test), Origin.TEST))
    return table, origin


def suspect_features(cohort: Cohort) -> Iterator[tuple[str, Notice]]:
    """The features that a model should not, or cannot fully, learn from."""
    main = cohort.origin == Origin.MAIN
    labelled = main & (cohort.people.labels != UNKNOWN)
    positive = cohort.people.labels[labelled] == POSITIVE
    for column, kind in cohort.features.items():
        values, name = cohort.frame[column], quoted(column)
        if is_identifier(values[main], kind):
            message = f"{name} looks like an identifier, which says nothing of a new person."
            yield column, Notice("identifier", f"{message} Ignore it.", warning=True)
        elif (auc := tells(values[labelled], kind, positive)) >= GIVES_AWAY:
            message = (
                f"{name} all but gives the label away (AUC {auc:.2f} on its own). If it is only "
                "known after the outcome, ignore it."
            )
            yield column, Notice("label_leak", message, warning=True)
        elif kind is Kind.NUMBER and (extreme := extreme_cell(values)):
            message = (
                f"{name} has {number_text(extreme[1])} in row {extreme[0]}, so far out that a "
                "logistic model can hardly use the column. If it is a code for “unknown”, empty it."
            )
            yield column, Notice("extreme_value", message, warning=True)
        elif kind is Kind.CATEGORY and (distinct := values.nunique()) > MAX_CATEGORIES:
            message = (
                f"{name} has {distinct:,} values. Models tell apart the {MAX_CATEGORIES} "
                "commonest of those that repeat, and treat the rest alike."
            )
            yield column, Notice("many_categories", message)

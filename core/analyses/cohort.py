"""Tables and roles become the people whom every analysis works on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from fairshift.analyses.settings import Sources
from fairshift.arrays import Ints
from fairshift.metrics.counts import People
from fairshift.notices import InputError, Notice, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.encoding import MAX_CATEGORIES, Encoder
from fairshift.tables.groups import read_attributes
from fairshift.tables.labels import POSITIVE, UNKNOWN, Outcome, read_labels
from fairshift.tables.roles import Roles
from fairshift.tables.stacking import stack
from fairshift.tables.suspects import GIVES_AWAY, is_identifier, tells


class Origin(IntEnum):
    MAIN = 0
    TEST = 1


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
    people: People
    origin: Ints
    rows_read: int
    notices: tuple[Notice, ...]

    def __len__(self) -> int:
        return len(self.frame)

    def rows_from(self, origin: Origin) -> Ints:
        return np.flatnonzero(self.origin == origin)

    def feature_frame(self, rows: Ints) -> pd.DataFrame:
        return self.frame[list(self.features)].iloc[rows]

    def fit_encoder(self, rows: Ints) -> Encoder:
        if not self.features:
            raise InputError(
                "No column is left to learn from: each is the label, protected or ignored. "
                "Ignore fewer columns."
            )
        return Encoder.fit(self.feature_frame(rows), self.features)

    def row_counts(self, scored: int) -> RowCounts:
        return RowCounts(self.rows_read, len(self), scored)


def gather(sources: Sources, roles: Roles) -> Cohort:
    table = sources.table
    roles = roles.spelt_for(table)
    if roles.label is None:
        raise InputError("Choose the label (--label): the column with each person's outcome.")
    features = roles.features(table)
    origin = np.full(len(table), Origin.MAIN)
    if sources.test is not None:
        table = stack(table, sources.test, (*features, *roles.protected, roles.label))
        origin = np.append(origin, np.full(len(sources.test), Origin.TEST))
    outcome, labels, on_label = read_labels(
        table.frame[roles.label], roles.positive, roles.favourable
    )
    attributes, on_groups = read_attributes(table, roles)
    return Cohort(
        roles,
        table.frame,
        {c: Kind.CATEGORY if c in roles.categorical else table.kinds[c] for c in features},
        outcome,
        People(labels, attributes, outcome.favourable_is_positive),
        origin,
        len(table),
        (*table.notices, *on_label, *on_groups),
    )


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
        elif kind is Kind.CATEGORY and (distinct := values.nunique()) > MAX_CATEGORIES:
            message = (
                f"{name} has {distinct:,} values. Models tell apart the {MAX_CATEGORIES} "
                "commonest of those that repeat, and treat the rest alike."
            )
            yield column, Notice("many_categories", message)

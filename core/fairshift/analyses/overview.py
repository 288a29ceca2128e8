"""What is in the table, before any model is trained?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.analyses.audit.analysis import read_column
from fairshift.analyses.gathering import gather
from fairshift.analyses.settings import Sources
from fairshift.analyses.suspect_features import suspect_features
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Pair, judge
from fairshift.notices import Notice, Progress, silent
from fairshift.tables.columns import Kind
from fairshift.tables.labels import POSITIVE, UNKNOWN, Outcome
from fairshift.tables.roles import Roles
from fairshift.tables.suspects import is_identifier
from fairshift.tables.table import Table, as_categories

_SHOWN_VALUES = 5


@dataclass(frozen=True)
class ColumnSummary:
    """`commonest` has a few values with their rows, or else `ends` has the least and greatest."""

    name: str
    kind: Kind
    gaps: int
    distinct: int
    is_identifier: bool
    commonest: tuple[tuple[str, int], ...]
    ends: tuple[str, str] | None


@dataclass(frozen=True, eq=False)
class Overview:
    """`counts` takes each label as its own decision. `suspects` maps a column to its notice."""

    outcome: Outcome
    counts: Counts
    lead: Pair | None
    suspects: Mapping[str, Notice]
    notices: tuple[Notice, ...]


def summarise_columns(table: Table) -> tuple[ColumnSummary, ...]:
    return tuple(_summary(table.frame[name], kind) for name, kind in table.kinds.items())


def _summary(values: pd.Series, kind: Kind) -> ColumnSummary:
    distinct, commonest, ends = values.nunique(), [], None
    if kind in (Kind.NUMBER, Kind.DATE) and distinct > _SHOWN_VALUES:
        shape = "%Y-%m-%d" if kind is Kind.DATE else ",.10g"
        ends = format(values.min(), shape), format(values.max(), shape)
    else:
        sizes = as_categories(values).value_counts().nlargest(_SHOWN_VALUES)
        commonest = [(str(value), int(size)) for value, size in sizes.items() if size]
    gaps, is_key = int(values.isna().sum()), is_identifier(values, kind)
    return ColumnSummary(str(values.name), kind, gaps, distinct, is_key, tuple(commonest), ends)


def analyse_overview(sources: Sources, roles: Roles, progress: Progress = silent) -> Overview:
    if roles.label is None and roles.audited and not roles.audited.is_score:
        subject = read_column(sources, roles)  # with no outcomes, the decisions stand in
        cohort, people = subject.cohort, replace(subject.people, labels=subject.scores.astype(int))
    else:
        cohort = gather(sources, roles)
        people = cohort.people
    labelled = people.take(np.flatnonzero(people.labels != UNKNOWN))
    of_labelled = labelled.count(labelled.labels == POSITIVE)
    progress(0.5, "Looking for columns that give the label away")
    suspects = dict(suspect_features(cohort))
    return Overview(
        cohort.outcome,
        people.count(people.labels == POSITIVE),
        judge(of_labelled).lead,
        suspects,
        (*suspects.values(), *cohort.notices),
    )


def commonest_values(table: Table, column: str, most: int = 1000) -> list[str]:
    """The values to offer a user, in the column's own order."""
    sizes = as_categories(table.frame[column]).value_counts()
    return list(sizes.index[sizes.rank(method="first", ascending=False) <= most])

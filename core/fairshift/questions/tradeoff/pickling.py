"""A pickled trade-off holds only the columns that a refit needs."""

from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairshift.cohort.analysis_settings import Sources
from fairshift.cohort.cohort import Cohort
from fairshift.notices import Notice
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.workspace import RecentResults, Workspace
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table
from fairshift.text import Column, Text


def for_a_refit(state: dict[str, Any], work: Workspace, results: Sequence[Tradeoff]) -> Any:
    """A copy of the `state`, in which the other columns are emptied.

    One that says which rows are one person's keeps only which of its cells are alike.
    """
    first = results[0]
    roles, costs = first.cohort.roles, first.settings.operating_point.costs
    unread = [c for c, role in roles.by_column.items() if role in ("ignored", "audited", "person")]
    needed = [*(costs.as_stated if costs else ()), roles.age_on, *(w.column for w in roles.keep)]
    kept = {matching_name(each, unread) for each in needed if isinstance(each, str)}
    emptied = [column for column in unread if column not in kept]
    coded = emptied if first.cohort.kept_together is not None else [roles.person]
    tables = (
        _table(each, emptied, coded) if each else None for each in vars(work.sources).values()
    )
    sources = Sources(*tables)  # type: ignore[arg-type]
    stand_ins: dict[int, Any] = {id(work): Workspace(sources, work.files, RecentResults())}
    for result in results:
        stand_ins[id(result.cohort)] = _cohort(result.cohort, emptied)
        stand_ins[id(result.fits.final)] = result.fits.final  # it has only the model's columns
        vars(result).pop("notices", None)  # they are made again from the cohort's
    return deepcopy(state, stand_ins)


def _table(table: Table, emptied: Collection[str], coded: Collection[str | None]) -> Table:
    own = {c: twin for c in emptied if (twin := matching_name(c, table.columns))}
    frame = table.frame.copy(deep=False)
    for column, twin in own.items():
        codes = pd.factorize(frame[twin])[0] if column in coded else np.full(len(frame), -1)
        names = pd.Index(range(codes.max() + 1)).astype(str)
        frame[twin] = pd.Categorical.from_codes(codes, names)
    gone = list(own.values())
    return replace(
        table,
        frame=frame,
        kinds={**table.kinds, **dict.fromkeys(gone, Kind.CATEGORY)},
        native=None if table.native is None else _unindexed(table.native, gone),
        notices=_not_about(gone, table.notices),
        either_way={c: both for c, both in table.either_way.items() if c not in gone},
        ambiguities=(),
    )


def _cohort(cohort: Cohort, emptied: Collection[str]) -> Cohort:
    return replace(
        cohort,
        frame=cohort.frame.assign(**dict.fromkeys(emptied, np.nan)),
        native=None if cohort.native is None else _unindexed(cohort.native, emptied),
        notices=_not_about(emptied, cohort.notices),
        undecided=None if cohort.undecided is None else _cohort(cohort.undecided, emptied),
    )


def _unindexed(native: pd.DataFrame, gone: Collection[str]) -> pd.DataFrame:
    """An index can name people too."""
    return native.drop(columns=list(gone), errors="ignore").reset_index(drop=True)


def _not_about(columns: Iterable[str], notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Return the notices that mention none of these columns, whose cells they might quote."""
    labels = [Column(column) for column in columns]
    return tuple(notice for notice in notices if not Text.of(notice.message).mentions(labels))
